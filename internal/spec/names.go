package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckName accepts the name of a study, an arm, a label or a param. Spaces and accents are fine.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name is required")
	case len(name) > MaxNameBytes:
		return fmt.Errorf("the name %.40q... has %d bytes; the limit is %d", name, len(name), MaxNameBytes)
	}
	return checkPrintable(name)
}

// CheckPath accepts a path that stays inside the directory that it is relative to, in its shortest
// form and with forward slashes.
func CheckPath(name string) error {
	switch clean := path.Clean(name); {
	case len(name) > MaxPathBytes:
		return fmt.Errorf("the path %.40q... has %d bytes; the limit is %d", name, len(name), MaxPathBytes)
	case clean == ".":
		return fmt.Errorf("%q names no file", name)
	case path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../"):
		return fmt.Errorf("%q leaves the pull's directory; use a relative path that does not lead upward", name)
	case clean != name:
		return fmt.Errorf("write %q as %q", name, clean)
	}
	for part := range strings.SplitSeq(name, "/") {
		if len(part) > maxPathPartBytes {
			return fmt.Errorf("the file name %.40q... has %d bytes; the limit is %d", part, len(part), maxPathPartBytes)
		}
	}
	return checkPrintable(name)
}

// CheckHash accepts a SHA-256 in lower-case hex.
func CheckHash(hash string) error {
	if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return fmt.Errorf("%.80q is not a SHA-256: expected 64 lower-case hex digits", hash)
	}
	return nil
}

// checkPrintable keeps out what would steer a terminal or reorder a line of a table.
func checkPrintable(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("%.80q is not UTF-8", text)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		return fmt.Errorf("%.80q has a control character", text)
	}
	return nil
}

// checkArgument accepts text that can be handed to a process.
func checkArgument(text string) error {
	if strings.ContainsRune(text, 0) {
		return fmt.Errorf("%.80q has a NUL byte, which no process can be given", text)
	}
	return nil
}

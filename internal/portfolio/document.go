package portfolio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"go.yaml.in/yaml/v4/plugin/tabindent"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxTextBytes = 4 << 20
	// maxMarks bounds the punctuation that can start a YAML token. The parser spends up to 500 bytes
	// on each, so the text's size alone would let it take a gigabyte.
	maxMarks = 300_000
	maxDepth = 32
	// maxExpandedBytes bounds the document with its aliases written out, at nodeBytes a node.
	maxExpandedBytes = 16 << 20
	nodeBytes        = 16
)

const quoteAdvice = `text that contains ": " or starts with one of { [ * & ! % @, or that has a comma or a brace ` +
	`inside { } or [ ], needs quotes, as in objective: 'Cost: {value}'`

// stdinText is kept, since a command may load its portfolio twice.
var stdinText = sync.OnceValues(func() ([]byte, error) { return decodeText(os.Stdin) })

// readPortfolio is readText, with "-" for stdin.
func readPortfolio(path string) ([]byte, error) {
	if path == "-" {
		return stdinText()
	}
	return readText(path)
}

// readText gives a file's content as UTF-8.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	return decodeText(file)
}

func decodeText(file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTextBytes+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("the file passes the limit of %d MiB for a portfolio", maxTextBytes>>20)
	}
	return text, nil
}

// withoutPath drops the system call and the path from an error that will be shown after the path.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// parseYAML returns the root of the text's one document, which is safe to walk, aliases included.
func parseYAML(text []byte) (entry, error) {
	if err := checkText(text); err != nil {
		return entry{}, err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text),
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth)), tabindent.New()))
	if err != nil {
		return entry{}, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		err := loader.Load(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return entry{}, origin{line: 1}.errorf("the file is empty: a portfolio needs a goal, a budget and arms (`jackpot init` writes one)")
		case errors.Is(err, io.EOF):
			room := maxExpandedBytes
			return newEntry("", root.Line, root), checkNode(root, 0, &room)
		case err != nil:
			return entry{}, explainSyntax(err, text)
		case isBlank(document.Content[0]):
			// A closing "---" starts no real document.
		case root != nil:
			return entry{}, origin{line: document.Line}.errorf("a second YAML document starts here; a portfolio file holds one study")
		default:
			root = document.Content[0]
		}
	}
}

// noBreakSpace matches one in a line's indentation or after its key.
var noBreakSpace = regexp.MustCompile(`^[ -]*(\w+:)?\x{a0}`)

// checkText refuses what the parser would report without a line, or only after much work.
func checkText(text []byte) error {
	at, marks := origin{}, 0
	for line := range bytes.Lines(text) {
		at.line++
		if !utf8.Valid(line) || bytes.ContainsFunc(line, isForbidden) {
			return at.errorf("this is not UTF-8 text, or has a control character; save the file as UTF-8")
		}
		if bytes.ContainsRune(line, '\u00a0') && noBreakSpace.Match(line) {
			return at.errorf("a no-break space, as in text copied from a web page, stands where YAML needs a plain one")
		}
		if bytes.HasPrefix(line, []byte("%TAG")) {
			return at.errorf("portfolios do not use YAML tags") // The parser takes quadratic time on many.
		}
		if marks += countMarks(line); marks > maxMarks {
			return at.errorf("the file passes the limit of %d punctuation marks; a grid writes many arms in few", maxMarks)
		}
	}
	return nil
}

func countMarks(line []byte) (marks int) {
	for i, c := range line {
		switch c {
		case ',', ':', '[', '{', '?', '\'', '"':
			marks++
		case '#', '&', '*', '!':
			marks += 2 // These cost the parser twice as much.
		case '-':
			if i+1 == len(line) || line[i+1] <= ' ' || line[i+1] >= utf8.RuneSelf {
				marks++
			}
		}
	}
	return marks
}

func isForbidden(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0x7f }

// checkNode walks a node as if its aliases were written out, for as long as there is room.
func checkNode(node *yaml.Node, depth int, room *int) error {
	at := origin{line: node.Line}
	if *room -= nodeBytes + len(node.Value); *room < 0 {
		return at.errorf("aliases expand the file past the limit of %d MiB", maxExpandedBytes>>20)
	}
	switch {
	case depth > maxDepth:
		return at.errorf("lists, maps and aliases nest past the limit of %d levels", maxDepth)
	case node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return at.errorf("%.80s is a YAML tag, which portfolios do not use; put text that starts with ! in quotes", node.Tag)
	case node.Kind == yaml.AliasNode:
		return checkNode(node.Alias, depth+1, room)
	}
	for _, child := range node.Content {
		if err := checkNode(child, depth+1, room); err != nil {
			return err
		}
	}
	return nil
}

// needsQuotes matches a line on which an unquoted value is the likely cause of a syntax error.
var needsQuotes = regexp.MustCompile(`\{[\w.-]+\}|(:|-|\[|,)\s*[*&!%@` + "`" + `]|:\s+[\[{].*[\]}]\s*[^\s#]|:\s+[^'"{\[\s].*:(\s|$)`)

// explainSyntax gives a parser's error its line and, where one is known, the usual remedy.
func explainSyntax(err error, text []byte) error {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	lines := strings.Split(strings.TrimRight(string(text), "\r\n"), "\n")
	at := origin{line: min(max(1, failure.Mark.Line), len(lines))}
	cause := failure.Message
	if start := failure.ContextMark.Line; start > 0 && start < at.line {
		cause += fmt.Sprintf(" (%s that starts on line %d)", failure.ContextMsg, start)
	}
	switch {
	case strings.Contains(cause, "depth"):
		return at.errorf("lists and maps nest past the limit of %d levels", maxDepth)
	case strings.Contains(cause, "escape"):
		cause += `; use 'single quotes' around text with a backslash`
	case strings.Contains(cause, "indentation") && bytes.ContainsRune(text, '\t'):
		cause += "; indent with spaces, not tabs"
	case strings.HasPrefix(lines[at.line-1], "```"):
		cause += "; remove the Markdown fence"
	case needsQuotes.MatchString(lines[at.line-1]):
		cause += "; " + quoteAdvice
	}
	return at.errorf("not valid YAML: %.600s", cause)
}

package output

import (
	"bytes"
	"strings"
)

const (
	// A longer line is searched in overlapping pieces.
	maxLineBytes = 1 << 20
	overlapBytes = 4 << 10
	// cutMark stands where a line was cut, so that ^ and $ do not match there.
	cutMark = "…"

	escape        = 0x1b
	byteOrderMark = "\uFEFF"
)

// lines cuts a stream into blocks of whole lines, in bounded memory.
type lines struct {
	unended []byte
}

// split passes on the lines that a chunk ends.
func (l *lines) split(chunk []byte, search func(block []byte)) {
	if end := endOfLines(chunk); end > 0 {
		l.unended = append(l.unended, chunk[:end]...)
		l.flush(search)
		chunk = chunk[end:]
	}
	l.unended = append(l.unended, chunk...)
	if len(l.unended) > maxLineBytes {
		end := betweenNumbers(l.unended, len(l.unended)-1)
		rest := append([]byte(cutMark), l.unended[betweenNumbers(l.unended, end-overlapBytes):]...)
		l.unended = append(l.unended[:end], cutMark...)
		l.flush(search)
		l.unended = append(l.unended, rest...)
	}
}

// flush passes on what is held, ended or not.
func (l *lines) flush(search func(block []byte)) {
	search(plain(l.unended))
	l.unended = l.unended[:0]
}

// endOfLines is the length of a text up to and with its last line end. A bare CR ends a line too.
func endOfLines(text []byte) int {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0 {
		return 0 // The forward search is many times faster.
	}
	return bytes.LastIndexAny(text, "\r\n") + 1
}

// withoutLines is the length of a text of whole lines, less so many at its end.
func withoutLines(text []byte, count int) int {
	for ; count > 0 && len(text) > 0; count-- {
		text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	return len(text)
}

// betweenNumbers moves a cut back until it splits no number.
func betweenNumbers(line []byte, cut int) int {
	for back := cut; back > cut-overlapBytes; back-- {
		if strings.IndexByte("0123456789.,_'+-eEdD", line[back]) < 0 {
			return back
		}
	}
	return cut
}

// plain rewrites a block in place as it would read on a terminal: with '\n' for every line end, and
// without colour codes.
func plain(block []byte) []byte {
	block = bytes.TrimPrefix(block, []byte(byteOrderMark))
	if bytes.IndexByte(block, '\r') < 0 && bytes.IndexByte(block, escape) < 0 {
		return block
	}
	kept := block[:0]
	for i := 0; i < len(block); i++ {
		switch char := block[i]; {
		case char == escape:
			i += escapeLength(block[i+1:])
		case char != '\r':
			kept = append(kept, char)
		case i+1 == len(block) || block[i+1] != '\n':
			kept = append(kept, '\n')
		}
	}
	return kept
}

// escapeLength measures what follows ESC in a sequence of ECMA-48: parameters, then a final letter.
func escapeLength(rest []byte) int {
	length, lastParameter := 0, byte('/')
	if len(rest) > 0 && rest[0] == '[' {
		length, lastParameter = 1, '?'
	}
	for length < len(rest) && ' ' <= rest[length] && rest[length] <= lastParameter {
		length++
	}
	if length < len(rest) && lastParameter < rest[length] && rest[length] <= '~' {
		length++
	}
	return length
}

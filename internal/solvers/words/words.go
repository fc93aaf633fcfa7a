// Package words reads an instance file as words between white space, in constant memory, and knows
// the line that each stands on. A byte-order mark selects UTF-8 or UTF-16; lines end in LF, CRLF or CR.
// The file may be compressed with gzip, xz or bzip2.
package words

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxWordBytes is more than any number needs. A longer word ends there, in "...".
const maxWordBytes = 40

// Scanner stands on one word of a file.
type Scanner struct {
	reader *bufio.Reader
	word   []byte
	// line is the reader's line; wordLine is the word's.
	line, wordLine int
	startsLine     bool
	err            error
}

// NewScanner stands on the first word of r.
func NewScanner(r io.Reader) *Scanner {
	r, err := unpack(r)
	s := &Scanner{reader: bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop))), line: 1, err: err}
	s.Next()
	return s
}

// Word is empty at the end of the file. It is valid until the scanner moves.
func (s *Scanner) Word() []byte { return s.word }

// Done reports whether the file has ended.
func (s *Scanner) Done() bool { return len(s.word) == 0 }

// OnNewLine reports whether the previous word was the last of its line.
func (s *Scanner) OnNewLine() bool { return s.startsLine || s.Done() }

// Next moves to the next word.
func (s *Scanner) Next() {
	s.word = s.word[:0]
	previous := s.wordLine
	for {
		b, ok := s.read()
		switch {
		case !ok:
			return
		case b == ' ' || b >= '\t' && b <= '\r':
			if !s.Done() {
				return
			}
		case len(s.word) == maxWordBytes:
			s.word = append(s.word, "..."...)
			return
		default:
			s.word = append(s.word, b)
			s.wordLine, s.startsLine = s.line, s.line != previous
		}
	}
}

// NextLine moves to the first word of a later line.
func (s *Scanner) NextLine() {
	for s.Next(); !s.OnNewLine(); {
		s.Next()
	}
}

// Int reads the word as a whole number from least to most, and moves on. What names it in an error.
func (s *Scanner) Int(what string, least, most int64) (int64, error) {
	return s.IntOf(s.word, what, least, most)
}

// IntOf is Int for a part of the word.
func (s *Scanner) IntOf(digits []byte, what string, least, most int64) (int64, error) {
	value, err := strconv.ParseInt(string(digits), 10, 64)
	switch {
	case s.Done():
		return 0, s.Errorf("the file ends where %s should follow: is it cut short?", what)
	case errors.Is(err, strconv.ErrSyntax):
		return 0, s.Errorf("expected %s, a whole number, but found %q", what, s.word)
	case least == most && value != least:
		return 0, s.Errorf("%s is %q, but must be %d", what, s.word, least)
	case err != nil || value < least || value > most:
		return 0, s.Errorf("%s is %q, but must be from %d to %d", what, s.word, least, most)
	}
	s.Next()
	return value, nil
}

// Uint is Int for a number from least to 2^64-1.
func (s *Scanner) Uint(what string, least uint64) (uint64, error) {
	value, err := strconv.ParseUint(string(s.word), 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return 0, s.Errorf("%s is %q, but must be below 2^64", what, s.word)
	}
	if err != nil || value < least {
		signed, err := s.Int(what, int64(least), math.MaxInt64) // It words the mistake, or reads +1.
		return uint64(signed), err
	}
	s.Next()
	return value, nil
}

// Errorf makes an error about the word's line. Where reading has failed, that is the error instead.
func (s *Scanner) Errorf(format string, args ...any) error {
	if err := s.Err(); err != nil {
		return err
	}
	return fmt.Errorf("line %d: %s", max(s.wordLine, 1), fmt.Sprintf(format, args...))
}

// Err is the error, if any, that ended the file early.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *Scanner) read() (b byte, ok bool) {
	if s.err == nil {
		b, s.err = s.reader.ReadByte()
	}
	if b == '\n' || b == '\r' && !s.beforeLF() {
		s.line++
	}
	return b, s.err == nil
}

func (s *Scanner) beforeLF() bool {
	next, err := s.reader.Peek(1)
	s.err = err
	return err == nil && next[0] == '\n'
}

package simulate

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// The limits of a trace. docs/limits.md lists them for users.
const (
	maxTraceBytes = 4 << 30
	maxRows       = 50_000_000
	maxRowBytes   = 1 << 20
	maxNameBytes  = 4 << 10
	maxSeconds    = 1e8
)

var errTooLarge = fmt.Errorf("a trace has at most %d million rows and %d GiB; keep a sample of each arm's rows", maxRows/1_000_000, maxTraceBytes>>30)

// Load reads a file that holds one instance.
func Load(path string, goal jackpotv1.Goal) (*Trace, error) { return only(LoadSet(path, goal)) }

// Read is ReadSet for a file that holds one instance.
func Read(file io.Reader, goal jackpotv1.Goal) (*Trace, error) { return only(ReadSet(file, goal)) }

func only(set Set, err error) (*Trace, error) {
	if err != nil {
		return nil, err
	}
	if len(set) > 1 {
		return nil, fmt.Errorf("the trace has %d instances, where one is expected", len(set))
	}
	return set[0], nil
}

// LoadSet is ReadSet for a path, with which its errors start.
func LoadSet(path string, goal jackpotv1.Goal) (Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxTraceBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	set, err := ReadSet(file, goal)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return set, nil
}

// ReadSet reads a CSV file, plain or gzipped, with the columns arm, value and seconds, and perhaps
// outcome, run and instance.
func ReadSet(file io.Reader, goal jackpotv1.Goal) (Set, error) {
	text, err := textOf(file)
	if err != nil {
		return nil, err
	}
	input := &sizeLimiter{Reader: text}
	lines := bufio.NewReader(input)
	header, err := findHeader(lines)
	if err != nil {
		return nil, err
	}
	rows := header.rowsOf(lines)
	b := builder{goal: goal, header: header, instances: map[string]*draft{}}
	for count := 0; ; count++ {
		input.row = 0
		cells, err := rows.Read()
		if syntax, isSyntax := errors.AsType[*csv.ParseError](err); isSyntax {
			return nil, fmt.Errorf("line %d: %w", header.line+syntax.StartLine, syntax.Err)
		}
		switch {
		case errors.Is(err, io.EOF):
			return b.finish()
		case err != nil:
			return nil, err
		case count == maxRows:
			return nil, errTooLarge
		}
		if err := b.add(cells); err != nil {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %w", header.line+line, err)
		}
	}
}

func textOf(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	file = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip file: %w", err)
		}
		file = unpacked
	}
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop)), nil
}

// sizeLimiter fails once a file, or one row of it, is too long.
type sizeLimiter struct {
	io.Reader
	total, row int64
}

func (m *sizeLimiter) Read(p []byte) (int, error) {
	switch {
	case m.total > maxTraceBytes:
		return 0, errTooLarge
	case m.row > maxRowBytes:
		return 0, fmt.Errorf("a row is longer than %d MiB, which is the limit; look for an unclosed quote", maxRowBytes>>20)
	}
	n, err := m.Reader.Read(p)
	m.total += int64(n)
	m.row += int64(n)
	return n, err
}

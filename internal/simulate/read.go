package simulate

import (
	"bufio"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/policy"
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

// Load reads a trace from a file. Errors start with its path.
func Load(path string, goal jackpotv1.Goal) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxTraceBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	trace, err := Read(file, goal)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return trace, nil
}

// Read reads a CSV file, plain or gzipped, with the columns arm, value and seconds, and perhaps outcome.
func Read(file io.Reader, goal jackpotv1.Goal) (*Trace, error) {
	text, err := textOf(file)
	if err != nil {
		return nil, err
	}
	input := &meter{Reader: text}
	lines := bufio.NewReader(input)
	header, err := findHeader(lines)
	if err != nil {
		return nil, err
	}
	rows := header.rowsOf(lines)
	b := builder{trace: &Trace{Goal: goal}, header: header, numbers: map[string]int{}}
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

// meter stops a file, or one row of it, from growing without end.
type meter struct {
	io.Reader
	total, row int64
}

func (m *meter) Read(p []byte) (int, error) {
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

// builder sorts rows into arms.
type builder struct {
	trace   *Trace
	header  header
	numbers map[string]int
}

func (b *builder) add(cells []string) error {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return nil
	}
	row, err := b.header.split(cells)
	if err != nil || row.isHeader() || strings.EqualFold(row.outcome, "interrupted") {
		return err
	}
	pull := Pull{Payoff: policy.NoSolution, Failed: strings.EqualFold(row.outcome, "error")}
	seconds, err := b.number("seconds", row.seconds)
	if err != nil {
		return err
	}
	if !(seconds >= 0 && seconds <= maxSeconds) {
		return fmt.Errorf("seconds must be a number from 0 to %.0f, not %.40q", maxSeconds, row.seconds)
	}
	pull.Seconds = float32(seconds)
	value, err := b.number("value", row.value)
	if err != nil {
		return err
	}
	if spec.CheckValue(value) && !pull.Failed {
		pull.Payoff = b.trace.Value(value)
	}
	arm, err := b.arm(row.arm)
	if err != nil {
		return err
	}
	arm.Pulls = append(arm.Pulls, pull)
	return nil
}

func (b *builder) finish() (*Trace, error) {
	if len(b.trace.Arms) == 0 {
		return nil, errors.New("there are no finished pulls under the header")
	}
	last := b.trace.Arms[len(b.trace.Arms)-1]
	if len(last.Pulls) == 1 && slices.Contains([]string{"total", "grand total", "sum", "average"}, strings.ToLower(last.Name)) {
		return nil, fmt.Errorf("the row %q looks like a spreadsheet's summary; delete it, or rename that arm", last.Name)
	}
	return b.trace, b.trace.prepare()
}

// number gives NaN for a missing one. Spreadsheets that part cells by semicolons write a decimal comma.
func (b *builder) number(column, cell string) (float64, error) {
	text := cell
	if b.header.separator == ';' {
		text = strings.Replace(cell, ",", ".", 1)
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, nil
	}
	if slices.Contains([]string{"", "na", "n/a", "#n/a", "null", "none"}, strings.ToLower(cell)) {
		return math.NaN(), nil
	}
	return 0, fmt.Errorf("%s %.40q is not a plain number such as 1234.5", column, cell)
}

func (b *builder) arm(name string) (*Arm, error) {
	// Export puts a quote before a name that a spreadsheet would take for a formula.
	if bare, quoted := strings.CutPrefix(name, "'"); quoted && strings.IndexAny(bare, "=+-@") == 0 {
		name = bare
	}
	number, known := b.numbers[name]
	if !known {
		switch number = len(b.trace.Arms); {
		case name == "":
			return nil, errors.New("the arm has no name")
		case len(name) > maxNameBytes:
			return nil, fmt.Errorf("the name %.40q... has %d bytes; the limit is %d", name, len(name), maxNameBytes)
		case number == spec.MaxArms:
			return nil, fmt.Errorf("there are more than %d arms, which is the limit", spec.MaxArms)
		}
		name = strings.Clone(name)
		b.numbers[name] = number
		b.trace.Arms = append(b.trace.Arms, Arm{Arm: describe(name), Name: name})
	}
	return &b.trace.Arms[number], nil
}

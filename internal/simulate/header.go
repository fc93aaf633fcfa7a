package simulate

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Titles and notes may stand above the header, up to this line.
const lastHeaderLine = 20

// header is where a trace's columns are. An optional one is -1 where it is missing.
type header struct {
	line                   int
	separator              rune
	width                  int
	arm, value, seconds    int
	outcome, run, instance int
}

// row is the cells that a trace needs, without the space around them.
type row struct{ arm, value, seconds, outcome, run, instance string }

// isHeader is true where files were joined.
func (r row) isHeader() bool {
	return strings.EqualFold(r.value, "value") && strings.EqualFold(r.seconds, "seconds")
}

// findHeader reads up to the line that names the columns, which also shows the separator.
func findHeader(lines *bufio.Reader) (header, error) {
	for line := 1; line <= lastHeaderLine; line++ {
		text, err := lines.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return header{}, err
		}
		if strings.Contains(text, "\r") && !strings.Contains(text, "\n") {
			return header{}, errors.New("its lines end in a bare CR; save it with LF or CRLF")
		}
		for _, separator := range ",;\t" {
			if h := (header{line: line, separator: separator}); h.locate(text) {
				return h, nil
			}
		}
	}
	return header{}, errors.New("no header names the columns arm, value and seconds; `jackpot export` writes such a CSV file")
}

func (h *header) locate(line string) bool {
	names, _ := h.rowsOf(strings.NewReader(strings.ToLower(line))).Read()
	column := func(wanted string) int {
		return slices.IndexFunc(names, func(name string) bool { return strings.TrimSpace(name) == wanted })
	}
	h.width, h.arm, h.value, h.seconds = len(names), column("arm"), column("value"), column("seconds")
	h.outcome, h.run, h.instance = column("outcome"), column("run"), column("instance")
	return min(h.arm, h.value, h.seconds) >= 0
}

func (h *header) rowsOf(text io.Reader) *csv.Reader {
	rows := csv.NewReader(text)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = h.separator, -1, true
	rows.TrimLeadingSpace = h.separator != '\t' // It would swallow an empty cell between tabs.
	return rows
}

func (h *header) split(cells []string) (row, error) {
	// A further cell means a separator inside one, such as a decimal comma, which shifts the columns.
	if len(cells) <= max(h.arm, h.value, h.seconds, h.run, h.instance) || len(cells) > h.width && strings.TrimSpace(strings.Join(cells[h.width:], "")) != "" {
		return row{}, fmt.Errorf("the header has %d cells and this row has %d", h.width, len(cells))
	}
	cell := func(column int) string {
		if column < 0 || column >= len(cells) {
			return ""
		}
		return strings.TrimSpace(cells[column])
	}
	return row{cell(h.arm), cell(h.value), cell(h.seconds), cell(h.outcome), cell(h.run), cell(h.instance)}, nil
}

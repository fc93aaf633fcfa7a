package terminal

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	columnGap = 2
	// narrowestColumn is the width below which a name says nothing.
	narrowestColumn = 12
)

// Column describes a column of a table.
type Column struct {
	Title string
	// Right aligns it as numbers are.
	Right bool
	// Shrinks lets its cells be shortened where the table is too wide for the terminal.
	Shrinks bool
}

// Table lays out rows under a line of titles, each line ending in a newline. Cells may be painted,
// and must have been through Line.
func (s Style) Table(columns []Column, rows [][]string) string {
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = s.Faint(column.Title)
	}
	rows = slices.Concat([][]string{titles}, rows)
	widths := s.columnWidths(columns, rows)

	var table strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = pad(Shorten(cell, widths[i]), widths[i], columns[i].Right)
		}
		table.WriteString(strings.TrimRight(strings.Join(cells, strings.Repeat(" ", columnGap)), " "))
		table.WriteByte('\n')
	}
	return table.String()
}

// columnWidths fits the cells, then takes from the widest shrinking column while there is no room.
func (s Style) columnWidths(columns []Column, rows [][]string) []int {
	widths := make([]int, len(columns))
	total := columnGap * (len(columns) - 1)
	for i := range columns {
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		total += widths[i]
	}
	for ; s.IsTerminal() && total > s.Width; total-- {
		widest := -1
		for i, column := range columns {
			if column.Shrinks && widths[i] > narrowestColumn && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return widths
}

func pad(cell string, width int, right bool) string {
	padding := strings.Repeat(" ", max(width-ansi.StringWidth(cell), 0))
	if right {
		return padding + cell
	}
	return cell + padding
}

// Bar draws a share from 0 to 1 in a number of cells.
func (s Style) Bar(share float64, width int) string {
	full := min(max(int(share*float64(width)+0.5), 0), width)
	return s.Accent(strings.Repeat("━", full)) + s.Faint(strings.Repeat("─", width-full))
}

// Term is a name with its meaning.
type Term struct{ Name, Meaning string }

// Terms lists names with their meanings beside them. Off a terminal each takes one line.
func (s Style) Terms(terms []Term) string {
	margin := 0
	for _, term := range terms {
		margin = max(margin, ansi.StringWidth(term.Name)+columnGap)
	}
	var list strings.Builder
	for _, term := range terms {
		meaning := strings.ReplaceAll(s.Wrap(term.Meaning, margin), "\n", "\n"+strings.Repeat(" ", margin))
		list.WriteString(pad(s.Bold(term.Name), margin, false) + meaning + "\n")
	}
	return list.String()
}

package view

import (
	"cmp"
	"slices"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/internal/present/wording"
)

// row has the cells of a table's row, by the titles of their columns.
type row map[string]string

// table leaves out the columns that are empty in every row, and has a dash for other empty cells.
func table(style terminal.Style, columns []terminal.Column, rows []row) string {
	if len(rows) == 0 {
		return ""
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(column terminal.Column) bool {
		return !slices.ContainsFunc(rows, func(r row) bool { return r[column.Title] != "" })
	})
	cells := make([][]string, len(rows))
	for i, r := range rows {
		for _, column := range columns {
			cells[i] = append(cells[i], cmp.Or(r[column.Title], style.Faint("-")))
		}
	}
	return style.Table(columns, cells)
}

// spell is empty for a figure that is not set.
func spell(figure *float64, format func(float64) string) string {
	if figure == nil {
		return ""
	}
	return format(*figure)
}

// more is a table's last line, which counts the rows that it leaves out.
func more(style terminal.Style, count int, noun string) string {
	if count <= 0 {
		return ""
	}
	return style.Faint("("+wording.Plural(int64(count), noun)+")") + "\n"
}

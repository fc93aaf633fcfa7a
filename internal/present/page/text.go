package page

import (
	"strings"
	"unicode/utf8"

	"github.com/jackpot-search/jackpot/internal/present/wording"
)

// clip takes the middle out of a text of more than a number of characters. The arms of a grid
// differ at the end of their names.
func clip(most int, text string) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	runes, head := []rune(text), most/3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(most-head-1):])
}

// longOutput is an output that its excerpt does not show whole, or empty.
func longOutput(output string) string {
	if whole := strings.Trim(wording.Printable(output), "\n"); whole != wording.Excerpt(output) {
		return whole
	}
	return ""
}

// head returns at most n items, and how many it left out.
func head[T any](items []T, n int) ([]T, int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}

// pager is a place among numbered pages, which count from 1. Previous and Next are 0 where there is
// no such page.
type pager struct{ Previous, Page, Next int }

// paginate returns the items of the page that is nearest to a number.
func paginate[T any](items []T, size, number int) ([]T, pager) {
	pages := (len(items) + size - 1) / size
	at := pager{Page: max(1, min(number, pages))}
	if at.Previous = at.Page - 1; at.Page < pages {
		at.Next = at.Page + 1
	}
	items, _ = head(items[at.Previous*size:], size)
	return items, at
}

package page

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// clip takes the middle out of a text of more than a number of characters. The arms of a grid
// differ at the end of their names, and an error stands at the end of an output.
func clip(most int, text string) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	runes, head := []rune(text), most/3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(most-head-1):])
}

// sentence turns a clause into one.
func sentence(clause string) string {
	first, size := utf8.DecodeRuneInString(clause)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

// head returns at most n items, and how many it left out.
func head[T any](items []T, n int) ([]T, int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}

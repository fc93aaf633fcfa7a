package portfolio

import (
	"os"
	"regexp"
)

var (
	// A study that looks for any answer needs no budget.
	budgetKey = regexp.MustCompile(`(?m)(^|[{,]) *["']?((budget|each)["']? *:|goal["']? *: *["']?(?i:satisfy))`)
	armsKey   = regexp.MustCompile(`(?m)(^|[{,]) *["']?(arms|solver|command|resident)["']? *:`)
)

// Resembles reports whether a file has the keys of a portfolio, valid or not.
func Resembles(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	text, err := readText(path)
	return err == nil && budgetKey.Match(text) && armsKey.Match(text)
}

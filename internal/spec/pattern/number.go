package pattern

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// numberSyntax also covers Fortran's 1.5D+03 and the typographic minus, which would otherwise be
// misread as 1.5 and as a positive number.
const numberSyntax = `[-+−]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?|\b(?i:infinity|inf|nan)\b)`

// Every integer below exactLimit is a float64. From infinite on, solvers mean "no solution".
const (
	exactLimit = 1 << 53
	infinite   = 1e20
)

var (
	wholeNumber   = regexp.MustCompile(`^` + numberSyntax + `$`)
	leadingNumber = regexp.MustCompile(`^` + numberSyntax)
	goSpelling    = strings.NewReplacer("−", "-", "d", "e", "D", "e")
)

// ParseNumber reads a text that is one number and nothing else. The result may be NaN or infinite.
// An integer that a float64 cannot hold is an error, since rounding could crown the wrong pull.
func ParseNumber(text string) (float64, error) {
	if !isPlainDecimal(text) {
		if !wholeNumber.MatchString(text) {
			return 0, notANumber(text)
		}
		text = goSpelling.Replace(text)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(value, 0) {
		return math.NaN(), nil // C prints -nan, the one spelling above that Go refuses.
	}
	if size := math.Abs(value); size >= exactLimit && size < infinite && isRoundedInteger(text, size) {
		return 0, fmt.Errorf("the integer %.60s is too large to hold exactly: have the solver print it less a constant, or scaled", text)
	}
	return value, nil
}

// notANumber names the cause where a text starts with a number that goes on in a spelling of its own.
func notANumber(text string) error {
	if end := len(leadingNumber.FindString(text)); end > 0 {
		cause := cmp.Or(joins([]byte(text), end), causeIf(scale.MatchString(text[end:]), scaled))
		if cause, _, _ = strings.Cut(cause, ". If"); cause != "" { // The rest is advice on patterns.
			return fmt.Errorf("%.60q is not a number that can be read: %s", text, cause)
		}
	}
	return fmt.Errorf("%.60q is not a number", text)
}

// isPlainDecimal spares the usual spelling a regular expression.
func isPlainDecimal(text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole != "" && allDigits(whole) && allDigits(fraction)
}

func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func isRoundedInteger(text string, size float64) bool {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	isInteger := allDigits(whole) && strings.Trim(fraction, "0") == ""
	return isInteger && whole != strconv.FormatFloat(size, 'f', 0, 64)
}

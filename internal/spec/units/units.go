// Package units reads times, counts, sizes and percentages as people write them.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

const decimalSyntax = `(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`

var (
	decimal = regexp.MustCompile(`^[+-]?` + decimalSyntax + `$`)
	// groupedThousands is a count that means one thing in English and another in German.
	groupedThousands = regexp.MustCompile(`\.\d{3}$`)
	amount           = regexp.MustCompile(`^(` + decimalSyntax + `)\s*(\pL+)\s*`)
)

// secondsPer maps each spelling of a unit to its length.
var secondsPer = func() map[string]float64 {
	units := map[string]float64{}
	for spellings, seconds := range map[string]float64{
		"us µs":                     1e-6,
		"ms":                        1e-3,
		"s sec secs second seconds": 1,
		"m min mins minute minutes": 60,
		"h hr hrs hour hours":       3600,
		"d day days":                24 * 3600,
		"w week weeks":              7 * 24 * 3600,
	} {
		for spelling := range strings.FieldsSeq(spellings) {
			units[spelling] = seconds
		}
	}
	return units
}()

// Seconds reads a time such as 90s, 1h30m, 2d or "10 min". Only 0 may lack a unit.
func Seconds(text string) (float64, error) {
	switch {
	case text == "0":
		return 0, nil
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%.80q is negative", text)
	case decimal.MatchString(text):
		return 0, fmt.Errorf("%.80s is ambiguous without a unit: write %.80[1]ss for seconds, %.80[1]sm for minutes or %.80[1]sh for hours", text)
	}
	total := 0.0
	for rest := strings.ToLower(text); ; {
		match := amount.FindStringSubmatch(rest)
		if match == nil || secondsPer[match[2]] == 0 {
			return 0, fmt.Errorf("%.80q is not a time such as 90s, 1h30m or 2d", text)
		}
		count, err := Number(match[1])
		if err != nil {
			return 0, err
		}
		total += count * secondsPer[match[2]]
		if rest = rest[len(match[0]):]; rest == "" {
			return total, nil
		}
	}
}

// Number reads decimal notation only, so that 010 is ten.
func Number(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || !decimal.MatchString(text) {
		return 0, fmt.Errorf("%.80q is not a number such as 400, 2.5, 1e6 or 1_000_000", text)
	}
	return number, nil
}

// Whole reads a count from 0 to the largest T.
func Whole[T int32 | int64 | uint64](text string) (T, error) {
	number, err := Number(text)
	switch {
	case err != nil:
		return 0, err
	case number < 0:
		return 0, fmt.Errorf("%.80s is negative", text)
	case groupedThousands.MatchString(text):
		return 0, fmt.Errorf("%.80s is not a plain whole number: write thousands as 1000 or 1_000", text)
	case number != math.Trunc(number):
		return 0, fmt.Errorf("%.80s is not a whole number", text)
	}
	// Digits alone are read again, because a float rounds them from 2^53 on.
	whole, err := strconv.ParseUint(strings.ReplaceAll(text, "_", ""), 10, 64)
	if err != nil && number < 1<<53 {
		whole, err = uint64(number), nil
	}
	if err != nil || T(whole) < 0 || uint64(T(whole)) != whole {
		return 0, fmt.Errorf("%.80s is too large", text)
	}
	return T(whole), nil
}

// Bytes reads a size such as 512MiB.
func Bytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	// ParseBytes drops commas, and would read 1,5GB as 15GB.
	if err != nil || size > math.MaxInt64 || !amount.MatchString(text) {
		return 0, fmt.Errorf("%.80q is not a size with a unit, such as 512MiB or 2GiB", text)
	}
	return int64(size), nil
}

// Fraction reads 1% or 0.01. A bare number from 0.1 up is refused: who writes 0.5 or 1 more likely
// means a percentage than a half or the whole.
func Fraction(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	number, err := Number(strings.TrimSpace(digits))
	switch {
	case err != nil || number < 0:
		return 0, fmt.Errorf("%.80q is not a percentage such as 0.5%%", text)
	case isPercent:
		return number / 100, nil
	case number >= 0.1:
		return 0, fmt.Errorf("%.80s is ambiguous without a percent sign: write %.80[1]s%% or %.6g%%", text, 100*number)
	}
	return number, nil
}

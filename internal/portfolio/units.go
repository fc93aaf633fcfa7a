package portfolio

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/internal/spec"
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

// ParseDuration reads a time such as 90s, 1h30m, 2d or "10 min". Only 0 may lack a unit.
func ParseDuration(text string) (time.Duration, error) {
	seconds, err := parseSeconds(strings.TrimSpace(text))
	if err != nil {
		return 0, err
	}
	if seconds > spec.MaxDuration.Seconds() {
		return 0, fmt.Errorf("%.80q passes the limit of %.0f days", text, spec.MaxDuration.Hours()/24)
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
}

func parseSeconds(text string) (float64, error) {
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
		count, err := parseNumber(match[1])
		if err != nil {
			return 0, err
		}
		total += count * secondsPer[match[2]]
		if rest = rest[len(match[0]):]; rest == "" {
			return total, nil
		}
	}
}

// parseNumber reads decimal notation only, so that 010 is ten.
func parseNumber(text string) (float64, error) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || !decimal.MatchString(text) {
		return 0, fmt.Errorf("%.80q is not a number such as 400, 2.5, 1e6 or 1_000_000", text)
	}
	return number, nil
}

// parseWhole reads a count from 0 to the largest T.
func parseWhole[T int32 | int64 | uint64](text string) (T, error) {
	number, err := parseNumber(text)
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

func parseBytes(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	// ParseBytes drops commas, and would read 1,5GB as 15GB.
	if err != nil || size > math.MaxInt64 || !amount.MatchString(text) {
		return 0, fmt.Errorf("%.80q is not a size with a unit, such as 512MiB or 2GiB", text)
	}
	return int64(size), nil
}

// positive refuses zero, which the API would take for "no limit".
func positive[T int32 | int64 | float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value == 0 {
			return 0, fmt.Errorf("%.80s is not above zero; leave the key out for its default", text)
		}
		return value, err
	}
}

// orNone lets an arm lift a limit that stands at the top.
func orNone[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (none T, err error) {
		if strings.EqualFold(text, "none") {
			return none, nil
		}
		return parse(text)
	}
}

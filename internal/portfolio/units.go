package portfolio

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/units"
)

// ParseDuration reads a time such as 90s, 1h30m, 2d or "10 min". Only 0 may lack a unit.
func ParseDuration(text string) (time.Duration, error) {
	seconds, err := units.Seconds(strings.TrimSpace(text))
	if err != nil {
		return 0, err
	}
	if seconds > spec.MaxDuration.Seconds() {
		return 0, fmt.Errorf("%.80q passes the limit of %.0f days", text, spec.MaxDuration.Hours()/24)
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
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

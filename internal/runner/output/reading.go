package output

import (
	"errors"
	"fmt"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/pattern"
)

// Reading is what a pull's output says.
type Reading struct {
	// Value counts only where HasValue is set.
	Value    float64
	HasValue bool
	// Line is where the objective matched, or empty.
	Line string
	// Why says why there is no value.
	Why string
	// Unmatched says that neither the objective nor reject nor proved matched.
	Unmatched bool
	// Unmeasured is the pattern of a constraint whose number is missing beside a value.
	Unmeasured string
	// Proved is never set beside a value that was turned down: that is a proof about something else.
	Proved bool
}

// Read gives the verdict on a pull's streams, of which the first has the value. The other patterns
// count in any of them. An error is a number that cannot be read rightly.
func (r *Rules) Read(streams ...*Scanner) (Reading, error) {
	line := streams[0].objective
	rejected := firstMatch(streams, func(s *Scanner) []byte { return s.reject })
	proved := firstMatch(streams, func(s *Scanner) []byte { return s.proved }) != nil
	reading := Reading{Line: Printable(line)}
	value, err := r.valueOf(line)
	isValue := err == nil && spec.CheckValue(value)

	switch {
	case rejected != nil:
		reading.Why, reading.Proved = "reject matched: "+Printable(rejected), proved && !isValue
	case line == nil && r.objective == nil:
		reading.Why, reading.Proved, reading.Unmatched = "the output is empty", proved, !proved
	case line == nil:
		reading.Why, reading.Proved, reading.Unmatched = "the objective matched no line", proved, !proved
	case err != nil && r.objective == nil && r.proved != nil:
		// A search for any solution at all has no value to print.
		return Reading{Why: "the output is not a number", Proved: proved}, nil
	case err != nil && r.objective == nil:
		return Reading{}, fmt.Errorf("without an objective the output must be one number, but %w; "+
			"add a pattern, as in objective: 'Cost: {value}'", err)
	case err != nil:
		return reading, fmt.Errorf("objective: %w", err)
	case !isValue:
		reading.Why, reading.Proved = spec.FormatValue(value)+" stands for no solution", proved
	default:
		if err := r.constrain(&reading, streams); err != nil || reading.Why != "" {
			return reading, err
		}
		reading.Value, reading.HasValue, reading.Proved = value, true, proved
	}
	return reading, nil
}

func (r *Rules) valueOf(line []byte) (float64, error) {
	switch {
	case line == nil:
		return 0, errors.New("there is no value")
	case r.objective == nil:
		return pattern.ParseNumber(string(line))
	default:
		return r.objective.Read(line)
	}
}

// constrain notes in the reading the first constraint that fails.
func (r *Rules) constrain(reading *Reading, streams []*Scanner) error {
	for i, c := range r.constraints {
		line := firstMatch(streams, func(s *Scanner) []byte { return s.constraints[i] })
		if line == nil {
			reading.Why, reading.Unmeasured = fmt.Sprintf("the constraint '%s' matched no line", c.GetMatch()), c.GetMatch()
			return nil
		}
		number, err := c.number.Read(line)
		if err != nil {
			return fmt.Errorf("the constraint '%s': %w", c.GetMatch(), err)
		}
		// Written this way round, NaN is within no bounds.
		within := (c.AtMost == nil || number <= c.GetAtMost()) && (c.AtLeast == nil || number >= c.GetAtLeast())
		if !within {
			reading.Why = fmt.Sprintf("the constraint '%s' is out of bounds at %s", c.GetMatch(), spec.FormatValue(number))
			return nil
		}
	}
	return nil
}

func firstMatch(streams []*Scanner, match func(*Scanner) []byte) []byte {
	for _, stream := range streams {
		if line := match(stream); line != nil {
			return line
		}
	}
	return nil
}

// FindsValueIn reports whether the objective matches the end of a stream that it is not read from.
func (r *Rules) FindsValueIn(stream *Scanner) bool {
	other := r.NewScanner(true)
	_, _ = other.Write(stream.Tail.Bytes())
	other.End()
	_, err := r.valueOf(other.objective)
	return err == nil
}

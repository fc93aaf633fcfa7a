package output

import (
	"errors"
	"fmt"
	"math"
	"regexp"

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
	// Why says why there is no value, and Hint what the user may want to do about it.
	Why, Hint string
	// Unmatched says that neither the objective nor reject nor proved matched.
	Unmatched bool
	Rejected  bool
	// Unmeasured is the pattern of a constraint whose number is missing beside a value.
	Unmeasured string
	// Proved is never set beside a value that was turned down: that is a proof about something else.
	Proved bool
}

// The exit codes by which SAT solvers answer. With Exhausted they have also searched everything.
const (
	Satisfiable   = 10
	Unsatisfiable = 20
	Exhausted     = 30
)

// Read gives the verdict on a pull's streams, of which the first has the value. The other patterns
// count in any of them. An error is a number that cannot be read rightly.
func (r *Rules) Read(streams ...*Scanner) (Reading, error) {
	if r.satisfy {
		return r.ReadAnswer(0, streams...)
	}
	return r.read(r.objective, streams[0].latest.objective, streams)
}

// ReadUnfinished is Read for a pull that runs or was cut short. Until the objective has matched, the
// value is the last that `progress` found.
func (r *Rules) ReadUnfinished(streams ...*Scanner) (Reading, error) {
	line := firstMatch(streams, progressOf)
	if line == nil || r.objective != nil && streams[0].latest.objective != nil {
		return r.Read(streams...)
	}
	reading, err := r.read(r.progress, line, streams)
	reading.Proved = false
	return reading, err
}

// HasOnlyProgress reports whether `progress` has matched, and the objective has not.
func (r *Rules) HasOnlyProgress(streams ...*Scanner) bool {
	return r.objective != nil && streams[0].latest.objective == nil && firstMatch(streams, progressOf) != nil
}

func progressOf(s *Scanner) []byte { return s.latest.progress }

func (r *Rules) read(objective *pattern.Value, line []byte, streams []*Scanner) (Reading, error) {
	rejected := firstMatch(streams, func(s *Scanner) []byte { return s.reject })
	proved := firstMatch(streams, func(s *Scanner) []byte { return s.proved }) != nil
	reading := Reading{Line: Printable(line)}
	value, err := readNumber(objective, line)
	isValue := err == nil && spec.CheckValue(value)

	switch {
	case rejected != nil:
		reading.Why, reading.Rejected, reading.Proved = "reject matched: "+Printable(rejected), true, proved && !isValue
	case line == nil && objective == nil:
		reading.Why, reading.Proved, reading.Unmatched = "the output is empty", proved, !proved
	case line == nil:
		reading.Why, reading.Proved, reading.Unmatched = "the objective matched no line", proved, !proved
	case err != nil && objective == nil && r.proved != nil:
		// A search for any solution at all has no value to print.
		return Reading{Why: "the output is not a number", Proved: proved}, nil
	case err != nil && objective == nil:
		return Reading{}, fmt.Errorf("without an objective the output must be one number, but %w; "+
			"add a pattern, as in objective: 'Cost: {value}'", err)
	case err != nil:
		return reading, fmt.Errorf("objective: %w", err)
	case !isValue:
		reading.Why, reading.Hint = spec.FormatValue(value)+" stands for no solution", spec.TooLargeHint(value)
		reading.Proved = proved && reading.Hint == ""
	default:
		if err := r.constrain(&reading, streams); err != nil || reading.Why != "" {
			return reading, err
		}
		reading.Value, reading.HasValue, reading.Proved = value, true, proved
	}
	return reading, nil
}

// unsatisfiable finds the answer in a line that `proved` matched, since SATISFIABLE also matches
// UNSATISFIABLE, and a pipe loses the exit code.
var unsatisfiable = regexp.MustCompile(`(?i)\b(unsat|infeasible|not satisfiable)`)

// brokenCount is no answer: local searches report success as "0 unsatisfied clauses".
var brokenCount = regexp.MustCompile(`(?i)unsat(isfied)? (clause|constraint)`)

// ReadAnswer is Read under `goal: satisfy`. A solution has the value 0, and a proof that there is
// none has no value.
func (r *Rules) ReadAnswer(exitCode int, streams ...*Scanner) (Reading, error) {
	rejected := firstMatch(streams, func(s *Scanner) []byte { return s.reject })
	proved := firstMatch(streams, func(s *Scanner) []byte { return s.proved })
	reading := Reading{Line: Printable(proved)}
	switch found := exitCode == Satisfiable || exitCode == Exhausted; {
	case rejected != nil:
		reading.Why, reading.Rejected = "reject matched: "+Printable(rejected), true
	case exitCode == Unsatisfiable || !found && unsatisfiable.Match(brokenCount.ReplaceAll(proved, nil)):
		reading.Why, reading.Proved = "there is no solution", true
	case !found && proved == nil:
		reading.Why, reading.Unmatched = "the solver gave no answer", true
	default:
		if err := r.constrain(&reading, streams); err != nil || reading.Why != "" {
			return reading, err
		}
		reading.HasValue, reading.Proved = true, true
	}
	return reading, nil
}

// Progress returns the latest value of a running pull, or NaN where there is none or it is invalid.
// Its error is a match of `progress` that cannot be read.
func (r *Rules) Progress(streams ...*Scanner) (float64, error) {
	finder, line := r.objective, streams[0].latest.objective
	if r.progress != nil {
		finder, line = r.progress, firstMatch(streams, progressOf)
	}
	value, err := readNumber(finder, line)
	if err != nil && line != nil && r.progress != nil {
		return math.NaN(), fmt.Errorf("progress: %w", err)
	}
	var reading Reading
	// A constraint that is printed only at the end says nothing against the value yet.
	invalid := r.constrain(&reading, streams) != nil || reading.Why != "" && reading.Unmeasured == ""
	if err != nil || invalid || firstMatch(streams, func(s *Scanner) []byte { return s.reject }) != nil {
		return math.NaN(), nil
	}
	return value, nil
}

// Bound returns the last bound in a stream, or NaN.
func (r *Rules) Bound(stream *Scanner) (float64, error) {
	if stream.bound == nil {
		return math.NaN(), nil
	}
	bound, err := r.bound.Read(stream.bound)
	if err != nil {
		return math.NaN(), fmt.Errorf("bound: %w", err)
	}
	return bound, nil
}

var errNoValue = errors.New("there is no value")

// readNumber takes the whole line where there is no pattern.
func readNumber(finder *pattern.Value, line []byte) (float64, error) {
	switch {
	case line == nil:
		return 0, errNoValue
	case finder == nil:
		return pattern.ParseNumber(string(line))
	default:
		return finder.Read(line)
	}
}

// constrain notes in the reading the first constraint that fails.
func (r *Rules) constrain(reading *Reading, streams []*Scanner) error {
	for i, c := range r.constraints {
		line := firstMatch(streams, func(s *Scanner) []byte { return s.latest.constraints[i] })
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
	_, err := readNumber(r.objective, other.latest.objective)
	return err == nil
}

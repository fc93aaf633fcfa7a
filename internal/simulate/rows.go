package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	"github.com/jackpot-search/jackpot/policy"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	maxInstances = 100_000
	// A study takes no longer curve than this.
	maxCurvePoints = 512
)

// builder sorts rows into instances, arms and runs.
type builder struct {
	goal      jackpotv1.Goal
	header    header
	instances map[string]*draft
	// mark is the decimal mark that the numbers have had, or zero.
	mark byte
}

// draft is a trace that is being read.
type draft struct {
	Trace
	numbers map[string]int
	// runs has the rows of each anytime run.
	runs map[runKey]*[]Pull
}

type runKey struct {
	arm  int
	name string
}

func (b *builder) add(cells []string) error {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" }) {
		return nil
	}
	row, err := b.header.split(cells)
	anytime := b.header.run >= 0
	if err != nil || row.isHeader() || !anytime && strings.EqualFold(row.outcome, "interrupted") {
		return err
	}
	trace, err := b.instance(row.instance)
	if err != nil {
		return err
	}
	pull, err := b.pull(row, &trace.Trace)
	if err != nil {
		return err
	}
	arm, err := trace.armNumber(row.arm)
	switch {
	case err != nil:
		return err
	case !anytime:
		trace.Arms[arm].Pulls = append(trace.Arms[arm].Pulls, pull)
	case row.run == "":
		return errors.New("the run has no name")
	case trace.runs[runKey{arm, row.run}] == nil:
		trace.runs[runKey{arm, strings.Clone(row.run)}] = &[]Pull{pull}
	default:
		rows := trace.runs[runKey{arm, row.run}]
		*rows = append(*rows, pull)
	}
	return nil
}

func (b *builder) pull(row row, trace *Trace) (Pull, error) {
	pull := Pull{Payoff: policy.NoSolution, Failed: strings.EqualFold(row.outcome, "error")}
	seconds, err := b.number("seconds", row.seconds)
	if err != nil {
		return pull, err
	}
	if !(seconds >= 0 && seconds <= maxSeconds) {
		return pull, fmt.Errorf("seconds must be a number from 0 to %.0f, not %.40q", maxSeconds, row.seconds)
	}
	pull.Seconds = float32(seconds)
	value, err := b.number("value", row.value)
	if err != nil {
		return pull, err
	}
	if hint := spec.TooLargeHint(value); hint != "" {
		return pull, fmt.Errorf("value %.40q: %s", row.value, hint)
	}
	// The export of such a study has no values, as any solution is as good as another.
	if b.goal == jackpotv1.Goal_GOAL_SATISFY && strings.EqualFold(row.outcome, "ok") {
		value = 0
	}
	if spec.CheckValue(value) && !pull.Failed {
		pull.Payoff = trace.Value(value)
	}
	return pull, nil
}

// number gives NaN for a missing one. Spreadsheets that part cells by semicolons write a decimal comma.
func (b *builder) number(column, cell string) (float64, error) {
	text, semicolons := cell, b.header.separator == ';'
	if semicolons && !strings.Contains(cell, ".") {
		text = strings.Replace(cell, ",", ".", 1)
	}
	number, err := pattern.ParseNumber(text)
	if err != nil {
		if slices.Contains([]string{"", "na", "n/a", "#n/a", "null", "none"}, strings.ToLower(cell)) {
			return math.NaN(), nil
		}
		return 0, fmt.Errorf("%s: %w", column, err)
	}
	if at := strings.IndexAny(cell, ".,"); semicolons && at >= 0 {
		if b.mark != 0 && b.mark != cell[at] {
			return 0, fmt.Errorf("%s %.40q: the file has both points and commas, so one of them groups digits; save it without grouping", column, cell)
		}
		b.mark = cell[at]
	}
	return number, nil
}

// nameOf checks the name of an arm or an instance.
func nameOf(kind, cell string) (string, error) {
	// Export puts a quote before a name that a spreadsheet would take for a formula.
	if bare, quoted := strings.CutPrefix(cell, "'"); quoted && strings.IndexAny(bare, "=+-@") == 0 {
		cell = bare
	}
	if len(cell) > maxNameBytes {
		return "", fmt.Errorf("the %s's name %.40q... has %d bytes; the limit is %d", kind, cell, len(cell), maxNameBytes)
	}
	return cell, nil
}

func (b *builder) instance(cell string) (*draft, error) {
	name, err := nameOf("instance", cell)
	if known := b.instances[name]; known != nil || err != nil {
		return known, err
	}
	switch {
	case len(b.instances) > 0 && (name == "" || b.instances[""] != nil):
		return nil, errors.New("the instance has no name in some rows, and has one in others")
	case len(b.instances) == maxInstances:
		return nil, fmt.Errorf("there are more than %d instances, which is the limit", maxInstances)
	}
	trace := &draft{
		Trace:   Trace{Goal: b.goal, Instance: strings.Clone(name), Anytime: b.header.run >= 0},
		numbers: map[string]int{}, runs: map[runKey]*[]Pull{},
	}
	b.instances[trace.Instance] = trace
	return trace, nil
}

func (d *draft) armNumber(cell string) (int, error) {
	name, err := nameOf("arm", cell)
	if number, known := d.numbers[name]; known || err != nil {
		return number, err
	}
	switch {
	case name == "":
		return 0, errors.New("the arm has no name")
	case len(d.Arms) == spec.MaxArms:
		return 0, fmt.Errorf("there are more than %d arms, which is the limit", spec.MaxArms)
	}
	name = strings.Clone(name)
	d.numbers[name] = len(d.Arms)
	d.Arms = append(d.Arms, Arm{Arm: describe(name), Name: name})
	return len(d.Arms) - 1, nil
}

// finish leaves out the instances of a set that have no value, unless none has.
func (b *builder) finish() (set Set, err error) {
	var unsolved error
	for _, name := range slices.Sorted(maps.Keys(b.instances)) {
		trace := b.instances[name]
		if err = trace.finish(); err != nil && name != "" {
			err = fmt.Errorf("instance %.200q: %w", name, err)
		}
		switch {
		case errors.Is(err, errNoValue):
			unsolved = cmp.Or(unsolved, err)
		case err != nil:
			return nil, err
		default:
			set = append(set, new(trace.Trace))
		}
	}
	if len(set) == 0 {
		return nil, cmp.Or(unsolved, errors.New("there are no finished pulls under the header"))
	}
	return set, nil
}

func (d *draft) finish() error {
	byName := func(a, b runKey) int { return cmp.Compare(a.name, b.name) }
	for _, key := range slices.SortedFunc(maps.Keys(d.runs), byName) {
		d.Arms[key.arm].Pulls = append(d.Arms[key.arm].Pulls, d.runOf(*d.runs[key]))
	}
	last := d.Arms[len(d.Arms)-1]
	if len(last.Pulls) == 1 && slices.Contains([]string{"total", "grand total", "sum", "average"}, strings.ToLower(last.Name)) {
		return fmt.Errorf("the row %q looks like a spreadsheet's summary; delete it, or rename that arm", last.Name)
	}
	return d.prepare()
}

// runOf joins the rows of one run, in any order. It ends at the latest of them.
func (t *Trace) runOf(rows []Pull) Pull {
	slices.SortFunc(rows, func(a, b Pull) int { return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), bestFirst(a, b)) })
	run := Pull{Payoff: policy.NoSolution, Seconds: rows[len(rows)-1].Seconds, curve: &jackpotv1.Curve{}}
	if run.Failed = slices.ContainsFunc(rows, func(row Pull) bool { return row.Failed }); run.Failed {
		return run
	}
	rows = slices.DeleteFunc(rows, func(row Pull) bool {
		improves := row.Payoff > run.Payoff
		run.Payoff = max(run.Payoff, row.Payoff)
		return !improves
	})
	// Of very many improvements, keep the first, and the last of those at nearly the same age.
	for step := 1.01; len(rows) > maxCurvePoints; step *= step {
		bracket := func(row Pull) float64 { return math.Floor(math.Log(float64(row.Seconds)) / math.Log(step)) }
		slices.Reverse(rows[1:])
		rows = rows[:1+len(slices.CompactFunc(rows[1:], func(a, b Pull) bool { return bracket(a) == bracket(b) }))]
		slices.Reverse(rows[1:])
	}
	for _, row := range rows {
		run.curve.Seconds, run.curve.Values = append(run.curve.Seconds, row.Seconds), append(run.curve.Values, t.Value(row.Payoff))
	}
	return run
}

package rcpspmax

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/jackpot-search/jackpot/internal/solvers/words"
)

// Limits on an instance. The largest public ones have 1,000 activities and 5 resources.
const (
	MaxActivities = 2000
	MaxResources  = 500
	// MaxAmount bounds durations, lags, demands and capacities, so that every makespan is below 2^53.
	MaxAmount = 1_000_000_000_000
)

// project is a file's content. Activity 0 is the project's start, and the last one its end.
type project struct {
	lags     []lag
	duration []int64
	// demand is indexed by activity, then by resource.
	demand   [][]int64
	capacity []int64
	// firstNumber is what the file, and so a solution, calls activity 0.
	firstNumber int
}

// lag requires start[to] - start[from] >= length.
type lag struct {
	from, to int
	length   int64
}

// parser reads a project's file. After its first error, its methods do nothing.
type parser struct {
	words *words.Scanner
	// wraps is set where a list may go on in the next line.
	wraps bool
	err   error
}

// parseProject tells the formats apart by the first line: stars in PSPLIB's, two numbers in
// Patterson's, and four in ProGen/max's.
func parseProject(r io.Reader) (*project, error) {
	p := &parser{words: words.NewScanner(r)}
	if bytes.HasPrefix(p.words.Word(), []byte("*")) {
		return p.psplib(), p.finish("a PSPLIB .sm file")
	}
	activities := int(p.first("the number of activities", 0, MaxActivities))
	resources := int(p.next("the number of resources", 0, MaxResources))
	switch {
	case p.err != nil:
		return nil, p.finish("a ProGen/max .sch, PSPLIB .sm or Patterson .rcp file")
	case p.words.OnNewLine():
		return p.patterson(activities, resources), p.finish("a Patterson .rcp file")
	default:
		return p.progenMax(activities+2, resources), p.finish("a ProGen/max .sch file")
	}
}

func (p *parser) progenMax(activities, resources int) *project {
	p.next("the number of non-renewable resources", 0, 0)
	p.next("the number of doubly constrained resources", 0, 0)

	result := &project{}
	for i := 0; i < activities && p.err == nil; i++ {
		result.lags = append(result.lags, p.successors(i, activities)...)
	}
	for i := 0; i < activities && p.err == nil; i++ {
		p.activity(i)
		p.needs(result, activities, resources)
	}
	result.capacity = p.capacities(resources)
	return result
}

// needs adds the next activity's duration and demands.
func (p *parser) needs(to *project, activities, resources int) {
	what, most := "a duration", int64(MaxAmount)
	if i := to.size(); i == 0 || i == activities-1 {
		what, most = "the duration of a dummy activity", 0
	}
	to.duration = append(to.duration, p.next(what, 0, most))
	to.demand = append(to.demand, p.several(resources, "a demand", MaxAmount))
}

func (p *parser) capacities(resources int) []int64 {
	if resources == 0 {
		return nil
	}
	return append([]int64{p.first("a capacity", 0, MaxAmount)}, p.several(resources-1, "a capacity", MaxAmount)...)
}

func (p *parser) activity(id int) {
	p.first("the next activity's number", int64(id), int64(id))
	p.next("the mode (only single-mode projects are supported)", 1, 1)
}

func (p *parser) successors(from, activities int) []lag {
	p.activity(from)
	count := int(p.next("the number of successors", 0, MaxActivities+2))
	var lags []lag
	for _, to := range p.several(count, "a successor", int64(activities-1)) {
		lags = append(lags, lag{from, int(to), p.lag()})
	}
	return lags
}

func (p *parser) lag() int64 {
	digits, opened := bytes.CutPrefix(p.words.Word(), []byte("["))
	digits, closed := bytes.CutSuffix(digits, []byte("]"))
	if p.onLine("a lag") && (!opened || !closed) {
		p.err = p.words.Errorf("expected a lag in square brackets, such as [5], but found %q", p.words.Word())
	}
	return p.number(digits, "a lag", -MaxAmount, MaxAmount)
}

// first reads the number that starts a line.
func (p *parser) first(what string, least, most int64) int64 {
	if p.err == nil && !p.words.OnNewLine() {
		p.err = p.words.Errorf("%q is one field too many", p.words.Word())
	}
	return p.number(p.words.Word(), what, least, most)
}

// next reads a number that continues a line.
func (p *parser) next(what string, least, most int64) int64 {
	p.onLine(what)
	return p.number(p.words.Word(), what, least, most)
}

func (p *parser) several(count int, what string, most int64) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = p.next(what, 0, most)
	}
	return values
}

func (p *parser) onLine(what string) bool {
	if p.err == nil && !p.wraps && p.words.OnNewLine() && !p.words.Done() {
		p.err = p.words.Errorf("the line before this one lacks %s", what)
	}
	return p.err == nil && !p.words.Done()
}

func (p *parser) number(digits []byte, what string, least, most int64) (value int64) {
	if p.err == nil {
		value, p.err = p.words.IntOf(digits, what, least, most)
	}
	return value
}

func (p *parser) finish(format string) error {
	if p.err == nil && !p.words.Done() {
		p.err = p.words.Errorf("%q follows the end of the project", p.words.Word())
	}
	if p.err == nil || p.words.Err() != nil {
		return p.words.Err()
	}
	return fmt.Errorf("%w (read as %s)", p.err, format)
}

// size counts the activities, dummies included.
func (p *project) size() int { return len(p.duration) }

// number is what the file calls an activity.
func (p *project) number(i int) int { return p.firstNumber + i }

// end is the activity whose start is the makespan.
func (p *project) end() int { return p.size() - 1 }

// occupies reports whether an activity ever holds a resource.
func (p *project) occupies(i int) bool {
	return p.duration[i] > 0 && slices.ContainsFunc(p.demand[i], func(amount int64) bool { return amount > 0 })
}

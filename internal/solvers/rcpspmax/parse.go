package rcpspmax

import (
	"bytes"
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
}

// lag requires start[to] - start[from] >= length.
type lag struct {
	from, to int
	length   int64
}

// schParser reads ProGen/max's format. After its first error, its methods do nothing.
type schParser struct {
	words *words.Scanner
	err   error
}

func parseProject(r io.Reader) (*project, error) {
	p := &schParser{words: words.NewScanner(r)}
	activities := int(p.first("the number of activities", 0, MaxActivities)) + 2
	resources := int(p.next("the number of resources", 0, MaxResources))
	p.next("the number of non-renewable resources", 0, 0)
	p.next("the number of doubly constrained resources", 0, 0)

	result := &project{}
	for i := 0; i < activities && p.err == nil; i++ {
		result.lags = append(result.lags, p.successors(i, activities)...)
	}
	for i := 0; i < activities && p.err == nil; i++ {
		p.activity(i)
		what, most := "a duration", int64(MaxAmount)
		if i == 0 || i == activities-1 {
			what, most = "the duration of a dummy activity", 0
		}
		result.duration = append(result.duration, p.next(what, 0, most))
		result.demand = append(result.demand, p.several(resources, "a demand", MaxAmount))
	}
	if resources > 0 {
		result.capacity = append(result.capacity, p.first("a capacity", 0, MaxAmount))
		result.capacity = append(result.capacity, p.several(resources-1, "a capacity", MaxAmount)...)
	}
	return result, p.finish()
}

func (p *schParser) activity(id int) {
	p.first("the next activity's number", int64(id), int64(id))
	p.next("the mode (only single-mode projects are supported)", 1, 1)
}

func (p *schParser) successors(from, activities int) []lag {
	p.activity(from)
	count := int(p.next("the number of successors", 0, MaxActivities+2))
	var lags []lag
	for _, to := range p.several(count, "a successor", int64(activities-1)) {
		lags = append(lags, lag{from, int(to), p.lag()})
	}
	return lags
}

func (p *schParser) lag() int64 {
	digits, opened := bytes.CutPrefix(p.words.Word(), []byte("["))
	digits, closed := bytes.CutSuffix(digits, []byte("]"))
	if p.onLine("a lag") && (!opened || !closed) {
		p.err = p.words.Errorf("expected a lag in square brackets, such as [5], but found %q", p.words.Word())
	}
	return p.number(digits, "a lag", -MaxAmount, MaxAmount)
}

// first reads the number that starts a line.
func (p *schParser) first(what string, least, most int64) int64 {
	if p.err == nil && !p.words.OnNewLine() {
		p.err = p.words.Errorf("%q is one field too many", p.words.Word())
	}
	return p.number(p.words.Word(), what, least, most)
}

// next reads a number that continues a line.
func (p *schParser) next(what string, least, most int64) int64 {
	p.onLine(what)
	return p.number(p.words.Word(), what, least, most)
}

func (p *schParser) several(count int, what string, most int64) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = p.next(what, 0, most)
	}
	return values
}

func (p *schParser) onLine(what string) bool {
	if p.err == nil && p.words.OnNewLine() && !p.words.Done() {
		p.err = p.words.Errorf("the line before this one lacks %s", what)
	}
	return p.err == nil && !p.words.Done()
}

func (p *schParser) number(digits []byte, what string, least, most int64) (value int64) {
	if p.err == nil {
		value, p.err = p.words.IntOf(digits, what, least, most)
	}
	return value
}

func (p *schParser) finish() error {
	if p.err == nil && !p.words.Done() {
		p.err = p.words.Errorf("%q follows the capacities, which end a .sch file", p.words.Word())
	}
	if p.err != nil {
		return p.err
	}
	return p.words.Err()
}

// size counts the activities, dummies included.
func (p *project) size() int { return len(p.duration) }

// end is the activity whose start is the makespan.
func (p *project) end() int { return p.size() - 1 }

// occupies reports whether an activity ever holds a resource.
func (p *project) occupies(i int) bool {
	return p.duration[i] > 0 && slices.ContainsFunc(p.demand[i], func(amount int64) bool { return amount > 0 })
}

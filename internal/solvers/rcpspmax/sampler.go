package rcpspmax

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

const (
	unplaced = -1
	// retryWork bounds a hopeless attempt on a large project, where each unscheduling visits all pairs.
	retryWork = 50_000_000
)

// Sampler builds schedules by serial generation with unscheduling (Franck, Neumann and Schwindt, 2001),
// drawing each next activity with a bias towards a priority rule's choice. It serves one goroutine.
type Sampler struct {
	*Instance
	rule builtin.Rule
	// rankWeight[r] is the weight of an activity that r others outrank.
	rankWeight []float64
	// successors counts the activities that each one precedes.
	successors []int64
	source     rand.PCG
	random     *rand.Rand

	start Schedule
	usage profile
	// open are the unplaced activities, each with a window and a count of unplaced predecessors.
	open       []int
	from, till []int64
	waiting    []int
	eligible   []candidate
	culprits   []release
}

// candidate is an activity whose predecessors are all placed.
type candidate struct {
	activity int
	// key is lower where the rule prefers it.
	key int64
	// cumulative sums the weights up to this one.
	cumulative float64
}

// release is the time before which an unscheduled activity may not start again.
type release struct {
	activity int
	time     int64
}

// NewSampler returns a sampler that draws the activity of rank r with weight r^-bias.
func NewSampler(in *Instance, rule builtin.Rule, bias float64) *Sampler {
	n := in.size()
	s := &Sampler{
		Instance: in, rule: rule, rankWeight: make([]float64, n), successors: make([]int64, n),
		start: make(Schedule, n), from: make([]int64, n), till: make([]int64, n), waiting: make([]int, n),
	}
	s.random = rand.New(&s.source)
	for i := range n {
		s.rankWeight[i] = math.Pow(float64(i+1), -bias)
		for j := range n {
			if precedes(in.distance[i][j], in.inbound[i][j]) {
				s.successors[i]++
			}
		}
	}
	return s
}

// precedes is the order in which activities are placed, given the distances there and back. It is acyclic.
func precedes(there, back int64) bool { return there > 0 || there == 0 && back < 0 }

// Sample tries once to build a schedule. A failure does not show that there is none.
func (s *Sampler) Sample(ctx context.Context, seed uint64) Result {
	s.source.Seed(seed, seed)
	s.usage.reset(s.capacity)
	for i := range s.start {
		s.start[i] = unplaced
	}
	s.start[0], s.culprits = 0, s.culprits[:0]
	s.reopen()
	for retries := min(s.size(), retryWork/(s.size()*s.size())); len(s.open) > 0; {
		j := s.draw()
		time := s.usage.earliestFit(s.from[j], s.duration[j], s.demand[j])
		if time <= s.till[j] {
			s.place(j, time)
			continue
		}
		if retries--; time > s.latest[j] || retries < 0 || ctx.Err() != nil {
			return Result{}
		}
		s.unschedule(j, time)
	}
	return Result{Schedule: s.start, Proved: s.start.Makespan() <= s.lowerBound}
}

// draw removes one of the eligible activities and returns it.
func (s *Sampler) draw() int {
	s.rank()
	total, rank := 0.0, 0
	for i := range s.eligible {
		if s.eligible[i].key != s.eligible[rank].key {
			rank = i
		}
		total += s.rankWeight[rank]
		s.eligible[i].cumulative = total
	}
	drawn := 0
	for point := s.random.Float64() * total; s.eligible[drawn].cumulative < point; {
		drawn++
	}
	activity := s.eligible[drawn].activity
	s.eligible = slices.Delete(s.eligible, drawn, drawn+1)
	return activity
}

// rank sorts the eligible activities by insertion, since their order changes little between draws.
func (s *Sampler) rank() {
	var deadlines [2]int64
	if s.rule == builtin.RSM {
		deadlines = s.nearestDeadlines()
	}
	for i, c := range s.eligible {
		c.key = s.key(c.activity, deadlines)
		for ; i > 0 && s.eligible[i-1].key > c.key; i-- {
			s.eligible[i] = s.eligible[i-1]
		}
		s.eligible[i] = c
	}
}

func (s *Sampler) key(j int, deadlines [2]int64) int64 {
	switch s.rule {
	case builtin.LPF:
		return -s.distance[j][s.end()]
	case builtin.LST:
		return max(0, s.till[j])
	case builtin.MST:
		return max(0, s.till[j]-s.from[j])
	case builtin.MTS:
		return -s.successors[j]
	default:
		others := deadlines[0]
		if s.till[j] == others {
			others = deadlines[1]
		}
		return max(0, s.from[j]+s.duration[j]-others)
	}
}

// nearestDeadlines are the two least latest starts among the eligible activities.
func (s *Sampler) nearestDeadlines() [2]int64 {
	least, second := int64(forever), int64(forever)
	for _, c := range s.eligible {
		till := s.till[c.activity]
		least, second = min(least, till), min(second, max(least, till))
	}
	return [2]int64{least, second}
}

func (s *Sampler) place(j int, time int64) {
	s.start[j] = time
	s.usage.change(time, time+s.duration[j], s.demand[j], -1)
	position := slices.Index(s.open, j)
	s.open = slices.Delete(s.open, position, position+1)
	there, back := s.distance[j], s.inbound[j]
	for _, h := range s.open {
		s.from[h], s.till[h] = max(s.from[h], time+there[h]), min(s.till[h], time-back[h])
		if precedes(there[h], back[h]) {
			if s.waiting[h]--; s.waiting[h] == 0 {
				s.eligible = append(s.eligible, candidate{activity: h})
			}
		}
	}
}

// unschedule makes room for j at a time past its deadline: it delays the activities that set the
// deadline, and takes back everything that starts after the first of them.
func (s *Sampler) unschedule(j int, time int64) {
	s.culprits = s.culprits[:0]
	first := int64(forever)
	for i, start := range s.start {
		if start != unplaced && start-s.distance[j][i] == s.till[j] {
			s.culprits = append(s.culprits, release{i, start + time - s.till[j]})
			first = min(first, start)
			s.remove(i)
		}
	}
	for i, start := range s.start {
		if start > first {
			s.remove(i)
		}
	}
	s.reopen()
}

func (s *Sampler) remove(i int) {
	s.usage.change(s.start[i], s.start[i]+s.duration[i], s.demand[i], +1)
	s.start[i] = unplaced
}

// reopen works out the state of the unplaced activities afresh.
func (s *Sampler) reopen() {
	s.open, s.eligible = s.open[:0], s.eligible[:0]
	for h, start := range s.start {
		if start != unplaced {
			continue
		}
		from, till, waiting := int64(0), s.latest[h], 0
		there, back := s.inbound[h], s.distance[h]
		for i, start := range s.start {
			if start != unplaced {
				from, till = max(from, start+there[i]), min(till, start-back[i])
			} else if precedes(there[i], back[i]) {
				waiting++
			}
		}
		for _, culprit := range s.culprits {
			from = max(from, culprit.time+there[culprit.activity])
		}
		s.from[h], s.till[h], s.waiting[h] = from, till, waiting
		s.open = append(s.open, h)
		if waiting == 0 {
			s.eligible = append(s.eligible, candidate{activity: h})
		}
	}
}

package lengths

import (
	"cmp"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/policy"
)

const (
	// An arm keeps this many runs, of which a few stay for being the longest.
	keptRuns, keptLongest = 48, 3
	// The evidence is gathered anew once the cost, or the number of runs, has grown by this factor.
	surveyGrowth = 1.1
)

// evidence is what the finished and the running runs say. It is a cache.
type evidence struct {
	// anytime has the arms whose runs are long, independent of each other, and have a value when they are cut.
	anytime []*record
	of      map[int]*record
	// best is their best payoff, and unit the typical difference between two long runs of one arm.
	best, unit float64
	// longest is the age of their longest run, and widest the greatest variance of an arm at that age.
	longest, widest float64
	// longRuns counts their runs of about that age.
	longRuns float64
	// firstShown is the least age at which a run had a payoff.
	firstShown float64
	// poorestStart is the worst first payoff of an arm's longest run. It stands in where a run had none.
	poorestStart float64
	// explored is set once a run has shown what a long one gives.
	explored bool
	// cost is what they have had, and running their share of the slots.
	cost, running float64

	// When it was gathered.
	spent, left float64
	finished    int
	stale       bool
}

// record is the evidence on one anytime arm.
type record struct {
	arm int
	// runs are sorted longest first. Those still running count as cut.
	runs    []policy.Run
	longest float64
	// ends is set where a run has ended by itself.
	ends bool
	// repeats is set where its runs are all alike, so that another of the same length is no use.
	repeats bool
	stages  []stage
	// planned is the stage at which new runs have the best rate.
	planned stage
	rate    float64
	// surest is the best rate of a new run, without any bonus for doubt.
	surest float64
	// standing is where its longest runs stood.
	standing float64
}

func longestFirst(a, b policy.Run) int { return cmp.Compare(b.Seconds, a.Seconds) }

// forgetOldest makes room for one more run.
func forgetOldest(runs []policy.Run) []policy.Run {
	if len(runs) < keptRuns {
		return runs
	}
	oldest := slices.IndexFunc(runs, func(run policy.Run) bool {
		asLong := 0
		for i := range runs {
			if runs[i].Seconds >= run.Seconds {
				asLong++
			}
		}
		return asLong > keptLongest
	})
	return slices.Delete(runs, oldest, oldest+1)
}

// survey brings the evidence up to date.
func (t *timer) survey() *evidence {
	e := &t.evidence
	if e.stale || t.now.Spent > surveyGrowth*e.spent || surveyGrowth*t.now.Left < e.left || t.now.Left > surveyGrowth*e.left ||
		float64(t.finished) > surveyGrowth*float64(e.finished) || t.finished > e.finished && len(e.anytime) > 0 && t.unstarted > 0 {
		t.gather()
		e.unit = e.spread()
		t.rate()
	}
	return e
}

func (t *timer) gather() {
	e := &t.evidence
	*e = evidence{best: policy.NoSolution, poorestStart: policy.NoSolution, firstShown: math.Inf(1), spent: t.now.Spent, left: t.now.Left, finished: t.finished}
	running := map[int][]policy.Run{}
	numbers := slices.Clone(t.seen)
	for _, run := range t.now.Running {
		if len(running[run.Arm]) == 0 && len(t.arms[run.Arm].runs) == 0 {
			numbers = append(numbers, run.Arm)
		}
		running[run.Arm] = append(running[run.Arm], run)
	}
	slices.Sort(numbers)
	for _, number := range numbers {
		if t.isAnytime(&t.arms[number], running[number]) {
			t.addRecord(number, running[number])
		}
	}
	for _, r := range e.anytime {
		for i := 0; i < len(r.runs) && r.runs[i].Seconds*sameAge >= e.longest; i++ {
			e.longRuns++
		}
	}
	e.explored = e.explored || e.longest >= longShare*t.span()
}

func (t *timer) isAnytime(a *arm, running []policy.Run) bool {
	if !a.Timed || a.Improver || t.endsQuickly(a) {
		return false
	}
	longest, shows := a.longest, a.showsProgress || a.Told && a.cuts > 0
	for i := range running {
		longest, shows = max(longest, running[i].Seconds), shows || showsProgress(&running[i])
	}
	return shows && (a.cuts > 0 || longest > t.quickSeconds())
}

func (t *timer) addRecord(number int, running []policy.Run) {
	e, a := &t.evidence, &t.arms[number]
	r := &record{arm: number, runs: slices.Clone(a.runs)}
	slices.SortStableFunc(running, longestFirst)
	for i, run := range running {
		e.cost += run.Seconds * float64(a.Slots)
		e.running += float64(a.Slots) / float64(t.now.Slots)
		e.best = max(e.best, latest(&run))
		if i < keptRuns {
			r.runs = append(r.runs, policy.Run{Seconds: run.Seconds - run.Unheard, Curve: slices.Clone(run.Curve), Cut: true})
		}
	}
	slices.SortStableFunc(r.runs, longestFirst)
	r.longest = r.runs[0].Seconds
	// A run that fails ends by itself too, but says nothing about how long the others last.
	r.ends = slices.ContainsFunc(r.runs, func(run policy.Run) bool {
		return !run.Cut && len(run.Curve) > 0 && 2*run.Seconds > r.longest
	})
	e.cost, e.best, e.longest = e.cost+a.cost, max(e.best, a.best, latest(&r.runs[0])), max(e.longest, r.longest)
	e.explored = e.explored || r.ends
	if curve := r.runs[0].Curve; len(curve) > 0 && (e.poorestStart == policy.NoSolution || curve[0].Payoff < e.poorestStart) {
		e.poorestStart = curve[0].Payoff
	}
	for i := range r.runs {
		if curve := r.runs[i].Curve; len(curve) > 0 {
			e.firstShown = min(e.firstShown, curve[0].Seconds)
		}
	}
	if e.of == nil {
		e.of = map[int]*record{}
	}
	e.anytime, e.of[number] = append(e.anytime, r), r
}

// difference is how far two runs were apart at an age that both reached.
type difference struct{ size, age float64 }

// spread is the typical difference between two long runs of one arm. Until there are such pairs,
// runs of different arms stand in, and then a run's own gain.
func (e *evidence) spread() float64 {
	var differences []difference
	var firsts []policy.Run
	for _, r := range e.anytime {
		before := len(differences)
		var alike int
		differences, alike = appendDifferences(differences, r.runs)
		r.repeats = alike > 0 && len(differences) == before && sameValues(r.runs)
		firsts = append(firsts, r.runs[0])
	}
	if len(differences) > 0 {
		return weightedMedian(differences)
	}
	slices.SortStableFunc(firsts, longestFirst)
	if differences, _ = appendDifferences(nil, firsts); len(differences) > 0 {
		return slices.MinFunc(differences, func(a, b difference) int { return cmp.Compare(a.size, b.size) }).size / 2
	}
	const sliver = 1e-9
	least := sliver * max(math.Abs(e.best), sliver)
	if len(firsts) == 0 || math.IsInf(least, 0) {
		return 1
	}
	return max(least, gain(&firsts[0], firsts[0].Seconds/4, firsts[0].Seconds)/2)
}

// appendDifferences compares each run with the next shorter one. It counts ties apart.
func appendDifferences(differences []difference, runs []policy.Run) (_ []difference, ties int) {
	for i := 1; i < len(runs); i++ {
		age := runs[i].Seconds
		switch size := math.Abs(at(runs[i-1].Curve, age) - latest(&runs[i])); {
		case size == 0:
			ties++
		case size < math.Inf(1): // False where either has no value.
			differences = append(differences, difference{size, age})
		}
	}
	return differences, ties
}

// sameValues reports that runs went through the same values, as those of a solver without a seed do.
func sameValues(runs []policy.Run) bool {
	return !slices.ContainsFunc(runs, func(run policy.Run) bool {
		return len(run.Curve) > 0 && len(runs[0].Curve) > 0 && run.Curve[0].Payoff != runs[0].Curve[0].Payoff
	})
}

// weightedMedian weighs by the square of the age, so that many short runs do not drown a few long ones.
func weightedMedian(differences []difference) float64 {
	slices.SortFunc(differences, func(a, b difference) int { return cmp.Compare(a.size, b.size) })
	half := 0.0
	for _, d := range differences {
		half += d.age * d.age / 2
	}
	for _, d := range differences {
		if half -= d.age * d.age; half <= 0 {
			return d.size
		}
	}
	return differences[len(differences)-1].size
}

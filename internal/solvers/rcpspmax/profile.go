package rcpspmax

import (
	"slices"
)

// forever is beyond every time, and yet safe to subtract from one.
const forever = 1 << 61

// profile is the free capacity over time, as a step function. Step s lasts from times[s] to
// times[s+1]; neighbouring steps differ.
type profile struct {
	times []int64
	// free holds one amount per resource for each step.
	free      []int64
	resources int
}

func (p *profile) reset(capacity []int64) {
	p.times = append(p.times[:0], -forever, forever)
	p.free = append(p.free[:0], capacity...)
	p.resources = len(capacity)
}

func (p *profile) freeIn(step int) []int64 { return p.free[step*p.resources:][:p.resources] }

func (p *profile) stepAt(time int64) int {
	step := 0
	for width := len(p.times); width > 1; width -= width / 2 {
		// A mask in place of a branch, which the processor could not predict.
		step += width / 2 &^ int((time-p.times[step+width/2])>>63)
	}
	return step
}

// change adds sign times demand to what is free from one time until another.
func (p *profile) change(from, until int64, demand []int64, sign int64) {
	if from >= until {
		return
	}
	first := p.split(p.stepAt(from), from)
	step := first
	for ; p.times[step] < until; step++ {
		if p.times[step+1] > until {
			p.split(step, until)
		}
		free := p.freeIn(step)
		for k, amount := range demand {
			free[k] += sign * amount
		}
	}
	p.join(step)
	p.join(first)
}

// split returns the step that starts at a time within the given step.
func (p *profile) split(step int, time int64) int {
	if p.times[step] == time {
		return step
	}
	p.times = append(p.times, 0)
	copy(p.times[step+2:], p.times[step+1:])
	p.times[step+1] = time
	p.free = append(p.free, p.freeIn(step)...)
	copy(p.free[(step+1)*p.resources:], p.free[step*p.resources:])
	return step + 1
}

// join merges a step into the one before, where they are alike.
func (p *profile) join(step int) {
	if slices.Equal(p.freeIn(step-1), p.freeIn(step)) {
		p.times = slices.Delete(p.times, step, step+1)
		p.free = slices.Delete(p.free, step*p.resources, (step+1)*p.resources)
	}
}

// earliestFit is the first start, no earlier than the given one, at which an activity has room.
func (p *profile) earliestFit(start, duration int64, demand []int64) int64 {
	for step := p.stepAt(start); duration > 0 && p.times[step] < start+duration; step++ {
		if firstExcess(demand, p.freeIn(step)) >= 0 {
			start = p.times[step+1]
		}
	}
	return start
}

// firstExcess is the first resource of which more is demanded than is free, or -1.
func firstExcess(demand, free []int64) int {
	for k, amount := range demand {
		if amount > free[k] {
			return k
		}
	}
	return -1
}

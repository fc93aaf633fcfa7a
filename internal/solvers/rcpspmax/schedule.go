package rcpspmax

import (
	"fmt"
	"io"
	"slices"

	"github.com/jackpot-search/jackpot/internal/solvers/words"
)

// Schedule holds each activity's start, dummies included.
type Schedule []int64

// Makespan is the start of the project's end.
func (s Schedule) Makespan() int64 { return s[len(s)-1] }

// Text has one "activity start" line per activity, in the file's numbering.
func (in *Instance) Text(s Schedule) []byte {
	var text []byte
	for i, start := range s {
		text = fmt.Appendf(text, "%d %d\n", in.number(i), start)
	}
	return text
}

// delayFor goes through the lags once, and delays each activity that is too early for one.
func (s Schedule) delayFor(lags []lag) (moved bool) {
	for _, l := range lags {
		if earliest := s[l.from] + l.length; s[l.to] < earliest {
			s[l.to], moved = earliest, true
		}
	}
	return moved
}

// Result is what one pull found.
type Result struct {
	// Schedule is nil where it found none. It is valid until the next pull.
	Schedule Schedule
	// Proved says that no schedule is shorter or, without a schedule, that there is none.
	Proved bool
}

// ReadSchedule reads "activity start" lines, in any order, and checks that they are feasible.
func (in *Instance) ReadSchedule(r io.Reader) (Schedule, error) {
	schedule := slices.Repeat(Schedule{-1}, in.size())
	scanner := words.NewScanner(r)
	for !scanner.Done() {
		i, err := scanner.Int("an activity", int64(in.number(0)), int64(in.number(in.end())))
		if err != nil {
			return nil, err
		}
		if schedule[int(i)-in.firstNumber], err = scanner.Int("a start", 0, 1<<53); err != nil {
			return nil, err
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, err
	}
	if i := slices.Index(schedule, -1); i >= 0 {
		return nil, fmt.Errorf("activity %d has no start", in.number(i))
	}
	return schedule, in.check(schedule)
}

func (in *Instance) check(schedule Schedule) error {
	if schedule[0] != 0 {
		return fmt.Errorf("activity %d must start at 0", in.number(0))
	}
	for _, l := range in.lags {
		if schedule[l.to]-schedule[l.from] < l.length {
			return fmt.Errorf("activity %d starts too early for activity %d", in.number(l.to), in.number(l.from))
		}
	}
	var usage profile
	usage.reset(in.capacity)
	for i, start := range schedule {
		if usage.earliestFit(start, in.duration[i], in.demand[i]) != start {
			return fmt.Errorf("activity %d overloads a resource", in.number(i))
		}
		usage.change(start, start+in.duration[i], in.demand[i], -1)
	}
	return nil
}

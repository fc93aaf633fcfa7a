package command

import (
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
)

// settleTime is how long a file must stay as it is before it is taken to go with a line of output.
// The line is read a moment after it was printed, when the solver may be writing the next solution.
const settleTime = 50 * time.Millisecond

// fileStamp differs after a write. It is zero for a file that is missing or empty.
type fileStamp struct{ size, modified int64 }

// fileStamps are those of the solution file and the objective_from file.
type fileStamps struct{ solution, value fileStamp }

func (a *attempt) stampFiles() (stamps fileStamps) {
	stamp := func(name string) fileStamp {
		if info, err := os.Stat(filepath.Join(a.dir.Path, name)); err == nil && info.Size() > 0 {
			return fileStamp{info.Size(), info.ModTime().UnixNano()}
		}
		return fileStamp{}
	}
	if a.Solution != "" {
		stamps.solution = stamp(a.Solution)
	} else if a.needsSettling() && !a.valueInFile() {
		stamps.solution.size = a.stdout.Size()
	}
	if a.valueInFile() {
		stamps.value = stamp(a.ObjectiveFrom)
	}
	return stamps
}

// needsSettling reports a value or a solution outside the stream of `complete`, where no line marks its end.
func (a *attempt) needsSettling() bool {
	return a.Solution != "" || a.valueInFile() || a.hasComplete && a.announcer() == a.stderr
}

// completion is the last match of `complete`, with the files as they were when it was read.
type completion struct {
	count  int
	seenAt time.Time
	stamps fileStamps
	// ambiguous says that the next value followed so soon that the files may already be its own.
	ambiguous bool
}

// announcer is the stream in which `complete` counts.
func (a *attempt) announcer() *output.Scanner {
	if a.ObjectiveFrom == "stderr" {
		return a.stderr
	}
	return a.stdout
}

// noteCompletion must follow each read of output at once.
func (a *attempt) noteCompletion(now time.Time) {
	stream, last := a.announcer(), &a.completion
	if stream.Completions != last.count {
		*last = completion{count: stream.Completions, seenAt: now, stamps: a.stampFiles()}
	}
	last.ambiguous = last.ambiguous || now.Sub(last.seenAt) < settleTime && stream.Overtaken()
}

// completeInFile reports a file that has the value and the solution, and itself says when it is whole.
func (a *attempt) completeInFile() bool {
	return a.Solution == a.ObjectiveFrom && a.valueFile != nil && a.valueFile.Completions > 0
}

// announcedWhole reports whether the solution of the announcer's last match of `complete` is still at
// hand. The solver has run undisturbed until the given time.
func (a *attempt) announcedWhole(until time.Time) bool {
	stream, last := a.announcer(), a.completion
	switch {
	case stream.Completions == 0:
		return false
	case !a.needsSettling(), a.finished && !stream.Overtaken():
		return true
	}
	written := a.Solution == "" || last.stamps.solution != fileStamp{}
	return written && !last.ambiguous && until.Sub(last.seenAt) >= settleTime && a.stampFiles() == last.stamps
}

// awaitsComplete reports that the arm has `complete`, and that this has not matched since the last
// value or the last write to the files.
func (a *attempt) awaitsComplete() bool {
	stream := a.announcer()
	return a.hasComplete && (stream.Completions == 0 || stream.Overtaken() || a.stampFiles() != a.completion.stamps)
}

// readCompleted reads the output up to the last match of `complete`. It reports false where no value
// came before that line.
func (a *attempt) readCompleted(rules *output.Rules) (output.Reading, bool, error) {
	streams := a.streams()
	// A value of `progress` may be rounded, so it counts only once no exact one can follow.
	overtaken, byProgress := streams[0].Overtaken(), a.cut && rules.HasOnlyProgress(streams[0])
	streams[0] = streams[0].Completed()
	read := rules.Read
	if byProgress && rules.HasOnlyProgress(streams[0]) {
		read = rules.ReadUnfinished
	}
	reading, err := read(streams...)
	reading.Proved = reading.Proved && !overtaken // It would be about the later value.
	return reading, err != nil || reading.Line != "", err
}

// checkedFile is a solution file with the value for which it passed a check.
type checkedFile struct {
	stamp fileStamp
	value float64
}

// isStale reports a file that is known to have another value, beyond the rounding of a log. Not
// every check compares JACKPOT_VALUE.
func (c *checkedFile) isStale(stamp fileStamp, value float64) bool {
	const rounding = 1e-5
	return c != nil && stamp != fileStamp{} && stamp == c.stamp && math.Abs(value-c.value) > rounding*math.Abs(value)
}

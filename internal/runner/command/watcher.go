package command

import (
	"context"
	"math"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

const (
	lookInterval = 10 * time.Millisecond
	// While files are read or copied the solver's output waits, so that gets 2% of the time at most.
	copyShare = 50
	// Checks run beside the solver, for a tenth of its time and a little more at its start.
	checkShare, checkAllowance = 10, 500 * time.Millisecond
	// A solver whose value never stays for settleTime has its file checked all the same after this.
	longestUnsettled = time.Second
)

// watcher runs one pull's solver, passes on what it shows, and keeps what it confirms on the way.
type watcher struct {
	*commandRunner
	*attempt
	child *process.Process

	nextLook, nextCopy, nextFragile time.Time
	// latest is the last value with the files beside it, which have been so since changedAt. tried is
	// the last of these that was copied, at triedAt.
	latest, tried      candidate
	changedAt, triedAt time.Time
	// unsettledLooks counts the looks since then that found something to keep.
	unsettledLooks int
	// valueStamp is that of the objective_from file when it was last read.
	valueStamp fileStamp

	// checking is nil unless a check runs, and checkTime sums those that have ended.
	checking    chan time.Duration
	cancelCheck context.CancelFunc
	checkTime   time.Duration
}

// candidate tells apart the states of a running pull that may be worth keeping.
type candidate struct {
	value       float64
	stamps      fileStamps
	completions int
}

// solve runs the command to its end.
func (w *watcher) solve(ctx context.Context) (err error) {
	if w.child, err = w.start(w.dir, w.launch(w.attempt)); err != nil {
		return err
	}
	w.child.CapMemory(w.task.Arm.GetMemoryBytes())
	now := w.guard.Now()
	w.nextLook, w.triedAt = now.Add(lookInterval), now
	for deadline := now.Add(w.timeout()); !w.child.Exited() && ctx.Err() == nil; {
		wait := time.Second
		if w.timeout() > 0 {
			wait = deadline.Sub(now)
		}
		if now = w.pump(ctx, wait); wait <= 0 {
			break
		}
	}
	w.undisturbedUntil = now
	if w.stopped = !w.child.Exited(); w.stopped {
		w.interrupted = ctx.Err() != nil
		before := w.announcer().Completions
		w.exit = w.child.Interrupt()
		w.completedAtStop = w.announcer().Completions > before
	} else {
		w.exit = w.child.Finish()
	}
	if w.hasComplete {
		w.noteCompletion(w.guard.Now())
	}
	if !w.stopped {
		w.interrupted = diedWithWorker(ctx, w.exit) || w.exitedWithWorker(ctx)
		w.stopped = w.interrupted
	}
	return nil
}

// exitedWithWorker reports a solver that answered a signal to the worker's whole job in the middle of
// its output. It may be a moment ahead of the worker, which is worth a wait only for a wanted value.
func (w *watcher) exitedWithWorker(ctx context.Context) bool {
	if !w.announcer().EndsMidLine() && !w.awaitsComplete() {
		return false
	}
	if value, _ := w.rules.Progress(w.streams()...); w.hasComplete && w.results.Wants(value) {
		return endsWithin(ctx, min(w.undisturbedUntil.Sub(w.began)/20, 2*settleTime))
	}
	return ctx.Err() != nil
}

func (w *watcher) pump(ctx context.Context, wait time.Duration) (now time.Time) {
	const smallRead = 2 << 10
	before := w.stdout.Size() + w.stderr.Size()
	w.child.Pump(wait)
	now = w.guard.Now()
	urgent := w.hasComplete && w.needsSettling()
	if urgent {
		w.noteCompletion(now)
	}
	if w.child.Exited() {
		return now
	}
	if now.After(w.nextLook) {
		w.look(ctx, now)
		w.nextLook = now.Add(lookInterval)
	}
	// A solver that prints line by line would have to wake us for each.
	if read := w.stdout.Size() + w.stderr.Size() - before; read > 0 && read < smallRead && !urgent {
		w.child.Doze()
	}
	return now
}

func (w *watcher) look(ctx context.Context, now time.Time) {
	mayCopy := now.After(w.nextCopy)
	stamps := w.stampFiles()
	if w.valueInFile() && (w.valueFile == nil || mayCopy && stamps.value != w.valueStamp) {
		w.valueStamp = stamps.value
		_ = w.scanValueFile(w.rules, false) // The pull's end meets any error again.
	}
	hasValue := w.passOnProgress()
	if mayCopy && !w.isChecking(now) {
		w.keepConfirmed(ctx, now, stamps)
		w.nextCopy = now.Add(copyShare * w.guard.Now().Sub(now))
	}
	if now.After(w.nextFragile) && now.Sub(w.began) > pull.LongPull/2 {
		w.results.SetFragile(w.isFragile(hasValue, stamps))
		w.nextFragile = now.Add(min(now.Sub(w.began)/2, time.Second))
	}
}

// passOnProgress reports whether the pull has shown a value.
func (w *watcher) passOnProgress() bool {
	streams := w.streams()
	value, err := w.rules.Progress(streams...)
	w.hintAt(err)
	if spec.CheckValue(value) {
		w.results.Improve(value)
	}
	for _, stream := range streams {
		bound, err := w.rules.Bound(stream)
		w.hintAt(err)
		w.results.Bound(bound)
	}
	return !math.IsNaN(value)
}

// hintAt tells once of numbers that cannot be read.
func (w *watcher) hintAt(err error) {
	if err != nil && !w.toldUnreadable {
		w.hints, w.toldUnreadable = append(w.hints, err.Error()), true
	}
}

func (w *watcher) isFragile(hasValue bool, stamps fileStamps) bool {
	switch {
	case w.announcer().Completions > 0 && !w.announcer().Overtaken(), w.completeInFile():
		return false
	case hasValue && len(w.Check) > 0 && (w.Solution == "" || stamps.solution != fileStamp{}):
		return false
	case w.stopConfirms != nil:
		return !*w.stopConfirms
	default:
		return !w.child.CatchesStop()
	}
}

// isChecking reports whether a check runs, or the checks have had their share of the time.
func (w *watcher) isChecking(now time.Time) bool {
	if w.checking != nil {
		select {
		case took := <-w.checking:
			w.checking, w.checkTime = nil, w.checkTime+took
		default:
			return true
		}
	}
	return w.checkTime > checkAllowance+now.Sub(w.began)/checkShare
}

// readCandidate returns the value that the pull could confirm now, if there is one.
func (w *watcher) readCandidate(now time.Time, stamps fileStamps) (reading output.Reading) {
	var err error
	if w.byComplete = w.announcedWhole(now) || w.completeInFile(); w.byComplete {
		reading, w.byComplete, err = w.readCompleted(w.rules)
	}
	if !w.byComplete && len(w.Check) > 0 && stamps.solution != (fileStamp{}) {
		reading, err = w.rules.ReadUnfinished(w.streams()...)
	}
	reading.HasValue = reading.HasValue && err == nil && stamps.value == w.valueStamp
	return reading
}

// keepConfirmed copies a new solution that is wanted, and has it checked where there is a check.
func (w *watcher) keepConfirmed(ctx context.Context, now time.Time, stamps fileStamps) {
	defer func() { w.byComplete = false }()
	reading := w.readCandidate(now, stamps)
	state := candidate{reading.Value, stamps, w.announcer().Completions}
	if !reading.HasValue || state == w.tried || !w.results.Wants(reading.Value) {
		return
	}
	if state != w.latest {
		w.latest, w.changedAt = state, now
	}
	settled := now.Sub(w.changedAt) >= settleTime || now.Sub(w.triedAt) >= longestUnsettled && w.unsettledLooks > 2
	w.unsettledLooks++
	switch {
	case !w.byComplete && (!settled || w.checked.Load().isStale(stamps.solution, reading.Value)):
		return
	case w.Solution == "" && !w.capture.Holds(w.stdoutEnd()):
		return
	case w.Solution == "" && !w.failed && now.Sub(w.began) < pull.LongPull/2:
		return // A quick pull's stdout is copied at its end, unless the pull has crashed.
	}
	solution, err := w.copySolution(w.task.Scratch)
	if err != nil || w.stampFiles() != stamps {
		solution.Remove()
		return
	}
	solution.Log, w.tried, w.triedAt, w.unsettledLooks = w.log(), state, now, 0
	if len(w.Check) == 0 {
		w.results.Confirm(reading.Value, solution)
		return
	}
	w.startCheck(ctx, checkedFile{stamps.solution, reading.Value}, solution)
}

func (w *watcher) startCheck(ctx context.Context, file checkedFile, solution *pull.Solution) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ended, call := make(chan time.Duration, 1), w.Invocation
	w.checking, w.cancelCheck = ended, cancel
	go func() {
		defer cancel()
		start := w.guard.Now()
		// After an error the solution is only not kept early: the pull's own check reports the cause.
		if verdict, err := w.checkCopy(ctx, call, w.given, &file.value, solution); err == nil && verdict.failure == "" {
			w.checked.Store(&file)
			w.results.Confirm(file.value, solution)
		} else {
			solution.Remove()
		}
		ended <- w.guard.Now().Sub(start)
	}()
}

// finish follows the verdict. Where that has no confirmed value, an earlier solution may still have.
func (w *watcher) finish(ctx context.Context) {
	if w.child == nil {
		return
	}
	w.passOnProgress()
	needless := w.reading.Rejected || w.reading.HasValue && w.doubt == ""
	w.awaitCheck(needless)
	if w.reading.Rejected {
		w.results.Retract()
	} else if w.failed && w.announcer().Completions > 0 && !w.finished {
		stamps := w.stampFiles()
		w.valueStamp = stamps.value
		w.keepConfirmed(ctx, w.undisturbedUntil, stamps)
		w.awaitCheck(false)
	}
}

func (w *watcher) awaitCheck(needless bool) {
	if w.checking == nil {
		return
	}
	if needless {
		w.cancelCheck()
	}
	defer time.AfterFunc(lateCheckTimeout, w.cancelCheck).Stop()
	<-w.checking
	w.checking = nil
}

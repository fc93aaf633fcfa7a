package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
)

const (
	// A timeout runs from when the resident reads its request. To get to its first it has ten
	// timeouts, and at least leastStartup.
	startupTimeouts = 10
	leastStartup    = 10 * time.Second
	// A resident with quick pulls may finish them after an interruption, which spares it a restart.
	windDownTime = time.Second
	// surplusWait is how long an arm that has printed surplus lines is watched after each answer.
	surplusWait = 5 * time.Millisecond
)

// awaitReading returns once the resident has read all that was sent, and has printed no surplus.
// Only Linux shows the former.
func (e *exchange) awaitReading(ctx context.Context) error {
	limit := e.timeout()
	if limit > 0 && !e.resident.answered {
		limit = max(leastStartup, startupTimeouts*limit)
	}
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		unread := e.resident.HasUnread()
		e.resident.Pump(0)
		if err := e.takeLines(); err != nil || !unread {
			return err
		}
		if err := e.inspect(ctx, limit, "read its request"); err != nil {
			return err
		}
		_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(int64(pause)))) // time.Sleep takes a millisecond.
	}
}

// awaitAnswers returns once no request is open.
func (e *exchange) awaitAnswers(ctx context.Context) error {
	for e.open > 0 {
		if e.pace*time.Duration(e.open-1) > workAhead/8 {
			e.resident.Doze()
		}
		wait, open := time.Second, e.open
		if e.timeout() > 0 {
			wait = e.timeout() - e.guard.Now().Sub(e.since)
		}
		e.resident.Pump(wait)
		err := e.takeLines()
		if err == nil && e.open > 0 && e.guard.Now().Sub(e.since) > pull.LongPull {
			err = e.singleOut()
		}
		if err == nil && e.open == open {
			err = e.inspect(ctx, e.timeout(), "answer")
		}
		if err != nil {
			return err
		}
	}
	if e.printsSurplus && e.exit == nil {
		e.resident.Pump(surplusWait)
		return e.takeLines()
	}
	return nil
}

// inspect fails where there is no use in waiting longer for the resident to do something.
func (e *exchange) inspect(ctx context.Context, limit time.Duration, what string) error {
	waited := e.guard.Now().Sub(e.since)
	switch {
	case e.resident.Exited():
		return e.afterExit(ctx)
	case e.resident.overflowed():
		return fault{error: fmt.Errorf("the resident's line passed the limit of %d MiB", maxAnswerBytes>>20)}
	case ctx.Err() != nil && (e.window == 1 || waited > windDownTime):
		e.interrupted = true
		return fault{errors.New("the resident was stopped before it answered"), true}
	case limit > 0 && waited >= limit:
		return fault{fmt.Errorf("the resident did not %s within the timeout of %v", what, limit), true}
	}
	return nil
}

func (e *exchange) afterExit(ctx context.Context) error {
	e.end(e.resident.Finish)
	open := e.open
	if err := e.takeLines(); err != nil || open > 0 && e.open == 0 {
		return err
	}
	e.interrupted = diedWithWorker(ctx, *e.exit)
	if e.exit.OverMemory {
		return fault{error: e.overMemory(*e.exit)}
	}
	return fault{error: fmt.Errorf("the resident %v before it answered", e.exit)}
}

// abort ends the resident, at the cost of the pull that it was on. Where the answers before that
// cannot be trusted, nothing is recorded, and those pulls run again one by one.
func (e *exchange) abort(cause fault) error {
	duration := e.guard.Now().Sub(e.since)
	if cause.stop {
		e.resident.CloseStdin()
		e.end(e.resident.Interrupt)
		// An answer within the grace still counts.
		if next := len(e.held) == 0 && (e.open == 1 || e.resident.namedSeed); next && e.takeLines() == nil && len(e.held) > 0 {
			e.held = e.held[:1]
			return e.recordHeld()
		}
	}
	e.end(e.resident.Finish)
	switch {
	case e.open > 0 && len(e.held) > 0 && e.resident.namedSeed:
		if err := e.recordHeld(); err != nil {
			return err
		}
	case len(e.held) > 1 || len(e.held) == 1 && e.open > 0:
		return nil
	}
	return e.fail(cause, duration)
}

// end stops the resident in one of its ways, unless it has ended.
func (e *exchange) end(stop func() process.Exit) {
	if e.exit == nil {
		e.exit = new(stop())
	}
}

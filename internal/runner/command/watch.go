package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/process"
)

const (
	// A timeout runs from when the resident reads its first request. To get that far it has ten
	// timeouts, and at least leastStartup.
	startupTimeouts = 10
	leastStartup    = 10 * time.Second
)

// pollTime is how long to wait for output before the next look at the resident.
func (e *exchange) pollTime() time.Duration {
	switch {
	case !e.resident.answered && e.resident.HasUnread():
		return 2 * time.Millisecond // The first pull's clock starts when this changes.
	case e.timeout() > 0:
		return e.timeout() - time.Since(e.since)
	default:
		return time.Second
	}
}

// watch deals with a resident that has not answered yet: it may have to end, at the cost of a pull.
func (e *exchange) watch(ctx context.Context) error {
	starting := !e.resident.answered && e.resident.HasUnread()
	startup := max(leastStartup, startupTimeouts*e.timeout())
	if starting {
		e.since = time.Now()
	}
	switch {
	case e.resident.Exited():
		return e.afterExit(ctx)
	case e.resident.overflowed():
		return e.abort(fmt.Errorf("the resident's line passed the limit of %d MiB", maxAnswerBytes>>20))
	case ctx.Err() != nil:
		e.interrupted = true
		return e.interrupt(errors.New("the resident was stopped before it answered"))
	case starting && e.timeout() > 0 && time.Since(e.began) > startup:
		e.since = e.began
		return e.interrupt(fmt.Errorf("the resident did not read its first request within %v", startup))
	case e.timeout() > 0 && time.Since(e.since) >= e.timeout():
		return e.interrupt(fmt.Errorf("the resident did not answer within the timeout of %v", e.timeout()))
	}
	return nil
}

func (e *exchange) afterExit(ctx context.Context) error {
	e.end(e.resident.Finish)
	if err := e.takeAnswers(); err != nil || e.settled == e.sent || !e.results.More() {
		return err
	}
	if !e.resident.answered {
		e.since = e.began
	}
	e.interrupted = diedWithWorker(ctx, *e.exit)
	if e.exit.OverMemory {
		return e.abort(e.overMemory())
	}
	return e.abort(fmt.Errorf("the resident %v before it answered", e.exit))
}

// interrupt stops the resident as a command is stopped. An answer within the grace still counts.
func (e *exchange) interrupt(cause error) error {
	e.resident.CloseStdin()
	e.end(e.resident.Interrupt)
	line, found := e.resident.nextLine()
	if parsed, err := parseAnswer(line, e.seeds[e.settled]); found && err == nil {
		return e.settle(line, parsed, time.Since(e.since))
	}
	return e.fail(cause, time.Since(e.since))
}

// windDown lets the requests that were sent ahead be answered after the batch should have ended.
// Where they turn out slow, starting again is cheaper.
func (e *exchange) windDown(atOnce bool) {
	if e.overdue.IsZero() {
		e.overdue = time.Now()
	}
	if e.settled < e.sent && (atOnce || time.Since(e.overdue) > process.Grace) {
		e.end(e.resident.Finish)
	}
}

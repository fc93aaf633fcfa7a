package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// exchange is the requests and answers of one batch with one resident.
type exchange struct {
	*residentRunner
	resident *resident
	results  *pull.Results
	seeds    []int32
	values   spec.Values
	params   []byte
	// The seeds before sent have been asked, and those before settled have their result.
	sent, settled int
	// since is when the resident came to the first open request, began when the batch did, and
	// overdue when the batch should have ended.
	since, began, overdue time.Time
	// exit is set once the resident has ended.
	exit *process.Exit

	// These describe the last settled pull.
	line        []byte
	why         string
	interrupted bool

	requests []byte
	lines    [][]byte
}

func newExchange(runner *residentRunner, asked *resident, seeds []int32, best float64, results *pull.Results) *exchange {
	values, now := runner.recipe.values(0, best), time.Now()
	return &exchange{
		residentRunner: runner, resident: asked, results: results, seeds: seeds,
		values: values, params: encodeParams(values), since: now, began: now,
	}
}

var errUnasked = errors.New("the resident printed more lines than it had requests; it must answer each once, and log to stderr")

// run ends when no request is open and none may follow, or when the resident has ended.
func (e *exchange) run(ctx context.Context) (err error) {
	if e.results.Trace != nil {
		defer func() { *e.results.Trace = e.trace() }()
	}
	if _, unasked := e.resident.nextLine(); unasked {
		return e.abort(errUnasked)
	}
	for err == nil && e.exit == nil {
		if ctx.Err() == nil && e.results.More() {
			e.ask()
		}
		if e.sent == e.settled {
			break
		}
		before := e.settled
		if e.resident.answered && e.pace*time.Duration(e.sent-e.settled-1) > workAhead/4 {
			e.resident.Doze()
		}
		e.resident.Pump(e.pollTime())
		if err = e.takeAnswers(); err == nil && e.exit == nil && e.settled == before {
			err = e.watch(ctx)
		} else if e.exit == nil && (err != nil || ctx.Err() != nil || !e.results.More()) {
			e.windDown(err != nil)
		}
	}
	return err
}

// ask refills the window once half of it is answered, so that requests travel in bulk.
func (e *exchange) ask() {
	open := e.sent - e.settled
	if open > e.window/2 {
		return
	}
	if open == 0 {
		e.since = time.Now()
	}
	best, hasBest := e.results.Best()
	e.requests = e.requests[:0]
	for ; e.sent < min(len(e.seeds), e.settled+e.window); e.sent++ {
		if e.seedInParams {
			e.values.Seed = e.seeds[e.sent]
			e.params = encodeParams(e.values)
		}
		e.requests = appendRequest(e.requests, e.seeds[e.sent], e.params, best, hasBest)
	}
	e.resident.Send(e.requests)
}

// takeAnswers settles a pull for each line that has come. They share the time that has passed.
func (e *exchange) takeAnswers() error {
	e.lines = e.lines[:0]
	for line, found := e.resident.nextLine(); found; line, found = e.resident.nextLine() {
		e.lines = append(e.lines, line)
	}
	if len(e.lines) == 0 {
		return nil
	}
	duration := time.Since(e.since) / time.Duration(len(e.lines))
	for i, line := range e.lines {
		parsed, err := parseAnswer(line, e.seeds[e.settled])
		if err == nil && e.settled+1 == e.sent && i+1 < len(e.lines) {
			// There is no telling which line was the answer, unless the other is plainly none.
			if _, err = parseAnswer(e.lines[i+1], e.seeds[e.settled]); err == nil {
				err = errUnasked
			}
		}
		if err != nil {
			return e.abort(err)
		}
		e.resident.answered, e.hadAnswer = true, true
		e.adapt(duration)
		if err := e.settle(line, parsed, duration); err != nil {
			return err
		}
	}
	e.since = time.Now()
	return nil
}

// settle records the first open pull by its answer.
func (e *exchange) settle(line []byte, parsed answer, duration time.Duration) error {
	var hints []string
	reading, err := parsed.read()
	if err != nil {
		return e.fail(err, duration)
	}
	result := pull.Result{Value: reading.Value, HasValue: reading.HasValue, Duration: duration}
	result.Outcome = outcomeOf(e.interrupted, false, reading.HasValue)
	if reading.Proved {
		result.Proof = jackpotv1.Proof_PROOF_DECLARED
	}
	var solution *pull.Solution
	if e.results.NeedsSolution(result) {
		content, sent := parsed.solution()
		if !sent {
			content, hints = fmt.Appendf(nil, "%s\n", line), append(hints, hintResidentNoSolution)
		}
		if solution, err = output.Keep(bytes.NewReader(content), int64(len(content)), e.task.Scratch); err != nil {
			return fmt.Errorf("keep the solution: %w", err)
		}
	}
	e.line, e.why = append(e.line[:0], line[:min(len(line), output.ExcerptBytes)]...), reading.Why
	e.record(result, solution, hints)
	return nil
}

// fail records the first open pull as an error.
func (e *exchange) fail(cause error, duration time.Duration) error {
	var hints []string
	if err := e.resident.dir.CheckSpace(); err != nil {
		return err
	}
	if missingFile.Match(e.resident.stderr.Bytes()) && !e.hadAnswer {
		hints = append(hints, hintMissingFile)
	}
	e.line, e.why = nil, cause.Error()
	e.record(pull.Result{Outcome: outcomeOf(e.interrupted, true, false), Duration: duration}, nil, hints)
	return nil
}

func (e *exchange) record(result pull.Result, solution *pull.Solution, hints []string) {
	e.results.Add(result, solution)
	e.settled++
	if !e.interrupted {
		e.notify(e.results, result.Outcome, hints, e.trace)
	}
}

// abort kills the resident, at the cost of the pull that it was on.
func (e *exchange) abort(cause error) error {
	e.end(e.resident.Finish)
	return e.fail(cause, time.Since(e.since))
}

// end stops the resident in one of its ways, unless it has ended.
func (e *exchange) end(stop func() process.Exit) {
	if e.exit == nil {
		e.exit = new(stop())
	}
}

func (e *exchange) trace() pull.Trace {
	return pull.Trace{
		Command: e.resident.invocation.String(),
		Line:    output.Printable(e.line),
		Why:     e.why,
		Output:  joinExcerpts(excerpt("stdout", &e.resident.stdout), excerpt("stderr", &e.resident.stderr)),
	}
}

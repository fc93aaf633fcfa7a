package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// exchange is the requests and answers of one batch with one resident.
//
// An answer need not name its seed, so one surplus line would shift all later values to other seeds.
// Requests therefore go in rounds, and a round's first byte goes ahead alone. Once the resident has
// read that byte it has printed all that it had to say about the round before: only if the count
// fits are those answers recorded. The last round of a batch is one request, whose answer can be
// no other's.
type exchange struct {
	*residentRunner
	resident *resident
	results  *pull.Results
	seeds    []int32
	values   spec.Values
	params   []byte
	oneByOne bool

	// open counts the requests without an answer, and held has the answers that are not yet recorded.
	open int
	held []heldAnswer
	// untimed counts the last of those that have no duration yet.
	untimed int
	// since is when the resident came to the first open request.
	since time.Time
	// exit is set once the resident has ended.
	exit *process.Exit

	// These describe the last recorded pull.
	line        []byte
	why         string
	interrupted bool

	// logged is the line whose solution is being kept.
	logged []byte

	requests []byte
}

type heldAnswer struct {
	answer
	line     []byte
	duration time.Duration
}

func newExchange(runner *residentRunner, asked *resident, batch pull.Batch, results *pull.Results, oneByOne bool) *exchange {
	values := runner.recipe.values(0, bestOf(batch.Given))
	return &exchange{
		residentRunner: runner, resident: asked, results: results, seeds: batch.Seeds,
		values: values, params: encodeParams(values), oneByOne: oneByOne,
	}
}

var errSurplus = errors.New(`the resident printed more lines than it had requests; it must answer each once, log to stderr, and send progress as {"progress":40}`)

// fault is a resident's failure, as opposed to the worker's.
type fault struct {
	error
	// stop says that the resident is to be stopped as a command is, and not killed.
	stop bool
}

// run ends when no pull may follow, or when the resident has ended. Its error is the worker's own.
func (e *exchange) run(ctx context.Context) (err error) {
	for err == nil && e.exit == nil && (len(e.held) > 0 || e.left() > 0 && ctx.Err() == nil && e.results.More()) {
		err = e.round(ctx)
	}
	if cause, isFault := errors.AsType[fault](err); isFault {
		err = e.abort(cause)
	} else if err != nil {
		e.end(e.resident.Finish)
	}
	if e.results.Trace != nil {
		*e.results.Trace = e.trace()
	}
	return err
}

// left counts the seeds that have no answer.
func (e *exchange) left() int { return len(e.seeds) - e.results.Count() - len(e.held) }

func (e *exchange) round(ctx context.Context) error {
	size := max(1, min(e.window, e.left()-1))
	if e.oneByOne {
		size = 1
	}
	e.since = e.guard.Now()
	if size == 1 && len(e.held) == 0 {
		e.begin()
	}
	sent := 0
	if !e.resident.namedSeed {
		sent = 1
		e.resident.Send([]byte("{"))
		if err := e.awaitReading(ctx); err != nil {
			return err
		}
	}
	if err := e.recordHeld(); err != nil {
		return err
	}
	if e.since = e.guard.Now(); size == 1 || ctx.Err() != nil || !e.results.More() {
		size = 1 // A request that has begun must be completed.
		e.begin()
	}
	if e.resident.answered {
		e.resident.log.Reset()
	}
	e.resident.Send(e.encodeRequests(size)[sent:])
	e.open, e.held = size, slices.Grow(e.held, size)
	if err := e.awaitAnswers(ctx); err != nil || size > 1 && !e.resident.namedSeed {
		return err
	}
	return e.recordHeld()
}

// singleOut shows the first of several open requests as running. That takes answers that name their
// seeds, so that those before it can be recorded.
func (e *exchange) singleOut() error {
	if !e.resident.namedSeed {
		return nil
	}
	e.timeAnswers()
	err := e.recordHeld()
	e.results.Begin(e.since, e.guard.Now)
	return err
}

// begin shows the one open request as running.
func (e *exchange) begin() {
	e.results.Begin(e.since, e.guard.Now)
	e.results.SetFragile(true)
}

func (e *exchange) encodeRequests(count int) []byte {
	best := encodeBest(e.results.ToBeat())
	e.requests = e.requests[:0]
	for _, seed := range e.seeds[e.results.Count():][:count] {
		if e.seedInParams {
			e.values.Seed = seed
			e.params = encodeParams(e.values)
		}
		e.requests = appendRequest(e.requests, seed, e.params, best)
	}
	return e.requests
}

// takeLines holds an answer for each line that has come.
func (e *exchange) takeLines() error {
	defer e.timeAnswers()
	for line, found := e.resident.nextLine(); found; line, found = e.resident.nextLine() {
		next := min(len(e.seeds)-e.left(), len(e.seeds)-1)
		parsed, err := parseAnswer(line, e.seeds[next], e.task.Goal == jackpotv1.Goal_GOAL_SATISFY)
		switch {
		case err != nil:
			return fault{error: err}
		case !parsed.isFinal():
			err = e.takeProgress(parsed, line)
		case e.open == 0:
			e.printsSurplus = true
			err = fault{error: errSurplus}
		default:
			e.open, e.untimed = e.open-1, e.untimed+1
			e.held = append(e.held, heldAnswer{answer: parsed, line: bytes.Clone(line)})
			e.resident.answered, e.resident.namedSeed, e.hadAnswer = true, parsed.Seed != nil, true
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timeAnswers shares the time that has passed among the answers that have just come.
func (e *exchange) timeAnswers() {
	if e.untimed == 0 {
		return
	}
	now, fresh := e.guard.Now(), e.held[len(e.held)-e.untimed:]
	for i := range fresh {
		fresh[i].duration = now.Sub(e.since) / time.Duration(len(fresh))
		e.adapt(fresh[i].duration)
	}
	e.since, e.untimed = now, 0
}

// takeProgress passes on a line of news. Results ignores it unless the pull has begun.
func (e *exchange) takeProgress(news answer, line []byte) error {
	if e.open == 0 {
		return nil
	}
	// While earlier answers are held, the pull that is shown as running may be one of theirs.
	if len(e.held) > 0 || !isAbsent(news.Solution) {
		if err := e.singleOut(); err != nil || len(e.held) > 0 {
			return err
		}
	}
	e.takeBound(news)
	if isAbsent(news.Progress) {
		return nil
	}
	value, err := pattern.ParseNumber(string(news.Progress))
	if err != nil {
		return fault{error: fmt.Errorf(`the resident's "progress": %w`, err)}
	}
	e.results.Improve(value)
	e.results.SetFragile(isAbsent(news.Solution))
	if isAbsent(news.Solution) || !e.results.Wants(value) {
		return nil
	}
	content, _ := news.solution()
	solution, err := output.Keep(output.InMemory(content), e.task.Scratch)
	if err == nil {
		e.logged = line
		solution.Log, e.logged = e.log(), nil
		e.results.Confirm(value, solution)
	}
	return err
}

func (e *exchange) takeBound(line answer) {
	if isAbsent(line.Bound) {
		return
	}
	if bound, err := pattern.ParseNumber(string(line.Bound)); err == nil {
		e.results.Bound(bound)
	}
}

func (e *exchange) recordHeld() error {
	held := e.held
	e.held = e.held[:0]
	for _, answered := range held {
		if err := e.recordAnswer(answered); err != nil {
			return err
		}
	}
	return nil
}

func (e *exchange) recordAnswer(answered heldAnswer) error {
	reading, err := answered.read()
	if err != nil {
		return e.fail(err, answered.duration)
	}
	if answered.Bound != nil {
		e.results.Begin(e.since, e.guard.Now)
		e.takeBound(answered.answer)
	}
	result := resultOf(reading, e.interrupted, false, answered.duration)
	var solution *pull.Solution
	hint := reading.Hint
	if e.results.NeedsSolution(result) && (!isAbsent(answered.Solution) || !e.results.HasConfirmed(result.Value)) {
		content, sent := answered.solution()
		if !sent {
			content = fmt.Appendf(nil, "%s\n", answered.line)
		}
		if !sent && result.HasValue {
			hint = hintResidentNoSolution
		}
		if solution, err = output.Keep(output.InMemory(content), e.task.Scratch); err != nil {
			return fmt.Errorf("keep the solution: %w", err)
		}
	}
	e.line, e.why = answered.line[:min(len(answered.line), output.ExcerptBytes)], reading.Why
	e.logged = answered.line
	e.record(result, solution, hint)
	e.logged = nil
	return nil
}

// log is a pull's line with the stderr of its round, which it may share with other quick pulls.
func (e *exchange) log() string {
	var stdout output.Log
	if e.logged != nil {
		_, _ = fmt.Fprintf(&stdout, "%s\n", e.logged) // A log takes every write.
	}
	return output.JoinLogs(&stdout, &e.resident.log)
}

// fail records the next pull as an error.
func (e *exchange) fail(cause error, duration time.Duration) error {
	if err := e.resident.dir.CheckSpace(); err != nil {
		if !e.resident.dir.FillsDisk(0) {
			return err
		}
		cause = errFilledDisk
	}
	var hint string
	if missingFile.Match(e.resident.stderr.Bytes()) && !e.hadAnswer {
		hint = hintMissingFile
	}
	e.line, e.why = nil, cause.Error()
	e.record(resultOf(output.Reading{}, e.interrupted, true, duration), nil, hint)
	return nil
}

func (e *exchange) record(result pull.Result, solution *pull.Solution, hint string) {
	e.results.Add(result, solution)
	if !e.interrupted && (hint != "" || result.Outcome == jackpotv1.Outcome_OUTCOME_ERROR) {
		e.notify(e.results, result.Outcome, []string{hint}, e.trace)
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

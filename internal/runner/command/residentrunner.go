package command

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/idle"
	"github.com/jackpot-search/jackpot/internal/runner/output"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// residentRunner gives each batch to a resident from the pool, or to a new one.
type residentRunner struct {
	*launcher
	family       string
	seedInParams bool
	// pace is a recent pull's duration, and window how many requests may be open at once.
	pace      time.Duration
	window    int
	hadAnswer bool
	// printsSurplus says that the arm has been caught printing more lines than it had requests.
	printsSurplus bool
}

func newResidentRunner(l *launcher) *residentRunner {
	r := &residentRunner{launcher: l, window: 1}
	r.family = r.identify(nil)
	for _, text := range l.task.Arm.GetParams() {
		r.seedInParams = r.seedInParams || strings.Contains(text, "{"+spec.SeedPlaceholder+"}")
	}
	return r
}

func (r *residentRunner) Run(ctx context.Context, batch pull.Batch, results *pull.Results) error {
	r.choose(batch)
	oneByOne := r.printsSurplus
	for results.Count() < len(batch.Seeds) && ctx.Err() == nil && results.More() {
		asked, err := r.acquireResident(batch.Given)
		if err != nil {
			return err
		}
		talk := newExchange(r, asked, batch, results, oneByOne)
		results.EndStaging()
		results.Log = talk.log
		err = talk.run(ctx)
		if talk.exit == nil {
			r.pool.Put(r.task.Study, asked)
		} else {
			r.returnDir(asked.dir, talk.exit.Escaped)
		}
		if err != nil {
			return err
		}
		oneByOne = true // The resident has failed, and the next must show at which seed.
	}
	return nil
}

// identify returns a text that is equal for two arms only if one process can serve both.
func (r *residentRunner) identify(given *pull.Incumbent) string {
	values := r.recipe.values(0, bestOf(given))
	if given != nil {
		values.Incumbent = given.Path // A resident that is given the file at its start reads it only then.
	}
	return fmt.Sprintf("%q %d", r.recipe.invoke(values), r.task.Arm.GetMemoryBytes())
}

// acquireResident finds or starts a resident, with fresh inputs and the incumbent in its directory.
func (r *residentRunner) acquireResident(given *pull.Incumbent) (*resident, error) {
	identity := r.family
	if given != nil {
		identity = r.identify(given)
		r.pool.Drop(func(study uint64, thing any) bool {
			old, isResident := thing.(*resident)
			return isResident && study == r.task.Study && old.family == r.family && old.identity != identity
		})
	}
	for {
		kept, found := idle.Take(r.pool, r.task.Study, func(kept *resident) bool { return kept.identity == identity })
		if !found {
			return r.startResident(identity, given)
		}
		if kept.Pump(0); kept.Exited() || !kept.dir.Exists() { // An exit between two pulls is no error.
			r.returnDir(kept.dir, kept.Finish().Escaped)
			continue
		}
		if err := prepareDir(kept.dir, given, nil); err != nil {
			r.pool.Put(r.task.Study, kept)
			return nil, err
		}
		return kept, nil
	}
}

func (r *residentRunner) startResident(identity string, given *pull.Incumbent) (*resident, error) {
	dir, err := r.takeDir()
	if err != nil {
		return nil, fmt.Errorf("make the resident's directory: %w", err)
	}
	started := &resident{
		invocation: r.recipe.invoke(r.recipe.values(0, bestOf(given))),
		identity:   identity, family: r.family, dir: dir,
		stdout: output.Tail{Keep: output.ExcerptBytes}, stderr: output.Tail{Keep: output.ExcerptBytes},
	}
	if err = prepareDir(dir, given, started.invocation.Templates); err == nil {
		started.Process, err = r.start(dir, process.Spec{
			Args: started.invocation.Words, Env: started.invocation.Env,
			Talks: true, Stdout: started, Stderr: io.MultiWriter(&started.stderr, &started.log),
		})
	}
	if err != nil {
		r.returnDir(dir, false)
		return nil, err
	}
	started.CapMemory(r.task.Arm.GetMemoryBytes())
	r.window = 1
	return started, nil
}

// workAhead is how much work is asked for at once: enough that the resident seldom waits for us, and
// little enough that a batch can still end early.
const workAhead = 16 * time.Millisecond

// adapt sizes the window after an answer.
func (r *residentRunner) adapt(duration time.Duration) {
	const widestWindow, smoothing = 4096, 16
	r.pace += (duration - r.pace) / time.Duration(min(r.window, smoothing))
	r.window = max(1, min(r.window+1, widestWindow, int(workAhead/max(r.pace, 1))))
}

// Package trial runs each arm of a portfolio once, through the runners that a worker uses, and shows
// what happened. It needs no coordinator and stores nothing.
package trial

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/output"
	"github.com/jackpot-search/jackpot/internal/runner"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Config says what to try.
type Config struct {
	Spec *jackpotv1.StudySpec
	Arms []spec.Arm
	// Sources maps each input's path to the local file.
	Sources map[string]string
	Seed    int32
	Slots   int
	// Given goes to the arms that build on the best. By default that is the best of Start and the others.
	Given, Start *pull.Incumbent
	// Params replace those of the arms, and the values that a trial picks for ranges and {seconds}.
	Params map[string]string
	Limits Limits
	// CompareSeeds runs quick arms again, to see whether the seed matters.
	CompareSeeds bool
	// Watch hears, from any goroutine, of a pull that keeps the user waiting.
	Watch func(spec.Arm, *jackpotv1.Progress)
	// Out, where set, is the file for the best pull's solution.
	Out string
}

// trial is the state of one Run.
type trial struct {
	Config
	task    pull.Task
	runners *runner.Set
	// best is the pull whose solution a study would keep.
	best *Pull
}

// within runs an action with a scratch directory and runners, which it then removes.
func within(config Config, action func(*trial) error) error {
	scratch, err := os.MkdirTemp("", "jackpot-try-")
	if err != nil {
		return err
	}
	defer func() { _ = workdir.RemoveAll(scratch) }() // Leftovers in a temporary directory do no harm.
	t := &trial{Config: config, task: pull.Task{Goal: config.Spec.GetGoal(), Scratch: scratch}, runners: runner.NewSet(config.Slots, nil)}
	defer t.runners.Close()
	for _, file := range config.Spec.GetFiles() {
		t.task.Inputs = append(t.task.Inputs, pull.Input{Name: file.GetPath(), Path: config.Sources[file.GetPath()], Executable: file.GetExecutable()})
	}
	return action(t)
}

// Run tries the arms, those that build on the best last, and passes on each pull in that order.
// Once ctx ends it starts no more. It returns the pull whose solution a study would keep, or nil.
func Run(ctx context.Context, config Config, tried func(*Pull)) (best *Pull, err error) {
	err = within(config, func(t *trial) error {
		t.tryAll(ctx, slices.DeleteFunc(slices.Clone(t.Arms), isImprover), nil, tried)
		if improvers := slices.DeleteFunc(slices.Clone(t.Arms), func(arm spec.Arm) bool { return !isImprover(arm) }); len(improvers) > 0 {
			given, err := t.incumbent()
			if err != nil {
				return fmt.Errorf("keep the best solution: %w", err)
			}
			t.tryAll(ctx, improvers, given, tried)
		}
		if best = t.best; best == nil || t.Out == "" {
			return nil
		}
		return best.save(t.Out)
	})
	return best, err
}

func isImprover(arm spec.Arm) bool { return arm.Improver }

// tryAll runs as many arms at once as the slots allow.
func (t *trial) tryAll(ctx context.Context, arms []spec.Arm, given *pull.Incumbent, tried func(*Pull)) {
	free := semaphore.NewWeighted(int64(t.Slots))
	inOrder := make(chan func() *Pull, len(arms))
	go func() {
		defer close(inOrder)
		for i, arm := range arms {
			slots := int64(min(spec.Slots(arm.Def), t.Slots))
			if free.Acquire(ctx, slots) != nil {
				return
			}
			run := sync.OnceValue(func() *Pull {
				defer free.Release(slots)
				return t.try(ctx, arm, given, i == 0 || arm.Family != arms[i-1].Family)
			})
			go run()
			inOrder <- run
		}
	}()
	for await := range inOrder {
		done := await()
		t.rank(done)
		tried(done)
	}
}

// rank keeps the solution of the best pull alone.
func (t *trial) rank(done *Pull) {
	if done.solution != nil && done.outranks(t.best, t.task.Goal) {
		t.best, done = done, t.best
	}
	if done != nil {
		done.solution.Remove()
		done.solution = nil
	}
}

// incumbent is nil where there is nothing to build on.
func (t *trial) incumbent() (*pull.Incumbent, error) {
	best := t.best
	if t.Given != nil || best == nil || !best.HasValue || t.Start != nil && (best.Doubt != "" || !spec.Better(t.task.Goal, best.Value, t.Start.Value)) {
		return cmp.Or(t.Given, t.Start), nil
	}
	given := &pull.Incumbent{Value: best.Value, Path: filepath.Join(t.task.Scratch, spec.IncumbentPath)}
	return given, best.save(given.Path)
}

func (p *Pull) save(path string) error {
	return output.Write(path, func(w io.Writer) error {
		if p.solution.Path == "" {
			_, err := w.Write(p.solution.Content)
			return err
		}
		file, err := os.Open(p.solution.Path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	})
}

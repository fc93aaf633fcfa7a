// Package trial runs each arm of a portfolio once, through the runners that a worker uses, and shows
// what happened. It needs no coordinator and stores nothing.
package trial

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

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
	// Given goes to the arms that build on the best. By default that is the best of the others.
	Given *pull.Incumbent
	// CompareSeeds runs quick arms again, to see whether the seed matters.
	CompareSeeds bool
	// Slow is told of a pull that keeps the user waiting, from any goroutine.
	Slow func(spec.Arm)
}

// trial is the state of one Run.
type trial struct {
	Config
	task    pull.Task
	runners *runner.Set
	// best is the best pull so far that has a solution.
	best *Pull
}

// Run tries the arms, those that build on the best last, and passes on each pull in that order.
// Once ctx ends it starts no more.
func Run(ctx context.Context, config Config, tried func(*Pull)) error {
	scratch, err := os.MkdirTemp("", "jackpot-try-")
	if err != nil {
		return err
	}
	defer func() { _ = workdir.RemoveAll(scratch) }() // The pulls' results stand without it.
	t := &trial{Config: config, task: pull.Task{Goal: config.Spec.GetGoal(), Scratch: scratch}, runners: runner.NewSet(config.Slots, nil)}
	defer t.runners.Close()
	for _, file := range config.Spec.GetFiles() {
		t.task.Inputs = append(t.task.Inputs, pull.Input{Name: file.GetPath(), Path: config.Sources[file.GetPath()], Executable: file.GetExecutable()})
	}

	t.tryAll(ctx, slices.DeleteFunc(slices.Clone(t.Arms), isImprover), nil, tried)
	improvers := slices.DeleteFunc(slices.Clone(t.Arms), func(arm spec.Arm) bool { return !isImprover(arm) })
	if t.Given == nil && t.best != nil && len(improvers) > 0 {
		if t.Given, err = t.best.asIncumbent(scratch); err != nil {
			return fmt.Errorf("keep the best solution: %w", err)
		}
	}
	t.tryAll(ctx, improvers, t.Given, tried)
	return nil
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
	if done.solution != nil && done.Beats(t.best, t.task.Goal) {
		t.best, done = done, t.best
	}
	if done != nil {
		done.solution.Remove()
		done.solution = nil
	}
}

func (p *Pull) asIncumbent(scratch string) (*pull.Incumbent, error) {
	given := &pull.Incumbent{Value: p.Value, Path: filepath.Join(scratch, spec.IncumbentPath)}
	if p.solution.Path != "" {
		return given, os.Rename(p.solution.Path, given.Path)
	}
	return given, os.WriteFile(given.Path, p.solution.Content, 0o400)
}

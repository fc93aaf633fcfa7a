package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/coordinator"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/view"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
)

// localRun is a coordinator, a worker and a client in one process.
type localRun struct {
	submission
	server server.Config
	worker worker.Config
	// region is stderr, shared by the live view and the logs.
	region *terminal.Region
}

func newRunCommand() *cobra.Command {
	var run localRun
	cmd := &cobra.Command{
		Use:   "run PORTFOLIO",
		Short: "Run a study on this machine, and print its best result",
		Long: `Run a study on this machine, and print its best result.

Ctrl-C saves everything and writes the best so far. The same command resumes,
also with a larger budget, another policy or other arms.`,
		Example: "  jackpot run portfolio.yaml --out best.txt",
		PreRun:  outliveReaders,
		RunE:    func(cmd *cobra.Command, args []string) error { return run.execute(cmd, args[0]) },
	}
	run.addFlags(cmd)
	addServerFlags(cmd, &run.server, "let other workers join at this HOST:PORT")
	cmd.Flags().IntVar(&run.worker.Slots, "slots", worker.DefaultSlots(), "how many pulls run at once; 0 leaves all to other workers")
	return cmd
}

func (r *localRun) execute(cmd *cobra.Command, path string) error {
	if err := r.checkSlots(); err != nil {
		return usageError(err)
	}
	if r.out != "" && filepath.Dir(r.out) == filepath.Clean(r.server.Dir) {
		// The coordinator would create this directory, but only after --out has been checked.
		if err := os.MkdirAll(r.server.Dir, 0o700); err != nil {
			return err
		}
	}
	if err := r.load(cmd, path); err != nil {
		return err
	}
	if r.server.Listen == "" {
		if err := r.takeAllArms(); err != nil {
			return usageError(err)
		}
	}
	r.region = terminal.NewRegion(cmd.ErrOrStderr())
	r.worker.ID = rand.Text()
	r.server.Only, r.server.LocalWorker = r.folio.Study.GetName(), r.worker.ID
	// The worker gets no log: its troubles reach the live view as the study's notices.
	r.server.Log = slog.New(slog.NewTextHandler(r.region, &slog.HandlerOptions{Level: slog.LevelWarn}))

	tuneMemory(cmd.Context(), &r.server)
	host, err := server.Start(r.server)
	if errors.Is(err, server.ErrInUse) {
		return fmt.Errorf("%w\nUse another --dir or, if `jackpot serve` runs there, `jackpot submit --wait`", err)
	}
	if err != nil {
		return err
	}
	r.worker.Access = func() (client.Access, error) { return host.WorkerAccess(), nil }
	connection, err := coordinator.Attach(host, r.server.Dir)
	if err == nil {
		err = closing(connection.Close, r.runStudy(cmd, host, connection))
	}
	return closing(host.Close, err)
}

func (r *localRun) checkSlots() error {
	switch slots := r.worker.Slots; {
	case slots < 0 || slots > spec.MaxSlots:
		return fmt.Errorf("--slots must be from 0 to %d, not %d", spec.MaxSlots, slots)
	case slots == 0 && r.server.Listen == "":
		return errors.New("with --slots 0 nothing would run; add --listen so that other workers can join")
	}
	return nil
}

// takeAllArms gives the only worker every label, and refuses arms that would wait for ever.
func (r *localRun) takeAllArms() error {
	for i, arm := range r.folio.Study.GetSpec().GetArms() {
		field := fmt.Sprintf("arms[%d]", i)
		_, builtIn := builtin.Lookup(arm.GetSolver())
		switch kind := spec.KindOf(arm); {
		case kind == spec.External:
			return r.folio.Locate(field, fmt.Sprintf(
				"arm %q has no command, solver or resident; add one, or pass --listen if a program runs it by ask and tell", arm.GetName()))
		case kind == spec.Solver && !builtIn:
			return r.folio.Locate(field+".solver", fmt.Sprintf("unknown solver %q%s; the built-in solvers are %s",
				arm.GetSolver(), spec.DidYouMean(arm.GetSolver(), builtin.Names()), strings.Join(builtin.Names(), ", ")))
		case spec.Slots(arm) > r.worker.Slots:
			return r.folio.Locate(field+".slots", fmt.Sprintf(
				"arm %q takes %d slots, but this run has %d; raise --slots", arm.GetName(), spec.Slots(arm), r.worker.Slots))
		}
		r.worker.Labels = append(r.worker.Labels, arm.GetRequires()...)
	}
	slices.Sort(r.worker.Labels)
	r.worker.Labels = slices.Compact(r.worker.Labels)
	return nil
}

// runStudy takes the study from its submission to its result.
func (r *localRun) runStudy(cmd *cobra.Command, host *server.Server, connection *coordinator.Connection) error {
	study, err := r.start(cmd, connection)
	if err != nil {
		return err
	}
	if !coordinator.Running(study) {
		return r.deliverEnded(cmd, connection, study)
	}
	announceRunDashboard(cmd, host, r.server.Dir)
	if r.server.Listen != "" {
		note(cmd, "Add workers with: %s", workerCommand(r.server.Dir))
	}
	if study, err = r.work(cmd.Context(), connection, study); err != nil {
		return &exitError{exitFailed, err}
	}
	err = r.deliver(cmd, connection, study)
	if study.GetStatus().GetState() == jackpotv1.State_STATE_STOPPED {
		note(cmd, "Everything is saved. %s", resumeAdvice(r.fresh))
	}
	return err
}

func resumeAdvice(fresh bool) string {
	if fresh {
		return "The same command without --fresh resumes."
	}
	return "The same command resumes."
}

// work runs the worker until the study ends, and stops the study at a signal. The worker outlives
// the signal, to hand in what its solvers had found.
func (r *localRun) work(interrupt context.Context, connection *coordinator.Connection, study *jackpotv1.Study) (*jackpotv1.Study, error) {
	working, stopWorking := context.WithCancel(context.WithoutCancel(interrupt))
	defer stopWorking()
	workerDone := make(chan error, 1)
	go func() {
		if r.worker.Slots == 0 {
			workerDone <- nil
			return
		}
		defer stopWorking()
		workerDone <- worker.Run(working, r.worker)
	}()

	live := view.StartLive(r.region, study)
	defer live.Close()
	following, stopFollowing := context.WithCancel(working)
	defer stopFollowing()
	defer context.AfterFunc(interrupt, stopFollowing)()

	watcher := &storeWatcher{Watcher: live, giveUp: stopFollowing}
	latest, err := connection.Follow(following, study, watcher)
	if err != nil && interrupt.Err() != nil && watcher.timer == nil {
		live.Wait("stopping the solvers; a second Ctrl-C exits at once")
		if latest, err = connection.Stop(working, study); err == nil {
			live.Update(latest)
		}
	}
	stopWorking()
	if workerErr := <-workerDone; workerErr != nil && err != nil {
		return nil, workerErr
	}
	if err == nil && !coordinator.Running(latest) {
		return latest, nil
	}
	// Where the store is at fault, what the coordinator has in memory is the result.
	unsaved, readErr := connection.Refresh(context.WithoutCancel(interrupt), study)
	if readErr == nil && (unsaved.GetStoreFault() != nil || watcher.timer != nil) {
		return unsaved, nil
	}
	return nil, cmp.Or(err, readErr)
}

// storeWatcher gives up on a study whose store has not been writable for a while.
type storeWatcher struct {
	coordinator.Watcher
	giveUp func()
	// timer runs while the store fails.
	timer *time.Timer
}

func (w *storeWatcher) Update(study *jackpotv1.Study) {
	const timeout = 30 * time.Second
	w.Watcher.Update(study)
	switch faulty := study.GetStoreFault() != nil; {
	case faulty && w.timer == nil:
		w.timer = time.AfterFunc(timeout, w.giveUp)
	case !faulty && w.timer != nil:
		w.timer.Stop()
		w.timer = nil
	}
}

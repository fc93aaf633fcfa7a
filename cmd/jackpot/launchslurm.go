package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jackpot-search/jackpot/internal/launch"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
)

// slurmLaunch is the command line of `launch slurm`.
type slurmLaunch struct {
	launch.Slurm
	job   launch.SlurmCoordinator
	print bool
}

func newLaunchSlurmCommand() *cobra.Command {
	l := slurmLaunch{Slurm: launch.Slurm{IdleExit: 5 * time.Minute}}
	cmd := &cobra.Command{
		Use:   "slurm [PORTFOLIO] --time T [-- SBATCH_OPTION...]",
		Short: "Submit workers as a Slurm job array",
		Long: `Submit workers as a Slurm job array, for the coordinator that runs in --dir.

With a PORTFOLIO, submit the coordinator too: it runs that study, cancels the
workers and ends. The nodes must share this binary and --dir with this machine.`,
		Example: `  jackpot launch slurm --workers 50 --slots 8 --time 2h -- --partition=short
  jackpot launch slurm portfolio.yaml --out best.txt --workers 50 --slots 8 --time 2h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := l.prepare(cmd, args); err != nil {
				return usageError(err)
			}
			if l.print {
				return l.printScripts(cmd)
			}
			return l.submit(cmd)
		},
	}
	addFleetFlags(cmd, &l.Fleet)
	flags := cmd.Flags()
	flags.Var((*durationFlag)(&l.Time), "time", "each job's time limit, such as 2h (required)")
	flags.Var((*durationFlag)(&l.IdleExit), "idle-exit", "a worker exits after so long with nothing to run")
	flags.StringVar(&l.job.Dir, "dir", defaultDir, "the coordinator's `directory`")
	flags.StringVar(&l.AccessFile, "access", "", "a coordinator's worker.access `file`, in place of --dir")
	flags.StringVar(&l.job.Out, "out", "", "with a PORTFOLIO: the `file` for the best solution")
	flags.Var((*durationFlag)(&l.job.Time), "coordinator-time", "with a PORTFOLIO: the coordinator's time limit (default --time)")
	flags.BoolVar(&l.print, "print", false, "print the batch script, and submit nothing")
	cmd.MarkFlagsMutuallyExclusive("dir", "access")
	return cmd
}

// prepare finds every mistake that can be found before the jobs have waited in the queue.
func (l *slurmLaunch) prepare(cmd *cobra.Command, args []string) (err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, l.Options = args[:dash], args[dash:]
	}
	if err := l.Check(); err != nil {
		return err
	}
	switch {
	case len(args) > 1:
		return fmt.Errorf("expected at most one portfolio file, got %d arguments; options for sbatch go after --", len(args))
	case len(args) == 1:
		err = l.prepareCoordinator(cmd, args[0])
	case l.job.Out != "" || l.job.Time != 0:
		return errors.New("--out and --coordinator-time need a PORTFOLIO")
	default:
		err = l.checkCoordinator(cmd)
	}
	if err != nil {
		return err
	}
	if l.Binary, err = os.Executable(); err != nil {
		return err
	}
	l.AccessFile = l.accessFile()
	return makeAbsolute(&l.AccessFile, &l.job.Portfolio, &l.job.Dir, &l.job.Out)
}

func (l *slurmLaunch) accessFile() string {
	return cmp.Or(l.AccessFile, filepath.Join(l.job.Dir, server.WorkerAccessFile))
}

func makeAbsolute(paths ...*string) (err error) {
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return err
}

// checkCoordinator only warns for a printed script, which may be meant for later.
func (l *slurmLaunch) checkCoordinator(cmd *cobra.Command) error {
	err := launch.CheckAccess(l.accessFile())
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; start `jackpot serve --listen :0` first, or name a PORTFOLIO to submit the coordinator too", err)
	}
	switch {
	case err != nil && l.print:
		note(cmd, "Before you submit this: %v.", err)
		return nil
	case errors.Is(err, launch.ErrLoopback) && l.HasOneNode(cmd.Context()):
		return nil
	}
	return err
}

func (l *slurmLaunch) prepareCoordinator(cmd *cobra.Command, path string) error {
	if l.AccessFile != "" {
		return errors.New("a PORTFOLIO gets a coordinator of its own, so it takes --dir and not --access")
	}
	l.job.Portfolio, l.job.Time, l.Coordinator = path, cmp.Or(l.job.Time, l.Time), &l.job
	var study submission
	study.out = l.job.Out
	if err := study.load(cmd, path); err != nil {
		return err
	}
	arms, err := spec.Expand(study.folio.Study.GetSpec())
	if err != nil {
		return err
	}
	var misfits []error
	usable := worker.UsableTime(l.Time)
	for _, expanded := range arms {
		i, arm := expanded.Source, expanded.Def
		switch timeout := spec.Duration(arm.GetTimeoutSeconds()); {
		case timeout >= usable:
			misfits = append(misfits, study.folio.Locate(fmt.Sprintf("arms[%d]", i), fmt.Sprintf(
				"arm %q can never fit: its timeout is %v, and a job of %v has %v for pulls; raise --time", arm.GetName(), timeout, l.Time, usable)))
		case spec.Slots(arm) > l.Slots:
			misfits = append(misfits, study.folio.Locate(fmt.Sprintf("arms[%d].slots", i), fmt.Sprintf(
				"arm %q can never fit: it takes %d slots, and the workers have %d; raise --slots", arm.GetName(), spec.Slots(arm), l.Slots)))
		}
	}
	if len(misfits) == len(arms) {
		return misfits[0]
	}
	for _, misfit := range misfits[:min(len(misfits), 10)] {
		note(cmd, "%v", misfit)
	}
	return nil
}

func (l *slurmLaunch) printScripts(cmd *cobra.Command) error {
	scripts := l.WorkerScript()
	if l.Coordinator != nil {
		note(cmd, "These are two scripts: the coordinator's, and the workers', which start after it.")
		scripts = l.CoordinatorScript() + "\n" + scripts
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), scripts)
	return err
}

// submit prints the ids of the jobs on one line, as scancel takes them.
func (l *slurmLaunch) submit(cmd *cobra.Command) error {
	jobs, err := l.Submit(cmd.Context())
	if err != nil {
		return err
	}
	if l.Coordinator == nil {
		note(cmd, "Submitted the workers as job %s. `jackpot workers` lists those that have started.", jobs.Workers)
	} else {
		note(cmd, "Submitted the workers as job %s and the coordinator as job %s. Their logs go to %s.\nOnce it runs, follow the study with: %s",
			jobs.Workers, jobs.Coordinator, l.job.Dir, spec.Quote("jackpot", "watch", "--dir", l.job.Dir))
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(jobs.Arguments(), " "))
	return err
}

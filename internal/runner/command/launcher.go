package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/idle"
	"github.com/jackpot-search/jackpot/internal/runner/process"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/runner/workdir"
	"github.com/jackpot-search/jackpot/internal/spec"
)

// launcher is what both kinds of runner need to start an arm's programs.
type launcher struct {
	task   pull.Task
	recipe recipe
	guard  *process.Guard
	pool   *idle.Pool
	// inherited is the part of the worker's environment that solvers get.
	inherited []string
	// programs remembers where PATH led. A running pull's check uses it from another goroutine.
	programs sync.Map
	hinted   map[string]bool
}

func (l *launcher) timeout() time.Duration {
	return spec.Duration(l.task.Arm.GetTimeoutSeconds())
}

// choose fills in what the policy picked for a batch.
func (l *launcher) choose(batch pull.Batch) { l.recipe.arm = spec.WithChosen(l.task.Arm, batch.Chosen) }

// idleDir is a directory in the pool.
type idleDir struct{ *workdir.Dir }

func (d idleDir) Close() error { return d.Remove() }

func (l *launcher) takeDir() (*workdir.Dir, error) {
	for {
		dir, found := idle.Take(l.pool, l.task.Study, func(idleDir) bool { return true })
		if !found {
			return workdir.New(l.task.Scratch, l.task.Inputs)
		}
		if dir.Exists() {
			return dir.Dir, nil
		}
		_ = dir.Remove() // A cleaner of temporary files has removed a part of it.
	}
}

// returnDir keeps a directory for the next pull, unless an escaped process may still write there.
func (l *launcher) returnDir(dir *workdir.Dir, escaped bool) {
	if escaped || dir.Sweep() != nil {
		_ = dir.Remove() // The scratch directory goes as a whole in the end.
		return
	}
	l.pool.Put(l.task.Study, idleDir{dir})
}

// prepareDir puts the inputs, the incumbent and the templates into a directory.
func prepareDir(dir *workdir.Dir, given *pull.Incumbent, templates map[string]string) error {
	incumbent := pull.Input{Name: spec.IncumbentPath}
	if given != nil {
		incumbent.Path = given.Path
	}
	if err := dir.Offer(incumbent); err != nil {
		return err
	}
	if err := dir.Stock(); err != nil {
		return err
	}
	for name, text := range templates {
		if err := dir.Write(name, text); err != nil {
			return fmt.Errorf("write the template %s: %w", name, err)
		}
	}
	return nil
}

func bestOf(given *pull.Incumbent) float64 {
	if given == nil {
		return 0
	}
	return given.Value
}

// start completes a spec whose Env has only the pull's own variables, and starts it.
func (l *launcher) start(dir *workdir.Dir, launch process.Spec) (*process.Process, error) {
	launch.Dir, launch.Env = dir.Path, l.environment(launch.Env, dir)
	var err error
	if launch.Path, err = l.find(launch.Args[0], launch.Env); err != nil {
		return nil, &pull.Refusal{Cause: err}
	}
	child, err := l.guard.Start(launch)
	if err != nil {
		return nil, explainStart(launch, err)
	}
	return child, nil
}

func (l *launcher) environment(own []string, dir *workdir.Dir) []string {
	all := make([]string, 0, len(l.inherited)+len(own)+2)
	for _, variable := range l.inherited {
		name, _, _ := strings.Cut(variable, "=")
		if _, overridden := l.task.Arm.GetEnv()[name]; !overridden {
			all = append(all, variable)
		}
	}
	if _, overridden := l.task.Arm.GetEnv()["TMPDIR"]; !overridden {
		all = append(all, "TMPDIR="+dir.Temp)
	}
	return append(append(all, "PWD="+dir.Path), own...)
}

// inheritedEnvironment is the worker's, without its credentials and what is set for each pull.
func inheritedEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		isCredential := strings.HasPrefix(name, "JACKPOT_") && (strings.Contains(name, "ACCESS") || strings.Contains(name, "TOKEN"))
		return isCredential || name == "PWD" || name == "TMPDIR" || name == spec.SeedVariable || name == valueVariable
	})
}

// find looks a program up in the PATH that it will have.
func (l *launcher) find(program string, environment []string) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	if found, known := l.programs.Load(program); known {
		return found.(string), nil
	}
	for _, variable := range environment {
		folders, isPath := strings.CutPrefix(variable, "PATH=")
		if !isPath {
			continue
		}
		for _, folder := range filepath.SplitList(folders) {
			if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(found) {
				l.programs.Store(program, found)
				return found, nil
			}
		}
	}
	if slices.ContainsFunc(l.task.Inputs, func(input pull.Input) bool { return input.Name == program }) {
		return "", fmt.Errorf("the program %q is not in PATH; to run the input of that name, write ./%s", program, program)
	}
	return "", fmt.Errorf("the program %q is not in PATH: install it on the worker, or list it in files and write ./%s", program, path.Base(program))
}

// explainStart makes a refusal of an error that will recur, such as a missing program. Others, such
// as a lack of memory, are worth another try.
func explainStart(launch process.Spec, err error) error {
	file := launch.Path
	if !filepath.IsAbs(file) {
		file = filepath.Join(launch.Dir, file)
	}
	var advice string
	switch number, _ := errors.AsType[syscall.Errno](err); number {
	case syscall.ENOENT, syscall.ENOTDIR:
		advice = adviseOnMissing(file)
	case syscall.EACCES, syscall.EPERM, syscall.EISDIR:
		advice = "it needs the run bit (chmod +x), and a scratch directory that allows programs"
	case syscall.ENOEXEC:
		advice = "a script needs a first line such as #!/bin/sh, with no byte-order mark; a binary must be built for this machine"
	case syscall.E2BIG, syscall.EINVAL, syscall.ELOOP, syscall.ENAMETOOLONG:
		advice = "check its path and its arguments"
	default:
		return fmt.Errorf("start %s: %w", launch.Args[0], err)
	}
	return &pull.Refusal{Cause: fmt.Errorf("cannot run %q (%w): %s", launch.Args[0], err, advice)}
}

func adviseOnMissing(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return "a pull's directory has only what files lists, and an absolute path must exist on the worker"
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	if firstLine, _, _ := bytes.Cut(start, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return "its #! line ends in CRLF; save it with Unix line ends, or name its interpreter in the command"
	}
	return "the file is there, but its interpreter is not"
}

// diedWithWorker reports a solver that was terminated as part of the worker's whole job, as Slurm
// and systemd do it. The solver may be a moment ahead of the worker.
func diedWithWorker(ctx context.Context, exit process.Exit) bool {
	return exit.Signal() == syscall.SIGTERM && endsWithin(ctx, time.Second)
}

func endsWithin(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err() != nil
}

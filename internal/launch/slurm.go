package launch

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// Slurm is a job array of workers, and perhaps a job for their coordinator. Its paths are absolute,
// on a file system that the nodes share.
type Slurm struct {
	Fleet
	// Binary is the jackpot that the jobs run.
	Binary string
	// AccessFile need not exist yet where there is a Coordinator.
	AccessFile string
	// Time is each job's limit.
	Time time.Duration
	// IdleExit is how long a worker keeps its allocation with nothing to run.
	IdleExit time.Duration
	// Options are for sbatch, and win over the script's own.
	Options []string
	// Coordinator is nil where one runs already.
	Coordinator *SlurmCoordinator
}

// SlurmCoordinator is a job that runs one study to its end, and then cancels its workers.
type SlurmCoordinator struct {
	Portfolio string
	// Dir holds the store, and the logs of all jobs.
	Dir string
	// Out is the file for the best solution. It may be empty.
	Out string
	// Time is its own limit, which should allow for the workers' wait in the queue.
	Time time.Duration
}

// workerJobPrefix and the id of a coordinator's job make the name of its workers' job.
const workerJobPrefix = "jackpot-workers-of-"

// ownOption matches the options of sbatch that the scripts set, and that a user must not override.
var ownOption = regexp.MustCompile(`^(-[ta]|--(time|array|wrap)(=|$))`)

// Check reports the first mistake. The other methods need a Slurm that has passed it.
func (s Slurm) Check() error {
	if err := s.check(); err != nil {
		return err
	}
	if s.Time <= 0 {
		return errors.New("--time is required: how long each job may run, such as 2h")
	}
	if i := slices.IndexFunc(s.Options, ownOption.MatchString); i >= 0 {
		return fmt.Errorf("the sbatch option %q clashes with the script; use --time and --workers before the --", s.Options[i])
	}
	return checkOneLine(s.Options...)
}

// WorkerScript is the batch script of the workers' array.
func (s Slurm) WorkerScript() string {
	command := []string{s.Binary, "worker", "--access", s.AccessFile, "--time", s.Time.String()}
	if s.IdleExit > 0 {
		command = append(command, "--idle-exit", s.IdleExit.String())
	}
	return s.header("jackpot-workers", s.Slots, s.Time, fmt.Sprintf("--array=1-%d", s.Workers)) + fmt.Sprintf(`
exec %s \
  --slots "${SLURM_CPUS_PER_TASK:-%d}" --name "$SLURMD_NODENAME-${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
`, spec.Quote(append(command, s.labelFlags()...)...), s.Slots)
}

// CoordinatorScript is the batch script of the coordinator's job.
func (s Slurm) CoordinatorScript() string {
	job := s.Coordinator
	command := []string{s.Binary, "run", job.Portfolio, "--dir", job.Dir, "--slots", "0", "--listen", ":0"}
	if job.Out != "" {
		command = append(command, "--out", job.Out)
	}
	// Slurm must not requeue this job: a second run would wait for workers that the first has cancelled.
	return s.header("jackpot-coordinator", 1, job.Time, "--no-requeue") + fmt.Sprintf(`
# From here on, Slurm's commands mean the cluster that this job runs on.
unset SLURM_CLUSTERS

# Outlive a SIGTERM until the study is saved, and then free the workers' nodes.
trap : TERM
trap 'scancel --user="$(id -u)" --name="%s$SLURM_JOB_ID"' EXIT

address=$(sinfo --noheader --nodes="$SLURMD_NODENAME" --format=%%o | head -n 1)
%s --advertise "$address"
`, workerJobPrefix, spec.Quote(command...))
}

func (s Slurm) header(name string, cores int, limit time.Duration, more ...string) string {
	directives := append([]string{
		"--job-name=" + name,
		fmt.Sprintf("--nodes=1 --ntasks=1 --cpus-per-task=%d", cores),
		fmt.Sprintf("--time=%d", (limit+time.Minute-1)/time.Minute),
	}, more...)
	if len(s.Options) > 0 {
		directives = append(directives, quoteDirective(s.Options))
	}
	return "#!/bin/sh\n#SBATCH " + strings.Join(directives, "\n#SBATCH ") + "\n"
}

// quoteDirective follows sbatch, which unlike a shell honours a backslash inside any quotes.
func quoteDirective(words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, ` "'\#`) {
			quoted[i] = `"` + escape.Replace(word) + `"`
		}
	}
	return strings.Join(quoted, " ")
}

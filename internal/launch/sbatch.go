package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// SlurmJobs are the ids of submitted jobs. Coordinator is empty where none was submitted.
type SlurmJobs struct {
	Workers, Coordinator string
}

// Submit queues the jobs: both or neither.
func (s Slurm) Submit(ctx context.Context) (jobs SlurmJobs, err error) {
	if s.Coordinator == nil {
		jobs.Workers, err = sbatch(ctx, s.WorkerScript())
		return jobs, err
	}
	if err := os.MkdirAll(s.Coordinator.Dir, 0o700); err != nil {
		return jobs, err
	}
	// It is held until its workers are queued, so that it finds them to cancel however soon it ends.
	inDir := "--chdir=" + s.Coordinator.Dir
	if jobs.Coordinator, err = sbatch(ctx, s.CoordinatorScript(), inDir, "--hold"); err != nil {
		return jobs, err
	}
	jobs.Workers, err = sbatch(ctx, s.WorkerScript(), inDir,
		"--dependency=after:"+jobs.Coordinator, "--job-name="+workerJobPrefix+jobs.Coordinator)
	if err == nil {
		_, err = slurm(ctx, "", "scontrol", "release", jobs.Coordinator)
	}
	if err != nil {
		_, cancelErr := slurm(context.WithoutCancel(ctx), "", "scancel", strings.Fields(jobs.Workers+" "+jobs.Coordinator)...)
		return SlurmJobs{}, errors.Join(err, cancelErr)
	}
	return jobs, nil
}

// HasOneNode reports whether the cluster is a single machine, where even loopback may serve.
func HasOneNode(ctx context.Context) bool {
	nodes, err := slurm(ctx, "", "sinfo", "--noheader", "--Node", "--format=%N")
	return err == nil && len(slices.Compact(slices.Sorted(strings.FieldsSeq(nodes)))) == 1
}

// jobID finds "ID" or "ID;CLUSTER" among the banners that sites add to sbatch's output.
var jobID = regexp.MustCompile(`(?m)^(\d+)(;.*)?$`)

func sbatch(ctx context.Context, script string, options ...string) (string, error) {
	output, err := slurm(ctx, script, "sbatch", append(options, "--parsable")...)
	if err != nil {
		return "", err
	}
	id := jobID.FindStringSubmatch(output)
	if id == nil {
		return "", fmt.Errorf("sbatch gave no job id, but %q", output)
	}
	return id[1], nil
}

func slurm(ctx context.Context, input, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin = strings.NewReader(input)
	output, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%s is not on the PATH; run this on a login node of the cluster, or use --print", program)
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return "", fmt.Errorf("%s failed (%w): %s", program, err, strings.TrimSpace(string(exit.Stderr)))
	}
	return string(output), err
}

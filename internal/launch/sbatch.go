package launch

import (
	"cmp"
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
	// Cluster is where they are queued, or empty for this machine's own. An id means nothing elsewhere.
	Cluster string
}

// Arguments name the jobs as scancel takes them.
func (j SlurmJobs) Arguments() []string {
	return j.onCluster(strings.Fields(j.Workers + " " + j.Coordinator)...)
}

func (j SlurmJobs) onCluster(args ...string) []string {
	if j.Cluster == "" {
		return args
	}
	return append([]string{"--clusters=" + j.Cluster}, args...)
}

// Submit queues the jobs: both or neither.
func (s Slurm) Submit(ctx context.Context) (jobs SlurmJobs, err error) {
	if s.Coordinator == nil {
		jobs.Workers, jobs.Cluster, err = s.sbatch(ctx, s.WorkerScript())
		return jobs, err
	}
	if err := os.MkdirAll(s.Coordinator.Dir, 0o700); err != nil {
		return jobs, err
	}
	// It is held until its workers are queued, so that it finds them to cancel however soon it ends.
	inDir := "--chdir=" + s.Coordinator.Dir
	if jobs.Coordinator, jobs.Cluster, err = s.sbatch(ctx, s.CoordinatorScript(), inDir, "--hold"); err != nil {
		return jobs, err
	}
	// Given a list of clusters, sbatch picks one for each job. The workers must follow their coordinator.
	jobs.Workers, _, err = s.sbatch(ctx, s.WorkerScript(),
		jobs.onCluster(inDir, "--dependency=after:"+jobs.Coordinator, "--job-name="+workerJobPrefix+jobs.Coordinator)...)
	if err == nil {
		_, err = slurm(ctx, "", "scontrol", jobs.onCluster("release", jobs.Coordinator)...)
	}
	if err != nil {
		_, cancelErr := slurm(context.WithoutCancel(ctx), "", "scancel", jobs.Arguments()...)
		return SlurmJobs{}, errors.Join(err, cancelErr)
	}
	return jobs, nil
}

// clustersOption matches each spelling of sbatch's --clusters, among options that are joined by line breaks.
var clustersOption = regexp.MustCompile(`(?m)^(?:-M\n?|--clusters?[=\n])(.+)$`)

// clusters is the list of clusters that sbatch is told to choose from, or empty.
func (s Slurm) clusters() (list string) {
	for _, match := range clustersOption.FindAllStringSubmatch(strings.Join(s.Options, "\n"), -1) {
		list = match[1]
	}
	return cmp.Or(os.Getenv("SBATCH_CLUSTERS"), os.Getenv("SLURM_CLUSTERS"), list)
}

// HasOneNode reports whether the jobs go to this machine's cluster, and that is a single machine,
// where even loopback may serve.
func (s Slurm) HasOneNode(ctx context.Context) bool {
	if s.clusters() != "" {
		return false
	}
	nodes, err := slurm(ctx, "", "sinfo", "--noheader", "--Node", "--format=%N")
	return err == nil && len(slices.Compact(slices.Sorted(strings.FieldsSeq(nodes)))) == 1
}

// jobID finds "ID" or "ID;CLUSTER" among the banners that sites add to sbatch's output.
var jobID = regexp.MustCompile(`(?m)^(\d+)(?:;(.*))?$`)

func (s Slurm) sbatch(ctx context.Context, script string, options ...string) (id, cluster string, err error) {
	output, err := slurm(ctx, script, "sbatch", append(options, "--parsable")...)
	if err != nil {
		return "", "", err
	}
	match := jobID.FindStringSubmatch(output)
	if match == nil {
		return "", "", fmt.Errorf("sbatch gave no job id, but %q", output)
	}
	if cluster = s.clusters(); cluster != "" {
		cluster = cmp.Or(strings.TrimSpace(match[2]), cluster)
	}
	return match[1], cluster, nil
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

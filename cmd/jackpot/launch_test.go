package main

import (
	"os"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// withStandInSlurm gives a box an sbatch that keeps its script, and a sinfo that lists the nodes.
// test/fleet uses the real ones.
func withStandInSlurm(t *testing.T, nodes string) *harness.Box {
	box := harness.New(t)
	box.Write("bin/sbatch", "#!/bin/sh\ncat >submitted.sh\necho 'Welcome to cluster 9'\necho '41;east'\n")
	box.Write("bin/sinfo", "#!/bin/sh\nprintf '%s\\n' "+nodes+"\n")
	box.Env = append(box.Env, "PATH="+box.Path("bin")+":"+os.Getenv("PATH"))
	return box
}

func TestLaunchSubmitsWhatItPrints(t *testing.T) {
	box := withStandInSlurm(t, "n1 n1")
	box.Serve()
	options := []string{"--workers", "4", "--slots", "2", "--time", "2h", "--", "--partition=short"}
	script := box.Expect(0, append([]string{"launch", "slurm", "--print"}, options...)...).Prints("--array=1-4", "--partition=short").Stdout
	if box.Exists("submitted.sh") {
		t.Fatal("--print submitted a job")
	}
	if id := box.Expect(0, append([]string{"launch", "slurm"}, options...)...).Stdout; id != "41\n" || box.Read("submitted.sh") != script {
		t.Errorf("job %q has the script\n%s", id, box.Read("submitted.sh"))
	}
}

func TestLaunchRefusesWhatWouldFailAfterTheQueue(t *testing.T) {
	box := withStandInSlurm(t, "n1 n2")
	box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 1}\ntimeout: 1h\narms:\n  - {name: a, command: 'echo {seed}', slots: 2}\n")
	refuses := func(line string, says ...string) { box.Expect(2, strings.Fields("launch "+line)...).Says(says...) }
	refuses("", "launch slurm")
	refuses("slurm", "--time is required")
	refuses("slurm --time 1h", "jackpot serve")
	refuses("slurm --time 1h --out best.txt", "PORTFOLIO")
	refuses("slurm missing.yaml --time 1h", "missing.yaml")
	refuses("slurm p.yaml --time 1h --slots 2", "p.yaml:5", "can never fit", "raise --time")
	refuses("slurm p.yaml --time 2h", "can never fit", "raise --slots")
	box.Serve()
	refuses("slurm --time 1h", "--listen")
	refuses("kubernetes --access .jackpot/worker.access", "--listen")
	if box.Exists("submitted.sh") {
		t.Error("a job was submitted")
	}
}

func TestWorkerCommandLine(t *testing.T) {
	box := harness.New(t)
	box.Write("notes.txt", "hello")
	box.Expect(2, "worker").Says("--access")
	box.Expect(2, "worker", "--access", "notes.txt", "--slots", "-1").Says("slots")
	box.Expect(1, "worker", "--access", "notes.txt").Says("not an access file")

	box.Env = append(box.Env, "JACKPOT_ACCESS="+box.Serve().WorkerAccess, "SLURM_CPUS_PER_TASK=1")
	box.Start("worker", "--name", "mine").AwaitStderr("worker=mine slots=1")
}

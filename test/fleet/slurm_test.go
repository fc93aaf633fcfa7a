//go:build fleet

package fleet

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/test/internal/site"
)

const slurmConfig = `ClusterName=test
SlurmctldHost=%[2]s(%[3]s)
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s/spool-%%n
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd-%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node[1-3] CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
`

// wireNodes gives each node a network namespace, an address and a name that all can look up.
const wireNodes = `
ip link add switch up type bridge
ip address add 198.51.100.254/24 dev switch
for n in 1 2 3; do
  ip netns add node$n
  ip link add port$n up master switch type veth peer name eth0 netns node$n
  nsenter --net=/run/netns/node$n sh -ec "ip link set lo up; ip link set eth0 up
    ip address add 198.51.100.$n/24 dev eth0; ip route add default via 198.51.100.254"
  echo "198.51.100.$n node$n" >>/etc/hosts
done`

// startSlurm returns once the box's commands reach a cluster of three idle nodes with two cores each.
func startSlurm(t *testing.T, box *harness.Box) {
	t.Helper()
	state := harness.New(t)
	state.Write("slurm.conf", fmt.Sprintf(slurmConfig, state.Dir, site.HostName, site.HostAddress))
	if err := os.WriteFile(state.Path("munge.key"), []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		t.Fatal(err)
	}
	box.Env = append(box.Env, "SLURM_CONF="+state.Path("slurm.conf"))
	// --force accepts a temporary directory, which other users cannot enter.
	box.StartProgram("munged", "--foreground", "--force", "--key-file="+state.Path("munge.key"), "--socket="+state.Path("munge.socket"),
		"--pid-file="+state.Path("munge.pid"), "--seed-file="+state.Path("munge.seed")).
		Await("munge listens", func() bool { return state.Exists("munge.socket") })
	site.Output(box, "sh", "-ec", wireNodes)
	box.StartProgram("slurmctld", "-D")
	for _, node := range []string{"node1", "node2", "node3"} {
		box.StartProgram("nsenter", "--net=/run/netns/"+node, "unshare", "--uts", "sh", "-c", "hostname "+node+" && exec slurmd -D").
			Await(node+" is idle", func() bool {
				return box.StartProgram("sinfo", "--noheader", "--nodes="+node, "--format=%t").Wait().Stdout == "idle\n"
			})
	}
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		for _, pattern := range []string{"slurm-*.out", "*/slurm-*.out"} {
			logs, _ := filepath.Glob(box.Path(pattern))
			for _, log := range logs {
				t.Logf("%s:\n%s", log, box.Read(log))
			}
		}
	})
}

// gatedPortfolio has pulls that note their job in the box and wait there for a file named "open",
// so a test can act while every slot is busy.
func gatedPortfolio(box *harness.Box, pulls int) {
	box.Write("solve.sh", `#!/bin/sh
touch "$1/started.$SLURM_ARRAY_TASK_ID"
until [ -e "$1/open" ]; do sleep 0.1; done
echo "$JACKPOT_SEED"
`)
	box.Write("p.yaml", fmt.Sprintf("goal: minimize\nbudget: {pulls: %d}\nfiles: [solve.sh]\narms:\n  - {name: a, command: ./solve.sh %s}\n", pulls, box.Dir))
}

func awaitEmptyQueue(t *testing.T, box *harness.Box) {
	t.Helper()
	harness.Eventually(t, "every job has ended", func() bool { return site.Output(box, "squeue", "--noheader") == "" })
}

func TestSlurmKeepsTheBudgetThoughAJobIsCancelled(t *testing.T) {
	site.Isolated(t, func(box *harness.Box) {
		startSlurm(t, box)
		gatedPortfolio(box, 60)
		box.Serve("--listen", ":0")
		study := box.Start("submit", "p.yaml", "--wait", "--json")
		const comment, label = `a "b" \c #d 'e'`, `$(touch hacked); it's`
		job := strings.TrimSpace(box.Expect(0, "launch", "slurm", "--workers", "3", "--slots", "2", "--time", "10m",
			"--idle-exit", "5s", "--label", label, "--", "--comment", comment).Stdout)

		study.Await("every job runs a pull", func() bool { return box.Exists("started.1") && box.Exists("started.2") && box.Exists("started.3") })
		if got := site.Output(box, "squeue", "--noheader", "--jobs="+job+"_1", "--format=%k|%C|%l"); got != comment+"|2|10:00" {
			t.Errorf("the job's comment, cores and limit are %s", got)
		}
		box.Expect(0, "workers").Prints("node1-"+job, "node2-"+job, "node3-"+job, "-"+job+"_2", label)
		site.Output(box, "scancel", job+"_2")
		harness.Eventually(t, "the cancelled job has ended", func() bool { return site.Output(box, "squeue", "--noheader", "--jobs="+job+"_2") == "" })
		if log := box.Read("slurm-" + job + "_2.out"); !strings.Contains(log, "leaving: told to stop") {
			t.Errorf("the cancelled worker did not leave in order:\n%s", log)
		}
		box.Write("open", "")

		if result := study.Wait().Expect(0).Study(); result.State != "finished" || result.Pulls != 60 {
			t.Errorf("the study is %s with %d pulls", result.State, result.Pulls)
		}
		site.ExpectPulls(t, box.Expect(0, "export"), 60)
		awaitEmptyQueue(t, box)
	})
}

func TestSlurmRunsTheCoordinatorToo(t *testing.T) {
	site.Isolated(t, func(box *harness.Box) {
		startSlurm(t, box)
		gatedPortfolio(box, 30)
		const dir = "my $tore's"
		// No two of the three jobs fit on one node.
		launch := []string{"launch", "slurm", "p.yaml", "--dir", dir, "--out", "best.txt", "--workers", "2", "--slots", "2", "--time", "10m", "--idle-exit", "1h"}
		jobs := strings.Fields(box.Expect(0, launch...).Stdout)
		harness.Eventually(t, "both workers run a pull", func() bool { return box.Exists("started.1") && box.Exists("started.2") })
		box.Expect(0, "workers", "--dir", dir).Prints(jobs[0]+"_1", jobs[0]+"_2")

		// As at its time limit: the coordinator saves the study, and takes its workers along.
		site.Output(box, "scancel", jobs[1])
		awaitEmptyQueue(t, box)
		if state := box.Expect(0, "status", "p", "--dir", dir, "--json").Study().State; state != "stopped" {
			t.Errorf("the study is %s after its coordinator was cancelled", state)
		}

		box.Write("open", "")
		box.Expect(0, launch...)
		awaitEmptyQueue(t, box)
		site.ExpectPulls(t, box.Expect(0, "export", "--dir", dir), 30)
		best := box.Expect(0, "status", "p", "--dir", dir, "--json").Study().Best
		if got := strings.TrimSpace(box.Read("best.txt")); got != fmt.Sprint(best.Seed) {
			t.Errorf("--out holds %q, but the best seed is %d", got, best.Seed)
		}
	})
}

func TestSlurmWorkersLeaveBeforeTheirTimeIsUp(t *testing.T) {
	site.Isolated(t, func(box *harness.Box) {
		startSlurm(t, box)
		box.Write("long.yaml", "goal: minimize\nbudget: {pulls: 1}\ntimeout: 1h\narms: [{name: a, command: echo 1}]\n")
		box.Write("anytime.yaml", "goal: minimize\nbudget: {pulls: 1}\narms: [{name: a, command: sh -c 'echo 7; exec sleep 3600'}]\n")
		box.Serve("--listen", ":0")
		box.Expect(0, "submit", "long.yaml")
		box.Expect(0, "submit", "anytime.yaml")
		job := strings.TrimSpace(box.Expect(0, "launch", "slurm", "--slots", "2", "--time", "20s").Stdout)

		harness.Eventually(t, "the study says that its pulls cannot fit", func() bool {
			return strings.Contains(box.Expect(0, "status", "long", "--json").Study().Message, "timeout")
		})
		awaitEmptyQueue(t, box)
		if state := site.Output(box, "squeue", "--noheader", "--states=all", "--jobs="+job, "--format=%T"); state != "COMPLETED" {
			t.Errorf("the job is %s", state)
		}
		site.ExpectPulls(t, box.Expect(0, "export", "long"), 0)
		if best := box.Expect(0, "status", "anytime", "--json").Study().Best; best == nil || best.Value != 7 {
			t.Errorf("the interrupted pull's value was not handed in: %v", best)
		}
	})
}

func TestSlurmRefusalLeavesNoJob(t *testing.T) {
	site.Isolated(t, func(box *harness.Box) {
		startSlurm(t, box)
		gatedPortfolio(box, 1)
		// Slurm takes the coordinator, but no array of this size.
		box.Expect(1, "launch", "slurm", "p.yaml", "--workers", "100000", "--time", "10m").Says("sbatch failed", "array")
		awaitEmptyQueue(t, box)
	})
}

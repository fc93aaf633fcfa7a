package faults

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// solverPrelude opens every solver. A solution is its seed and its value.
const solverPrelude = `#!/bin/sh
note() { journal=$1; shift; echo "$*" >> "$SCENE/$journal.log"; }
pass() { flock --shared "$SCENE/$1.gate" true; }
answer() {
	value=${1:-$((JACKPOT_SEED % 1000003))}
	echo "$JACKPOT_SEED $value" > solution.txt || exit 1
	note answered "$JACKPOT_SEED" "$value"
	echo "value $value"
}
note started "$JACKPOT_SEED" "$WORKER"
`

const oneArm = `
  - {name: solve, command: ./solve.sh, objective: 'value {value}', solution: solution.txt}`

// scene is a directory with the study "p", whose solver keeps journals there and waits at its gates.
type scene struct {
	*harness.Box
	t *testing.T
}

// newScene takes the solver as shell code, which may call the functions of solverPrelude.
func newScene(t *testing.T, budget, solver string) *scene {
	t.Parallel()
	s := &scene{Box: harness.New(t), t: t}
	s.Env = append(s.Env, "SCENE="+s.Dir)
	s.Write("solve.sh", solverPrelude+solver+"\n")
	s.portfolio(budget, oneArm)
	return s
}

func (s *scene) portfolio(budget, arms string, files ...string) {
	s.Write("p.yaml", fmt.Sprintf("goal: minimize\nbudget: {%s}\nfiles: [%s]\narms:%s\n", budget, strings.Join(append(files, "solve.sh"), ", "), arms))
}

func workerArgs(name string, slots int) []string {
	return []string{"worker", "--access", ".jackpot/worker.access", "--name", name, "--slots", fmt.Sprint(slots)}
}

// startWorker starts a worker, whose solvers find its name in $WORKER.
func (s *scene) startWorker(name string, slots int, env ...string) *harness.Process {
	box := *s.Box
	box.Env = slices.Concat(s.Env, env, []string{"WORKER=" + name})
	return box.Start(workerArgs(name, slots)...)
}

// worker is startWorker, and waits until the coordinator knows the worker.
func (s *scene) worker(name string, slots int, env ...string) *harness.Process {
	s.t.Helper()
	worker := s.startWorker(name, slots, env...)
	worker.AwaitStderr("connected to the coordinator")
	return worker
}

func (s *scene) submit() {
	s.t.Helper()
	s.Expect(0, "submit", "p.yaml")
}

// gate holds up the solvers that call `pass NAME` until the result is called.
func (s *scene) gate(name string) (open func()) {
	file, err := os.Create(s.Path(name + ".gate"))
	must.Succeed(s.t, err)
	must.Succeed(s.t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	s.t.Cleanup(func() { must.Succeed(s.t, file.Close()) })
	return func() { must.Succeed(s.t, syscall.Flock(int(file.Fd()), syscall.LOCK_UN)) }
}

// journal returns the whole lines that solvers have written with `note NAME`.
func (s *scene) journal(name string) []string {
	text, _ := os.ReadFile(s.Path(name + ".log")) // It is missing until the first note.
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

func (s *scene) awaitNotes(name string, count int) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("%d pulls have %s", count, name), func() bool { return len(s.journal(name)) >= count })
}

// status asks the running coordinator, and is nil where there is none or it has no study yet.
func (s *scene) status() *pb.StudyStatus {
	time.Sleep(20 * time.Millisecond) // Tests poll it, and each call costs a handshake.
	access, err := client.ReadAccess(s.Path(".jackpot/client.access"))
	if err != nil {
		return nil
	}
	connection, err := client.Dial(access)
	must.Succeed(s.t, err)
	defer connection.Close()
	ctx, cancel := context.WithTimeout(s.t.Context(), margin)
	defer cancel()
	study, _ := connection.Studies.GetStudy(ctx, &pb.GetStudyRequest{Name: "p"})
	return study.GetStatus()
}

func (s *scene) awaitPulls(count int64) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("%d pulls are stored", count), func() bool { return s.status().GetPulls() >= count })
}

// finish waits for the study's end, and audits it.
func (s *scene) finish(budget int) outcomes {
	s.t.Helper()
	study := s.Expect(0, "submit", "p.yaml", "--wait", "--json").Study()
	counted := s.audit()
	if study.State != "finished" || study.Pulls != int64(budget) || counted.pulls() != budget {
		s.t.Fatalf("a budget of %d ended %s with %d pulls, and the export has %v", budget, study.State, study.Pulls, counted)
	}
	return counted
}

// finishCleanly is finish for a study in which every pull gives a value.
func (s *scene) finishCleanly(budget int) {
	s.t.Helper()
	if counted := s.finish(budget); counted["ok"] != budget {
		s.t.Errorf("want nothing but values, and got %v", counted)
	}
}

type outcomes map[string]int

func (o outcomes) pulls() int { return o["ok"] + o["no-solution"] + o["error"] }

// audit holds a study at rest against the journal: no seed repeats, each value is one that a solver
// gave for that seed, and the best is the least of them and has its own solution.
func (s *scene) audit(flags ...string) outcomes {
	s.t.Helper()
	rows := s.Expect(0, append([]string{"export"}, flags...)...).Rows()
	answered := setOf(s.journal("answered"))
	counted, values := outcomes{}, map[string]string{}
	var all []int
	for _, row := range rows {
		seed, value, outcome := row[1], row[2], row[4]
		if _, repeated := values[seed]; repeated {
			s.t.Fatalf("seed %s is recorded twice", seed)
		}
		values[seed] = value
		counted[outcome]++
		if value == "" {
			continue
		}
		if all = append(all, number(s.t, value)); !answered[seed+" "+value] {
			s.t.Fatalf("no solver gave what is recorded: %v", row)
		}
	}
	if len(all) == 0 {
		s.t.Fatalf("no pull has a value: %v", counted)
	}

	var best struct{ Seed, Value int }
	s.Expect(0, append([]string{"best", "--json", "--out", "best.txt"}, flags...)...).Decode(&best)
	if best.Value != slices.Min(all) || values[fmt.Sprint(best.Seed)] != fmt.Sprint(best.Value) {
		s.t.Fatalf("the best is %+v, and the least recorded value %d", best, slices.Min(all))
	}
	if solution := strings.TrimSpace(s.Read("best.txt")); solution != fmt.Sprint(best.Seed, best.Value) {
		s.t.Fatalf("the best is %+v, and its solution %.100q", best, solution)
	}
	return counted
}

// checkStarts fails where solvers were started more or less often than expected.
func (s *scene) checkStarts(want int) {
	s.t.Helper()
	if started := s.journal("started"); len(started) != want {
		s.t.Errorf("solvers started %d times, not %d: %.1000s", len(started), want, fmt.Sprintf("%q", started))
	}
}

// startsOn counts the pulls that a worker has started.
func (s *scene) startsOn(worker string) int {
	return len(slices.DeleteFunc(s.journal("started"), func(line string) bool { return !strings.HasSuffix(line, " "+worker) }))
}

// awaitNotice waits until the study tells of something on a worker.
func (s *scene) awaitNotice(worker, text string) {
	s.t.Helper()
	harness.Eventually(s.t, fmt.Sprintf("a notice about %q says %q", worker, text), func() bool {
		return slices.ContainsFunc(s.status().GetNotices(), func(notice *pb.Notice) bool {
			return notice.GetWorker() == worker && strings.Contains(notice.GetText(), text)
		})
	})
}

func setOf(lines []string) map[string]bool {
	set := make(map[string]bool, len(lines))
	for _, line := range lines {
		set[line] = true
	}
	return set
}

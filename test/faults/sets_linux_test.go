package faults

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// The solver signs each solution with its instance's content. It notes a foreign file or incumbent.
const setSolver = `
sleep 0.03
instance=$(cat "$1")
[ "$(find data -type f | wc -l)" = 1 ] || note wrong "$instance sees other instances"
value=$((JACKPOT_SEED % 1000003))
if [ $# = 3 ]; then
	read -r owner _ < "$3"
	[ "$owner" = "$instance" ] || note wrong "$instance was given the incumbent of $owner"
	value=$(($2 - 1))
fi
echo "$instance $value" > solution.txt
note answered "$instance" "$JACKPOT_SEED" "$value"
echo "value $value"`

func TestChaosOfASet(t *testing.T) {
	files := []string{"a/same.txt", "b/same.txt", "with space.txt", "été.txt", "=sum.txt", "plain.txt"}
	budget, kills := shortOrLong(300, 3000), 0
	s, random := newScene(t, "pulls: 1", setSolver), rand.New(rand.NewPCG(*chaosSeed, 2))
	for i, file := range files {
		s.Write("data/"+file, fmt.Sprint("instance", i))
	}
	s.Write("p.yaml", fmt.Sprintf(`{goal: minimize, budget: {pulls: %d}, files: [solve.sh], instances: 'data/**/*.txt', objective: 'value {value}', solution: solution.txt,
  arms: [{name: solve, command: './solve.sh {instance}'}, {name: improve, command: './solve.sh {instance} {best} {incumbent}'}]}`, budget))
	// With one TMPDIR, a new worker would clear the inputs of a killed one's solver that has yet to die.
	worker := func() *harness.Process { return s.worker("worker", 2, "TMPDIR="+t.TempDir()) }
	coordinator, workers := s.Serve().Process, []*harness.Process{worker(), worker()}
	s.submit()
	for ; kills < shortOrLong(12, 100) && s.status().GetPulls() < int64(budget); kills++ {
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		switch at := random.IntN(len(workers)); random.IntN(4) {
		case 0:
			workers[at].Kill()
			workers[at] = worker()
		case 1:
			workers[at].Signal(syscall.SIGTERM)
			workers[at] = worker()
		default:
			coordinator.Kill()
			coordinator = s.Serve().Process
		}
	}

	var set struct {
		Pulls     int
		Instances []struct {
			Name string
			Best struct{ Value int }
		}
	}
	s.Expect(0, "submit", "p.yaml", "--wait", "--json", "--out", "out").Decode(&set)
	answered, seen, pulls := setOf(s.journal("answered")), map[string]bool{}, 0
	for _, instance := range set.Instances {
		path := "data/" + strings.TrimPrefix(instance.Name, "data/")
		content, least := s.Read(path), instance.Best.Value+1
		for _, row := range s.Expect(0, "export", "--instance", instance.Name).Rows() {
			seed, value, outcome := row[1], row[2], row[4]
			if pull := content + " " + seed; seen[pull] || value != "" && !answered[pull+" "+value] {
				t.Fatalf("%s has a pull twice, or one that no solver gave: %v", instance.Name, row)
			}
			if seen[content+" "+seed] = true; outcome != "interrupted" {
				pulls++
			}
			if value != "" {
				least = min(least, number(t, value))
			}
		}
		if solution := s.Read("out/" + instance.Name + ".sol"); least != instance.Best.Value || solution != fmt.Sprintln(content, least) {
			t.Errorf("%s has the best %d and the solution %q, and its pulls reach %d", instance.Name, instance.Best.Value, solution, least)
		}
	}
	if wrong := s.journal("wrong"); len(wrong) > 0 || pulls != budget || set.Pulls != budget || len(set.Instances) != len(files) {
		t.Errorf("after %d kills a budget of %d ended with %d pulls, %d exported, of %d instances; %v", kills, budget, set.Pulls, pulls, len(set.Instances), wrong)
	}
}

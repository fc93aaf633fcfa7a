package faults

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
)

func TestDamagedStoreIsRefusedAndLeftAlone(t *testing.T) {
	s := newScene(t, "pulls: 20", "answer")
	s.Expect(0, "run", "p.yaml", "--out", "best.txt")
	const store, page = ".jackpot/jackpot.db", 4096
	whole, solution := s.Read(store), s.Read("best.txt")
	for name, damaged := range map[string]string{
		"emptied":            "",
		"truncated":          whole[:3*page],
		"zeroed":             whole[:2*page] + strings.Repeat("\x00", len(whole)-2*page),
		"another file":       strings.Repeat("arm,seed,value\n", 5000),
		"a solution altered": strings.ReplaceAll(whole, solution, "x"+solution[1:]),
	} {
		s.Write(store, damaged)
		for _, command := range [][]string{{"serve"}, {"run", "p.yaml"}, {"best", "--out", "-"}} {
			s.Expect(1, command...).Says("jackpot.db is damaged", "restore a backup")
			if s.Read(store) != damaged {
				t.Fatalf("%s: %s has changed the store", name, command[0])
			}
		}
	}
}

func TestBackupOfALiveStoreIsWholeAndResumes(t *testing.T) {
	s := newScene(t, "pulls: 1000000", "sleep 0.02; answer")
	s.Serve()
	worker := s.worker("a", 2)
	s.submit()
	s.awaitPulls(20)
	must.Succeed(t, os.Mkdir(s.Path("restored"), 0o700))
	s.Expect(0, "backup", "--out", "restored/jackpot.db")
	s.Expect(0, "stop")
	worker.Kill()

	original, copied := s.Expect(0, "export").Rows(), s.Expect(0, "export", "--dir", "restored").Rows()
	if len(copied) < 20 || len(copied) > len(original) || !slices.EqualFunc(copied, original[:len(copied)], slices.Equal) {
		t.Fatalf("the backup's %d pulls are not the first of the original's %d", len(copied), len(original))
	}
	s.audit("--dir", "restored")

	budget := len(copied) + 10
	s.portfolio(fmt.Sprint("pulls: ", budget), oneArm)
	s.Expect(0, "run", "p.yaml", "--dir", "restored")
	if counted := s.audit("--dir", "restored"); counted["ok"] != budget {
		t.Errorf("a budget of %d ended with %v", budget, counted)
	}
}

func TestRunWhoseStoreIsRemovedEndsAndWritesItsBest(t *testing.T) {
	s := newScene(t, "time: 1h", "answer")
	run := s.Start("run", "p.yaml", "--slots", "1", "--out", "best.txt")
	s.awaitPulls(2)
	must.Succeed(t, os.Rename(s.Path(".jackpot"), s.Path("moved")))
	run.Wait().Expect(1).Says("was removed", "not saved")
	s.checkSolution("best.txt")
}

// checkSolution fails unless a file holds what some solver answered.
func (s *scene) checkSolution(name string) {
	s.t.Helper()
	if solution := strings.TrimSpace(s.Read(name)); !slices.Contains(s.journal("answered"), solution) {
		s.t.Errorf("%s holds %.100q", name, solution)
	}
}

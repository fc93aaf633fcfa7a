package view

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the screens in testdata")

// crowded is a running study with 150 arms, some with long and wide names.
func crowded() *jackpotv1.Study {
	status := &jackpotv1.StudyStatus{
		State: jackpotv1.State_STATE_RUNNING, Goal: jackpotv1.Goal_GOAL_MINIMIZE, Policy: "ladder", Workers: 3,
		Budget: &jackpotv1.Budget{TimeSeconds: 120}, Progress: new(0.42), Pulls: 12345, ElapsedSeconds: 50.4, ComputeSeconds: 300,
		Forecast: &jackpotv1.Forecast{Cost: 300, Chance: 0.31, Gain: 6, GainLow: 1, GainHigh: 19}, EvenSplitFactor: new(4.2),
	}
	for i := range 150 {
		name := fmt.Sprintf("%s/ctype=shem/niter=%d", []string{"kway", "再帰的二分割法による分割", strings.Repeat("long", 20)}[i%3], i)
		share := 1 / float64((i+1)*(i+2))
		status.Arms = append(status.Arms, &jackpotv1.ArmStatus{
			Name: name, Share: share, Pulls: int64(12345 * share), Best: new(1660.0 + float64(i)), Median: new(1712.333333 + float64(i)),
			Counts: &jackpotv1.Counts{Error: int64(i % 7 / 6)},
		})
	}
	winner := status.Arms[30]
	winner.Best, status.Best = new(1655.0), &jackpotv1.Best{Value: 1655, Arm: winner.Name, Seed: 81723, ElapsedSeconds: 12, Confirmed: true}
	for i, value := range []float64{1790, 1744, 1721, 1690, 1671, 1655} {
		status.Improvements = append(status.Improvements,
			&jackpotv1.Improvement{Value: value, Arm: "kway", Pulls: int64(math.Pow(5, float64(i))), ElapsedSeconds: float64(i + 1)})
	}
	return &jackpotv1.Study{Name: "cut", Status: status}
}

func failed() *jackpotv1.Study {
	status := &jackpotv1.StudyStatus{
		State: jackpotv1.State_STATE_FAILED, Goal: jackpotv1.Goal_GOAL_MAXIMIZE, Policy: "ladder", Message: "no arm works",
		Budget: &jackpotv1.Budget{StallSeconds: 30}, Pulls: 30, ElapsedSeconds: 0.2, ComputeSeconds: 0.3,
	}
	for _, name := range []string{"a/x=1", "a/x=2", "a/x=3"} {
		status.Arms = append(status.Arms,
			&jackpotv1.ArmStatus{Name: name, Family: "a", Pulls: 10, Share: 1.0 / 3, Counts: &jackpotv1.Counts{Error: 10}, SetAside: "ten \x1b[2Jerrors"})
		status.Notices = append(status.Notices, &jackpotv1.Notice{
			Kind: jackpotv1.NoticeKind_NOTICE_KIND_ERROR, Arm: name, Text: "exit code 1", Command: "solve 7", Output: "\x1b[31mbad\x1b[0m\noption\n",
		})
	}
	return &jackpotv1.Study{Name: "broken", Status: status}
}

// longRuns has only pulls that are under way, a bound, and a value that lacks confirmation.
func longRuns() *jackpotv1.Study {
	return &jackpotv1.Study{Name: "plan", Status: &jackpotv1.StudyStatus{
		State: jackpotv1.State_STATE_RUNNING, Goal: jackpotv1.Goal_GOAL_MINIMIZE, Policy: "ladder", Workers: 1, ElapsedSeconds: 600, Progress: new(1.0 / 6),
		Budget: &jackpotv1.Budget{TimeSeconds: 3600, Gap: new(0.005)}, Bound: new(990.0), Gap: new(0.01), OmittedRunning: 7,
		Best:        &jackpotv1.Best{Value: 1000, Arm: "start", Confirmed: true},
		Unconfirmed: &jackpotv1.Unconfirmed{Pull: &jackpotv1.Best{Value: 998, Arm: "cbc", Seed: 5}, Advice: "add a check"},
		Running: []*jackpotv1.RunningPull{
			{Arm: "highs", Seed: 7, Worker: "node1", Seconds: 400, Value: new(995.0), Curve: &jackpotv1.Curve{Seconds: []float32{60, 150, 300}, Values: []float64{1100, 1040, 995}}},
			{Arm: "scip", Seed: 8, Worker: "node2", Seconds: 12},
		},
	}}
}

func satisfied() *jackpotv1.Study {
	return &jackpotv1.Study{Name: "sat", Status: &jackpotv1.StudyStatus{
		State: jackpotv1.State_STATE_FINISHED, Goal: jackpotv1.Goal_GOAL_SATISFY, Policy: "ladder", Pulls: 3, ElapsedSeconds: 2, ComputeSeconds: 4,
		Best: &jackpotv1.Best{Arm: "cadical", Seed: 9, ElapsedSeconds: 2, Confirmed: true}, Improvements: []*jackpotv1.Improvement{{Arm: "cadical"}},
		Arms: []*jackpotv1.ArmStatus{{Name: "cadical", Pulls: 3, Share: 1, Best: new(0.0), Median: new(0.0)}},
	}}
}

func TestScreens(t *testing.T) {
	tall, pipe := terminal.Style{Width: 80, Height: 40}, terminal.Style{}
	for name, got := range map[string]string{
		"tall":   frame(tall, crowded(), ""),
		"low":    frame(terminal.Style{Width: 80, Height: 24}, crowded(), "lost the coordinator"),
		"long":   frame(tall, longRuns(), ""),
		"sat":    Summary(pipe, satisfied(), AllArms),
		"pipe":   Summary(pipe, crowded(), 3),
		"failed": new(Notices).Unseen(pipe, failed().Status) + Summary(tall, failed(), LeadingArms),
	} {
		path := filepath.Join("testdata", name+".txt")
		if *rewrite {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs (%v); -rewrite accepts this:\n%s", path, err, got)
		}
	}
}

func TestFrameFitsTheTerminal(t *testing.T) {
	for width := 60; width <= 140; width += 5 {
		for _, height := range []int{20, 24, 50} {
			text := frame(terminal.Style{Width: width, Height: height, Color: true}, crowded(), "")
			if lines := strings.Count(text, "\n"); lines >= height {
				t.Errorf("%d lines at %dx%d", lines, width, height)
			}
			for line := range strings.Lines(text) {
				if ansi.StringWidth(line) > width {
					t.Errorf("too wide for %d: %s", width, line)
				}
			}
		}
	}
}

func TestPlainLinesTellEachThingOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		state := func(improvements int, message string) *jackpotv1.Study {
			study := crowded()
			study.Status.Improvements, study.Status.Message = study.Status.Improvements[:improvements], message
			study.Status.Notices = []*jackpotv1.Notice{{Kind: jackpotv1.NoticeKind_NOTICE_KIND_HINT, Arm: "kway", Text: "ignores its seed"}}
			return study
		}
		live := StartLive(terminal.NewRegion(&out), state(3, "a brief wait"))
		time.Sleep(briefWait / 2)
		live.Update(state(5, "waiting for a worker"))
		time.Sleep(time.Minute)
		live.Update(state(6, "waiting for a worker"))
		time.Sleep(time.Minute)
		live.Close()

		want := `cut running  minimize, ladder, budget 2m, 3 workers
hint: arm kway: ignores its seed
     3s  best 1721 by kway at pull 25
     4s  best 1690 by kway at pull 125
     5s  best 1671 by kway at pull 625
waiting for a worker
     6s  best 1655 by kway at pull 3,125
`
		if out.String() != want {
			t.Errorf("got\n%s", out.String())
		}
	})
}

func TestASilentCoordinatorIsPointedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		live := StartLive(terminal.NewRegion(&out), longRuns())
		time.Sleep(time.Minute)
		live.Close()
		if got := out.String(); strings.Count(got, "does not answer") != 1 || !strings.Contains(got, "highs is running, and has reached 995") {
			t.Errorf("got\n%s", got)
		}
	})
}

func TestJSONHasNullsForWhatIsMissing(t *testing.T) {
	study := &jackpotv1.Study{Status: &jackpotv1.StudyStatus{
		Pulls: 1 << 40, Recommendation: &jackpotv1.Recommendation{Arm: "a", Mean: 2, Low: math.Inf(-1)},
	}}
	var out bytes.Buffer
	if err := WriteJSON(&out, StudyJSON(study)); err != nil {
		t.Fatal(err)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(out.Bytes(), &fields); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"best": "null", "arms": "[]", "pulls": "1099511627776",
		"recommendation": `{"arm":"a","certified":false,"high":0,"low":null,"mean":2}`,
	} {
		if got := string(fields[name]); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

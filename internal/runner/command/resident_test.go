package command

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/runner/pull"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// answering is a resident that runs a script for each request, with its seed in $seed.
func answering(script string) string {
	return shell(`say() { printf '%s\n' "$1"; }; while read -r request; do seed=${request#*:}; seed=${seed%%,*}; ` + script + "; done")
}

const echoSeed = `say "{\"value\":$seed,\"solution\":\"s$seed\"}"`

func TestResidentAnswersALargeBatchInOrder(t *testing.T) {
	b := newBench(t)
	var seeds []int32
	for seed := int32(3000); seed > 0; seed-- {
		seeds = append(seeds, seed)
	}
	results := b.run(b.runner(&arm{Resident: answering(echoSeed)}), seeds...)
	for i, seed := range seeds {
		b.want(results, i, ok, float64(seed))
	}
	if got := b.solution(results); got != "s1" {
		t.Errorf("kept %q", got)
	}
}

func TestResidentRequests(t *testing.T) {
	b := newBench(t)
	params := map[string]string{"a": "1.10", "b": "010", "c": "true", "d": `x "y"`, "e": "-1e3", "f": "null", "s": "{seed}"}
	runner := b.runner(&arm{Resident: answering(`say "{\"value\":1,\"solution\":$request}"`), Params: params})
	for _, best := range []string{"null", "41"} {
		want := `{"seed":7,"params":{"a":1.10,"b":"010","c":true,"d":"x \"y\"","e":-1e3,"f":"null","s":7},"best":` + best + "}\n"
		if got := b.solution(b.run(runner, 7)); got != want {
			t.Errorf("got %s want %s", got, want)
		}
		b.best = new(41.0)
	}
}

func TestResidentAnswers(t *testing.T) {
	for _, c := range []struct {
		answer  string
		outcome jackpotv1.Outcome
		value   float64
		says    string
	}{
		{`{"value":null}`, noSolution, none, ""},
		{`{"value": NaN}`, noSolution, none, ""},
		{`{"value":1e30}`, noSolution, none, ""},
		{"\r\n" + `{"value":-2.5e0,"solution":"","seed":7}` + "\r", ok, -2.5, ""},
		{`{"value":3e20}`, noSolution, none, "from 1e20 up"},
		{`{"progress":9}` + "\n" + `{"value":3,"solution":""}`, ok, 3, ""},
		{`{"value":3}`, ok, 3, hintResidentNoSolution},
		{`{"value":"3"}`, failed, none, "not a number"},
		{`{"value":9007199254740993}`, failed, none, "too large"},
		{`{"cost":3}`, failed, none, `has no "value"`},
		{`{"value":3,"seed":8}`, failed, none, `another "seed"`},
		{`{"error":"no licence"}`, failed, none, "no licence"},
		{`{"value":3}` + "\n" + `{"value":4}`, failed, none, "more lines"},
	} {
		b := newBench(t, "answer", c.answer+"\n")
		results := b.run(b.runner(&arm{Resident: answering("cat answer")}), 7)
		b.want(results, 0, c.outcome, c.value)
		b.says(results, c.says)
	}
}

func TestAFaultCostsOnePullAndTheResidentIsRestarted(t *testing.T) {
	for _, c := range []struct {
		fault, says string
		timeout     float64
	}{
		{"echo oops >&2; exit 3", "[stderr]\noops", 0},
		{"echo loading", "not a JSON answer", 0},
		{"sleep 600", "within the timeout", 5},
		{"head -c 70000000 /dev/zero; sleep 600", "limit of 64 MiB", 600},
	} {
		t.Run(c.says, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			runner := b.runner(&arm{Resident: answering(fmt.Sprintf("if test $seed = 5; then %s; fi; %s", c.fault, echoSeed)), TimeoutSeconds: c.timeout})
			results := b.run(runner, 1, 2, 3, 4, 5, 6, 7)
			if got := results.Report.GetOutcomes(); !slices.Equal(got, []jackpotv1.Outcome{ok, ok, ok, ok, failed}) {
				t.Fatalf("got %v", results.Report)
			}
			b.says(results, c.says)
			b.want(b.run(runner, 6, 7), 1, ok, 7)
		})
	}
}

func TestAResidentsStartIsNotHeldToItsTimeout(t *testing.T) {
	t.Parallel()
	b := newBench(t)
	results := b.run(b.runner(&arm{Resident: shell("sleep 4; exec " + answering(echoSeed)), TimeoutSeconds: 3}), 1)
	b.want(results, 0, ok, 1)
	b.says(results, "")
}

func TestAnInterruptedResidentMayStillAnswer(t *testing.T) {
	b := newBench(t)
	script := `trap '` + echoSeed + `; exit' INT; : > ` + b.interruptAt() + "; while :; do sleep 0.05; done"
	b.want(b.run(b.runner(&arm{Resident: answering(script)}), 4, 5), 0, interrupted, 4)
}

func TestAGridSharesItsResidentUntilClosed(t *testing.T) {
	defer func(usual time.Duration) { idleExitTime = usual }(idleExitTime)
	idleExitTime = time.Minute
	var pid float64
	tidied := filepath.Join(t.TempDir(), "tidied")
	t.Run("open", func(t *testing.T) {
		b := newBench(t)
		ownPid := answering(`trap "echo > ` + tidied + `" EXIT; say "{\"value\":$$}"`)
		pid = b.run(b.runner(&arm{Resident: ownPid, Params: map[string]string{"k": "1"}}), 1).Report.GetValues()[0]
		b.want(b.run(b.runner(&arm{Resident: ownPid, Params: map[string]string{"k": "2"}}), 1), 0, ok, pid)
	})
	if !hasEnded(int(pid)) {
		t.Error("the resident outlived its runners")
	}
	if _, err := os.Stat(tidied); err != nil {
		t.Error("the resident was not left to end by itself:", err)
	}
}

func TestStudiesShareNoResident(t *testing.T) {
	b := newBench(t)
	counter := &arm{Resident: answering(`say "{\"value\":$((count += 1))}"`)}
	b.want(b.run(b.runner(counter), 1), 0, ok, 1)
	b.task.Study++
	b.want(b.run(b.runner(counter), 1), 0, ok, 1)
}

func TestResidentsSeeEachIncumbent(t *testing.T) {
	b := newBench(t)
	perRequest := b.runner(&arm{Resident: answering(`say "{\"value\":$(cat ` + spec.IncumbentPath + `)}"`), Params: map[string]string{"from": "{incumbent}"}})
	atStart := b.runner(&arm{Resident: shell("export start=$(cat {incumbent}); exec " + answering(`say "{\"value\":$start}"`))})
	for _, value := range []float64{9, 8} {
		b.given = &pull.Incumbent{Value: value, Path: b.file(spec.FormatValue(value))}
		b.want(b.run(perRequest, 1), 0, ok, value)
		b.want(b.run(atStart, 1), 0, ok, value)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(`{"value":40,"solution":"a\n","seed":7,"proved":true}`)
	f.Add(`{"value":-Infinity,"solution":[1]}`)
	f.Fuzz(func(t *testing.T, line string) {
		parsed, err := parseAnswer([]byte(line), 7, false)
		if err != nil {
			return
		}
		parsed.solution()
		if reading, _ := parsed.read(); reading.HasValue && !spec.CheckValue(reading.Value) {
			t.Errorf("%q has the value %v", line, reading.Value)
		}
	})
}

func TestASurplusLineNeverShiftsAValueToAnotherSeed(t *testing.T) {
	for name, surplus := range map[string]string{"at once": `say '{"value":2000}'`, "long before the answer": `say '{"value":2000}'; sleep 0.02`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			runner := b.runner(&arm{Resident: answering(fmt.Sprintf("if test $((seed %% 37)) = 0; then %s; fi; %s", surplus, echoSeed))})
			var right, errors int
			for next := int32(1); next < 200; {
				var seeds []int32
				for i := range 1 + next%50 {
					seeds = append(seeds, next+i)
				}
				for i, value := range b.run(runner, seeds...).Report.GetValues() {
					switch next++; {
					case value == float64(seeds[i]):
						right++
					case math.IsNaN(value):
						errors++
					case seeds[i]%37 != 0:
						t.Fatalf("the seed %d has the value %v", seeds[i], value)
					}
				}
			}
			if right < 180 || errors < 5 {
				t.Errorf("%d right and %d errors", right, errors)
			}
		})
	}
}

func TestAStoppedResidentKeepsWhatItsProgressConfirmed(t *testing.T) {
	b := newBench(t)
	script := `say '{"progress":9,"solution":"nine"}'; say '{"progress":8,"bound":2}'; sleep 600`
	results := b.follow(&arm{Resident: answering(script)}, func(p *jackpotv1.Progress, _ *pull.Confirmed) bool { return p.GetBound() == 2 })
	b.want(results, 0, stopped, 9)
	b.says(results, "")
	if curve := results.Report.GetCurve().GetValues(); b.solution(results) != "nine" || !slices.Equal(curve, []float64{9, 8}) {
		t.Errorf("got %v", results.Report)
	}
}

func TestAnAnswerNeedNotRepeatTheSolutionOfItsProgress(t *testing.T) {
	b := newBench(t)
	// The values fall, and the batch is long enough for its requests to go in rounds.
	script := `seed=${request#*:}; seed=${seed%%,*}; value=$((seed < 30 ? 100 - seed : 100))
		say "{\"progress\":$value,\"solution\":\"of $seed\"}"; say "{\"seed\":$seed,\"value\":$value}"`
	seeds := make([]int32, 60)
	for i := range seeds {
		seeds[i] = int32(i + 1)
	}
	if results := b.run(b.runner(&arm{Resident: answering(script)}), seeds...); results.Count() != 60 || b.solution(results) != "of 29" {
		t.Errorf("got %q and %v", b.solution(results), results.Report)
	}
}

func TestChosenValuesReachAResidentWithoutARestart(t *testing.T) {
	b := newBench(t)
	runner := b.runner(&arm{
		Resident: answering(`say "{\"value\":$((count += 1)),\"solution\":$request}"`),
		Params:   map[string]string{"limit": "{seconds}"}, Ranges: []*jackpotv1.Range{{Key: "t", To: 9}},
	})
	for _, text := range []string{"1", "2"} {
		b.chosen = map[string]string{"t": text, "seconds": text + "0"}
		results := b.run(runner, 1)
		if got := b.solution(results); !strings.Contains(got, `{"limit":`+text+`0,"t":`+text+"}") || spec.FormatValue(results.Report.GetValues()[0]) != text {
			t.Errorf("got %s and %v", got, results.Report)
		}
	}
}

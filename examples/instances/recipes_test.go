package main

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/jackpot-search/jackpot/examples"
	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

var cuts = flag.Int("cuts", 3, "how often TestCutRecipes cuts each recipe short")

type recipe struct {
	programs []string
	recount  func(t *testing.T, solution string) int
}

var recipes = map[string]recipe{
	"cbc":             {[]string{"cbc"}, func(t *testing.T, text string) int { return sensorCount(t, sensors(), text) }},
	"clasp":           {[]string{"clasp"}, coverCost},
	"maxsat":          {nil, softCost},
	"minizinc":        {[]string{"minizinc"}, lastChannels},
	"mip":             {[]string{"highs", "scip", "cbc"}, func(t *testing.T, text string) int { return sensorCount(t, stations(), text) }},
	"mixed":           {[]string{"clasp", "toulbar2"}, uncutByEitherSolver},
	"partition":       {[]string{"gpmetis"}, edgeCut},
	"resident-go":     {[]string{"go"}, func(t *testing.T, text string) int { return cut().totalWeight() - uncut(t, cut(), numbers(t, text)) }},
	"resident-python": {[]string{"python3"}, tourLength},
	"sat":             {[]string{"cadical", "minisat", "clasp"}, brokenClauses},
	"schedule":        {nil, makespan},
	"toulbar2":        {[]string{"toulbar2"}, func(t *testing.T, text string) int { return uncut(t, channels(), numbers(t, text)) }},
}

func TestInstancesAreWhatTheGeneratorWrites(t *testing.T) {
	for path, want := range files() {
		if got, err := os.ReadFile(filepath.Join("..", path)); err != nil || string(got) != want {
			t.Errorf("%s differs (%v): run go run ./examples/instances examples", path, err)
		}
	}
}

type keys = map[string]any

// copied is a recipe in a directory of its own.
type copied struct {
	*harness.Box
	recipe
	t *testing.T
}

func copyRecipe(t *testing.T, name string) copied {
	recipe, found := recipes[name]
	if !found {
		t.Fatalf("no test recounts the solutions of %s", name)
	}
	must.Have(t, recipe.programs...)
	box := harness.New(t)
	must.Succeed(t, os.CopyFS(box.Dir, os.DirFS(filepath.Join("..", name))))
	return copied{box, recipe, t}
}

func (c copied) replace(file, old, replacement string) {
	if !strings.Contains(c.Read(file), old) {
		c.t.Fatalf("%s does not have %q", file, old)
	}
	c.Write(file, strings.ReplaceAll(c.Read(file), old, replacement))
}

// start runs the recipe with other top-level keys, and with the arms that choose returns.
func (c copied) start(changed keys, choose func(arms []any) []any) *harness.Process {
	var portfolio keys
	must.Succeed(c.t, yaml.Unmarshal([]byte(c.Read(examples.Portfolio)), &portfolio))
	for key, value := range changed {
		portfolio[key] = value
	}
	portfolio["arms"] = choose(portfolio["arms"].([]any))
	text, err := yaml.Marshal(portfolio)
	must.Succeed(c.t, err)
	c.Write("changed.yaml", string(text))
	must.Succeed(c.t, os.RemoveAll(c.Path("best")))
	return c.Start("run", "changed.yaml", "--fresh", "--slots", "1", "--json", "--out", "best")
}

func allArms(arms []any) []any { return arms }

func onlyArm(i int) func([]any) []any { return func(arms []any) []any { return arms[i : i+1] } }

// verify checks that --out has the best's value, and reports whether there is a best.
func (c copied) verify(result harness.Result) bool {
	c.t.Helper()
	best := result.Study().Best
	if (best != nil) != c.Exists("best") {
		c.t.Fatalf("the best and the --out file disagree: %v", result)
	}
	if best != nil {
		defer func() {
			if c.t.Failed() {
				c.t.Logf("%v--- solution\n%.4000s", result, c.Read("best"))
			}
		}()
		if got := c.recount(c.t, c.Read("best")); float64(got) != best.Value {
			c.t.Errorf("the solution is worth %d, but %s claimed %v with the seed %d", got, best.Arm, best.Value, best.Seed)
		}
	}
	return best != nil
}

// finish runs some pulls, and wants a valid best and no complaint.
func (c copied) finish(pulls int, changed keys, choose func([]any) []any) harness.Study {
	c.t.Helper()
	changed["budget"], changed["policy"], changed["seed"] = keys{"pulls": pulls}, "round-robin", 1
	result := c.start(changed, choose).Wait().Expect(0)
	if !c.verify(result) || strings.Contains(result.Stderr, "hint:") || strings.Contains(result.Stderr, "error:") {
		c.t.Errorf("the run complained or found nothing: %v", result)
	}
	return result.Study()
}

func eachRecipe(t *testing.T, test func(t *testing.T, name string)) {
	all, err := examples.All()
	must.Succeed(t, err)
	for _, example := range all {
		if example.Name == "set" { // It has a folder of solutions, which cmd/jackpot's tests recount.
			continue
		}
		t.Run(example.Name, func(t *testing.T) {
			t.Parallel()
			test(t, example.Name)
		})
	}
}

func TestEveryArmOfEveryRecipeWorks(t *testing.T) {
	eachRecipe(t, func(t *testing.T, name string) {
		c, pulls, changed := copyRecipe(t, name), 10, keys{}
		switch name {
		case "sat": // Its first answer ends the study.
			for i := range c.programs {
				c.finish(1, changed, onlyArm(i))
			}
			return
		case "maxsat": // Its arms are the built-in solver's own.
			c.finish(pulls, changed, allArms)
			return
		case "cbc":
			pulls = 5
		case "minizinc":
			c.replace(examples.Portfolio, "--intermediate", "--intermediate --fzn-flags '-node 2000'")
			pulls = 3
		case "resident-go": // Else a slow `go run` brings the hint about a silent resident.
			changed = keys{"timeout": "5m"}
		case "mip":
			c.allowGaps()
			pulls, changed = 6, keys{"timeout": "5m"}
		}
		study := c.finish(pulls, changed, allArms)
		for _, arm := range study.Arms {
			if arm.Pulls == 0 {
				t.Errorf("the arm %s never ran", arm.Name)
			}
		}
		if study.Pulls < int64(pulls) {
			t.Errorf("it ended early, as %s", study.EndReason)
		}
	})
}

// Each recipe is cut short at random moments: by its time budget, by a timeout and by SIGTERM in turn.
func TestCutRecipes(t *testing.T) {
	eachRecipe(t, func(t *testing.T, name string) {
		c, random := copyRecipe(t, name), rand.New(rand.NewPCG(uint64(len(name)), 1))
		const leastSpan = 200 * time.Millisecond
		span, done, answered := leastSpan, 0, 0
		for ; done < *cuts || answered == 0; done++ {
			moment := 5*time.Millisecond + time.Duration(random.Int64N(int64(span))).Round(time.Millisecond)
			rotate := func(arms []any) []any {
				first := random.IntN(len(arms))
				return slices.Concat(arms[first:], arms[:first])
			}
			changed := []keys{
				{"budget": keys{"time": moment.String()}},
				{"budget": keys{"pulls": 2}, "timeout": moment.String()},
				{"budget": keys{"time": "1m"}},
			}[done%3]
			changed["seed"] = done + 1
			run := c.start(changed, rotate)
			if done%3 == 2 {
				run.Await("the study's start", func() bool { return run.Stderr() != "" })
				time.Sleep(moment)
				run.Signal(syscall.SIGTERM)
			}
			switch {
			case c.verify(run.Wait()):
				answered++
				span = max(leastSpan, span-span/8)
			case span > time.Minute:
				t.Fatal("no cut has left an answer")
			default:
				span += span / 2 // The machine or the solver is slow.
			}
			if t.Failed() {
				t.Fatalf("cut %d, at %v, with %v", done, moment, changed)
			}
		}
		t.Logf("%d cuts, of which %d left an answer", done, answered)
	})
}

func TestCBCProvesNothingWithinAGap(t *testing.T) {
	t.Parallel()
	c := copyRecipe(t, "cbc")
	c.replace(examples.Portfolio, "-solve -solution", "-ratioGap 0.3 -solve -solution")
	if study := c.finish(2, keys{}, onlyArm(0)); study.Pulls != 2 || !strings.Contains(c.Read("best"), "within gap tolerance") {
		t.Errorf("it ended as %s after %d pulls", study.EndReason, study.Pulls)
	}
}

func TestClaspMayEndAtItsOwnTimeLimit(t *testing.T) {
	t.Parallel()
	c := copyRecipe(t, "clasp")
	c.replace(examples.Portfolio, "--solve-limit={conflicts}", "--time-limit=1 --restarts=x,{conflicts},2")
	c.finish(1, keys{}, onlyArm(0))
}

// allowGaps has the solvers of the recipe mip end early.
func (c copied) allowGaps() {
	c.replace("solve", "mip_rel_gap = 0", "mip_rel_gap = 0.2")
	c.replace("solve", " optimize ", " set limits gap 0.3 optimize ")
	c.replace("solve", "-solve ", "-ratioGap 0.3 -solve ")
}

func TestMIPSolversStartFromEachOther(t *testing.T) {
	t.Parallel()
	c := copyRecipe(t, "mip")
	c.allowGaps()
	c.StartProgram("./solve", "highs", "model.lp", "1", "none", "300").Wait().Expect(0)
	for _, next := range [][2]string{
		{"scip", "1/1 feasible solution given"},
		{"highs", "MIP start solution is feasible"},
		{"cbc", "MIPStart provided solution"},
		{"scip", "1/1 feasible solution given"},
	} {
		c.Write("given.sol", c.Read("best.sol"))
		c.StartProgram("./solve", next[0], "model.lp", "1", "given.sol", "300").Wait().Expect(0).Prints(next[1])
	}
}

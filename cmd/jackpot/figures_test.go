package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// TestEveryFigureFollowsFromTheExport recounts, on random studies, all figures of status and of the
// page that are not forecasts or wall-clock times.
func TestEveryFigureFollowsFromTheExport(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	api := box.Serve().Dial()
	for seed := range uint64(16) {
		name := fmt.Sprint("seed-", seed)
		studySpec := runRandomStudy(t, api, name, rand.New(rand.NewPCG(seed, 1)))
		rows := box.Expect(0, "export", name).Rows()
		r := recount{t: t, study: name, sign: 1, costIsPulls: studySpec.GetBudget().GetComputeSeconds() == 0}
		if studySpec.GetGoal() == jackpotv1.Goal_GOAL_MAXIMIZE {
			r.sign = -1
		}
		for _, row := range rows {
			r.pulls = append(r.pulls, exportedPull{arm: row[0], seed: row[1], value: parseFigure(row[2]), seconds: parseFigure(row[3]), outcome: row[4]})
		}
		r.checkJSON(box.Expect(0, "status", name, "--json"))
		r.checkTerminal(box.Expect(0, "status", name, "--arms").Stdout)
		r.checkPage(box.Expect(0, "report", name, "--out", "-").Stdout, studySpec.GetBudget())
	}
}

// runRandomStudy tells a part of a budget's pulls, some failed and some without a solution.
func runRandomStudy(t *testing.T, api *client.Client, name string, random *rand.Rand) *jackpotv1.StudySpec {
	t.Helper()
	studySpec := &jackpotv1.StudySpec{
		Goal:   []jackpotv1.Goal{jackpotv1.Goal_GOAL_MINIMIZE, jackpotv1.Goal_GOAL_MAXIMIZE}[random.IntN(2)],
		Budget: []*jackpotv1.Budget{{Pulls: 90}, {ComputeSeconds: 500}}[random.IntN(2)],
		Policy: &jackpotv1.Policy{Name: []string{"ladder", "round-robin"}[random.IntN(2)]}, Seed: new(random.Uint64()),
		Arms: []*jackpotv1.Arm{{Name: "plain"}, {Name: "g", Grid: []*jackpotv1.Axis{
			{Key: "base", Values: []string{"1000", "1200"}}, {Key: "extra", Values: []string{"0", "500", "900"}},
		}}},
	}
	_, err := api.Studies.CreateStudy(t.Context(), &jackpotv1.CreateStudyRequest{Study: &jackpotv1.Study{Name: name, Spec: studySpec}})
	must.Succeed(t, err)
	effect, noise, failing := float64(random.IntN(2)), []float64{0, 1.0 / 1024, 3}[random.IntN(3)], 0.2*float64(random.IntN(2))
	for range 1 + random.IntN(80) {
		lease, err := api.Work.Ask(t.Context(), &jackpotv1.AskRequest{Study: name})
		must.Succeed(t, err)
		level := parseFigure(cmp.Or(lease.GetParams()["base"], "1500")) + parseFigure(cmp.Or(lease.GetParams()["extra"], "0"))
		result := &jackpotv1.Result{Seconds: new(float64(1+random.IntN(16)) / 8)}
		switch luck := random.Float64(); {
		case luck < failing/2:
			result.Error, result.Seconds = "crashed", new(1.0/128)
		case luck >= failing:
			result.Value = new(effect*level + noise*float64(random.IntN(40)) + 0.125)
		}
		_, err = api.Work.Tell(t.Context(), &jackpotv1.TellRequest{Study: name, Lease: lease.GetLease(), Results: []*jackpotv1.Result{result}})
		must.Succeed(t, err)
	}
	return studySpec
}

type exportedPull struct {
	arm, seed, outcome string
	value, seconds     float64
}

// recount computes figures from an export alone, and compares them with those shown.
type recount struct {
	t           *testing.T
	study       string
	sign        float64
	costIsPulls bool
	pulls       []exportedPull
}

// tally describes some of the pulls. Figures that they lack are NaN.
type tally struct {
	pulls, errors, noSolution, compute, share, best, worst float64
	// A median lies between the two middle values.
	lowMedian, highMedian float64
	first                 exportedPull
}

func (r recount) tally(holds func(arm string) bool) tally {
	sum := tally{best: math.NaN(), lowMedian: math.NaN(), highMedian: math.NaN()}
	var values []float64
	var allCompute float64
	for _, p := range r.pulls {
		if allCompute += p.seconds; !holds(p.arm) {
			continue
		}
		sum.pulls, sum.compute = sum.pulls+1, sum.compute+p.seconds
		switch p.outcome {
		case "error":
			sum.errors++
		case "no-solution":
			sum.noSolution++
		default:
			if values = append(values, p.value); len(values) == 1 || r.sign*p.value < r.sign*sum.best {
				sum.best, sum.first = p.value, p
			}
		}
	}
	if sum.share = sum.compute / allCompute; r.costIsPulls {
		sum.share = sum.pulls / float64(len(r.pulls))
	}
	if slices.Sort(values); len(values) > 0 {
		sum.lowMedian, sum.highMedian = values[(len(values)-1)/2], values[len(values)/2]
		sum.worst = values[0] + values[len(values)-1] - sum.best
	}
	return sum
}

func (r recount) all() tally { return r.tally(func(string) bool { return true }) }

func (r recount) arm(name string) tally {
	return r.tally(func(arm string) bool { return arm == name })
}

// parseFigure reads a number or a percentage, and gives NaN for anything else.
func parseFigure(text string) float64 {
	figure, err := strconv.ParseFloat(strings.Trim(strings.ReplaceAll(text, ",", ""), "<>%"), 64)
	if err != nil {
		return math.NaN()
	}
	return figure
}

func (r recount) within(what string, got, low, high float64) {
	r.t.Helper()
	if math.IsNaN(got) != math.IsNaN(low) || got < low || got > high {
		r.t.Errorf("%s: %s is %v, but the export gives %v to %v", r.study, what, got, low, high)
	}
}

func (r recount) equal(what string, got, want float64) {
	r.t.Helper()
	r.within(what, got, want-1e-9, want+1e-9)
}

func (r recount) percent(what, shown string, share float64) {
	r.t.Helper()
	slack := 0.5001
	if share == 0 || share == 1 {
		slack = 0
	} else if strings.ContainsAny(shown, "<>") {
		slack = 1
	}
	r.within(what, parseFigure(shown), 100*share-slack, 100*share+slack)
}

// values checks a best, which is exact, and a median, which has five digits but never beats the best.
func (r recount) values(what, best, median string, want tally) {
	r.t.Helper()
	r.equal(what+" best", parseFigure(best), want.best)
	r.within(what+" median", parseFigure(median), want.lowMedian*(1-5e-5), want.highMedian*(1+5e-5))
	if r.sign*parseFigure(median) < r.sign*want.best {
		r.t.Errorf("%s: %s has the median %s, which beats its best", r.study, what, median)
	}
}

// armRow checks the cells name, share, pulls, errors, best and median.
func (r recount) armRow(where string, cells ...string) {
	r.t.Helper()
	what, want := where+" "+cells[0], r.arm(cells[0])
	r.percent(what+" share", cells[1], want.share)
	r.equal(what+" pulls", parseFigure(cells[2]), want.pulls)
	r.equal(what+" errors", parseFigure(cells[3]), want.errors)
	r.values(what, cells[4], cells[5], want)
}

const randomArms = 7

func (r recount) checkJSON(result harness.Result) {
	type spending struct {
		Name         string
		Pulls, Share float64
		Compute      float64 `json:"compute_seconds"`
		Outcomes     map[string]float64
	}
	var status struct {
		spending
		Arms []struct {
			spending
			Best, Median *float64
		}
		Improvements []struct {
			spending
			Value float64
		}
	}
	result.Decode(&status)
	check := func(got spending, want tally) {
		r.equal(got.Name+" pulls", got.Pulls, want.pulls)
		r.equal(got.Name+" compute", got.Compute, want.compute)
		r.equal(got.Name+" errors", got.Outcomes["error"], want.errors)
		r.equal(got.Name+" without solution", got.Outcomes["no_solution"], want.noSolution)
		r.equal(got.Name+" ok", got.Outcomes["ok"], want.pulls-want.errors-want.noSolution)
	}
	check(status.spending, r.all())
	r.equal("the number of arms", float64(len(status.Arms)), randomArms)
	for _, arm := range status.Arms {
		want, none := r.arm(arm.Name), new(math.NaN())
		check(arm.spending, want)
		r.equal(arm.Name+" share", arm.Share, want.share)
		r.values(arm.Name, fmt.Sprint(*cmp.Or(arm.Best, none)), fmt.Sprint(*cmp.Or(arm.Median, none)), want)
	}
	for _, step := range status.Improvements {
		then := r
		then.pulls = r.pulls[:int(step.Pulls)]
		r.equal("an improvement", step.Value, then.all().best)
		r.equal("an improvement's compute", step.Compute, then.all().compute)
	}
}

func (r recount) says(where, text, pattern string, args ...any) {
	r.t.Helper()
	if pattern = fmt.Sprintf(pattern, args...); !regexp.MustCompile(pattern).MatchString(text) {
		r.t.Errorf("%s: %s reads %q, but the export gives %q", r.study, where, text, pattern)
	}
}

func (r recount) checkTerminal(text string) {
	all, rows := r.all(), 0.0
	r.says("status", text, `\b%v pulls? in`, all.pulls)
	if !math.IsNaN(all.best) {
		r.says("status", text, `best %v by %s after \S+, seed %s\n`, all.best, all.first.arm, all.first.seed)
	}
	for line := range strings.Lines(text) {
		if c := strings.Fields(line); len(c) > 5 && (c[0] == "plain" || strings.HasPrefix(c[0], "g/")) {
			r.armRow("status", c[0], c[1], c[2], c[5], c[3], c[4])
			rows++
		}
	}
	r.equal("the rows of status", rows, randomArms)
}

func (r recount) checkPage(source string, budget *jackpotv1.Budget) {
	root, err := html.Parse(strings.NewReader(source))
	must.Succeed(r.t, err)
	parts := map[string]*html.Node{}
	for node := range root.Descendants() {
		parts[attribute(node, "id")] = node
	}
	all, spending := r.all(), textOf(parts["spending"])
	r.says("the page", spending, ` %v pulls? `, all.pulls)
	used := all.pulls / float64(budget.GetPulls())
	if !r.costIsPulls {
		used = all.compute / budget.GetComputeSeconds()
	}
	r.percent("the budget used", strings.Fields(spending)[0], used)
	r.checkCards(parts, all)
	rows := elements(elements(parts["arms"], "tbody")[0], "tr")
	r.equal("the rows of the page", float64(len(rows)), randomArms)
	for _, row := range rows {
		r.armRow("the page", cellsOf(row)...)
	}
	if parts["grids"] != nil {
		for i, table := range elements(parts["grids"], "tbody") {
			r.checkOptions([]string{"base", "extra"}[i], elements(table, "tr"))
		}
	}
}

func (r recount) checkCards(parts map[string]*html.Node, all tally) {
	percentBefore := func(id, words string) string {
		return append(regexp.MustCompile(`(\S+%) `+words).FindStringSubmatch(textOf(parts[id])), "0%", "0%")[1]
	}
	r.percent("failed pulls", percentBefore("health", "of pulls failed"), all.errors/all.pulls)
	r.percent("pulls without solution", percentBefore("health", "of pulls ran properly"), all.noSolution/all.pulls)
	if all.errors > 0 {
		r.says("the page", textOf(parts["health"]), ` %v errors? `, all.errors)
	}
	if !math.IsNaN(all.best) {
		r.says("the page", textOf(parts["best"]), ` %v Found by %s after \S+, with seed %s\.`, all.best, all.first.arm, all.first.seed)
		r.percent("the leader's share", percentBefore("leader", "of the budget"), r.arm(all.first.arm).share)
	}
}

// checkOptions checks the rows of one key of the grid, and that no loser is marked as the winner.
func (r recount) checkOptions(key string, rows []*html.Node) {
	ofKey := r.tally(func(arm string) bool { return arm != "plain" })
	for _, row := range rows {
		cells := cellsOf(row)
		option, last := key+"="+cells[0], len(cells)-1
		want := r.tally(func(arm string) bool { return slices.Contains(strings.Split(arm, "/"), option) })
		r.percent(option+" share", cells[last-2], want.share)
		r.values(option, cells[last-1], cells[last], want)
		others := r.tally(func(arm string) bool { return arm != "plain" && !slices.Contains(strings.Split(arm, "/"), option) })
		wins := want.best == ofKey.best && others.best != ofKey.best
		tie := others.best == want.best && ofKey.best == ofKey.worst
		if marked := strings.Contains(attribute(row, "class"), "winner"); wins && !marked || marked && (want.best != ofKey.best || tie) {
			r.t.Errorf("%s: %s has the best %v, the others %v, and it is marked as the winner: %v", r.study, option, want.best, others.best, marked)
		}
	}
}

func attribute(node *html.Node, key string) string {
	for _, attribute := range node.Attr {
		if attribute.Key == key {
			return attribute.Val
		}
	}
	return ""
}

func elements(parent *html.Node, tag string) (found []*html.Node) {
	for node := range parent.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			found = append(found, node)
		}
	}
	return found
}

func textOf(parent *html.Node) string {
	var words []string
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

// cellsOf gives the first word of each cell.
func cellsOf(row *html.Node) (cells []string) {
	for _, cell := range elements(row, "td") {
		word, _, _ := strings.Cut(textOf(cell), " ")
		cells = append(cells, word)
	}
	return cells
}

package page_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/present/page"
	"github.com/jackpot-search/jackpot/internal/property"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const minimize, maximize = jackpotv1.Goal_GOAL_MINIMIZE, jackpotv1.Goal_GOAL_MAXIMIZE

var noon = time.Date(2030, 5, 17, 12, 0, 0, 0, time.UTC)

func twoArms(goal jackpotv1.Goal) *jackpotv1.StudySpec {
	return specOf(goal, &jackpotv1.Arm{Name: "steady"}, &jackpotv1.Arm{Name: "wild"})
}

// steadyOrWild has a first arm with the lower mean, and a second with both tails.
func steadyOrWild(arm int, random *rand.Rand) float64 {
	return []float64{100, 105}[arm] + []float64{1, 10}[arm]*random.NormFloat64()
}

func constant(value float64) func(int, *rand.Rand) float64 {
	return func(int, *rand.Rand) float64 { return value }
}

func TestThePageAnswersTheFourQuestions(t *testing.T) {
	byMean := twoArms(minimize)
	byMean.Policy = &jackpotv1.Policy{Name: "ucb", Options: map[string]string{"bounds": "0,200"}}
	for name, test := range map[string]struct {
		history
		// says has, by an element's id, a pattern for its text; "^$" means that it is absent.
		says map[string]string
	}{
		"no pulls": {history{spec: twoArms(minimize)}, map[string]string{
			"best": "No solution yet", "health": "No pulls yet", "outlook": "Unknown", "arms": "steady.*wild", "progress": "^$", "split": "^$",
		}},
		"one pull": {history{spec: twoArms(minimize), pulls: 1, value: constant(-7.5), seconds: 2}, map[string]string{
			"best": "-7.5 Found by .* after 2s", "health": "No errors", "outlook": "No forecast", "progress": "-7.5 after 2s", "forecast": "^$",
		}},
		"no solutions": {history{spec: twoArms(minimize), pulls: 9, value: constant(math.NaN()), seconds: 1}, map[string]string{
			"leader": "None", "health": "100% of pulls ran properly and found no solution",
		}},
		"only errors": {history{spec: twoArms(minimize), pulls: 99, seconds: 1, failure: &jackpotv1.Notice{
			Text: "exit status 139", Command: "solve 7", Output: "\x1b[31mout of memory\x1b[0m",
		}}, map[string]string{
			"best": "None", "health": "errors 100% of pulls failed, in 2 of 2 arms", "notices": "steady on node exit status 139 Command and output solve 7 out of memory",
		}},
		"a good tail": {history{spec: twoArms(minimize), pulls: 2000, value: steadyOrWild, seconds: 1}, map[string]string{
			"leader": "wild It found the best value.*Lately it gets.*best tail", "outlook": `\d+% chance Another 33m20s of compute.*even split`,
			"arms": "← better.* wild .* steady", "forecast": "the same again", "split": "wild",
		}},
		"maximize": {history{spec: twoArms(maximize), pulls: 2000, value: steadyOrWild, seconds: 1}, map[string]string{
			"leader": "wild.*best tail", "arms": "better →",
		}},
		"a mean policy": {history{spec: byMean, pulls: 2000, value: steadyOrWild, seconds: 1}, map[string]string{
			"leader": "steady It is the best on average, with a mean of",
		}},
		"a tie": {history{spec: specOf(minimize, gridOf("g", 240)), pulls: 480, seconds: 1, value: constant(3)}, map[string]string{
			"grids": "g / a a tie", "arms": "228 more arms",
		}},
		"a grid": {history{spec: specOf(minimize, gridOf("tabu", 10, 15)), pulls: 9000, seconds: 1, value: func(arm int, random *rand.Rand) float64 {
			return 10*math.Abs(float64(arm/15-3)) + random.NormFloat64()
		}}, map[string]string{"leader": "tabu/a=3/", "grids": `tabu / a .* 2 0% .* 3 100% `, "arms": "138 more arms"}},
	} {
		t.Run(name, func(t *testing.T) {
			source := test.page(t)
			for id, pattern := range test.says {
				if text := textOf(t, source, id); !regexp.MustCompile(pattern).MatchString(text) {
					t.Errorf("#%s reads %.600q, want %q", id, text, pattern)
				}
			}
		})
	}
}

func TestTheReportIsTheDashboardsPageAndStandsAlone(t *testing.T) {
	described, charts := history{spec: twoArms(minimize), pulls: 500, value: steadyOrWild, seconds: 1}.run(t)
	var live, report bytes.Buffer
	must.Succeed(t, page.Study(&live, described, charts, 0))
	must.Succeed(t, page.Report(&report, described, charts, noon))
	for _, id := range []string{"best", "leader", "health", "outlook", "progress", "forecast", "arms", "split"} {
		if shown, saved := textOf(t, live.String(), id), textOf(t, report.String(), id); shown != saved || saved == "" {
			t.Errorf("#%s reads %q on the dashboard and %q in the report", id, shown, saved)
		}
	}
	if outside := regexp.MustCompile(`<script|src=|url\(|@import|href="(?:[^#d]|d[^a])`).FindString(report.String()); outside != "" {
		t.Errorf("the report has %q", outside)
	}
}

func TestTheReportStaysSmall(t *testing.T) {
	// A quotation mark takes five bytes in a page.
	quotes := func(n int) string { return strings.Repeat(`"`, n) }
	for name, h := range map[string]history{
		"10,000 arms":     {spec: specOf(minimize, gridOf(quotes(80), 100, 100)), pulls: 30_000, seconds: 1, value: func(_ int, r *rand.Rand) float64 { return r.NormFloat64() }},
		"a million pulls": {spec: twoArms(minimize), pulls: 1e6, seconds: 1e-6, value: steadyOrWild},
		"long errors":     {spec: specOf(minimize, gridOf(quotes(180), 300)), pulls: 900, seconds: 1, failure: &jackpotv1.Notice{Text: quotes(1e4), Command: quotes(1e4), Output: quotes(1e4)}},
	} {
		if size := len(h.page(t)); size > 1_500_000 {
			t.Errorf("%s: the report has %d bytes", name, size)
		}
	}
}

func TestPlotsHoldAnyValues(t *testing.T) {
	brokenNumber := regexp.MustCompile(`NaN|Inf\b|ZgotmplZ|%!|(?:[xy][12]?|width)="(?:-[\d.]+|[\d.]*\d{4}|(?:10[1-9]|1[1-9]\d|[2-9]\d\d)[\d.]*)%`)
	property.Check(t, func(t *rapid.T) {
		centre := rapid.SampledFrom([]float64{0, 1, -1655, 1e-300, 5e-324, 1e15, -9e19}).Draw(t, "centre")
		width := rapid.SampledFrom([]float64{0, 5e-324, 1e-300, 1e-9, 1, 1e6, 1e19}).Draw(t, "width")
		h := history{
			spec:    specOf(rapid.SampledFrom([]jackpotv1.Goal{minimize, maximize}).Draw(t, "goal"), gridOf("g", rapid.IntRange(1, 12).Draw(t, "arms"))),
			pulls:   rapid.Int64Range(0, 300).Draw(t, "pulls"),
			seconds: rapid.SampledFrom([]float32{0, 1e-9, 3e-5, 1, 1e5}).Draw(t, "seconds"),
			value:   func(arm int, random *rand.Rand) float64 { return centre + width*float64(arm+1)*random.NormFloat64() },
		}
		if rapid.Bool().Draw(t, "pulls are the cost") {
			h.spec.Budget = &jackpotv1.Budget{Pulls: 300}
		}
		if broken := brokenNumber.FindString(h.page(t)); broken != "" {
			t.Fatalf("the page has %q", broken)
		}
	})
}

func TestTheIndexPagesItsStudiesRunningOnesFirst(t *testing.T) {
	var studies []*jackpotv1.Study
	for i := range 250 {
		studies = append(studies, &jackpotv1.Study{Name: fmt.Sprintf("s%03d", i), Status: &jackpotv1.StudyStatus{State: jackpotv1.State_STATE_FINISHED}})
	}
	studies[249].Status.State = jackpotv1.State_STATE_RUNNING
	for number, pattern := range map[int]string{
		-1: "1 of 250 running.*found by s249 .* s098 finished[^f]*Page 1 Next$", 2: "found by s099 .*Previous Page 2 Next$", 99: "found by s199 .*Previous Page 3$",
	} {
		var index strings.Builder
		must.Succeed(t, page.Index(&index, studies, nil, number))
		if text := textOf(t, index.String(), "studies"); !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("page %d reads %q, want %q", number, text, pattern)
		}
	}
}

func largeSet() *jackpotv1.Study {
	status := &jackpotv1.StudyStatus{Goal: minimize, Set: &jackpotv1.SetStatus{Instances: 10_000, Started: 10_000, Answered: 10_000}}
	for i := range 100 {
		status.Arms = append(status.Arms, &jackpotv1.ArmStatus{Name: fmt.Sprint("arm", i), Wins: int32(i), Share: 0.01})
	}
	for i := range 10_000 {
		status.Instances = append(status.Instances, &jackpotv1.InstanceStatus{
			Name: fmt.Sprintf("i%04d", i), Study: fmt.Sprint("set/", i), Known: new(100.0), GapToKnown: new(0.01),
			Best: &jackpotv1.Best{Value: 101, Arm: "arm7", Confirmed: true},
		})
	}
	return &jackpotv1.Study{Name: "set", Status: status}
}

func TestASetsPageShowsOnePageOfInstances(t *testing.T) {
	var source strings.Builder
	must.Succeed(t, page.Study(&source, largeSet(), nil, 2))
	for id, pattern := range map[string]string{"instances": "found by i0200 101 100 1% .* i0399 [^i]*waiting arm7 Previous Page 2 Next$", "leader": "arm99 .* 99 instances"} {
		if text := textOf(t, source.String(), id); !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("#%s reads %.300q, want %q", id, text, pattern)
		}
	}
}

func BenchmarkSet(b *testing.B) {
	set := largeSet()
	b.Run("page", func(b *testing.B) {
		for b.Loop() {
			must.Succeed(b, page.Study(io.Discard, set, nil, 1))
		}
	})
	b.Run("report", func(b *testing.B) {
		for b.Loop() {
			must.Succeed(b, page.Report(io.Discard, set, nil, noon))
		}
	})
}

func BenchmarkStudyPage(b *testing.B) {
	for _, arms := range []int{5, 150, 10_000} {
		described, charts := history{spec: specOf(minimize, gridOf("g", arms/5, 5)), pulls: 50_000, seconds: 1, value: func(_ int, r *rand.Rand) float64 { return r.NormFloat64() }}.run(b)
		b.Run(fmt.Sprint(arms, " arms"), func(b *testing.B) {
			for b.Loop() {
				must.Succeed(b, page.Study(io.Discard, described, charts, 0))
			}
		})
	}
}

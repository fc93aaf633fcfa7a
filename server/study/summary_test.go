package study_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// rawPull is a pull as its worker reported it.
type rawPull struct {
	arm            string
	outcome        pb.Outcome
	value, seconds float64
}

// recounted is the figures of some pulls. The best and the median are NaN without a value.
type recounted struct{ pulls, solved, seconds, best, median float64 }

func recount(pulls []rawPull, of func(arm string) bool) recounted {
	sum, values := recounted{best: math.NaN(), median: math.NaN()}, []float64{}
	for _, pull := range pulls {
		if !of(pull.arm) {
			continue
		}
		if sum.seconds += pull.seconds; !math.IsNaN(pull.value) && !(sum.best <= pull.value) {
			sum.best = pull.value
		}
		if pull.outcome != pb.Outcome_OUTCOME_INTERRUPTED {
			sum.pulls++
		}
		if pull.outcome == pb.Outcome_OUTCOME_OK {
			values = append(values, pull.value)
		}
	}
	if slices.Sort(values); len(values) > 0 {
		sum.solved, sum.median = float64(len(values)), values[(len(values)-1)/2]
	}
	return sum
}

func orNaN(figure *float64) float64 {
	if figure == nil {
		return math.NaN()
	}
	return *figure
}

func randomPulls(t *rapid.T, s subject) (pulls []rawPull) {
	outcomes := []pb.Outcome{
		pb.Outcome_OUTCOME_OK, pb.Outcome_OUTCOME_OK, pb.Outcome_OUTCOME_OK, pb.Outcome_OUTCOME_NO_SOLUTION, pb.Outcome_OUTCOME_ERROR, pb.Outcome_OUTCOME_INTERRUPTED,
	}
	for left := rapid.IntRange(1, 60).Draw(t, "pulls"); left > 0 && s.Open(); left-- {
		lease := s.grant()
		if lease == nil {
			break
		}
		pull := rawPull{s.Definition(lease.Arm).GetName(), rapid.SampledFrom(outcomes).Draw(t, "outcome"), math.NaN(), float64(rapid.IntRange(1, 64).Draw(t, "seconds")) / 8}
		if pull.outcome == pb.Outcome_OUTCOME_OK || pull.outcome == pb.Outcome_OUTCOME_INTERRUPTED {
			pull.value = float64(rapid.IntRange(1, 20).Draw(t, "value"))
		}
		if _, err := s.Report(0, worker, lease, single(pull.outcome, pull.value, float32(pull.seconds)), "solution"); err != nil {
			t.Fatal(err)
		}
		pulls = append(pulls, pull)
	}
	return pulls
}

func TestTheChartsFollowFromTheRawPulls(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		s := start(t, func(s *pb.StudySpec) {
			s.Budget, s.Arms[1].Command = &pb.Budget{ComputeSeconds: 1e6}, "b {seed} {x} {y}"
			s.Arms[1].Grid = []*pb.Axis{{Key: "x", Values: []string{"1", "2"}}, {Key: "y", Values: []string{"1", "2", "3"}}}
		})
		pulls := randomPulls(r, s)
		charts, all := s.Charts(), recount(pulls, func(string) bool { return true })
		same := func(what string, got, want float64) {
			if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-4 {
				r.Fatalf("%s is %v, but the pulls give %v", what, got, want)
			}
		}
		same("the cost", charts.GetCost(), all.seconds)
		same("the forecast's cost", s.Status().GetForecast().GetCost(), all.seconds)
		for _, chart := range charts.GetDistributions() {
			want := recount(pulls, func(arm string) bool { return arm == chart.GetArm() })
			same("an arm's share", chart.GetShare(), want.seconds/all.seconds)
			same("an arm's share without a solution", chart.GetNoSolutionShare(), 1-want.solved/want.pulls)
			same("an arm's median", orNaN(chart.Median), want.median)
			all.pulls -= float64(chart.GetPulls())
		}
		same("the pulls of no arm", all.pulls, 0)
		for i, series := range charts.GetSplit().GetSeries() {
			var seconds, begin float64
			for period, end := range charts.GetSplit().GetCosts() {
				seconds, begin = seconds+float64(series.GetShares()[period])*(end-begin), end
			}
			want := recount(pulls, func(arm string) bool { return arm == series.GetArm() })
			if same("an arm's part of the split", seconds, want.seconds); i == 0 {
				same("the first arm's best", want.best, all.best)
			}
		}
		for _, grid := range charts.GetGrids() {
			for _, axis := range grid.GetAxes() {
				for _, option := range axis.GetValues() {
					want := recount(pulls, func(arm string) bool { return strings.Contains(arm, axis.GetKey()+"="+option.GetValue()) })
					same("an option's pulls", float64(option.GetPulls()), want.pulls)
					same("an option's share", option.GetShare(), want.seconds/all.seconds)
					same("an option's best", orNaN(option.Best), want.best)
					same("an option's median", orNaN(option.Median), want.median)
				}
			}
		}
	})
}

func TestTheForecastKnowsWhatTheStudyKnows(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*pb.StudySpec)
		last    *pb.Report
		unknown string
		most    float64
	}{
		"an ordinary pull":           {unchanged, ok(1100), "", 0.6},
		"an interrupted pull is far": {unchanged, single(pb.Outcome_OUTCOME_INTERRUPTED, 1, 1), "", 0.01},
		"the target":                 {func(s *pb.StudySpec) { s.Budget.Target = new(900.0) }, ok(900), "target", 0},
		"a stopped pull":             {unchanged, single(pb.Outcome_OUTCOME_STOPPED, 1100, 1), "how long", 0},
		"ranges":                     {withRanges(100), ok(1100), "ranges", 0},
	} {
		s := start(t, c.change)
		for value := range 20 {
			s.pull(ok(float64(1000 + value)))
		}
		s.pull(c.last)
		got := s.Status().GetForecast()
		if !strings.Contains(got.GetUnknown(), c.unknown) || (got.GetUnknown() == "") != (c.unknown == "") || got.GetChance() > c.most || got.GetChance() < c.most-0.2 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

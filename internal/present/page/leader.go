package page

import (
	"github.com/jackpot-search/jackpot/internal/present/chart"
	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// leaderAnswer names the arm that found the best value, and the one that now gets most of the budget.
// A policy gives no reasons, so the card says what sets that arm apart in the history.
func leaderAnswer(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts) answer {
	a := answer{Question: "Which arm is winning?"}
	if advice := status.GetRecommendation(); advice != nil {
		a.Headline = clip(nameLength, advice.GetArm())
		a.say("It is the best on average, with %s.", wording.Mean(advice))
		return a
	}
	winner := wording.ArmNamed(status, status.GetBest().GetArm())
	if winner == nil {
		a.Headline, a.Tone = "None", "faint"
		if wording.IsStart(status.GetBest()) {
			a.say("No arm has beaten the start solution.")
		} else {
			a.say("No arm has given a solution.")
		}
		return a
	}
	a.Headline = clip(nameLength, winner.GetName())
	if len(status.GetArms()) == 1 {
		a.say("It is the only arm.")
		return a
	}
	found := "It found the best value"
	if !wording.HasValues(status.GetGoal()) {
		found = "It found the answer"
	}
	if winner.GetShare() == 0 { // Its pull is still running.
		a.say("%s.", found)
		return a
	}
	a.say("%s, and has had %s of the budget.", found, wording.Percent(winner.GetShare()))

	favourite, share := favouriteOf(status, charts.GetSplit())
	if favourite == nil {
		return a
	}
	who := "it"
	if favourite != winner {
		who = clip(nameLength, favourite.GetName())
	}
	a.say("Lately %s gets %s%s.", who, wording.Percent(share), whyFavoured(status, charts, favourite))
	return a
}

// favouriteOf is the arm with the largest recent share, where that is clearly above an even one.
func favouriteOf(status *jackpotv1.StudyStatus, split *jackpotv1.BudgetSplit) (favourite *jackpotv1.ArmStatus, share float64) {
	const clearly, leastPulls = 1.3, 20
	if status.GetPulls() < leastPulls {
		return nil, 0
	}
	share = clearly / float64(len(status.GetArms()))
	for _, band := range split.GetSeries() {
		if recent := lately(split, band); band.GetArm() != "" && recent > share {
			favourite, share = wording.ArmNamed(status, band.GetArm()), recent
		}
	}
	return favourite, share
}

// whyFavoured is a clause on why an arm may be getting the budget, or empty.
func whyFavoured(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts, arm *jackpotv1.ArmStatus) string {
	const quick = 2
	speed := float64(arm.GetPulls()) / arm.GetShare() / (float64(status.GetPulls()-arm.GetPulls()) / (1 - arm.GetShare()))
	tail, ahead, behind := rankTail(status, charts, arm.GetName())
	reach := ": a tenth of its values reach " + wording.Beside(tail, arm.GetBest())
	switch {
	case arm.GetImprover() && arm.GetImprovements() > 0:
		return ": it builds on the best, and has made " + wording.Plural(arm.GetImprovements(), "improvement")
	case arm.GetImprover():
		return ": it builds on the best"
	case ahead == 0 && behind > 0:
		return reach + ", the best tail among the leading arms"
	case speed >= quick && arm.GetPulls() < status.GetPulls():
		return ": its pulls are " + wording.Rounded(speed, 2) + " times as quick as the others'"
	case behind > ahead:
		return reach + ", a better tail than most leading arms have"
	case arm.GetImprovements() > 0:
		return ": it has made " + wording.Plural(arm.GetImprovements(), "improvement")
	default:
		return ""
	}
}

// rankTail returns where an arm's good tail begins, and how many plotted arms' are better and worse.
func rankTail(status *jackpotv1.StudyStatus, charts *jackpotv1.Charts, name string) (tail float64, ahead, behind int) {
	tails := map[string]float64{}
	for _, arm := range charts.GetDistributions() {
		if points := arm.GetQuantiles(); len(points) > 0 && points[0].GetShare() <= chart.TailShare { // It has ten values or more.
			tails[arm.GetArm()] = chart.Quantile(arm, chart.TailShare)
		}
	}
	tail, plotted := tails[name]
	if !plotted {
		return 0, 0, 0
	}
	for _, other := range tails {
		if spec.Better(status.GetGoal(), other, tail) {
			ahead++
		} else if other != tail {
			behind++
		}
	}
	return tail, ahead, behind
}

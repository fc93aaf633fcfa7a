package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Verdict answers "is more compute worth it?" and "what did the policy save?", a sentence each.
// It is empty while the study has no best value, and has the first alone for a study of one arm.
func Verdict(status *jackpotv1.StudyStatus) []string {
	if status.GetBest() == nil || !HasValues(status.GetGoal()) {
		return nil
	}
	sentences := []string{Forecast(status, status.GetForecast())}
	if len(status.GetArms()) > 1 {
		sentences = append(sentences, evenSplit(status))
	}
	return sentences
}

// Forecast says in a sentence what a further budget would bring a study.
func Forecast(status *jackpotv1.StudyStatus, forecast *jackpotv1.Forecast) string {
	switch {
	case status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED:
		return "More compute cannot help: a solver proved that nothing better exists."
	case forecast == nil:
		return "No forecast yet."
	case forecast.GetUnknown() != "":
		return "No forecast: " + strings.TrimSuffix(forecast.GetUnknown(), ".") + "."
	}
	further := "Another " + Cost(status, forecast.GetCost())
	if forecast.GetChance() < 0.01 {
		return further + ": less than a 1% chance of a better value."
	}
	return fmt.Sprintf("%s: about %s chance of a better value%s.", further, withArticle(Percent(forecast.GetChance())), gain(forecast))
}

// withArticle puts "a" or "an" before a percentage.
func withArticle(percent string) string {
	if strings.HasPrefix(percent, "8") || percent == "11%" || percent == "18%" {
		return "an " + percent
	}
	return "a " + percent
}

// gain is empty where the history shows no step to judge its size by.
func gain(forecast *jackpotv1.Forecast) string {
	if forecast.GetGain() == 0 {
		return ""
	}
	text := ", by about " + rough(forecast.GetGain())
	if low, high := rough(forecast.GetGainLow()), rough(forecast.GetGainHigh()); low != high {
		text += fmt.Sprintf(" (likely %s to %s)", low, high)
	}
	return text
}

func evenSplit(status *jackpotv1.StudyStatus) string {
	if status.EvenSplitFactor == nil {
		return "The history cannot support an estimate of what an even split would have needed."
	}
	spent := status.GetComputeSeconds()
	if status.GetCostIsPulls() {
		spent = float64(status.GetPulls())
	}
	factor := rough(status.GetEvenSplitFactor())
	if factor == "1" {
		return "An even split would have needed about as much for this result (an estimate)."
	}
	needed := twoDigits(spent * status.GetEvenSplitFactor())
	if minutes := needed / 60; !status.GetCostIsPulls() && minutes > 5 {
		needed = math.Round(minutes) * 60
	}
	return fmt.Sprintf("An even split would have needed about %s for this result, %s times as much (an estimate).", Cost(status, needed), factor)
}

// twoDigits rounds an estimate, so that it does not look better known than it is.
func twoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64)
	return rounded
}

func rough(x float64) string { return Rounded(twoDigits(x), 2) }

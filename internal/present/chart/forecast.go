package chart

import (
	"slices"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Forecast plots, against a further budget, the chance of a better value and, where the history
// shows its size, the gain with its band. A dot marks the same budget again. It is empty where
// there is no forecast.
func Forecast(status *jackpotv1.StudyStatus, curve []*jackpotv1.Forecast) []*Plot {
	if len(curve) < 2 || status.GetEndReason() == jackpotv1.EndReason_END_REASON_PROVED {
		return nil
	}
	unit := unitOf(status)
	x := &axis{low: curve[0].GetCost(), high: curve[len(curve)-1].GetCost(), logarithmic: true}
	same := len(curve) / 2
	x.mark(x.low, unit.label(x.low))
	x.mark(curve[same].GetCost(), unit.label(curve[same].GetCost()))
	x.mark(x.high, unit.label(x.high))

	var chances, gains, lows, highs []point
	largest := 0.0
	for _, forecast := range curve {
		cost := forecast.GetCost()
		chances, gains = append(chances, point{cost, forecast.GetChance()}), append(gains, point{cost, forecast.GetGain()})
		lows, highs = append(lows, point{cost, forecast.GetGainLow()}), append(highs, point{cost, forecast.GetGainHigh()})
		largest = max(largest, forecast.GetGainHigh())
	}
	xTitle, hint := "further "+unit.name+", log scale; the dot is the same again", wording.Forecast(status, curve[same])

	chance := newPlot("chance of a better value", xTitle, x, shareAxis())
	chance.draw("wash", "", append(chances, point{x.high, 0}, point{x.low, 0}))
	chance.draw("line", "", chances)
	chance.dot("accent", hint, chances[same])
	if largest == 0 {
		return []*Plot{chance}
	}
	gain := newPlot("gain, if there is one: median and 80% band", xTitle, x, amountAxis(largest))
	slices.Reverse(lows)
	gain.draw("band", "", append(highs, lows...))
	gain.draw("line", "", gains)
	gain.dot("accent", hint, gains[same])
	return []*Plot{chance, gain}
}

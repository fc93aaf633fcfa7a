// Package wording puts a study's figures into words, so that the terminal, the dashboard and the
// report say the same. Its results are plain text, which the caller must escape.
package wording

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Count groups digits: "12,345".
func Count(n int64) string { return humanize.Comma(n) }

// Plural counts things whose plural ends in s: "1 pull", "12,345 pulls".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Duration rounds seconds to what a reader takes in: "30µs", "250ms", "4.2s", "2m30s", "1h5m", "3d".
func Duration(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	switch {
	case seconds <= 0:
		return "0s"
	case seconds < 0.9995e-3:
		return fmt.Sprintf("%.0fµs", seconds*1e6)
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", seconds*1e3)
	case seconds < 9.95:
		return Rounded(seconds, 2) + "s"
	case seconds < minute-0.5:
		return fmt.Sprintf("%.0fs", seconds)
	case seconds < hour-0.5:
		return twoUnits(seconds, "m", 60, "s")
	case seconds < day-minute/2:
		return twoUnits(seconds/minute, "h", 60, "m")
	default:
		return twoUnits(seconds/hour, "d", 24, "h")
	}
}

// twoUnits spells an amount of the small unit in both, and leaves out a remainder of zero.
func twoUnits(amount float64, large string, ratio float64, small string) string {
	amount = math.Round(amount)
	text := fmt.Sprintf("%.0f%s", math.Floor(amount/ratio), large)
	if rest := math.Mod(amount, ratio); rest > 0 {
		text += fmt.Sprintf("%.0f%s", rest, small)
	}
	return text
}

// Rounded spells an estimate with a number of significant digits, but never rounds away whole ones:
// at three digits, "0.0123", "12.3" and "12346". From 1e15 on, where nobody counts the digits, it does.
func Rounded(x float64, digits int) string {
	if size := math.Abs(x); size >= math.Pow10(digits-1) && size < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', digits, 64)
}

// Percent spells a share from 0 to 1. Only the ends themselves read "0%" and "100%".
func Percent(share float64) string {
	const roundingError = 1e-6 // Shares are sums and quotients of 32-bit numbers.
	switch {
	case share > 0 && share < 0.01:
		return "<1%"
	case share > 0.99 && share < 1-roundingError:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", share*100)
	}
}

// Cost spells an amount in the unit of a study's costs: "400 pulls" or "2m of compute".
func Cost(status *jackpotv1.StudyStatus, cost float64) string {
	if status.GetCostIsPulls() {
		return Plural(int64(math.Round(cost)), "pull")
	}
	return Duration(cost) + " of compute"
}

// Budget lists a budget's limits: "400 pulls or 2m".
func Budget(budget *jackpotv1.Budget) string {
	var limits []string
	if budget.GetPulls() > 0 {
		limits = append(limits, Plural(budget.GetPulls(), "pull"))
	}
	if budget.GetTimeSeconds() > 0 {
		limits = append(limits, Duration(budget.GetTimeSeconds()))
	}
	if budget.GetComputeSeconds() > 0 {
		limits = append(limits, Duration(budget.GetComputeSeconds())+" of compute")
	}
	if budget != nil && budget.Target != nil {
		limits = append(limits, "a value of "+strconv.FormatFloat(budget.GetTarget(), 'f', -1, 64))
	}
	if budget != nil && budget.Gap != nil {
		limits = append(limits, "a gap of "+Gap(budget.GetGap()))
	}
	if budget.GetStallSeconds() > 0 {
		limits = append(limits, Duration(budget.GetStallSeconds())+" without improvement")
	}
	return strings.Join(limits, " or ")
}

// Gap spells a relative distance as a percentage.
func Gap(fraction float64) string { return Rounded(100*fraction, 3) + "%" }

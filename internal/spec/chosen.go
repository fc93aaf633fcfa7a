package spec

import (
	"maps"

	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// SecondsPlaceholder is the length that the policy picks for a pull before it starts.
const SecondsPlaceholder = "seconds"

// UsesSeconds reports whether an expanded arm must be told how long to run. It reads all of the
// arm's texts: where time counts, use Arm.Told.
func UsesSeconds(arm *jackpotv1.Arm) bool {
	return !hasKey(arm, SecondsPlaceholder) && (paramsUse(arm, SecondsPlaceholder) || UsedPlaceholders(arm)[SecondsPlaceholder])
}

// ChosenKeys lists the params of an arm whose values the policy picks.
func ChosenKeys(arm *jackpotv1.Arm) (keys []string) {
	for _, span := range arm.GetRanges() {
		keys = append(keys, span.GetKey())
	}
	if UsesSeconds(arm) {
		keys = append(keys, SecondsPlaceholder)
	}
	return keys
}

// Chosen spells what the policy picked for a lease: a value for each of the arm's ranges, and a
// length, which is zero for none. It returns nil where there is neither.
func Chosen(arm *jackpotv1.Arm, point []float64, seconds float64) map[string]string {
	if len(point) == 0 && seconds == 0 {
		return nil
	}
	chosen := map[string]string{}
	for i, span := range arm.GetRanges()[:min(len(point), len(arm.GetRanges()))] {
		chosen[span.GetKey()] = FormatValue(point[i])
	}
	if seconds > 0 {
		chosen[SecondsPlaceholder] = FormatValue(seconds)
	}
	return chosen
}

// WithChosen returns an arm as one lease runs it: without ranges, and with the chosen values in its
// params. Only a command gets the length as a param of its own, since other arms pass every param
// to their solver. It shares its other fields with the given arm.
func WithChosen(arm *jackpotv1.Arm, chosen map[string]string) *jackpotv1.Arm {
	if len(chosen) == 0 {
		return arm
	}
	ran := shallowCopy(arm)
	ran.Ranges, ran.Params = nil, maps.Clone(chosen)
	maps.Copy(ran.Params, arm.GetParams())
	if KindOf(arm) == Command || !UsesSeconds(arm) {
		return ran
	}
	delete(ran.Params, SecondsPlaceholder)
	ran.Params = replaceInValues(ran.GetParams(), SecondsPlaceholder, chosen[SecondsPlaceholder])
	return ran
}

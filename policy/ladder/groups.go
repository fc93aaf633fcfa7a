package ladder

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackpot-search/jackpot/policy"
)

// group is samplers that have something in common: their family, an option's value, or a number
// that is one of two neighbours.
type group struct {
	arms       []int
	neighbours bool
	// everyone is set where it has all samplers, so that it tells none apart.
	everyone bool
}

// axis is one key of one family's grid.
type axis struct{ family, key string }

// groupsOf also counts the spare arms: those beyond the number of effects that their options have.
func groupsOf(arms []policy.Arm) (groups []group, spare int) {
	type label struct {
		axis
		value string
	}
	numbers, values := map[label]int{}, map[axis][]string{}
	var axes []axis
	join := func(arm int, l label) (isNew bool) {
		if _, known := numbers[l]; !known {
			numbers[l], groups, isNew = len(groups), append(groups, group{}), true
		}
		groups[numbers[l]].arms = append(groups[numbers[l]].arms, arm)
		return isNew
	}
	samplers := 0
	for number, arm := range arms {
		if arm.Improver {
			continue
		}
		samplers++
		join(number, label{axis: axis{family: arm.Family}})
		for _, option := range arm.Options {
			if at := (axis{arm.Family, option.Key}); join(number, label{at, option.Value}) {
				if values[at] = append(values[at], option.Value); len(values[at]) == 1 {
					axes = append(axes, at)
				}
			}
		}
	}
	spare = samplers - len(groups) + len(axes)

	for _, at := range axes {
		ordered := inNumericOrder(values[at])
		for i := 1; len(ordered) > 2 && i < len(ordered); i++ {
			lower, upper := groups[numbers[label{at, ordered[i-1]}]], groups[numbers[label{at, ordered[i]}]]
			groups = append(groups, group{arms: slices.Concat(lower.arms, upper.arms), neighbours: true})
		}
	}
	for i := range groups {
		groups[i].everyone = len(groups[i].arms) == samplers
	}
	return groups, spare
}

// inNumericOrder returns nil unless every value is a number.
func inNumericOrder(values []string) []string {
	sizes := make(map[string]float64, len(values))
	for _, value := range values {
		size, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return nil
		}
		sizes[value] = size
	}
	return slices.SortedStableFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
}

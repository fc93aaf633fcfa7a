package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jackpot-search/jackpot/policy"
	"github.com/jackpot-search/jackpot/policy/gev"
)

// largestValue limits declared bounds.
const largestValue = 1e20

// Option describes one option of a policy.
type Option struct {
	Name string
	// Default is empty where leaving the option out is not the same as any value.
	Default string
	Help    string

	kind kind
}

// kind is a type of option: how to read a value, and how to describe those that can be read.
type kind struct {
	wants string
	parse func(text string) (any, bool)
}

// settings are the values of a policy's options, by name.
type settings map[string]any

func (s settings) number(name string) float64 { return s[name].(float64) }

func (s settings) count(name string) int { return s[name].(int) }

func (s settings) bounds(setup policy.Setup) policy.Bounds {
	values, _ := s["bounds"].([2]float64)
	return policy.BoundsOf(values[0], values[1], setup.Minimize)
}

func numberIn(lowest, highest float64) kind {
	return kind{
		wants: fmt.Sprintf("a number from %v to %v", lowest, highest),
		parse: func(text string) (any, bool) { return parseNumber(text, lowest, highest) },
	}
}

func countUpTo(highest int) kind {
	return kind{
		wants: fmt.Sprintf("a whole number from 1 to %d", highest),
		parse: func(text string) (any, bool) {
			count, err := strconv.Atoi(text)
			return count, err == nil && 1 <= count && count <= highest
		},
	}
}

var rangeKind = kind{
	wants: "the lowest and the highest possible value, in that order, as in [0, 100]",
	parse: func(text string) (any, bool) {
		first, second, _ := strings.Cut(strings.Trim(text, "[]"), ",")
		lowest, lowestOK := parseNumber(first, -largestValue, largestValue)
		highest, highestOK := parseNumber(second, -largestValue, largestValue)
		return [2]float64{lowest, highest}, lowestOK && highestOK && lowest < highest
	},
}

var estimatorKind = kind{
	wants: "all-subsets or median-of-means",
	parse: func(text string) (any, bool) {
		estimator, ok := map[string]gev.Estimator{"all-subsets": gev.AllSubsets, "median-of-means": gev.MedianOfMeans}[text]
		return estimator, ok
	},
}

func parseNumber(text string, lowest, highest float64) (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return number, err == nil && lowest <= number && number <= highest
}

// DeclaredBounds returns the bounds among a policy's options, which are not declared without one.
func DeclaredBounds(options map[string]string, minimize bool) policy.Bounds {
	if values, ok := rangeKind.parse(strings.TrimSpace(options["bounds"])); ok {
		return settings{"bounds": values}.bounds(policy.Setup{Minimize: minimize})
	}
	return policy.Bounds{}
}

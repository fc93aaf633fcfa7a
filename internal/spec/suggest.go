package spec

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean gives " (did you mean X?)" where a word looks like a slip for one of the candidates,
// and otherwise nothing.
func DidYouMean(word string, candidates []string) string {
	if len(word) > MaxNameBytes {
		return ""
	}
	nearest, limit := "", min(3, len(word)/4+1)
	for _, candidate := range slices.Sorted(slices.Values(candidates)) {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); distance <= limit {
			nearest, limit = candidate, distance-1
		}
	}
	if nearest == "" {
		return ""
	}
	return " (did you mean " + nearest + "?)"
}

package pull_test

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/runner/pull"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestABatchKeepsExactlyWhatEntersTheRanking(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size, sum := rapid.IntRange(2, 6).Draw(t, "size"), sha256.Sum256([]byte{0})
		lease := &pb.Lease{Best: new(3.0), Ranking: &pb.Ranking{Size: int32(size), Values: []float64{3}, Fingerprints: []uint64{binary.BigEndian.Uint64(sum[:])}}}
		results := pull.NewResults(pb.Goal_GOAL_MINIMIZE, lease)
		all, kept := map[byte]float64{0: 3}, map[byte]float64{0: 3}
		for range rapid.IntRange(1, 40).Draw(t, "pulls") {
			content, value := rapid.ByteMax(9).Draw(t, "content"), float64(rapid.IntRange(0, 9).Draw(t, "value"))
			if known, found := all[content]; !found || value < known {
				all[content] = value
			}
			result := pull.Result{Outcome: pb.Outcome_OUTCOME_OK, Value: value, HasValue: true}
			var solution *pull.Solution
			if results.NeedsSolution(result) {
				solution = &pull.Solution{Content: []byte{content}}
			}
			results.Add(result, solution)
		}
		for _, entry := range results.Kept() {
			if kept[entry.Solution.Content[0]] = entry.Value; results.Report.GetValues()[entry.Offset] != entry.Value {
				t.Fatalf("%v is of another pull", entry)
			}
		}
		want, got := slices.Sorted(maps.Values(all)), slices.Sorted(maps.Values(kept))
		if count := min(size, len(want)); len(results.Kept()) > size || len(got) < count || !slices.Equal(got[:count], want[:count]) {
			t.Fatalf("kept %v of %v", got, want)
		}
		if improves := want[0] < 3; improves != (results.Solution != nil) || improves && results.Solution != results.Kept()[0].Solution {
			t.Fatalf("the best solution is %v", results.Solution)
		}
	})
}

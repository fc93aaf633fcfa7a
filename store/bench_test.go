package store

import (
	"fmt"
	"testing"

	"github.com/jackpot-search/jackpot/internal/must"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
)

func BenchmarkCommit(b *testing.B) {
	for _, pulls := range []int{5, 150, 30_000} {
		b.Run(fmt.Sprint(pulls, "-pulls"), func(b *testing.B) {
			s := open(b, b.TempDir())
			var first Batch
			putEmpty(&first, 1)
			must.Succeed(b, s.Commit(&first))
			events := []*storev1.Event{results(1, pulls)}
			for b.Loop() {
				var batch Batch
				batch.Append(1, events)
				must.Succeed(b, s.Commit(&batch))
			}
		})
	}
}

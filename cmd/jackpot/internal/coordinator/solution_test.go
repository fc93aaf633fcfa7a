package coordinator

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/harness"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestSaveTurnsToTheNewerBestWhenAFileIsGone(t *testing.T) {
	box := harness.New(t)
	box.Write("p.yaml", "goal: minimize\nbudget: {pulls: 1}\narms: [{name: a, command: 'echo 7'}]")
	box.Expect(0, "run", "p.yaml")
	connection, err := Open(t.Context(), Target{Dir: box.Path(".jackpot")})
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	stale, err := connection.Get(t.Context(), "p")
	if err != nil {
		t.Fatal(err)
	}
	const dropped = "00000000000000000000000000000000000000000000000000000000000000ff"
	files := Files{Solution: filepath.Join(t.TempDir(), "best")}

	// The best itself without its file is damage, which no retry mends.
	stale.Status.Best.SolutionSha256 = dropped
	if _, err := connection.Save(t.Context(), stale, files); status.Code(err) != codes.NotFound {
		t.Errorf("got %v", err)
	}

	stale.Status.Best = &jackpotv1.Best{Value: 8, SolutionSha256: dropped}
	saved, err := connection.Save(t.Context(), stale, files)
	if content, _ := os.ReadFile(files.Solution); err != nil || saved.GetStatus().GetBest().GetValue() != 7 || string(content) != "7\n" {
		t.Errorf("got %v, with %q for %v", err, content, saved.GetStatus().GetBest())
	}
}

package faults

import (
	"bytes"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
)

func hashOf(t *testing.T, content io.Reader) []byte {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	must.Succeed(t, err)
	return hash.Sum(nil)
}

func TestLargeFilesArriveWholeInBoundedMemory(t *testing.T) {
	const inputBytes, solutionBytes, allowedMiB = 256 << 20, 64 << 20, 128
	must.Have(t, "cmp")
	s := newScene(t, "pulls: 1", `cmp input.bin "$SCENE/input.bin" && answer && head -c 64M input.bin > solution.txt`)
	s.portfolio("pulls: 1", oneArm, "input.bin")
	noise := func(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }
	input, err := os.Create(s.Path("input.bin"))
	must.Succeed(t, err)
	_, err = io.Copy(input, noise(inputBytes))
	must.Succeed(t, err)
	must.Succeed(t, input.Close())

	processes := map[string]*harness.Process{"serve": s.Serve().Process, "worker": s.worker("a", 1)}
	submit := s.Start("submit", "p.yaml", "--wait", "--out", "best.bin")
	processes["submit"] = submit
	// The store's mapped pages count as resident too, but the kernel can drop them.
	peakMiB := map[string]int{}
	for start := time.Now(); !submit.Ended() && time.Since(start) < 5*time.Minute; time.Sleep(10 * time.Millisecond) {
		for name, process := range processes {
			kib, _ := strconv.Atoi(procField(process.Pid(), "RssAnon")) // It may just have ended.
			peakMiB[name] = max(peakMiB[name], kib>>10)
		}
	}
	submit.Wait().Expect(0)

	t.Logf("peak anonymous memory in MiB: %v", peakMiB)
	for name, peak := range peakMiB {
		if peak == 0 || peak > allowedMiB {
			t.Errorf("%s took %d MiB", name, peak)
		}
	}
	solution, err := os.Open(s.Path("best.bin"))
	must.Succeed(t, err)
	defer solution.Close()
	if !bytes.Equal(hashOf(t, solution), hashOf(t, noise(solutionBytes))) {
		t.Error("the solution is not what the solver wrote")
	}
}

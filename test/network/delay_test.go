//go:build fleet && linux

package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/proto/client"
)

// serveAsResident sleeps through each pull, so the machine's load matters little. A pull's value is
// the seconds that it really took, which leaves out the wait for a core between request and answer.
func serveAsResident() error {
	for requests := json.NewDecoder(os.Stdin); ; {
		var request struct{ Params map[string]string }
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		start := time.Now()
		length, err := time.ParseDuration(request.Params["length"])
		if err != nil {
			return err
		}
		time.Sleep(length)
		fmt.Printf("{\"value\":%g,\"solution\":\"\"}\n", time.Since(start).Seconds())
	}
}

const sleepyPortfolio = `
goal: minimize
budget: {time: %ds}
arms:
  - name: sleep
    resident: %q
    env: {%s: resident}
    params: {length: %v}
    grid: {variant: [a, b, c, d, e]}
`

func TestQuickArmsKeepSlotsBusyAcrossADelay(t *testing.T) {
	// The target is 90%. What fails the test leaves room for slow hardware; without leases sent
	// ahead, none of these lengths would reach it.
	const delay, workers, slots, seconds, leastBusy = 50 * time.Millisecond, 2, 2, 20, 0.75
	t.Parallel()
	for _, length := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond} {
		t.Run(length.String(), func(t *testing.T) {
			t.Parallel()
			box := harness.New(t)
			self, err := os.Executable()
			must.Succeed(t, err)
			box.Write("p.yaml", fmt.Sprintf(sleepyPortfolio, seconds, self, role, length))
			access, err := client.ReadAccess(box.Serve("--listen", hub+":0").WorkerAccess)
			must.Succeed(t, err)
			access.Address = delayed(t, access.Address, delay)
			must.Succeed(t, access.Write(box.Path("distant.access")))
			for i := range workers {
				newHost(t, box).worker("distant.access", fmt.Sprint("worker", i), slots)
			}

			study := box.Expect(0, "submit", "p.yaml", "--wait", "--json").Study()
			rows := box.Expect(0, "export").Rows()
			const valueColumn, secondsColumn = 2, 3
			busy, asleep := sum(rows, secondsColumn)/(workers*slots*seconds), sum(rows, valueColumn)/(workers*slots*seconds)
			t.Logf("%v each way, %d pulls of %v: slots %.1f%% busy, start-up included; %.1f%% by the solvers' own clocks",
				delay, study.Pulls, length, 100*busy, 100*asleep)
			if busy < leastBusy {
				t.Error("the slots wait for the network")
			}
		})
	}
}

func sum(rows [][]string, column int) (total float64) {
	for _, row := range rows {
		number, _ := strconv.ParseFloat(row[column], 64) // An interrupted pull has no value.
		total += number
	}
	return total
}

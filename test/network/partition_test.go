//go:build fleet && linux

package network

import (
	"strings"
	"testing"
	"time"

	"github.com/jackpot-search/jackpot/internal/harness"
)

// A pull notes its start, and runs until there is a file named after its worker.
const (
	gatedPortfolio = `
goal: minimize
budget: {pulls: 4}
arms: [{name: solve, command: ./solve.sh}]
files: [solve.sh]
`
	gatedSolver = `#!/bin/sh
echo "$WORKER" >> "$SCENE/started"
until [ -e "$SCENE/$WORKER" ]; do sleep 0.2; done
echo "$JACKPOT_SEED"
`
)

// partition is a study of four pulls, of which the worker "far" runs two and "near" the others.
type partition struct {
	*harness.Box
	t      *testing.T
	far    *host
	submit *harness.Process
}

func newPartition(t *testing.T) *partition {
	t.Parallel()
	p := &partition{Box: harness.New(t), t: t}
	p.Env = append(p.Env, "SCENE="+p.Dir)
	p.Write("p.yaml", gatedPortfolio)
	p.Write("solve.sh", gatedSolver)
	p.Write("started", "")
	access := p.Serve("--listen", hub+":0").WorkerAccess
	p.far = newHost(t, p.Box)
	p.far.worker(access, "far", 2)
	p.submit = p.Start("submit", "p.yaml", "--wait", "--json")
	p.awaitStarts("far", 2)
	newHost(t, p.Box).worker(access, "near", 4)
	p.awaitStarts("near", 2)
	return p
}

func (p *partition) awaitStarts(worker string, count int) {
	harness.Eventually(p.t, "pulls start on "+worker, func() bool { return strings.Count(p.Read("started"), worker) >= count })
}

func (p *partition) finish(starts int) {
	p.Write("near", "")
	study := p.submit.Wait().Expect(0).Study()
	rows, seeds := p.Expect(0, "export").Rows(), map[string]bool{}
	for _, row := range rows {
		if seed, value := row[1], row[2]; seed == value {
			seeds[seed] = true
		}
	}
	if started := strings.Fields(p.Read("started")); study.Pulls != 4 || len(rows) != 4 || len(seeds) != 4 || len(started) != starts {
		p.t.Errorf("want 4 pulls from %d starts, and got %v from %v", starts, rows, started)
	}
}

func TestShortPartitionCostsNoPull(t *testing.T) {
	p := newPartition(t)
	p.far.cut()
	p.Write("far", "")
	time.Sleep(8 * time.Second)
	if pulls := p.Expect(0, "status", "p", "--json").Study().Pulls; pulls != 0 {
		t.Fatalf("%d results crossed a link that is cut", pulls)
	}
	p.far.mend()
	p.finish(4)
}

func TestPullsBehindALongPartitionGoToOthersAndCountOnce(t *testing.T) {
	p := newPartition(t)
	cut := time.Now()
	p.far.cut()
	p.Write("far", "")
	p.awaitStarts("near", 4)
	took := time.Since(cut)
	t.Logf("its pulls ran elsewhere after %v", took)
	if took > time.Minute {
		t.Error("that is more than a minute")
	}

	mended := time.Now()
	p.far.mend()
	harness.Eventually(t, "the worker is back", func() bool {
		time.Sleep(200 * time.Millisecond)
		return strings.Contains(p.Expect(0, "workers", "--json").Stdout, `"far"`)
	})
	t.Logf("it was back %v after the link", time.Since(mended))
	p.finish(6)
}

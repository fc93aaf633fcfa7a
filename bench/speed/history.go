package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

const longStudy = 10_000_000

func (b *bench) longHistory() {
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer func() { c.kill() }()
	c.growHistory()
	size := get(os.Stat(filepath.Join(c.dir, server.StoreFile))).Size()
	row("on disk", fmt.Sprintf("%.1f bytes a pull", float64(size)/longStudy), "a value, a time and an outcome: 13", times(float64(size)/longStudy/13))

	// A study that still runs has to be replayed.
	unfinished := &pb.StudySpec{Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: 2 * longStudy}, Arms: gridOf(1)}
	get(c.Studies.UpdateStudy(b.ctx, &pb.UpdateStudyRequest{Study: &pb.Study{Name: "s", Spec: unfinished}}))
	c.kill()
	start := time.Now()
	c = b.serve(c.dir)
	c.status("s")
	row("restart after SIGKILL, to the first answer", milliseconds(time.Since(start)), "", "")

	status := func() string {
		return milliseconds(median(5, func() time.Duration { return b.time(b.jackpot(c.dir, "status", "s", "--dir", ".")) }))
	}
	row("`status`", status(), "", "")
	export := b.jackpot(c.dir, "export", "--dir", ".")
	export.Stdout = io.Discard
	row("`export`", perSecond(longStudy/b.time(export).Seconds()), "", "")
	get(c.Studies.StopStudy(b.ctx, &pb.StopStudyRequest{Name: "s"}))
	c.kill()
	row("`status` with no coordinator", status(), "", "")
}

func (c *coordinator) growHistory() {
	const stretch = 1_000_000
	defer c.work(trivial)()
	c.create("s", &pb.StudySpec{Budget: &pb.Budget{Pulls: longStudy}, Arms: gridOf(1)})
	type sample struct {
		at    time.Time
		pulls int64
	}
	samples, memory := []sample{{at: time.Now()}}, uint64(0)
	for samples[len(samples)-1].pulls < longStudy {
		time.Sleep(10 * time.Millisecond)
		samples, memory = append(samples, sample{pulls: c.status("s").GetPulls(), at: time.Now()}), max(memory, c.memory())
	}
	rateFrom := func(pulls int64) float64 {
		var first, last sample
		for _, last = range samples {
			if last.pulls <= pulls {
				first = last
			} else if last.pulls >= pulls+stretch {
				break
			}
		}
		return float64(last.pulls-first.pulls) / last.at.Sub(first.at).Seconds()
	}
	rateRow("10 million pulls: the last million", rateFrom(longStudy-stretch), "the first million", rateFrom(0))
	row("the coordinator's heap and stacks, at most", humanize.Bytes(memory), "", "")
}

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
)

// largeSet runs a set to its end. Its budget is five pulls an instance, so that turns change often.
func (b *bench) largeSet() {
	const instances, workers, pullsEach = 10_000, 1000, 5
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	set := &pb.StudySpec{Budget: &pb.Budget{Pulls: instances * pullsEach}, Arms: gridOf(2)}
	for i := range instances {
		name := fmt.Sprintf("instance-%05d.txt", i)
		set.Instances = append(set.Instances, &pb.Instance{Name: name, File: &pb.File{Path: name, Content: []byte(name)}})
	}
	var busy atomic.Int64
	ctx, stop := b.attachFleet(workers, func(ctx context.Context, name string, attached func()) error {
		return (&sleeper{busy: &busy, attached: attached}).run(ctx, c.access, name)
	})
	defer stop()
	c.create("set", set)

	// The first and the last tenth are the ramps.
	var samples, busySum int64
	var memory uint64
	var table, page time.Duration
	start, cpu := time.Now(), c.cpuSeconds()
	for status := c.status("set"); status.GetState() == pb.State_STATE_RUNNING; status = c.status("set") {
		for range 25 {
			if time.Sleep(20 * time.Millisecond); status.GetProgress() > 0.1 && status.GetProgress() < 0.9 {
				samples, busySum = samples+1, busySum+busy.Load()
			}
		}
		if memory = max(memory, c.memory()); status.GetProgress() > 0.8 && table == 0 {
			table, page = b.time(b.jackpot(c.dir, "status", "--dir", ".")), c.timePage("set")
		}
		check(context.Cause(ctx))
	}
	share, cores := float64(busySum)/float64(samples)/workers, (c.cpuSeconds()-cpu)/time.Since(start).Seconds()
	row("a set of 10,000 instances and 100 arms, on 1,000 workers with one-second pulls",
		fmt.Sprintf("slots %s busy; %s, %.2f cores; %s pulls", percent(share), humanize.Bytes(memory), cores, humanize.Comma(c.status("set").GetPulls())), "100%", times(share))
	row("its table and its page, while it runs", milliseconds(table)+", "+milliseconds(page), "1 s", "")
	row("the same once it has ended", milliseconds(b.time(b.jackpot(c.dir, "status", "--dir", ".")))+", "+milliseconds(c.timePage("set")), "1 s", "")
}

func (c *coordinator) timePage(study string) time.Duration {
	viewer := get(client.ReadAccess(filepath.Join(c.dir, server.ViewerAccessFile)))
	request := get(http.NewRequestWithContext(c.bench.ctx, http.MethodGet, "http://"+viewer.Address+"/study?name="+study, nil))
	request.Header.Set("Authorization", "Bearer "+viewer.Token)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	if get(io.Copy(io.Discard, response.Body)); response.StatusCode != http.StatusOK {
		check(fmt.Errorf("the page of %s gave %s", study, response.Status))
	}
	return time.Since(start)
}

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
	"github.com/jackpot-search/jackpot/store"
)

// isolation measures how long a small study's calls wait while the coordinator works on a large one.
func (b *bench) isolation() {
	const leases = 2_000_000
	dir := b.newDir()
	defer os.RemoveAll(dir)
	storeLongLog(dir, "long", leases)
	c := b.serve(dir)
	defer func() { c.kill() }()
	c.create("small", &pb.StudySpec{Budget: &pb.Budget{Pulls: 10}, Arms: []*pb.Arm{{Name: "asked"}}})
	update := func(name string, pulls int64, arms []*pb.Arm) {
		spec := &pb.StudySpec{Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: pulls}, Arms: arms}
		get(c.Studies.UpdateStudy(b.ctx, &pb.UpdateStudyRequest{Study: &pb.Study{Name: name, Spec: spec}}))
	}
	c.waitRow("a forecast replays 2 million leases", func() {
		get(c.Studies.ForecastStudy(b.ctx, &pb.ForecastStudyRequest{Name: "long"}))
	})
	c.waitRow("an update replays them", func() { update("long", 2*leases, gridOf(1)) })
	get(c.Studies.StopStudy(b.ctx, &pb.StopStudyRequest{Name: "long"}))

	wide := gridOf(4)
	wide[0].Grid = append(wide[0].Grid, &pb.Axis{Key: "k", Values: []string{"0", "1"}})
	c.waitRow("a study of 20,000 arms is created", func() { c.create("wide", &pb.StudySpec{Budget: &pb.Budget{Pulls: 1e9}, Arms: wide}) })
	stop := c.work(trivial)
	for c.outline("wide").GetPulls() < 200_000 {
		time.Sleep(100 * time.Millisecond)
	}
	stop()
	c.waitRow("its status and charts are read", func() {
		c.status("wide")
		get(c.Studies.GetCharts(b.ctx, &pb.GetChartsRequest{Name: "wide"}))
	})
	c.waitRow("it is updated", func() { update("wide", 2e9, wide) })
	c.waitRow("it ends", func() { get(c.Studies.StopStudy(b.ctx, &pb.StopStudyRequest{Name: "wide"})) })

	c.kill()
	status := median(5, func() time.Duration { return b.time(b.jackpot(dir, "status", "small", "--dir", ".")) })
	size := get(os.Stat(filepath.Join(dir, store.FileName))).Size()
	row("`status` of the small study with no coordinator, in a store of "+humanize.Bytes(uint64(size)), milliseconds(status), "", "")
}

// waitRow reads the study "small" again and again while a load runs.
func (c *coordinator) waitRow(title string, load func()) {
	const limit = 100 * time.Millisecond
	var longest time.Duration
	var reader errgroup.Group
	done := make(chan struct{})
	reader.Go(func() error {
		for {
			start := time.Now()
			if _, err := c.Studies.GetStudy(c.bench.ctx, &pb.GetStudyRequest{Name: "small"}); err != nil {
				return err
			}
			longest = max(longest, time.Since(start))
			select {
			case <-done:
				return nil
			case <-time.After(time.Millisecond):
			}
		}
	})
	start := time.Now()
	load()
	took := time.Since(start)
	close(done)
	check(reader.Wait())
	row(fmt.Sprintf("another study's slowest call while %s (%s)", title, milliseconds(took)), milliseconds(longest), milliseconds(limit), times(longest.Seconds()/limit.Seconds()))
}

func (c *coordinator) outline(name string) *pb.StudyStatus {
	studies := get(c.Studies.ListStudies(c.bench.ctx, &pb.ListStudiesRequest{})).GetStudies()
	return studies[slices.IndexFunc(studies, func(study *pb.Study) bool { return study.GetName() == name })].GetStatus()
}

// storeLongLog writes a study whose budget is spent on leases of one pull each. Running them would
// take many minutes.
func storeLongLog(dir, name string, leases int64) {
	database := get(store.Open(dir, store.Options{}))
	defer func() { check(database.Close()) }()
	record := get(study.NewRecord(1, name, &pb.StudySpec{Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: leases}, Arms: gridOf(1)}, 1))
	batch := &store.Batch{}
	batch.PutStudy(record, store.OutlineOf(record, nil))
	var events []*storev1.Event
	for pull := range leases {
		arm := int32(pull % 10)
		events = append(events,
			&storev1.Event{Change: &storev1.Event_Granted{Granted: &storev1.Granted{Number: pull + 1, Arm: arm, First: pull, Count: 1, Holder: 1}}},
			&storev1.Event{Change: &storev1.Event_Closed{Closed: &storev1.Closed{
				Number: pull + 1, Arm: arm, First: pull,
				Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_OK}, Values: []float64{rand.NormFloat64()}, Seconds: []float32{1},
			}}})
		if len(events) >= 100_000 || pull == leases-1 {
			batch.Append(record.GetId(), events)
			check(database.Commit(batch))
			batch, events = &store.Batch{}, nil
		}
	}
}

func (b *bench) endedStudies() {
	const studies, limit = 10_000, 200e6
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer func() { c.kill() }()
	stop := c.work(trivial)
	var group errgroup.Group
	group.SetLimit(256)
	for i := range studies {
		group.Go(func() (err error) {
			defer catch(&err)
			c.create(fmt.Sprint(i), &pb.StudySpec{Budget: &pb.Budget{Pulls: 20}, Arms: gridOf(1)})
			c.await(fmt.Sprint(i))
			return nil
		})
	}
	check(group.Wait())
	stop()
	row(fmt.Sprintf("10,000 studies have run and ended (%.1f ms of CPU each)", 1000*c.cpuSeconds()/studies), humanize.Bytes(c.memory()), humanize.Bytes(limit), times(float64(c.memory())/limit))
	c.kill()
	start := time.Now()
	c = b.serve(c.dir)
	c.status("0")
	row("the same after a restart", humanize.Bytes(c.memory())+", first answer after "+milliseconds(time.Since(start)), "", "")
}

func (b *bench) manyInputs() {
	const inputs = 10_000
	c := b.serve(b.newDir())
	defer os.RemoveAll(c.dir)
	defer c.kill()
	check(os.Mkdir(filepath.Join(c.dir, "in"), 0o700))
	for i := range inputs {
		check(os.WriteFile(filepath.Join(c.dir, "in", fmt.Sprint(i)), []byte(strings.Repeat(fmt.Sprintln(i), 200)), 0o600))
	}
	portfolio := "goal: minimize\nbudget: {pulls: 1}\nfiles: [in]\narms: [{name: a, command: 'echo {seed}'}]\n"
	check(os.WriteFile(filepath.Join(c.dir, "p.yaml"), []byte(portfolio), 0o600))
	row("`submit` with 10,000 inputs of 1 kB", milliseconds(b.time(b.jackpot(c.dir, "submit", "p.yaml", "--dir", "."))), "", "")
	start := time.Now()
	defer c.startWorker()()
	spent := c.await("p").GetElapsedSeconds()
	row("a worker fetches them and runs one pull", fmt.Sprintf("%s, of which the budget is charged %.0f ms", milliseconds(time.Since(start)), 1000*spent), "", "")
}

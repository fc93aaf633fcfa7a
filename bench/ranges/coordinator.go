package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// trivial is the problem on which the rate of pulls is measured.
var trivial = problem{name: "trivial", ranges: cube(2), pull: func(x []float64, r *rand.Rand) float64 { return square(x[0]-x[1]) + r.Float64() }}

// coordinator is a real one, with its store on disk and a worker of one slot that has every problem.
type coordinator struct {
	studies pb.StudyServiceClient
	close   func() error
}

func startCoordinator() (*coordinator, error) {
	dir, err := os.MkdirTemp("", "jackpot-ranges-")
	if err != nil {
		return nil, err
	}
	host, err := server.Start(server.Config{Dir: dir})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	connection, err := client.Dial(host.ClientAccess())
	if err != nil {
		return nil, errors.Join(err, host.Close(), os.RemoveAll(dir))
	}
	config := worker.Config{Access: worker.AccessFile(filepath.Join(dir, server.WorkerAccessFile)), Slots: 1, Solvers: map[string]solver.Func{}}
	for _, p := range append(problems(), trivial) {
		config.Solvers[p.name] = p.solve
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- worker.Run(ctx, config) }()
	return &coordinator{connection.Studies, func() error {
		stop()
		return errors.Join(<-ended, connection.Close(), host.Close(), os.RemoveAll(dir))
	}}, nil
}

func (p problem) solve(_ context.Context, pull solver.Pull) (answer solver.Answer, err error) {
	point := make([]float64, len(p.ranges))
	for i, span := range p.ranges {
		if point[i], err = strconv.ParseFloat(pull.Params[span.GetKey()], 64); err != nil {
			return answer, err
		}
	}
	value := p.value(point, uint64(pull.Seed))
	return solver.Answer{Value: value, Found: value != noSolution}, nil
}

// bests runs a study for each seed, and returns their best values.
func (c *coordinator) bests(p problem, pulls, seeds int) (bests []float64, err error) {
	const pollEvery = 20 * time.Millisecond
	for seed := range uint64(seeds) {
		name := fmt.Sprintf("%s-%d-%d", p.name, pulls, seed)
		study, err := c.studies.CreateStudy(context.Background(), &pb.CreateStudyRequest{Study: &pb.Study{Name: name, Spec: &pb.StudySpec{
			Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: int64(pulls)}, Seed: new(seed + uint64(pulls)),
			Arms: []*pb.Arm{{Name: p.name, Solver: p.name, Ranges: p.ranges}},
		}}})
		for err == nil && study.GetStatus().GetState() == pb.State_STATE_RUNNING {
			time.Sleep(pollEvery)
			study, err = c.studies.GetStudy(context.Background(), &pb.GetStudyRequest{Name: name})
		}
		if err != nil {
			return nil, err
		}
		if status := study.GetStatus(); status.GetPulls() != int64(pulls) || status.GetBest() == nil {
			return nil, fmt.Errorf("study %s ended after %d pulls: %s", name, status.GetPulls(), status.GetMessage())
		}
		bests = append(bests, study.GetStatus().GetBest().GetValue())
	}
	return bests, nil
}

func (c *coordinator) printRate() error {
	const pulls = 2_000_000
	start := time.Now()
	if _, err := c.bests(trivial, pulls, 1); err != nil {
		return err
	}
	fmt.Printf("%.0f trivial pulls a second, over %d\n", pulls/time.Since(start).Seconds(), pulls)
	return nil
}

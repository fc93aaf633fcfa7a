package worker_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server"
	"github.com/jackpot-search/jackpot/worker"
	"github.com/jackpot-search/jackpot/worker/solver"
)

// A program with a solver of its own, for arms that say `solver: guess`. A real one takes its
// context from signal.NotifyContext, and its access file from a flag.
func Example() {
	ctx, accessFile, printResult := exampleStudy()
	defer printResult()

	guess := func(_ context.Context, p solver.Pull) (solver.Answer, error) {
		x := rand.New(rand.NewPCG(uint64(p.Seed), 0)).IntN(100)
		answer := solver.Answer{Value: math.Abs(float64(x*x - 1764)), Found: true}
		if answer.Value < p.Best {
			answer.Solution = fmt.Appendf(nil, "x = %d", x)
		}
		return answer, nil
	}
	err := worker.Run(ctx, worker.Config{
		Access:  worker.AccessFile(accessFile),
		Solvers: map[string]solver.Func{"guess": guess},
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output: x = 42
}

// exampleStudy stands in for `jackpot serve` and `jackpot submit`. Its context ends with the study.
func exampleStudy() (ctx context.Context, accessFile string, printResult func()) {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	check(err)
	host, err := server.Start(server.Config{Dir: dir})
	check(err)
	connection, err := client.Dial(host.ClientAccess())
	check(err)
	study, err := connection.Studies.CreateStudy(context.Background(), &pb.CreateStudyRequest{Study: &pb.Study{Name: "root", Spec: &pb.StudySpec{
		Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Target: new(0.0)}, Arms: []*pb.Arm{{Name: "guess", Solver: "guess"}},
	}}})
	check(err)

	ctx, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		for study.GetStatus().GetState() == pb.State_STATE_RUNNING {
			study, err = connection.Studies.GetStudy(ctx, &pb.GetStudyRequest{Name: "root"})
			check(err)
		}
	}()
	return ctx, filepath.Join(dir, server.WorkerAccessFile), func() {
		<-ctx.Done()
		check(connection.Download(context.Background(), study.GetStatus().GetBest().GetSolutionSha256(), os.Stdout))
		check(errors.Join(connection.Close(), host.Close(), os.RemoveAll(dir)))
	}
}

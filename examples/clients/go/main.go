// Has the fleet run a command 100 times, and watches it: go run . ACCESS_FILE
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/jackpot-search/jackpot/proto/client"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func main() {
	ctx := context.Background()
	jackpot := must(client.Dial(must(client.ReadAccess(os.Args[1]))))

	study := must(jackpot.Studies.CreateStudy(ctx, &pb.CreateStudyRequest{Study: &pb.Study{Name: "go", Spec: &pb.StudySpec{
		Goal:   pb.Goal_GOAL_MAXIMIZE,
		Budget: &pb.Budget{Pulls: 100},
		Files:  []*pb.File{{Path: "draw.sh", Content: []byte("echo $(($1 % $2))")}},
		Arms:   []*pb.Arm{{Name: "draw", Command: "sh draw.sh {seed} {sides}", Grid: []*pb.Axis{{Key: "sides", Values: []string{"6", "1000"}}}}},
	}}}))

	watch := must(jackpot.Studies.WatchStudy(ctx, &pb.WatchStudyRequest{Name: "go"}))
	for study.GetStatus().GetState() == pb.State_STATE_RUNNING {
		study = must(watch.Recv())
		log.Println(study.GetStatus().GetPulls(), "pulls")
	}

	best := study.GetStatus().GetBest()
	fmt.Print(best.GetValue(), " ")
	must(0, jackpot.Download(ctx, best.GetSolutionSha256(), os.Stdout))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

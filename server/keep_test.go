package server

import (
	"fmt"
	"slices"
	"testing"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func TestAskAndTellKeepsTheBestDistinctSolutions(t *testing.T) {
	r, study := newRig(t), askedStudy("s", 300)
	study.Spec.Keep = 6
	r.create(study)
	valueOf, best := map[string]float64{}, 1e9
	// It sends a solution only where the API says that one is wanted.
	play := func() {
		for asked := r.ask("s"); !asked.GetDone(); asked = r.ask("s") {
			if incumbent := asked.GetIncumbent(); len(valueOf) > 0 && incumbent.GetValue() != best {
				t.Fatalf("the incumbent is %v, and the best %v", incumbent, best)
			}
			request := &pb.TellRequest{Study: "s", Lease: asked.GetLease()}
			for _, seed := range asked.GetSeeds() {
				solution, result := fmt.Sprint(seed%60), &pb.Result{Value: new(float64(seed % 60 / 2))}
				if asked.GetBest() == nil || result.GetValue() < asked.GetBest().GetValue() {
					result.Solution = []byte(solution)
				}
				valueOf[solution], best, request.Results = result.GetValue(), min(best, result.GetValue()), append(request.Results, result)
			}
			r.tell(request)
		}
	}
	kept := func() (values []float64) {
		r.skip(2 * sweepSeconds)
		status, seen := r.status("s"), map[string]bool{}
		for _, pull := range append([]*pb.Best{status.GetBest()}, status.GetRunnersUp()...) {
			solution := string(get(r.download(pull.GetSolutionSha256()))(t))
			if seen[solution] || valueOf[solution] != pull.GetValue() || solution != fmt.Sprint(pull.GetSeed()%60) {
				t.Fatalf("%v has the solution %q", pull, solution)
			}
			seen[solution], values = true, append(values, pull.GetValue())
		}
		return values
	}
	play()
	var want []float64
	for _, value := range valueOf {
		want = append(want, value)
	}
	slices.Sort(want)
	r = r.restart()
	for _, step := range []struct{ keep, has int32 }{{6, 6}, {3, 3}, {8, 3}, {0, 1}, {4, 1}} {
		study.Spec.Keep = step.keep
		get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: study}))(t)
		if got := kept(); !slices.Equal(got, want[:step.has]) {
			t.Fatalf("keep %d has %v, want %v", step.keep, got, want[:step.has])
		}
	}
	study.Spec.Budget.Pulls *= 2
	get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: study}))(t)
	if play(); len(kept()) != 4 {
		t.Fatal(kept())
	}
}

package study_test

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/must"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

func TestARunningPullTakesOnePlaceAndPushesNothingOutForGood(t *testing.T) {
	s := start(t, func(spec *pb.StudySpec) {
		spec.Keep, spec.Start = 3, &pb.Start{Solution: &pb.File{Sha256: "start"}, Value: 30}
	})
	end := func(lease *study.Lease, value float64, solution string) {
		report := ok(value)
		report.Kept = []*pb.Kept{{}}
		_, err := s.Report(0, worker, lease, report, solution)
		must.Succeed(t, err)
	}
	expect := func(s subject, want ...string) {
		t.Helper()
		got := []string{s.Best().GetSolutionSha256()}
		for _, pull := range s.Status().GetRunnersUp() {
			got = append(got, pull.GetSolutionSha256())
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	end(s.started(), 10, "ten")
	end(s.started(), 20, "twenty")
	long := s.started()
	must.Succeed(t, s.Progress(0, worker, long, showing(1, 15), "fifteen"))
	must.Succeed(t, s.Progress(0, worker, long, showing(2, 12), "twelve"))
	expect(s, "ten", "twelve", "twenty")
	must.Succeed(t, s.Progress(0, worker, long, showing(3, 5), "five"))
	expect(s, "five", "ten", "twenty")
	end(s.started(), 5, "five")
	end(long, 5, "five")
	expect(s, "five", "ten", "twenty")
	expect(open(t, s.Record(), s.TakeEvents()), "five", "ten", "twenty")
	if s.Keeps("twelve") || s.Keeps("start") {
		t.Error(s.Solutions())
	}
}

func TestStagingSpendsNoBudget(t *testing.T) {
	for _, budget := range []*pb.Budget{{TimeSeconds: 5}, {ComputeSeconds: 5}} {
		s := start(t, func(spec *pb.StudySpec) { spec.Budget = budget })
		lease, workers := s.started(), []*study.Worker{worker}
		s.SetStaging(0.1, lease, true)
		s.Review(60, workers)
		s.SetStaging(60, lease, false)
		if s.Review(64, workers); !s.Open() {
			t.Errorf("%v was spent on staging", budget)
		}
		if s.Review(66, workers); s.Open() {
			t.Errorf("%v is not spent after the staging", budget)
		}
	}
}

func runnersUp(s subject) (solutions []string) {
	for _, pull := range s.Status().GetRunnersUp() {
		solutions = append(solutions, pull.GetSolutionSha256())
	}
	return solutions
}

func TestAPullWhoseBestIsKeptAlreadyGivesNoWorseSolution(t *testing.T) {
	for name, test := range map[string]struct {
		goOn func(subject, *study.Lease) error
		want []string
	}{
		"it ends on a duplicate": {goOn: func(s subject, lease *study.Lease) error {
			_, err := s.Report(0, worker, lease, ok(10), "") // A worker does not send what the study has.
			return err
		}},
		"it shows a duplicate": {goOn: func(s subject, lease *study.Lease) error {
			return s.Progress(0, worker, lease, showing(2, 10), "solution")
		}},
		"it fails": {want: []string{"halfway"}, goOn: func(s subject, lease *study.Lease) error {
			_, err := s.Report(0, worker, lease, failure(), "")
			return err
		}},
	} {
		s, first := start(t, func(spec *pb.StudySpec) { spec.Keep = 3 }), ok(10)
		first.Kept = []*pb.Kept{{}}
		s.pull(first)
		lease := s.started()
		must.Succeed(t, s.Progress(0, worker, lease, showing(1, 20), "halfway"))
		must.Succeed(t, test.goOn(s, lease))
		if live, replayed := runnersUp(s), runnersUp(open(t, s.Record(), s.TakeEvents())); !slices.Equal(live, test.want) || !slices.Equal(replayed, test.want) {
			t.Errorf("%s: kept %v, and %v after a replay", name, live, replayed)
		}
	}
}

func TestABeatenStartIsKeptOnlyAsTheSpecNowHasIt(t *testing.T) {
	for name, now := range map[string]*pb.Start{
		"removed":       nil,
		"a worse value": {Solution: &pb.File{Sha256: "start"}, Value: 40},
		"another file":  {Solution: &pb.File{Sha256: "other"}, Value: 30},
	} {
		s, report := start(t, func(spec *pb.StudySpec) {
			spec.Keep, spec.Start = 3, &pb.Start{Solution: &pb.File{Sha256: "start"}, Value: 30}
		}), ok(10)
		report.Kept = []*pb.Kept{{}}
		s.pull(report)
		next := proto.CloneOf(s.Record().GetSpec())
		next.Start = now
		record, err := s.revise(next)
		must.Succeed(t, err)
		var kept *pb.Start
		for _, pull := range open(t, record, s.TakeEvents()).Status().GetRunnersUp() {
			kept = &pb.Start{Solution: &pb.File{Sha256: pull.GetSolutionSha256()}, Value: pull.GetValue()}
		}
		if !proto.Equal(kept, now) {
			t.Errorf("%s: %v is kept", name, kept)
		}
	}
}

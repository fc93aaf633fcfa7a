package server

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// loadedStudies counts after a few commits: one stores a study's end, and the next unloads it.
func (r *rig) loadedStudies() (count int) {
	c := r.server.coordinator
	for range 3 {
		get(0, c.read(r.ctx, func() error {
			count = len(c.loaded)
			return nil
		}))(r.t)
	}
	return count
}

func TestEndedStudyIsUnloadedAndAnswersAsBefore(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 100)
	study.Spec.Files = []*pb.File{{Path: "input", Content: []byte("input")}}
	input := r.create(study).GetSpec().GetFiles()[0].GetSha256()
	ended := r.runToEnd("s")
	get(r.Studies.ForecastStudy(r.ctx, &pb.ForecastStudyRequest{Name: "s"}))(t)
	if charts := get(r.Studies.GetCharts(r.ctx, &pb.GetChartsRequest{Name: "s"}))(t); r.loadedStudies() != 0 || charts.GetCost() != 100 {
		t.Fatalf("%d studies are loaded, and the charts are %v", r.loadedStudies(), charts)
	}
	get(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: askedStudy("s", 1), Fresh: true}))(t)
	for range 2 {
		r.skip(2 * uploadSeconds)
		if kept := r.status("s.1"); !proto.Equal(kept, ended) || len(r.seeds("s.1", 0)) != 100 {
			t.Fatal(kept)
		}
		get(r.download(input))(t)
		get(r.download(ended.GetBest().GetSolutionSha256()))(t)
		r = r.restart()
	}
}

func TestOfflineCoordinatorReplaysOnlyWhatIsAskedFor(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a", "b"} {
		r.create(askedStudy(name, 100))
		r.tell(answer(name, r.ask(name)))
	}
	best := r.status("b").GetBest()
	r.config.Offline = true
	if r = r.restart(); r.status("a").GetPulls() == 0 || r.loadedStudies() != 1 {
		t.Fatalf("%d studies are loaded", r.loadedStudies())
	}
	r = r.restart() // Its sweep must spare the solution of the study that it never loaded.
	get(r.download(best.GetSolutionSha256()))(t)
	for _, listed := range get(r.Studies.ListStudies(r.ctx, &pb.ListStudiesRequest{}))(t).GetStudies() {
		if listed.GetStatus().GetPulls() == 0 {
			t.Error(listed)
		}
	}
}

func TestOtherStudiesGoOnWhileOneIsChanged(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("slow", 100))
	r.create(askedStudy("other", 100))
	c := r.server.coordinator
	get(0, c.exclusively(r.ctx, "slow", func() error {
		record := get(c.readRecord(r.ctx, reference{name: "slow"}))(t)
		rebuilt := get(c.replay(r.ctx, record))(t)
		r.runToEnd("other")
		r.tell(answer("slow", r.ask("slow")))
		told := r.status("slow").GetPulls()
		return c.transact(r.ctx, func() error {
			if err := rebuilt.takeOver(r.ctx, c.byName["slow"]); err != nil || rebuilt.Pulls() != told {
				return fmt.Errorf("the replay has %d of %d pulls: %w", rebuilt.Pulls(), told, err)
			}
			return nil
		})
	}))(t)
}

func TestRunningStudyIsNeverReplaced(t *testing.T) {
	for name, change := range map[string]func(*pb.StudySpec){
		"another input":  func(spec *pb.StudySpec) { spec.Files = []*pb.File{{Path: "input", Content: []byte("b")}} },
		"another goal":   func(spec *pb.StudySpec) { spec.Goal = pb.Goal_GOAL_MAXIMIZE },
		"a changed arm":  func(spec *pb.StudySpec) { spec.Arms[0].Params = map[string]string{"instance": "b"} },
		"all other arms": func(spec *pb.StudySpec) { spec.Arms[0].Name = "another" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			first, second := r.create(askedStudy("s", 100)), askedStudy("s", 100)
			change(second.GetSpec())
			for range 2 { // Without a value, and with one.
				if code := codeOf(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: second})); code != codes.FailedPrecondition {
					t.Fatal(code)
				}
				r.tell(answer("s", r.ask("s")))
			}
			if now := get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: "s"}))(t); now.GetId() != first.GetId() || !proto.Equal(now.GetSpec(), first.GetSpec()) {
				t.Fatal(now)
			}
		})
	}
}

func TestAnEndedStudyWithoutInputsIsNotTakenOverByOtherArms(t *testing.T) {
	r, other := newRig(t), askedStudy("s", 1)
	r.create(askedStudy("s", 1))
	r.tell(answer("s", r.ask("s")))
	other.Spec.Arms[0].Name = "another"
	if _, err := r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: other}); status.Code(err) != codes.FailedPrecondition || !strings.Contains(err.Error(), "all its arms") {
		t.Fatal(err)
	}
}

func TestCallersStayWithTheirStudyPastAFreshOne(t *testing.T) {
	r := newRig(t)
	id := r.create(askedStudy("s", 100)).GetId()
	watch := get(r.Studies.WatchStudy(r.ctx, &pb.WatchStudyRequest{Name: "s"}))(t)
	last := get(watch.Recv())(t)
	get(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: askedStudy("s", 5), Fresh: true}))(t)
	for last.GetStatus().GetState() == pb.State_STATE_RUNNING {
		last = get(watch.Recv())(t)
	}
	get(r.Studies.StopStudy(r.ctx, &pb.StopStudyRequest{Name: "s", Id: id}))(t)
	if last.GetId() != id || last.GetName() != "s.1" || r.status("s").GetState() != pb.State_STATE_RUNNING {
		t.Fatal(last, r.status("s"))
	}
	get(r.Studies.DeleteStudy(r.ctx, &pb.DeleteStudyRequest{Name: "s.1"}))(t)
	if _, err := r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: "s", Id: id}); status.Code(err) != codes.NotFound || !strings.Contains(err.Error(), "was deleted") {
		t.Fatal(err)
	}
}

func TestOnlyTheClientsSpecHasTheValuesOfEnv(t *testing.T) {
	const secret = "SECRET-KEY"
	r := newRig(t)
	study := askedStudy("s", 50)
	study.Spec.Arms = append(study.Spec.Arms, &pb.Arm{Name: "licensed", Command: "solve", Env: map[string]string{"KEY": secret}})
	r.create(study)
	r.tell(&pb.TellRequest{Study: "s", Lease: r.ask("s").GetLease(), Results: []*pb.Result{{Error: "bad key " + secret}}})
	for _, ended := range []bool{false, true} {
		if ended {
			get(r.Studies.StopStudy(r.ctx, &pb.StopStudyRequest{Name: "s"}))(t)
			r = r.restart()
		}
		request := &pb.GetStudyRequest{Name: "s"}
		got := get(r.Studies.GetStudy(r.ctx, request))(t)
		viewed := get(dashboardSource{&studyService{coordinator: r.server.coordinator}}.GetStudy(r.ctx, request))(t)
		if text := prototext.Format(got.GetStatus()) + prototext.Format(viewed); strings.Contains(text, secret) || !strings.Contains(text, "bad key $KEY") {
			t.Error(text)
		}
		if updated := get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: got}))(t); !proto.Equal(updated.GetSpec(), study.GetSpec()) {
			t.Error(updated.GetSpec())
		}
	}
}

func TestArmsThatPassOneMessageArePaged(t *testing.T) {
	const arms = 20_000
	r := newRig(t)
	study := askedStudy("s", 5)
	large := &pb.Arm{Name: "large", Params: map[string]string{}}
	for i := range 30 {
		large.Params[fmt.Sprint("p", i)] = strings.Repeat("x", 60_000)
	}
	study.Spec.Arms = []*pb.Arm{large}
	for i := range 4 {
		axis := &pb.Axis{Key: "k"}
		for value := range arms/4 - 1 {
			axis.Values = append(axis.Values, fmt.Sprint(value))
		}
		study.Spec.Arms = append(study.Spec.Arms, &pb.Arm{Name: strings.Repeat("n", 42) + fmt.Sprint(i), Grid: []*pb.Axis{axis}})
	}
	r.create(study)
	whole := get(r.server.coordinator.describe(r.ctx, reference{name: "s"}))(t).Study
	for _, arm := range whole.GetStatus().GetArms() {
		arm.SetAside = strings.Repeat("why ", 30)
	}
	if cut := fit(whole); proto.Size(cut) > 4<<20 || cut.GetNextArmsToken() == "" {
		t.Fatalf("%d bytes, and the token %q", proto.Size(cut), cut.GetNextArmsToken())
	}
	rest := get(r.Studies.ListArms(r.ctx, &pb.ListArmsRequest{PageToken: whole.GetNextArmsToken()}))(t)
	if first := len(whole.GetStatus().GetArms()); first+len(rest.GetArms()) != arms-3 || rest.GetNextPageToken() != "" {
		t.Fatalf("%d arms and then %d", first, len(rest.GetArms()))
	}
}

func TestStartIsKeptLikeAnInput(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 5)
	study.Spec.Start = &pb.Start{Value: 1e10, Solution: &pb.File{Path: "known", Sha256: strings.Repeat("0", 64)}}
	if code := codeOf(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: study})); code != codes.FailedPrecondition {
		t.Fatal(code)
	}
	study.Spec.Start.Solution = &pb.File{Path: "known", Content: []byte("known")}
	hash := r.create(study).GetSpec().GetStart().GetSolution().GetSha256()
	r.runToEnd("s")
	r = r.restart()
	r.skip(2 * uploadSeconds)
	get(r.download(hash))(t)
}

func TestRemovedStoreStillAnswersReadsAndRefusesWritesForGood(t *testing.T) {
	// The clock stands still, or storing the time spent could meet the fault before the Tell does.
	r := startRig(t, Config{Dir: t.TempDir(), Clock: func() time.Time { return time.Time{} }})
	r.create(askedStudy("s", 100))
	asked := r.ask("s")
	get(0, os.RemoveAll(r.config.Dir))(t)
	if code := codeOf(r.Work.Tell(r.ctx, answer("s", asked))); code != codes.DataLoss {
		t.Fatal(code)
	}
	study := get(r.Studies.GetStudy(r.ctx, &pb.GetStudyRequest{Name: "s"}))(t)
	if !study.GetStoreFault().GetPermanent() || !strings.Contains(study.GetStatus().GetMessage(), "not saved") {
		t.Fatal(study)
	}
	get(r.download(study.GetStatus().GetBest().GetSolutionSha256()))(t)
}

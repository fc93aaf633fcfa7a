package server

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

func (r *rig) names() (names []string) {
	for request := (&pb.ListStudiesRequest{PageSize: 2}); ; {
		page := get(r.Studies.ListStudies(r.ctx, request))(r.t)
		for _, study := range page.GetStudies() {
			names = append(names, study.GetName())
		}
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			return names
		}
	}
}

func (r *rig) seeds(name string, pageSize int32) (seeds []int32) {
	for request := (&pb.ListPullsRequest{Study: name, PageSize: pageSize}); ; {
		page := get(r.Studies.ListPulls(r.ctx, request))(r.t)
		for i, seed := range page.GetSeeds() {
			if page.GetValues()[i] != float64(seed) || !strings.HasPrefix(page.GetArmNames()[page.GetArms()[i]], "arm/size=") {
				r.t.Fatalf("pull %d of a page does not line up", i)
			}
		}
		seeds = append(seeds, page.GetSeeds()...)
		if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
			return seeds
		}
	}
}

func TestCreatingIsSafeToRepeat(t *testing.T) {
	r := newRig(t)
	if first, again := r.create(askedStudy("s", 5)), r.create(askedStudy("s", 5)); first.GetStatus().GetSeed() != again.GetStatus().GetSeed() {
		t.Fatal("a repeat made a new study")
	}
	if code := codeOf(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: askedStudy("s", 6)})); code != codes.AlreadyExists {
		t.Fatal(code)
	}
	for _, id := range []string{"one", "one", "two", "one"} {
		get(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: askedStudy("s", 6), Fresh: true, RequestId: id}))(t)
	}
	r = r.restart()
	if names := r.names(); !slices.Equal(names, []string{"s", "s.1", "s.2"}) || r.status("s.1").GetState() != pb.State_STATE_STOPPED {
		t.Fatal(names, r.status("s.1"))
	}
}

func TestChangeBeforeAnyValueStartsOverAndKeepsWhatRanProperly(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 5)
	r.create(study)
	for _, result := range []*pb.Result{{Error: "a typo"}, {Proved: true, Solution: []byte("UNSAT")}} {
		r.tell(&pb.TellRequest{Study: "s", Lease: r.ask("s").GetLease(), Results: []*pb.Result{result}})
		get(r.Studies.StopStudy(r.ctx, &pb.StopStudyRequest{Name: "s"}))(t)
		study.Spec.Arms[0].Params = map[string]string{"after": result.GetError()}
		get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: study}))(t)
	}
	r = r.restart()
	if names := r.names(); !slices.Equal(names, []string{"s", "s.1"}) || r.status("s").GetPulls() != 0 {
		t.Fatal(names, r.status("s"))
	}
	get(r.download(r.status("s.1").GetAnswerSha256()))(t)
}

func TestInvalidSpecNamesItsField(t *testing.T) {
	r := newRig(t)
	study := askedStudy("s", 5)
	study.Spec.Arms = append(study.Spec.Arms, &pb.Arm{Name: "b", Command: "solve", Objective: "("})
	_, err := r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: study})
	details := status.Convert(err).Details()
	if len(details) != 1 || details[0].(*errdetails.BadRequest).GetFieldViolations()[0].GetField() != "arms[1].objective" {
		t.Fatal(err, details)
	}
}

func TestHistoryAndBestSurviveRestartsAndARaisedBudget(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 1000))
	before := r.runToEnd("s")
	if r = r.restart(); !proto.Equal(r.status("s"), before) {
		t.Fatalf("before a restart:\n%v\nafter:\n%v", before, r.status("s"))
	}
	get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: askedStudy("s", 3000)}))(t)
	open := r.ask("s")
	if r = r.restart(); !r.tell(answer("s", open)) {
		t.Fatal("a lease did not survive the restart")
	}
	best := r.runToEnd("s").GetBest()

	seeds := r.seeds("s", 0)
	if !slices.Equal(seeds, r.seeds("s", 7)) || len(slices.Compact(slices.Sorted(slices.Values(seeds)))) != 3000 || len(seeds) != 3000 {
		t.Fatalf("%d seeds, which are not all different or depend on the page size", len(seeds))
	}
	if solution := get(r.download(best.GetSolutionSha256()))(t); best.GetSeed() != slices.Min(seeds) || !bytes.Equal(solution, solutionFor(best.GetSeed())) {
		t.Fatal(best)
	}
}

func TestUpdatesDuringABusyStudyLoseNothing(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 1_000_000))
	told := make(chan int)
	for range 4 {
		go func() {
			pulls := 0
			defer func() { told <- pulls }()
			for range 100 {
				asked, err := r.Work.Ask(r.ctx, &pb.AskRequest{Study: "s"})
				if err == nil {
					_, err = r.Work.Tell(r.ctx, answer("s", asked))
				}
				if err == nil {
					pulls++
				}
			}
		}()
	}
	for more := range int64(50) {
		get(r.Studies.UpdateStudy(r.ctx, &pb.UpdateStudyRequest{Study: askedStudy("s", 2_000_000+more)}))(t)
	}
	pulls := <-told + <-told + <-told + <-told
	if live, stored := r.status("s").GetPulls(), r.restart().status("s").GetPulls(); pulls != 400 || live != 400 || stored != 400 {
		t.Fatalf("%d told, %d counted, %d stored", pulls, live, stored)
	}
}

func TestWatchEndsWithTheStudy(t *testing.T) {
	r := newRig(t)
	r.create(askedStudy("s", 100))
	watch := get(r.Studies.WatchStudy(r.ctx, &pb.WatchStudyRequest{Name: "s"}))(t)
	last := get(watch.Recv())(t)
	if !strings.Contains(last.GetStatus().GetMessage(), "no program is asking") {
		t.Error(last)
	}
	r.tell(answer("s", r.ask("s")))
	stopped := get(r.Studies.StopStudy(r.ctx, &pb.StopStudyRequest{Name: "s"}))(t)
	for next, err := watch.Recv(); !errors.Is(err, io.EOF); next, err = watch.Recv() {
		last = get(next, err)(t)
	}
	if !proto.Equal(last.GetStatus(), stopped.GetStatus()) || last.GetStatus().GetState() != pb.State_STATE_STOPPED {
		t.Fatal(last)
	}
	get(r.Studies.ResumeStudy(r.ctx, &pb.ResumeStudyRequest{Name: "s"}))(t)
	if pulls := r.restart().runToEnd("s").GetPulls(); pulls != 100 {
		t.Fatal(pulls)
	}
}

func TestDeleteFreesFilesAndLeavesOtherStudiesWhole(t *testing.T) {
	const inputBytes = 8 << 20
	r := newRig(t)
	shared := r.upload([]byte("shared"))
	withInputs := func(name string, hashes ...string) {
		study := askedStudy(name, 10)
		for _, hash := range hashes {
			study.Spec.Files = append(study.Spec.Files, &pb.File{Path: hash, Sha256: hash})
		}
		r.create(study)
	}
	withInputs("kept", shared)
	kept := r.runToEnd("kept")
	for round := range byte(6) {
		own := r.upload(get(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{round}), inputBytes)))(t))
		withInputs("gone", shared, own)
		get(r.Studies.DeleteStudy(r.ctx, &pb.DeleteStudyRequest{Name: "gone"}))(t)
		if _, err := r.download(own); status.Code(err) != codes.NotFound {
			t.Fatalf("a deleted study's input: %v", err)
		}
	}
	r = r.restart()
	get(r.download(shared))(t)
	get(r.download(kept.GetBest().GetSolutionSha256()))(t)
	if size := get(os.Stat(filepath.Join(r.config.Dir, StoreFile)))(t).Size(); size > 3*inputBytes || len(r.seeds("kept", 0)) != 10 {
		t.Fatalf("the store has grown to %d bytes", size)
	}
}

func TestBeatenSolutionsAndUnclaimedUploadsAreDropped(t *testing.T) {
	r := newRig(t)
	stray := r.upload([]byte("stray"))
	r.create(askedStudy("s", 300))
	best := r.runToEnd("s").GetBest()
	r.skip(uploadSeconds / 2)
	get(r.download(stray))(t)
	r.skip(uploadSeconds)
	for _, file := range get(r.server.coordinator.store.Files())(t) {
		if file.Hash != best.GetSolutionSha256() && file.Hash != best.GetGiven().GetSolutionSha256() {
			t.Errorf("%s is still stored", file.Hash)
		}
	}
}

func TestUploadMustMatchItsHash(t *testing.T) {
	r := newRig(t)
	upload := get(r.Files.UploadFile(r.ctx))(t)
	get(0, upload.Send(&pb.UploadFileRequest{Sha256: strings.Repeat("0", 64), Data: []byte("other")}))(t)
	if code := codeOf(upload.CloseAndRecv()); code != codes.InvalidArgument {
		t.Fatal(code)
	}
	study := askedStudy("s", 1)
	study.Spec.Files = []*pb.File{{Path: "input", Sha256: strings.Repeat("0", 64)}}
	if code := codeOf(r.Studies.CreateStudy(r.ctx, &pb.CreateStudyRequest{Study: study})); code != codes.FailedPrecondition {
		t.Fatal(code)
	}
}

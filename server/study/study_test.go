package study_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/must"
	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/study"
)

var worker = &study.Worker{ID: 1, Name: "w", Slots: 4}

// subject is a study with one worker, whose arms take turns.
type subject struct {
	*study.Study
	t testing.TB
}

func baseSpec() *pb.StudySpec {
	return &pb.StudySpec{
		Goal: pb.Goal_GOAL_MINIMIZE, Budget: &pb.Budget{Pulls: 100}, Policy: &pb.Policy{Name: "round-robin"},
		Files: []*pb.File{{Path: "graph", Sha256: "1"}},
		Arms:  []*pb.Arm{{Name: "a", Command: "a {seed}"}, {Name: "b", Command: "b {seed}"}},
	}
}

func start(t testing.TB, change func(*pb.StudySpec)) subject {
	t.Helper()
	studySpec := baseSpec()
	change(studySpec)
	record, err := study.NewRecord(1, "s", studySpec, 1)
	if err != nil {
		t.Fatal(err)
	}
	return open(t, record, nil)
}

func unchanged(*pb.StudySpec) {}

func open(t testing.TB, record *storev1.Study, events []*storev1.Event) subject {
	t.Helper()
	s, err := study.New(study.Config{Record: record, Summarize: true})
	for _, event := range events {
		err = errors.Join(err, s.Apply(event))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Begin(0)
	s.Review(0, []*study.Worker{worker})
	return subject{s, t}
}

func (s subject) grant() *study.Lease {
	return s.Grant(0, study.Offer{Worker: worker, FleetSlots: 1, MaxPulls: 1})
}

func (s subject) revise(next *pb.StudySpec) (*storev1.Study, error) {
	revision, err := study.NewRevision(s.Record(), next)
	must.Succeed(s.t, err)
	return s.Revise(revision)
}

func single(outcome pb.Outcome, value float64, seconds float32) *pb.Report {
	return &pb.Report{Outcomes: []pb.Outcome{outcome}, Values: []float64{value}, Seconds: []float32{seconds}}
}

func (s subject) pull(report *pb.Report) {
	s.t.Helper()
	if _, err := s.Report(0, worker, s.grant(), report, "solution"); err != nil {
		s.t.Fatal(err)
	}
}

func ok(value float64) *pb.Report { return single(pb.Outcome_OUTCOME_OK, value, 1) }

func failure() *pb.Report { return single(pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.001) }

func TestSeedsAreInRangeAndNeverRepeat(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const count = 5000
		first := rapid.Int64Range(0, spec.MaxPulls-count).Draw(t, "first")
		seeds := study.SeedsOf(&storev1.Study{Seed: rapid.Uint64().Draw(t, "key")}).Append(nil, first, count)
		slices.Sort(seeds)
		if seeds[0] < 1 || seeds[count-1] > 2e9 || len(slices.Compact(seeds)) != count {
			t.Fatal("a seed is repeated or out of range")
		}
	})
}

// A million random draws would collide some 230 times.
func TestAMillionSeedsAreDistinct(t *testing.T) {
	seeds := study.SeedsOf(&storev1.Study{Seed: 1}).Append(nil, 0, 1_000_000)
	slices.Sort(seeds)
	if distinct := len(slices.Compact(seeds)); distinct != 1_000_000 {
		t.Fatal(distinct)
	}
}

func TestStudiesOfOneSeedChooseAlike(t *testing.T) {
	armsChosen := func(id, seed uint64) (arms []int) {
		studySpec := baseSpec()
		studySpec.Policy = &pb.Policy{Name: "boltzmann"}
		record, err := study.NewRecord(id, "s", studySpec, seed)
		must.Succeed(t, err)
		for s := open(t, record, nil); len(arms) < 50; {
			lease := s.grant()
			_, err := s.Report(0, worker, lease, ok(1), "solution")
			must.Succeed(t, err)
			arms = append(arms, lease.Arm)
		}
		return arms
	}
	if first := armsChosen(1, 7); !slices.Equal(first, armsChosen(2, 7)) || slices.Equal(first, armsChosen(1, 8)) {
		t.Error("the policy's luck must follow from the seed, and from nothing else")
	}
}

func TestReviseRefusesWhatWouldChangeTheMeaningOfTheBest(t *testing.T) {
	withBound := func(s *pb.StudySpec) { s.Arms[0].Bound = "bound {value}" }
	for want, change := range map[string]func(*pb.StudySpec){
		"its goal changed":               func(s *pb.StudySpec) { s.Goal = pb.Goal_GOAL_MAXIMIZE },
		"its seed changed":               func(s *pb.StudySpec) { s.Seed = new(uint64(2)) },
		`file "graph" changed`:           func(s *pb.StudySpec) { s.Files[0].Sha256 = "2" },
		`file "graph" was removed`:       func(s *pb.StudySpec) { s.Files = nil },
		`file "more" was added`:          func(s *pb.StudySpec) { s.Files = append(s.Files, &pb.File{Path: "more"}) },
		`the command of arm "a" changed`: func(s *pb.StudySpec) { s.Arms[0].Command = "other" },
		`the reject of arm "a" changed`:  func(s *pb.StudySpec) { s.Arms[0].Reject = "bad" },
		`the bound of arm "a" changed`:   func(s *pb.StudySpec) { s.Arms[0].Bound = "dual {value}" },
		`the timeout of arm "a" changed`: func(s *pb.StudySpec) { s.Arms[0].TimeoutSeconds = 1 },
	} {
		s, next := start(t, withBound), baseSpec()
		withBound(next)
		change(next)
		if record, err := s.revise(next); record != nil || err != nil {
			t.Errorf("with no value yet, %s: want a new start, got %v, %v", want, record, err)
		}
		s.pull(ok(5))
		if _, err := s.revise(next); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestReviseTakesABoundWhereAnArmHadNone(t *testing.T) {
	s, next := start(t, unchanged), baseSpec()
	s.pull(ok(5))
	next.Arms[0].Bound = "bound {value}"
	if record, err := s.revise(next); err != nil || len(record.GetArms()) != 2 {
		t.Errorf("want the same two arms, got %v, %v", record.GetArms(), err)
	}
}

func TestReviseKeepsHistoryWhileArmsComeAndGo(t *testing.T) {
	s := start(t, unchanged)
	s.pull(ok(5))
	s.pull(failure())
	events := s.TakeEvents()

	next := baseSpec()
	next.Arms = []*pb.Arm{{Name: "c", Command: "c"}, {Name: "b", Command: "mended"}}
	record, err := s.revise(next)
	if err != nil {
		t.Fatal(err)
	}
	s = open(t, record, events)
	for range 4 {
		s.pull(ok(7))
	}
	pulls := map[string]int64{}
	for _, arm := range s.Status().GetArms() {
		pulls[arm.GetName()] = arm.GetPulls()
	}
	if pulls["a"] != 1 || pulls["b (old 1)"] != 1 || pulls["b"] != 2 || pulls["c"] != 2 || s.Best().GetDefinition().GetCommand() != "a {seed}" {
		t.Fatalf("%v, and the best is %v", pulls, s.Best())
	}

	// The dropped arm gave the best, so its name cannot come back with another meaning.
	next.Arms = append(next.Arms, &pb.Arm{Name: "a", Command: "impostor"})
	if _, err := s.revise(next); err == nil {
		t.Fatal("a changed arm was taken back")
	}
}

func TestCostIsWhatTheBudgetCounts(t *testing.T) {
	for name, test := range map[string]struct {
		budget *pb.Budget
		second *pb.Report
		share  float64
	}{
		"pulls alone":                 {&pb.Budget{Pulls: 9, StallSeconds: 9}, single(pb.Outcome_OUTCOME_OK, 1, 3), 0.5},
		"seconds times slots":         {&pb.Budget{Pulls: 9, TimeSeconds: 9}, single(pb.Outcome_OUTCOME_OK, 1, 3), 6.0 / 7},
		"an error costs what it took": {&pb.Budget{ComputeSeconds: 99}, single(pb.Outcome_OUTCOME_ERROR, math.NaN(), 0.125), 0.2},
		"so does an interrupted pull": {&pb.Budget{ComputeSeconds: 99}, single(pb.Outcome_OUTCOME_INTERRUPTED, 1, 0.5), 0.5},
	} {
		s := start(t, func(s *pb.StudySpec) { s.Budget, s.Arms[1].Slots = test.budget, 2 })
		s.pull(ok(1))
		s.pull(test.second)
		if got := s.Status().GetArms()[1].GetShare(); math.Abs(got-test.share) > 1e-9 {
			t.Errorf("%s: the second arm's share is %v, want %v", name, got, test.share)
		}
	}
}

func TestOutcomes(t *testing.T) {
	s := start(t, unchanged)
	for _, value := range []float64{math.NaN(), math.Inf(-1), -1e20} {
		s.pull(ok(value))
	}
	s.pull(single(pb.Outcome_OUTCOME_ERROR, -5, 1))
	if s.Best() != nil {
		t.Fatalf("the best is %v", s.Best())
	}
	s.pull(single(pb.Outcome_OUTCOME_INTERRUPTED, 3, 10))
	want := &pb.Counts{NoSolution: 3, Error: 1, Interrupted: 1}
	if status := s.Status(); !proto.Equal(status.GetCounts(), want) || status.GetPulls() != 4 || status.GetComputeSeconds() != 14 || s.Best().GetValue() != 3 {
		t.Fatal(status)
	}
}

func TestBadReportChangesNothing(t *testing.T) {
	s := start(t, unchanged)
	lease := s.grant()
	s.TakeEvents()
	for name, report := range map[string]*pb.Report{
		"a best without its solution": ok(1),
		"uneven columns":              {Outcomes: []pb.Outcome{pb.Outcome_OUTCOME_ERROR}},
		"too many results":            {Outcomes: []pb.Outcome{2, 2}, Values: []float64{1, 1}, Seconds: []float32{1, 1}},
		"no outcome":                  single(0, math.NaN(), 1),
		"negative time":               single(pb.Outcome_OUTCOME_NO_SOLUTION, 0, -1),
	} {
		if _, err := s.Report(0, worker, lease, report, ""); err == nil || len(s.TakeEvents()) > 0 {
			t.Errorf("%s was taken", name)
		}
	}
}

func TestProofs(t *testing.T) {
	for name, test := range map[string]struct {
		proof  pb.Proof
		budget *pb.Budget
		reason pb.EndReason
		answer string
	}{
		"declared":             {pb.Proof_PROOF_DECLARED, &pb.Budget{Pulls: 9}, pb.EndReason_END_REASON_PROVED, "solution"},
		"infeasible":           {pb.Proof_PROOF_INFEASIBLE, &pb.Budget{Pulls: 9}, pb.EndReason_END_REASON_INFEASIBLE, ""},
		"optimal":              {pb.Proof_PROOF_OPTIMAL, &pb.Budget{TimeSeconds: 9}, pb.EndReason_END_REASON_PROVED, ""},
		"optimal, under pulls": {pb.Proof_PROOF_OPTIMAL, &pb.Budget{Pulls: 9}, pb.EndReason_END_REASON_UNSPECIFIED, ""},
	} {
		s := start(t, func(s *pb.StudySpec) { s.Budget = test.budget })
		report := single(pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), 1)
		report.Proof = test.proof
		s.pull(report)
		if status := s.Status(); status.GetEndReason() != test.reason || status.GetAnswerSha256() != test.answer || status.GetForecast().GetChance() != 0 {
			t.Errorf("%s: %v", name, status)
		}
	}
}

func TestImproverWaitsForTheBestAndKeepsWhatItWasGiven(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { s.Arms[0].Command = "improve {incumbent}" })
	s.pull(single(pb.Outcome_OUTCOME_NO_SOLUTION, math.NaN(), 1))
	s.pull(ok(9))
	if arms := s.Status().GetArms(); arms[0].GetPulls() != 0 {
		t.Fatal(arms)
	}
	if _, err := s.Report(0, worker, s.grant(), ok(8), "better"); err != nil {
		t.Fatal(err)
	}
	want := &pb.Incumbent{Value: 9, SolutionSha256: "solution"}
	if best := s.Best(); best.GetArm() != "a" || !proto.Equal(best.GetGiven(), want) || !slices.Contains(s.Solutions(), "solution") {
		t.Fatal(best, s.Solutions())
	}
}

func TestNoticesAreToldOnce(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) { s.Policy.Name = "naive-pac" })
	for range 30 {
		report := ok(1)
		report.Notices = []*pb.Notice{{Kind: pb.NoticeKind_NOTICE_KIND_ERROR, Output: strings.Repeat("é", 1<<20) + "end"}}
		s.pull(report)
	}
	notices := s.Status().GetNotices()
	if len(notices) != 5 || !strings.Contains(notices[0].GetText(), "needs 1754 pulls") || !strings.Contains(notices[4].GetText(), "ignore its seed") {
		t.Fatalf("%d notices, the first %v", len(notices), notices[0])
	}
	if encoded, err := proto.Marshal(notices[1]); err != nil || len(encoded) > 4096 || !strings.HasSuffix(notices[1].GetOutput(), "end") {
		t.Fatalf("an error takes %d bytes: %v", len(encoded), err)
	}
}

func TestWorkersTroubleIsToldOnceWhateverDirectoryItNames(t *testing.T) {
	s := start(t, func(*pb.StudySpec) {})
	for _, dir := range []string{"pull-3774391763", "pull-380301943"} {
		s.pull(&pb.Report{Trouble: "the disk under " + dir + " is full"})
	}
	if notices := s.Status().GetNotices(); len(notices) != 1 {
		t.Fatalf("notices: %v", notices)
	}
}

func TestCertifiedAnswerEndsTheStudy(t *testing.T) {
	s := start(t, func(s *pb.StudySpec) {
		s.Policy = &pb.Policy{Name: "naive-pac", Options: map[string]string{"epsilon": "0.5", "delta": "0.5", "bounds": "0,10"}}
	})
	for s.Open() {
		lease := s.grant()
		if _, err := s.Report(0, worker, lease, ok(float64(7-4*lease.Arm)), "solution"); err != nil {
			t.Fatal(err)
		}
	}
	got := s.Recommendation()
	if s.Brief().GetEndReason() != pb.EndReason_END_REASON_DECIDED || got.GetArm() != "b" || got.GetMean() != 3 || got.GetLow() > 3 || got.GetHigh() < 3 || !got.GetCertified() {
		t.Fatal(s.Brief())
	}
}

// FuzzApply feeds a study any stored block: it may be refused, and must not panic.
func FuzzApply(f *testing.F) {
	improving := func(s *pb.StudySpec) { s.Policy, s.Arms[1].Command = nil, "b {best}" }
	s := start(f, improving)
	s.pull(ok(5))
	s.pull(failure())
	s.Lose(0, s.grant(), true)
	s.pull(ok(4))
	s.Stop(0)
	seed, err := proto.Marshal(&storev1.Block{Events: s.TakeEvents()})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, stored []byte) {
		block, s := &storev1.Block{}, start(t, improving)
		if proto.Unmarshal(stored, block) != nil {
			return
		}
		for _, event := range block.GetEvents() {
			if s.Apply(event) != nil {
				return
			}
		}
		if status := s.Status(); status.GetPendingPulls() < 0 {
			t.Fatal(status)
		}
	})
}

func TestAnUnknownEventIsAnError(t *testing.T) {
	event := &storev1.Event{}
	must.Succeed(t, proto.Unmarshal(protowire.AppendBytes(protowire.AppendTag(nil, 99, protowire.BytesType), nil), event))
	if s := start(t, unchanged); s.Apply(event) == nil || s.Apply(&storev1.Event{ElapsedSeconds: 1}) != nil {
		t.Fatal("only an event that holds nothing but the clock may change nothing")
	}
}

package fleet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	pb "github.com/jackpot-search/jackpot/proto/jackpot/v1"
	"github.com/jackpot-search/jackpot/server/internal/fleet"
	"github.com/jackpot-search/jackpot/server/study"
)

// world is a fleet with a model of all that surrounds it: a disk, a clock, workers and their streams.
type world struct {
	t       testing.TB
	random  *rand.Rand
	fleet   *fleet.Fleet
	now     float64
	booted  float64
	studies []*tracked
	workers []*modelWorker
	// solve gives a pull's outcome, value and seconds.
	solve func(w *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64)
	// files is what the disk holds, and pendingFiles what the next commit adds.
	files, pendingFiles map[string]bool
}

// tracked is a study with what the disk holds of it.
type tracked struct {
	*study.Study
	id     uint64
	record *storev1.Study
	log    []*storev1.Event
	audit  audit
}

type modelWorker struct {
	name   string
	hello  *pb.Hello
	stream *stream
	arms   map[[2]uint64]string
	leases []*pb.Lease
	// unacknowledged reports, with their solutions
	reports   []*pb.Report
	solutions map[*pb.Report]string
	cancelled map[string]bool
	// busyUntil is when each running lease ends, for worlds that run in time.
	busyUntil map[*pb.Lease]float64
}

type stream struct {
	session fleet.Session
	inbox   []*pb.WorkResponse
	evicted bool
}

func (s *stream) Deliver(messages ...*pb.WorkResponse) { s.inbox = append(s.inbox, messages...) }
func (s *stream) Evict()                               { s.evicted = true }

func newWorld(t testing.TB, seed uint64) *world {
	return &world{
		t: t, random: rand.New(rand.NewPCG(seed, 1)), fleet: fleet.New(fleet.Config{}),
		files: map[string]bool{}, pendingFiles: map[string]bool{},
		solve: func(_ *modelWorker, _ string, seed int32) (pb.Outcome, float64, float64) {
			return pb.Outcome_OUTCOME_OK, float64(seed % 1000), 1
		},
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func commandArms(names ...string) []*pb.Arm {
	arms := make([]*pb.Arm, len(names))
	for i, name := range names {
		arms[i] = &pb.Arm{Name: name, Command: "solve {seed}"}
	}
	return arms
}

func (w *world) create(spec *pb.StudySpec) *tracked {
	if spec.GetGoal() == pb.Goal_GOAL_UNSPECIFIED {
		spec.Goal = pb.Goal_GOAL_MINIMIZE
	}
	id := uint64(len(w.studies) + 1)
	record, err := study.NewRecord(id, fmt.Sprint("study", id), spec, w.random.Uint64())
	w.must(err)
	s := &tracked{id: id, record: record}
	s.Study = w.replay(s, record)
	w.studies = append(w.studies, s)
	w.fleet.Add(s.Study)
	return s
}

func (w *world) replay(s *tracked, record *storev1.Study) *study.Study {
	replayed, err := study.New(study.Config{Record: record})
	w.must(err)
	for _, event := range s.log {
		w.must(replayed.Apply(event))
	}
	return replayed
}

// update changes a study's spec and commits.
func (w *world) update(s *tracked, change func(*pb.StudySpec)) error {
	w.commit()
	spec := proto.CloneOf(s.record.GetSpec())
	change(spec)
	revision, err := study.NewRevision(s.Record(), spec)
	w.must(err)
	record, err := s.Revise(revision)
	if err != nil || record == nil {
		return err
	}
	rebuilt := w.replay(s, record)
	w.must(rebuilt.InheritFrom(s.Study))
	s.Study, s.record = rebuilt, record
	w.fleet.Add(rebuilt)
	w.commit()
	return nil
}

// commit stores the events, checks each against the audit, and delivers the messages.
func (w *world) commit() {
	output := w.fleet.Flush()
	for hash := range w.pendingFiles {
		w.files[hash] = true
	}
	clear(w.pendingFiles)
	for _, change := range output.Changes {
		s := w.studies[change.Study-1]
		s.log = append(s.log, change.Events...)
		w.must(s.audit.enter(s.record, change.Events, w.files))
	}
	for _, delivery := range output.Deliveries {
		delivery.To.Deliver(delivery.Messages...)
	}
}

// crash loses all that is not committed, and starts a new coordinator.
func (w *world) crash() {
	w.fleet, w.booted = fleet.New(fleet.Config{}), w.now
	clear(w.pendingFiles)
	for _, worker := range w.workers {
		worker.stream = nil
	}
	for _, s := range w.studies {
		s.Study = w.replay(s, s.record)
		w.fleet.Add(s.Study)
	}
}

func (w *world) wait(seconds float64) {
	w.now += seconds
	w.fleet.SetTime(w.now - w.booted)
	w.fleet.Tick()
}

func (w *world) addWorker(name string, slots int32, labels ...string) *modelWorker {
	worker := &modelWorker{name: name, hello: &pb.Hello{Name: name, Slots: slots, Labels: labels}}
	w.workers = append(w.workers, worker)
	w.reboot(worker)
	w.connect(worker)
	return worker
}

// reboot replaces a worker's process, without a word to the coordinator.
func (w *world) reboot(worker *modelWorker) {
	worker.hello.Id = fmt.Sprint(worker.name, w.random.Uint64())
	*worker = modelWorker{
		name: worker.name, hello: worker.hello, arms: map[[2]uint64]string{},
		solutions: map[*pb.Report]string{}, cancelled: map[string]bool{}, busyUntil: map[*pb.Lease]float64{},
	}
}

func (w *world) kill(worker *modelWorker) {
	w.disconnect(worker, false)
	w.reboot(worker)
}

func (w *world) connect(worker *modelWorker) {
	hello := proto.CloneOf(worker.hello)
	for _, lease := range worker.leases {
		hello.Held = append(hello.Held, lease.GetId())
	}
	for _, report := range worker.reports {
		hello.Held = append(hello.Held, report.GetLease())
	}
	worker.stream = &stream{}
	worker.stream.session = w.fleet.Attach(hello, worker.stream)
}

func (w *world) disconnect(worker *modelWorker, orderly bool) {
	if worker.stream != nil {
		w.fleet.Detach(worker.stream.session, orderly)
		worker.stream = nil
	}
}

func keyOf(id *pb.LeaseID) string { return fmt.Sprint(id.GetStudy(), "/", id.GetNumber()) }

func (w *world) readMessages(worker *modelWorker) {
	if worker.stream == nil {
		return
	}
	for _, message := range worker.stream.inbox {
		for _, lease := range message.GetLeases() {
			if lease.GetDefinition() != nil {
				worker.arms[[2]uint64{lease.GetId().GetStudy(), uint64(lease.GetArm())}] = lease.GetDefinition().GetName()
			}
			worker.leases = append(worker.leases, lease)
		}
		for _, id := range message.GetAcknowledged() {
			worker.reports = slices.DeleteFunc(worker.reports, func(report *pb.Report) bool {
				if keyOf(report.GetLease()) != keyOf(id) {
					return false
				}
				w.must(w.studies[id.GetStudy()-1].audit.checkAcknowledged(report))
				return true
			})
		}
		for _, id := range message.GetCancelled() {
			worker.cancelled[keyOf(id)] = true
		}
	}
	worker.stream.inbox = nil
}

func (worker *modelWorker) armOf(lease *pb.Lease) string {
	return worker.arms[[2]uint64{lease.GetId().GetStudy(), uint64(lease.GetArm())}]
}

func solutionOf(seed int32) string { return fmt.Sprint("solution of ", seed) }

// finish runs up to so many pulls of a lease, and keeps the report.
func (w *world) finish(worker *modelWorker, lease *pb.Lease, pulls int) *pb.Report {
	worker.leases = slices.DeleteFunc(worker.leases, func(other *pb.Lease) bool { return other == lease })
	report := &pb.Report{Lease: lease.GetId()}
	sign := signOf(w.studies[lease.GetId().GetStudy()-1].record)
	toBeat := math.Inf(-1)
	if lease.Best != nil {
		toBeat = sign * lease.GetBest()
	}
	for _, seed := range lease.GetSeeds()[:min(pulls, len(lease.GetSeeds()))] {
		outcome, value, seconds := w.solve(worker, worker.armOf(lease), seed)
		if worker.cancelled[keyOf(lease.GetId())] {
			outcome = pb.Outcome_OUTCOME_INTERRUPTED
		}
		report.Outcomes, report.Values, report.Seconds = append(report.Outcomes, outcome), append(report.Values, value), append(report.Seconds, float32(seconds))
		if sign*value > toBeat {
			toBeat, worker.solutions[report] = sign*value, solutionOf(seed)
		}
		if outcome == pb.Outcome_OUTCOME_ERROR || outcome == pb.Outcome_OUTCOME_INTERRUPTED {
			break
		}
	}
	worker.reports = append(worker.reports, report)
	return report
}

// speak sends a heartbeat and reports, unless the stream is gone.
func (w *world) speak(worker *modelWorker, reports ...*pb.Report) {
	if worker.stream == nil {
		return
	}
	if !w.fleet.Heartbeat(worker.stream.session, &pb.WorkRequest{}) {
		worker.stream = nil
		return
	}
	for _, report := range reports {
		w.must(w.fleet.Report(worker.stream.session, proto.CloneOf(report), worker.solutions[report]))
		if w.studies[report.GetLease().GetStudy()-1].Keeps(worker.solutions[report]) {
			w.pendingFiles[worker.solutions[report]] = true
		}
	}
}

// step lets time pass in a world without faults: workers run their leases in order, in real seconds.
func (w *world) step(seconds float64) {
	w.wait(seconds)
	for _, worker := range w.workers {
		w.speak(worker)
		if worker.stream == nil {
			w.connect(worker)
		}
		for _, lease := range slices.Clone(worker.leases) {
			if until, running := worker.busyUntil[lease]; worker.cancelled[keyOf(lease.GetId())] || running && until <= w.now {
				delete(worker.busyUntil, lease)
				w.finish(worker, lease, math.MaxInt)
			}
		}
		w.speak(worker, worker.reports...)
	}
	w.commit()
	for _, worker := range w.workers {
		w.readMessages(worker)
		w.startLeases(worker)
	}
}

func (w *world) startLeases(worker *modelWorker) {
	free := worker.hello.GetSlots()
	for _, lease := range worker.leases {
		if free -= max(1, w.studies[lease.GetId().GetStudy()-1].Definition(int(lease.GetArm())).GetSlots()); free < 0 {
			return
		}
		if _, running := worker.busyUntil[lease]; !running {
			worker.busyUntil[lease] = w.now
			for _, seed := range lease.GetSeeds() {
				_, _, seconds := w.solve(worker, worker.armOf(lease), seed)
				worker.busyUntil[lease] += seconds
			}
		}
	}
}

// runUntil steps until a condition holds.
func (w *world) runUntil(seconds float64, done func() bool) {
	w.t.Helper()
	const maxSteps = 100_000
	for range maxSteps {
		if w.step(seconds); done() {
			return
		}
	}
	w.t.Fatalf("no end in sight: %v", w.studies[0].Brief())
}

func (s *tracked) ended() bool { return s.State() != pb.State_STATE_RUNNING }

func (s *tracked) arm(name string) *pb.ArmStatus {
	arms := s.Status().GetArms()
	return arms[slices.IndexFunc(arms, func(arm *pb.ArmStatus) bool { return arm.GetName() == name })]
}

package fleet_test

import (
	"cmp"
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
	// byID has the instances of sets too, and openings those that wait to be built.
	byID     map[uint64]*tracked
	openings []fleet.Opening
	// refunded is set once a worker has been set aside for giving no values.
	refunded bool
	workers  []*modelWorker
	// solve gives a pull's outcome, value and seconds.
	solve func(w *modelWorker, arm string, seed int32) (pb.Outcome, float64, float64)
	// amend, if set, may change a report before it is kept. The arm is named as for solve.
	amend func(arm string, report *pb.Report)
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
	reports            []*pb.Report
	solutions          map[*pb.Report]string
	cancelled, stopped map[string]bool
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
		byID: map[uint64]*tracked{}, files: map[string]bool{}, pendingFiles: map[string]bool{},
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
	w.studies, w.byID[id] = append(w.studies, s), s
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
	w.openInstances()
	output := w.fleet.Flush()
	w.openings = output.Openings
	for hash := range w.pendingFiles {
		w.files[hash] = true
	}
	clear(w.pendingFiles)
	for _, change := range output.Changes {
		s := w.byID[change.Study]
		s.log = append(s.log, change.Events...)
		w.refunded = w.refunded || slices.ContainsFunc(change.Events, func(event *storev1.Event) bool { return event.GetRefunded() != nil })
		w.must(s.audit.enter(s.record, change.Events, w.files))
	}
	for _, delivery := range output.Deliveries {
		delivery.To.Deliver(delivery.Messages...)
	}
}

// openInstances does what the coordinator does between two commits.
func (w *world) openInstances() {
	for _, opening := range w.openings {
		set := w.byID[opening.Set.Record().GetId()]
		if set.Study != opening.Set {
			set.CancelTurn(int(opening.Record.GetPosition()))
			continue
		}
		record := opening.Record
		instance := cmp.Or(w.byID[record.GetId()], &tracked{id: record.GetId()})
		if rebuilt := w.replay(instance, record); set.BeginTurn(w.now-w.booted, rebuilt) {
			w.fleet.Remove(instance.id)
			instance.Study, instance.record, w.byID[instance.id] = rebuilt, record, instance
			w.fleet.Add(rebuilt)
		}
	}
}

// crash loses all that is not committed, and starts a new coordinator.
func (w *world) crash() {
	w.fleet, w.booted = fleet.New(fleet.Config{}), w.now
	clear(w.pendingFiles)
	for _, worker := range w.workers {
		worker.stream = nil
	}
	w.openings = nil
	for _, s := range w.studies {
		s.Study = w.replay(s, s.record)
		for _, id := range s.OpenTurns() {
			instance := w.byID[id]
			instance.Study = w.replay(instance, instance.record)
			w.fleet.Add(instance.Study)
			s.Adopt(instance.Study)
		}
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
		solutions: map[*pb.Report]string{}, cancelled: map[string]bool{}, stopped: map[string]bool{}, busyUntil: map[*pb.Lease]float64{},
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
				w.must(w.byID[id.GetStudy()].audit.checkAcknowledged(report, w.refunded))
				return true
			})
		}
		for _, id := range message.GetStopped() {
			worker.stopped[keyOf(id.GetLease())] = true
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

// nameOf puts the name of a set's instance before that of the arm.
func (w *world) nameOf(worker *modelWorker, lease *pb.Lease) string {
	return w.byID[lease.GetId().GetStudy()].record.GetInstance().GetName() + worker.armOf(lease)
}

func (w *world) solveOn(worker *modelWorker, lease *pb.Lease, seed int32) (pb.Outcome, float64, float64) {
	return w.solve(worker, w.nameOf(worker, lease), seed)
}

func solutionOf(seed int32) string { return fmt.Sprint("solution of ", seed) }

// finish runs up to so many pulls of a lease, and keeps the report.
func (w *world) finish(worker *modelWorker, lease *pb.Lease, pulls int) *pb.Report {
	worker.leases = slices.DeleteFunc(worker.leases, func(other *pb.Lease) bool { return other == lease })
	report := &pb.Report{Lease: lease.GetId()}
	sign := signOf(w.byID[lease.GetId().GetStudy()].record)
	toBeat := math.Inf(-1)
	if lease.Best != nil {
		toBeat = sign * lease.GetBest()
	}
	for _, seed := range lease.GetSeeds()[:min(pulls, len(lease.GetSeeds()))] {
		outcome, value, seconds := w.solveOn(worker, lease, seed)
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
	if w.amend != nil {
		w.amend(w.nameOf(worker, lease), report)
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
		if w.byID[report.GetLease().GetStudy()].Keeps(worker.solutions[report]) {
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
		if free -= max(1, w.byID[lease.GetId().GetStudy()].Definition(int(lease.GetArm())).GetSlots()); free < 0 {
			return
		}
		if _, running := worker.busyUntil[lease]; !running {
			worker.busyUntil[lease] = w.now
			for _, seed := range lease.GetSeeds() {
				_, _, seconds := w.solveOn(worker, lease, seed)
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

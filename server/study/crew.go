package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// A program counts as attached for this long after it asked, and while it holds a lease.
const askerPatience = 10.0

// Worker is what a study needs to know of one.
type Worker struct {
	// ID is never zero.
	ID     uint64
	Name   string
	Slots  int
	Labels []string
	// EndsAt is when it must have handed in its work, or zero.
	EndsAt float64
	// Local is set where it ends with the coordinator's process.
	Local bool
	// External is set for a caller of Ask, which runs the arms that stream workers cannot.
	External bool
}

// need is what an arm asks of a worker. Arms with equal needs share one.
type need struct {
	labels   []string
	slots    int
	timeout  float64
	external bool

	live  bool   // an arm that is not dropped has it
	unmet string // why no attached worker meets it, as of the last review
}

func needOf(arm *jackpotv1.Arm) *need {
	return &need{labels: arm.GetRequires(), slots: spec.Slots(arm), timeout: arm.GetTimeoutSeconds(), external: spec.KindOf(arm) == spec.External}
}

func (n *need) metBy(worker *Worker, now float64) bool {
	if n.external || worker.External {
		return n.external == worker.External
	}
	return n.slots <= worker.Slots && n.hasLabels(worker) && (worker.EndsAt == 0 || now+n.timeout <= worker.EndsAt)
}

func (n *need) hasLabels(worker *Worker) bool {
	for _, label := range n.labels {
		if !slices.Contains(worker.Labels, label) {
			return false
		}
	}
	return true
}

// crew is what a study knows of its workers. None of it is stored.
type crew struct {
	now     float64
	workers []*Worker
	// attached is set while somebody can run an arm: the time budget runs only then.
	attached bool
	// askedUntil is when the last caller of Ask stops counting as attached.
	askedUntil float64
	// hopelessSince is when every arm was first found unable to give a value, or zero.
	hopelessSince float64
	// listenedAt is when the leases were last searched for a silent resident.
	listenedAt float64
	health     map[uint64]*health
	refusals   map[int]int // by arm, the workers that cannot start it
}

// advance moves the clocks.
func (s *Study) advance(now float64) {
	if now <= s.crew.now {
		return
	}
	if s.crew.attached && s.Open() {
		s.elapsed += now - s.crew.now
	}
	s.crew.now = now
}

// TakesAsks reports whether the study has an arm for Ask.
func (s *Study) TakesAsks() bool {
	return slices.ContainsFunc(s.needs, func(n *need) bool { return n.external })
}

// Asked says that a program wants pulls.
func (s *Study) Asked(now float64) {
	s.advance(now)
	absent := now >= s.crew.askedUntil
	s.crew.askedUntil = now + askerPatience
	if absent {
		s.Review(now, s.crew.workers)
	}
}

// Review tells the study which workers are attached; the study keeps the slice. It sets aside the
// arms that none can run, and ends the study where a limit is reached or nothing works. Call it
// when the workers change, and several times a second.
func (s *Study) Review(now float64, workers []*Worker) {
	s.advance(now)
	s.crew.workers = workers
	if !s.Open() {
		return
	}
	anybody := len(workers) > 0
	for _, n := range s.needs {
		n.unmet = s.whyUnmet(n)
		anybody = anybody || n.unmet == ""
	}
	s.crew.attached = false
	for i := range s.arms {
		a := &s.arms[i]
		if a.dropped {
			continue
		}
		reason := a.need.unmet
		if reason == "" {
			reason = s.refusedByAll(i)
		}
		// With nobody there, no arm is worse off than another, and plans can stand.
		if anybody && reason != a.noWorker {
			s.emit(&storev1.Event{Change: &storev1.Event_Aside{Aside: &storev1.Aside{Arm: int32(i), Reason: reason}}})
		}
		s.crew.attached = s.crew.attached || reason == "" && !a.aside
	}
	// A worker near the end of its allocation takes nothing new, but what it has still runs.
	s.crew.attached = s.crew.attached || len(workers) > 0 && s.pending.slots > 0
	if s.crew.now-s.crew.listenedAt >= silenceSeconds/2 {
		s.crew.listenedAt = s.crew.now
		s.warnOfSilentResidents(silenceSeconds)
	}
	s.failIfHopeless()
	s.settle()
	// Often enough that a crash forgets little of the time spent, and ever less often.
	if s.elapsed-s.lastLogged > max(1, s.elapsed/1000) {
		s.emit(&storev1.Event{})
	}
}

func (s *Study) whyUnmet(n *need) string {
	if n.external {
		return s.whyNoAsker()
	}
	labelled, wide := false, false
	for _, worker := range s.crew.workers {
		if n.metBy(worker, s.crew.now) {
			return ""
		}
		if n.hasLabels(worker) {
			labelled, wide = true, wide || worker.Slots >= n.slots
		}
	}
	switch {
	case len(s.crew.workers) == 0:
		return "no worker is attached"
	case !labelled:
		return "no worker has the label " + strings.Join(n.labels, " and ")
	case !wide:
		return fmt.Sprintf("no worker has the %d slots that a pull takes", n.slots)
	default:
		return fmt.Sprintf("a pull's timeout of %v does not fit in the time that any worker has left", spec.Duration(n.timeout))
	}
}

func (s *Study) whyNoAsker() string {
	if s.crew.now < s.crew.askedUntil {
		return ""
	}
	for _, lease := range s.leases {
		if lease.AskSeconds > 0 && !lease.lost {
			return ""
		}
	}
	return "no program is asking for pulls"
}

// waitingFor says why a running study gets nowhere, or nothing where it does.
func (s *Study) waitingFor() string {
	if s.crew.attached {
		return ""
	}
	for i := range s.arms {
		a := &s.arms[i]
		if a.dropped || a.Improver && s.best == nil {
			continue
		}
		if len(s.crew.workers) == 0 {
			return "waiting: " + s.whyUnmet(a.need)
		}
		if reason := s.whyAside(a); reason != "" {
			return fmt.Sprintf("waiting: arm %q cannot run: %s", a.Def.GetName(), reason)
		}
	}
	return ""
}

// suits reports whether a worker meets the needs of some arm.
func (s *Study) suits(worker *Worker) bool {
	return slices.ContainsFunc(s.needs, func(n *need) bool { return n.metBy(worker, s.crew.now) })
}

func (s *Study) capableWorkers() int {
	count := 0
	for _, worker := range s.crew.workers {
		if s.suits(worker) {
			count++
		}
	}
	return count
}

// anyCapable reports whether an attached worker that meets an arm's needs passes a test of its
// health, which is nil where the study has not heard from it.
func (s *Study) anyCapable(arm int, test func(*health) bool) bool {
	return slices.ContainsFunc(s.crew.workers, func(worker *Worker) bool {
		return s.arms[arm].need.metBy(worker, s.crew.now) && test(s.crew.health[worker.ID])
	})
}

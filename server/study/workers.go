package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// A program counts as attached for this long after it asked, and while it holds a lease.
const askerAttachedSeconds = 10.0

// TroubleSeconds is how long a worker that has trouble of its own gets no leases.
const TroubleSeconds = 2.0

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
	// Waiting is the lease, of any study, that has needed more than the worker's idle slots since
	// WaitingSince, or nil. It needs Lacking more.
	Waiting      *Lease
	WaitingSince float64
	Lacking      int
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

// workerPool is what a study knows of the workers.
type workerPool struct {
	now  float64
	list []*Worker
	// attached is set while somebody can run an arm: the time budget runs only then.
	attached bool
	// askedUntil is when the last caller of Ask stops counting as attached.
	askedUntil float64
	// servedAt is when the study last had a slot or was offered one, and busyElsewhere is set where
	// that is long ago. Its time then stands still.
	servedAt      float64
	busyElsewhere bool

	health  map[uint64]*health
	refused map[int]bool   // the arms that some worker cannot start
	timings map[int]timing // by arm
	// soleReporter has, by family, the one worker with results for it, or nil once there are more.
	soleReporter map[int]*health
}

func (p *workerPool) whyUnmet(n *need, study *stored) string {
	if n.external {
		if p.now < p.askedUntil || study.hasAskedLease() {
			return ""
		}
		return "no program is asking for pulls"
	}
	labelled, wide := false, false
	for _, worker := range p.list {
		if n.metBy(worker, p.now) {
			return ""
		}
		if n.hasLabels(worker) {
			labelled, wide = true, wide || worker.Slots >= n.slots
		}
	}
	switch {
	case len(p.list) == 0:
		return "no worker is attached"
	case !labelled:
		return "no worker has the label " + strings.Join(n.labels, " and ")
	case !wide:
		return fmt.Sprintf("no worker has the %d slots that a pull takes", n.slots)
	default:
		return fmt.Sprintf("a pull's timeout of %v does not fit in the time that any worker has left", spec.Duration(n.timeout))
	}
}

// noteService works out whether other studies hold all the slots.
func (p *workerPool) noteService(served bool) {
	const noticeableSeconds = 0.5
	if served || !p.attached || p.now < p.askedUntil {
		p.servedAt = max(p.servedAt, p.now)
	}
	p.busyElsewhere = p.now-p.servedAt > noticeableSeconds
}

// suits reports whether a worker meets one of the needs.
func (p *workerPool) suits(worker *Worker, needs []*need) bool {
	return slices.ContainsFunc(needs, func(n *need) bool { return n.metBy(worker, p.now) })
}

func (p *workerPool) countSuiting(needs []*need) (count int32) {
	for _, worker := range p.list {
		if p.suits(worker, needs) {
			count++
		}
	}
	return count
}

// anyCapable reports whether an attached worker that meets an arm's needs passes a test of its
// health, which is nil where the study has not heard from it.
func (p *workerPool) anyCapable(a *arm, test func(*health) bool) bool {
	return slices.ContainsFunc(p.list, func(worker *Worker) bool { return a.need.metBy(worker, p.now) && test(p.health[worker.ID]) })
}

package asker

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/jackpot-search/jackpot/internal/present/wording"
	"github.com/jackpot-search/jackpot/internal/protocol"
	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

const (
	// batchTime is the age at which a lease takes no further pull, and its results are stored.
	batchTime = 50 * time.Millisecond
	mostPulls = 1000
	// leaseTime is how long the pulls of a lost machine wait before they go to another.
	leaseTime = time.Minute
	// askTimeout lets other calls through while a study has no pull to give.
	askTimeout = 2 * time.Second
)

type asker struct {
	link *link
	// open has the leases by their names, and studies the state of asking by the study's name.
	open    map[string]*lease
	studies map[string]*asked
}

type asked struct {
	// current is the open lease whose further seeds are handed out, or nil.
	current *lease
	// pace is the seconds that a pull of the last batch took, or zero.
	pace float64
	// requestID stays the same until an Ask is answered, so that one that timed out loses no lease.
	requestID string
}

// lease has at most one pull running, so its results are always those of its first seeds, as Tell needs.
type lease struct {
	*jackpotv1.AskResponse
	study   string
	results []*jackpotv1.Result
	// solutionBytes sums the results' solutions, which must fit into one message.
	solutionBytes int
	// handed counts the seeds that the program has had, the last of them at handedAt.
	handed                         int
	grantedAt, renewedAt, handedAt time.Time
}

func (l *lease) running() bool { return l.handed > len(l.results) }

func (l *lease) beatsBest(value float64) bool {
	return l.GetIncumbent() == nil || spec.Better(l.GetGoal(), value, l.GetIncumbent().GetValue())
}

func (l *lease) old() bool { return time.Since(l.grantedAt) >= batchTime }

func (l *lease) handOut() *pull {
	next := &pull{Lease: l.GetLease(), Seed: l.GetSeeds()[l.handed]}
	if l.handed == 0 {
		next.Shared = &shared{
			Arm: l.GetArm(), Params: l.GetParams(), Goal: wording.Goal(l.GetGoal()), BestFile: l.GetIncumbent().GetSolutionSha256(),
			Instance: l.GetInstance().GetName(), InstanceFile: l.GetInstance().GetFile().GetSha256(),
		}
		if best := l.GetIncumbent(); best != nil {
			next.Shared.Best = &best.Value
		}
		if toBeat := l.GetBest(); toBeat != nil {
			next.Shared.ToBeat = &toBeat.Value
		}
	}
	l.handed, l.handedAt = l.handed+1, time.Now()
	return next
}

func (a *asker) ask(ctx context.Context, name string) (reply, error) {
	study := a.studies[name]
	if study == nil {
		study = &asked{requestID: rand.Text()}
		a.studies[name] = study
	}
	if l := study.current; l != nil && !l.running() {
		return reply{Pull: l.handOut()}, nil
	}
	study.current = nil
	var granted *jackpotv1.AskResponse
	err := a.link.call(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		granted, err = a.link.Work.Ask(ctx, a.nextAsk(name))
		return err
	})
	if status.Code(err) == codes.DeadlineExceeded {
		return reply{}, nil
	}
	if err != nil || granted.GetDone() {
		return reply{Done: true}, err
	}
	return reply{Pull: a.openLease(name, granted).handOut()}, nil
}

// nextAsk asks for half a batch's time of pulls. Pulls that run side by side get a lease each.
func (a *asker) nextAsk(name string) *jackpotv1.AskRequest {
	study, size := a.studies[name], 1.0
	if study.pace > 0 && !a.runs(name) {
		size = max(1, min(mostPulls, batchTime.Seconds()/2/study.pace))
	}
	return &jackpotv1.AskRequest{Study: name, RequestId: study.requestID, MaxPulls: int32(size), LeaseSeconds: leaseTime.Seconds()}
}

func (a *asker) openLease(name string, granted *jackpotv1.AskResponse) *lease {
	l, study := &lease{AskResponse: granted, study: name, grantedAt: time.Now(), renewedAt: time.Now()}, a.studies[name]
	a.open[l.GetLease()], study.current, study.requestID = l, l, rand.Text()
	return l
}

// runs reports whether the program has a pull of a study that it has not told.
func (a *asker) runs(study string) bool {
	for _, l := range a.open {
		if l.study == study && l.running() {
			return true
		}
	}
	return false
}

// tell stores at once a new best, an error or a proof, and the last result of a batch.
func (a *asker) tell(ctx context.Context, told *result) (accepted bool, err error) {
	l := a.open[told.Lease]
	if l == nil || !l.running() || l.GetSeeds()[l.handed-1] != told.Seed {
		return false, nil
	}
	if told.Seconds == nil {
		told.Seconds = new(time.Since(l.handedAt).Seconds())
	}
	kept := &jackpotv1.Result{
		Value: told.Value, Solution: told.Solution, Seconds: told.Seconds, Error: protocol.Clip(told.Error), Proved: told.Proved,
	}
	if size := int64(len(told.Solution)); size > spec.MaxInlineBytes {
		kept.Solution = nil
		if err := a.link.call(ctx, func() (err error) {
			kept.SolutionSha256, err = a.link.UploadFrom(ctx, io.NewSectionReader(bytes.NewReader(told.Solution), 0, size))
			return err
		}); err != nil {
			return false, err
		}
	}
	l.results = append(l.results, kept)
	l.solutionBytes += len(told.Solution)
	urgent := told.Solution != nil && l.beatsBest(kept.GetValue()) || l.solutionBytes > spec.MaxInlineBytes || told.Error != "" || told.Proved
	quick := !urgent && l == a.studies[l.study].current && !l.old()
	if quick && l.handed < len(l.GetSeeds()) {
		return true, nil
	}
	accepted, err = a.closeLease(ctx, l, quick && !a.runs(l.study))
	if status.Code(err) == codes.InvalidArgument { // The program may mend the result, and tell it again.
		l.results = l.results[:len(l.results)-1]
	}
	return accepted, err
}

// closeLease stores a lease's results and gives back its other pulls. After an error it stays open.
// With askAhead the same commit grants the next lease, which tend gives back unless it is used.
func (a *asker) closeLease(ctx context.Context, l *lease, askAhead bool) (accepted bool, err error) {
	study := a.studies[l.study]
	if study.current == l {
		study.current = nil
	}
	if len(l.results) > 0 {
		study.pace = time.Since(l.grantedAt).Seconds() / float64(len(l.results))
	}
	request, attempts := &jackpotv1.TellRequest{Study: l.study, Lease: l.GetLease(), Results: l.results}, 0
	if askAhead {
		if accepted, err = a.tellAndAsk(ctx, l); err == nil {
			return accepted, nil
		}
		attempts++ // A plain Tell shows whether only the Ask had to wait.
	}
	err = a.link.call(ctx, func() error {
		answer, err := a.link.Work.Tell(ctx, request)
		// An attempt whose answer was lost may have stored the results, and a repeat is never accepted.
		accepted, attempts = answer.GetAccepted() || attempts > 0, attempts+1
		if len(l.results) == 0 {
			return nil // Nothing is lost, and the lease expires by itself.
		}
		return err
	})
	if err == nil || status.Code(err) == codes.NotFound {
		delete(a.open, l.GetLease())
	}
	return accepted, err
}

func (a *asker) tellAndAsk(ctx context.Context, l *lease) (accepted bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	answer, err := a.link.Work.Tell(ctx, &jackpotv1.TellRequest{Study: l.study, Lease: l.GetLease(), Results: l.results, Next: a.nextAsk(l.study)})
	if err != nil {
		return false, err
	}
	if delete(a.open, l.GetLease()); !answer.GetNext().GetDone() {
		a.openLease(l.study, answer.GetNext())
	}
	return answer.GetAccepted(), nil
}

func (a *asker) closeLeases(ctx context.Context, chosen func(*lease) bool) (err error) {
	for _, l := range a.open {
		if chosen(l) {
			_, failure := a.closeLease(ctx, l, false)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// tend stores the batches that the program has left, and renews the other leases. It ignores
// errors: the lease stays open, so a later call meets them again.
func (a *asker) tend(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_ = a.closeLeases(ctx, func(l *lease) bool { return l.old() && !l.running() })
	for _, l := range a.open {
		if time.Since(l.renewedAt) < leaseTime/3 {
			continue
		}
		_, err := a.link.Work.Tell(ctx, &jackpotv1.TellRequest{Study: l.study, Lease: l.GetLease(), Renew: true})
		if code := status.Code(err); code == codes.Unavailable || code == codes.DeadlineExceeded {
			_ = a.link.redial()
			return
		}
		l.renewedAt = time.Now()
	}
}

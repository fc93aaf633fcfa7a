package meanbandit

import "github.com/jackpot-search/jackpot/policy"

// rounds pulls the surviving arms in turn. A round of one pull each is too short to wait for, so
// rounds overlap: each is judged when it is complete, while later ones are already running.
type rounds struct {
	*policy.Board
	*means
	judge    func()
	queues   []queue
	complete *policy.Floor
	judged   int64
}

func newRounds(setup policy.Setup, bounds policy.Bounds, judge func()) *rounds {
	arms := len(setup.Arms)
	r := &rounds{judge: judge, queues: make([]queue, arms)}
	r.Board = policy.NewBoard(setup, func(arm int) float64 {
		// Survivors tie at 0, and so take turns.
		return min(r.survivorsFirst(arm), 0)
	})
	r.means = newMeans(setup, r.Board, bounds)
	r.complete = policy.NewFloor(arms, func(arm int) (int64, bool) {
		return r.learned[arm].Pulls, !r.eliminated[arm] && !r.Aside(arm)
	})
	return r
}

func (r *rounds) Issue(pulls policy.Span) {
	r.Board.Issue(pulls)
	r.queues[pulls.Arm].issue(pulls)
}

func (r *rounds) Observe(pulls policy.Span, payoffs, costs []float64) {
	r.Board.Observe(pulls, payoffs, costs)
	r.settle(pulls, payoffs)
}

func (r *rounds) Abandon(pulls policy.Span) {
	r.Board.Abandon(pulls)
	r.settle(pulls, nil)
}

func (r *rounds) SetAside(arm int, aside bool) {
	r.Board.SetAside(arm, aside)
	r.complete.Reset()
}

func (r *rounds) settle(pulls policy.Span, payoffs []float64) {
	r.learned[pulls.Arm] = r.learned[pulls.Arm].Plus(r.queues[pulls.Arm].settle(pulls, payoffs, r.bounds))
	if complete := r.complete.Level(); complete != r.judged {
		r.judged = complete
		r.judge()
	}
}

// queue holds an arm's results back until every earlier pull has ended, since counting them as they
// arrive would favour quick runs. It takes constant space: pulls are either before a cut or after it,
// and the cut moves to the newest pull when all before it have ended.
type queue struct {
	cut, end      int64
	before, after pullGroup
}

type pullGroup struct {
	pending int
	results policy.Tally
}

func (q *queue) issue(pulls policy.Span) {
	q.end = pulls.First + int64(pulls.Count)
	q.after.pending += pulls.Count
	if q.before.pending == 0 {
		q.moveCut()
	}
}

// settle ends pulls, without payoffs if they were abandoned, and returns the results that this frees.
func (q *queue) settle(pulls policy.Span, payoffs []float64, bounds policy.Bounds) (freed policy.Tally) {
	early := int(min(max(q.cut-pulls.First, 0), int64(pulls.Count)))
	q.before.pending -= early
	q.after.pending -= pulls.Count - early
	if payoffs != nil {
		q.before.results = q.before.results.Plus(bounds.Tally(payoffs[:early]))
		q.after.results = q.after.results.Plus(bounds.Tally(payoffs[early:]))
	}
	for q.before.pending == 0 && (q.before != pullGroup{} || q.after != pullGroup{}) {
		freed = freed.Plus(q.before.results)
		q.moveCut()
	}
	return freed
}

func (q *queue) moveCut() { q.cut, q.before, q.after = q.end, q.after, pullGroup{} }

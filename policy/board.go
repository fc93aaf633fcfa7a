package policy

// batchDivisor limits a batch to this fraction of the arm's pulls so far, which is too few to move
// its estimates or its exploration term by much.
const batchDivisor = 32

// Board is a policy that pulls the ready arm with the highest score; ties go to the fewest pulls,
// then to the lowest number. It keeps the counts and tallies that scores are made of, and asks for
// a score again only when it may have changed, so a decision takes time logarithmic in the arms.
//
// Policies embed it, directly or through Index or Phased, and override what they need.
type Board struct {
	score   func(arm int) float64
	arms    []boardArm
	overall Tally
	horizon Horizon
	issued  int64

	asideArms   int
	asideIssued int64

	ranking  ranking
	stale    []int
	allStale bool
}

type boardArm struct {
	tally             Tally
	issued, abandoned int64
	aside, stale      bool
}

// NewBoard ranks arms by score, which must not be NaN. An arm is scored again after each call that
// names it, and all are when the best or the lowest payoff or the horizon changes.
func NewBoard(setup Setup, score func(arm int) float64) *Board {
	arms := len(setup.Arms)
	return &Board{score: score, arms: make([]boardArm, arms), ranking: newRanking(arms), allStale: true}
}

// NewRoundRobin returns the uniform baseline, which pulls the arm with the fewest pulls.
func NewRoundRobin(setup Setup) Policy {
	return NewBoard(setup, func(int) float64 { return 0 })
}

// Choose implements Policy.
func (b *Board) Choose(ready func(arm int) bool) (Choice, bool) {
	b.refresh()
	arm := b.ranking.search(1, noArm, ready)
	if arm == noArm {
		return Choice{}, false
	}
	return Choice{Arm: arm, Pulls: b.Batch(arm)}, true
}

// Issue implements Policy.
func (b *Board) Issue(pulls Span) { b.count(pulls.Arm, int64(pulls.Count)) }

// Abandon implements Policy.
func (b *Board) Abandon(pulls Span) {
	b.arms[pulls.Arm].abandoned += int64(pulls.Count)
	b.count(pulls.Arm, -int64(pulls.Count))
}

// Observe implements Policy.
func (b *Board) Observe(pulls Span, payoffs, _ []float64) {
	tally, before := TallyOf(payoffs), b.overall
	b.arms[pulls.Arm].tally = b.arms[pulls.Arm].tally.Plus(tally)
	b.overall = before.Plus(tally)
	b.Rescore(pulls.Arm)
	if b.overall.Record() != before.Record() || b.overall.Lowest != before.Lowest {
		b.RescoreAll()
	}
}

// SetAside implements Policy.
func (b *Board) SetAside(arm int, aside bool) {
	state := &b.arms[arm]
	if state.aside == aside {
		return
	}
	state.aside = aside
	if aside {
		b.asideArms++
		b.asideIssued += state.issued
	} else {
		b.asideArms--
		b.asideIssued -= state.issued
	}
	b.Rescore(arm)
}

// SetHorizon implements Policy.
func (b *Board) SetHorizon(horizon Horizon) {
	b.horizon = horizon
	b.RescoreAll()
}

// Arms is the number of arms.
func (b *Board) Arms() int { return len(b.arms) }

// ActiveArms is the number of arms that are not set aside.
func (b *Board) ActiveArms() int { return len(b.arms) - b.asideArms }

// Aside reports whether an arm is set aside.
func (b *Board) Aside(arm int) bool { return b.arms[arm].aside }

// Issued counts an arm's finished and pending pulls.
func (b *Board) Issued(arm int) int64 { return b.arms[arm].issued }

// Abandoned counts an arm's pulls that never gave a result.
func (b *Board) Abandoned(arm int) int64 { return b.arms[arm].abandoned }

// Tally summarises an arm's finished pulls.
func (b *Board) Tally(arm int) Tally { return b.arms[arm].tally }

// Overall summarises the finished pulls of all arms.
func (b *Board) Overall() Tally { return b.overall }

// Clock is the t of the papers: one more than the finished and pending pulls of all arms.
func (b *Board) Clock() int64 { return b.issued + 1 }

// Budget is the T of the papers: the horizon in pulls, and at least 2 so that its logarithm is positive.
func (b *Board) Budget() int64 { return max(b.horizon.Pulls, 2) }

// Score is an arm's current score.
func (b *Board) Score(arm int) float64 {
	b.refresh()
	return b.ranking.standings[arm].score
}

// Batch is how many pulls an arm may get from one decision. Batches pause at an even share of an
// exact budget, so that arms which tie throughout end within one pull of each other.
func (b *Board) Batch(arm int) int {
	issued := b.arms[arm].issued
	batch := issued / batchDivisor
	if b.horizon.Exact {
		if share := (b.horizon.Pulls - b.asideIssued) / int64(max(b.ActiveArms(), 1)); issued <= share {
			batch = min(batch, share-issued)
		}
	}
	return int(max(batch, 1))
}

// Rescore says that an arm's score may have changed.
func (b *Board) Rescore(arm int) {
	if !b.arms[arm].stale {
		b.arms[arm].stale = true
		b.stale = append(b.stale, arm)
	}
}

// RescoreAll says that any score may have changed.
func (b *Board) RescoreAll() { b.allStale = true }

func (b *Board) count(arm int, pulls int64) {
	b.arms[arm].issued += pulls
	b.issued += pulls
	if b.arms[arm].aside {
		b.asideIssued += pulls
	}
	b.Rescore(arm)
}

func (b *Board) refresh() {
	if b.allStale {
		for arm := range b.arms {
			b.enter(arm)
		}
		b.ranking.updateAll()
	} else {
		for _, arm := range b.stale {
			b.enter(arm)
			b.ranking.updateAbove(arm)
		}
	}
	b.stale, b.allStale = b.stale[:0], false
}

func (b *Board) enter(arm int) {
	state := &b.arms[arm]
	state.stale = false
	b.ranking.enter(arm, standing{score: b.score(arm), issued: state.issued}, state.aside)
}

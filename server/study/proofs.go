package study

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec"
	storev1 "github.com/jackpot-search/jackpot/proto/jackpot/store/v1"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Solvers print one number with different digits, and bounds with as few as six. A difference
// within these shares of the value contradicts nothing.
const proofTolerance, boundTolerance = 1e-6, 1e-5

// claimOf returns what a report's proof says, or nil where it has none that counts.
func (s *stored) claimOf(lease *Lease, report *jackpotv1.Report) *storev1.Proved {
	values := report.GetValues()
	if report.GetProof() == jackpotv1.Proof_PROOF_UNSPECIFIED || len(values) == 0 || report.GetDoubt() != nil {
		return nil
	}
	claim := &storev1.Proved{Proof: report.GetProof(), Arm: int32(lease.Arm)}
	switch value := values[proverOf(report)]; {
	case report.GetProof() == jackpotv1.Proof_PROOF_INFEASIBLE:
	case !math.IsNaN(value):
		claim.Value = &value
	case lease.Given != nil: // It found nothing that beats its cutoff.
		claim.Value = new(lease.Given.GetValue())
	}
	return claim
}

func proverOf(report *jackpotv1.Report) int {
	if report.Prover != nil {
		return int(report.GetProver())
	}
	return len(report.GetValues()) - 1
}

// whyFalse names the pull that contradicts a proof, if any. Payoff is that of a pull that is not
// recorded yet. An unconfirmed value counts too, unless its solution may have been invalid.
func (in *instance) whyFalse(claim *storev1.Proved, payoff float64) string {
	payoff = max(payoff, in.payoffOf(in.best()))
	if pull := in.unconfirmed.GetPull(); judgedByOutputAlone(pull.GetDefinition()) {
		payoff = max(payoff, in.payoffOf(pull))
	}
	if claim == nil || math.IsInf(payoff, -1) {
		return ""
	}
	found := spec.FormatValue(in.sign * payoff)
	if claim.Value == nil {
		return "it claimed that there is no solution, but one was found"
	}
	claimed := in.sign * claim.GetValue()
	if bothWhole(payoff, claimed) && payoff > claimed || payoff-claimed > proofTolerance*math.Abs(payoff)+rounding {
		return fmt.Sprintf("it claimed that nothing beats %s, but %s was found", spec.FormatValue(claim.GetValue()), found)
	}
	return ""
}

// prove records a proof, unless one as strong is known. Output is the hash of the report's solution.
func (s *Study) prove(claim *storev1.Proved, output string) {
	known := s.instance.proof.GetProof()
	strongest := known == jackpotv1.Proof_PROOF_DECLARED || known == jackpotv1.Proof_PROOF_INFEASIBLE
	if claim == nil || claim.GetProof() == known || strongest || s.arms[claim.GetArm()].refuted {
		return
	}
	if s.Best() == nil && (claim.GetProof() == jackpotv1.Proof_PROOF_DECLARED || s.satisfies()) {
		claim.AnswerSha256 = output
	}
	s.emit(&storev1.Event{Change: &storev1.Event_Proved{Proved: claim}})
}

// boundOf turns a reported bound into a payoff, which is infinite for none.
func (s *stored) boundOf(lease *Lease, reported *float64) float64 {
	if reported == nil || !spec.CheckValue(*reported) || s.arms[lease.Arm].refuted {
		return math.Inf(1)
	}
	if lease.Given != nil { // A search under a cutoff has not looked at anything past it.
		return max(s.sign**reported, s.sign*lease.Given.GetValue())
	}
	return s.sign * *reported
}

// tighten records a finished pull's bound where it is its arm's tightest, since that of another arm
// may be withdrawn. A running pull's is stored only where it closes a fiftieth of the study's gap or
// ends the study, so that the log grows slowly.
func (s *Study) tighten(arm int, bound float64, running bool) {
	in := &s.instance
	if own, has := in.bounds[arm]; math.IsInf(bound, 1) || has && bound >= own || running && bound >= in.bound {
		return
	}
	best, step := in.payoffOf(in.best()), math.Abs(bound)/500
	if in.best() != nil {
		step = (in.bound - best) / 50
	}
	closes := in.best() != nil && bound-best <= max(s.budget.GetGap(), rounding)*math.Abs(best)
	if !running || closes || in.bound-bound >= step {
		s.emit(&storev1.Event{Change: &storev1.Event_Bounded{Bounded: &storev1.Bounded{Value: s.sign * bound, Arm: int32(arm)}}})
	}
}

// checkClaims withdraws the proof and the bounds that a value contradicts.
func (s *Study) checkClaims() {
	in := &s.instance
	if why := in.whyFalse(in.proof, math.Inf(-1)); why != "" {
		s.refute(int(in.proof.GetArm()), why, "proved")
	}
	best := in.payoffOf(in.confirmed)
	contradicted := func(bound float64) bool { return best-bound > boundTolerance*math.Abs(best)+rounding }
	if !contradicted(in.bound) {
		return
	}
	for _, arm := range slices.Sorted(maps.Keys(in.bounds)) {
		if bound, stands := in.bounds[arm]; stands && contradicted(bound) {
			s.refute(arm, fmt.Sprintf("it claimed the bound %s, but %s was found", spec.FormatValue(s.sign*bound), spec.FormatValue(s.sign*best)), "bound")
		}
	}
}

// refute stops believing an arm, and lets a study go on that was ending on its word.
func (s *Study) refute(arm int, why, key string) {
	if s.arms[arm].refuted {
		return
	}
	s.blame(arm, fmt.Sprintf("%s, so its proofs and bounds no longer count; check its `%s` and the solver's tolerances", why, key))
	s.emit(&storev1.Event{Change: &storev1.Event_Refuted{Refuted: &storev1.Refuted{Arm: int32(arm)}}})
	s.Reconsider()
}

// The claims of a dropped arm do not count: a mistaken pattern may be why it was changed.

func (s *stored) applyProved(proved *storev1.Proved) error {
	if err := s.checkArm(proved.GetArm()); err != nil || s.arms[proved.GetArm()].Dropped {
		return err
	}
	s.instance.proof = proved
	return nil
}

func (s *stored) applyBounded(bounded *storev1.Bounded) error {
	if err := s.checkArm(bounded.GetArm()); err != nil || s.arms[bounded.GetArm()].Dropped {
		return err
	}
	in := &s.instance
	in.bound = min(in.bound, s.sign*bounded.GetValue())
	in.bounds[int(bounded.GetArm())] = s.sign * bounded.GetValue()
	return nil
}

// applyRefuted covers the arm's whole grid, which shares its patterns.
func (s *stored) applyRefuted(refuted *storev1.Refuted) error {
	if err := s.checkArm(refuted.GetArm()); err != nil {
		return err
	}
	in, family := &s.instance, s.arms[refuted.GetArm()].family
	in.bound = math.Inf(1)
	for i := range s.arms {
		if s.arms[i].family == family {
			s.arms[i].refuted = true
			delete(in.bounds, i)
		} else if bound, has := in.bounds[i]; has {
			in.bound = min(in.bound, bound)
		}
	}
	if in.proof != nil && s.arms[in.proof.GetArm()].refuted {
		in.proof = nil
	}
	return nil
}

// boundingArm is the first arm that has proven the tightest bound.
func (s *stored) boundingArm() int {
	return slices.IndexFunc(s.arms, func(a arm) bool {
		bound, has := s.instance.bounds[a.number]
		return has && bound == s.instance.bound
	})
}

// hasProof reports whether the study has a proof, or an instance of the set has ended on one.
func (s *stored) hasProof() bool { return s.instance.proof != nil || s.set.has(proved) }

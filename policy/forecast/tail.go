package forecast

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/jackpot-search/jackpot/policy/sample"
)

const (
	lowestShape, shapeStep, shapeCount = -1.5, 0.1, 21
	// scaleDoubt is the deviation of the log scale that is left however many pulls there are. It is fitted.
	scaleDoubt = 0.4
	// futures is the number of draws behind a prediction.
	futures = 500
)

// tail is what the best pulls say of the payoffs beyond them.
//
// In a generalized Pareto tail, i times the distance from the i-th best pull to the next is about
// exponential, with the mean scale × i^-shape (Beirlant, Dierckx, Goegebeur and Matthys, "Tail index
// estimation and an exponential regression model", Extremes, 1999).
type tail struct {
	top float64
	// step is the distance between payoffs that come in steps, or else zero. Whole says that all are integers.
	step  float64
	whole bool
	// spacings counts the distances. Their sum under each shape gives the scale, and beliefs is the
	// posterior of the shapes, added up.
	spacings      int
	sums, beliefs [shapeCount]float64
}

func shapeAt(i int) float64 { return lowestShape + shapeStep*(float64(i)+0.5) }

// priorOf is fitted. Most tails thin out, some toward an end, which is a negative shape. The others
// stop short, like the uniform distribution, whose shape is -1.
func priorOf(shape float64) float64 {
	return 0.78*distuv.Normal{Mu: 0, Sigma: 0.3}.Prob(shape) + 0.22*distuv.Normal{Mu: -1, Sigma: 0.1}.Prob(shape)
}

// fitTail uses the better half of sorted pulls.
func fitTail(top []sample.Pull) *tail {
	t := &tail{top: top[0].Payoff, whole: !slices.ContainsFunc(top, func(p sample.Pull) bool { return p.Payoff != math.Round(p.Payoff) })}
	distances := gaps(top)
	switch {
	case len(distances) == 0:
		return t
	case len(distances)+1 < len(top):
		t.step = slices.Min(distances)
	case t.whole:
		t.step = 1
	}
	t.spacings = max(len(top)/2, 1)
	for i := range t.beliefs {
		shape := shapeAt(i)
		t.beliefs[i] = math.Log(priorOf(shape))
		for j := 1; j <= t.spacings; j++ {
			logRank := math.Log(float64(j))
			t.sums[i] += float64(j) * lead(top[j-1].Payoff, top[j].Payoff) * math.Exp(shape*logRank)
			t.beliefs[i] += shape * logRank
		}
		t.sums[i] += t.step * rounding // All these distances may be zero.
		t.beliefs[i] -= float64(t.spacings) * math.Log(t.sums[i])
	}
	total := floats.LogSumExp(t.beliefs[:])
	for i, belief := range t.beliefs {
		t.beliefs[i] = math.Exp(belief - total)
	}
	floats.CumSum(t.beliefs[:], t.beliefs[:])
	return t
}

// beyond describes an improvement of the tail's top, which has these odds. Its Chance is the
// chance that this also beats the known best.
func (t *tail) beyond(known Known, odds float64) Prediction {
	behind := lead(known.Best, t.top)
	switch {
	case t.room(known.Best, known.Ceiling) == 0 || t.spacings == 0 && behind > 0:
		return Prediction{}
	case t.spacings == 0:
		return Prediction{Chance: 1}
	}
	excesses := t.drawExcesses(odds)
	missed, _ := slices.BinarySearch(excesses, behind)
	if excesses = excesses[missed:]; len(excesses) == 0 {
		return Prediction{}
	}
	room := cmp.Or(t.room(known.Best, known.LikelyCeiling()), math.Inf(1))
	gain := func(share float64) float64 {
		return t.plausible(excesses[int(share*float64(len(excesses)))]-behind, room)
	}
	return Prediction{Chance: float64(len(excesses)) / futures, Gain: gain(0.5), Low: gain(0.1), High: gain(0.9)}
}

// room is the largest gain that a ceiling allows.
func (t *tail) room(best, ceiling float64) float64 {
	switch {
	case math.IsInf(ceiling, 1):
		return ceiling
	case t.whole && best == math.Round(best):
		const slack = 1e-6 // Solvers print a bound of 100 as 99.9999999.
		return math.Floor(ceiling - best + slack)
	}
	return lead(ceiling, best)
}

// drawExcesses returns, in rising order, by how much the top is beaten in futures where it is.
func (t *tail) drawExcesses(odds float64) []float64 {
	random, excesses := rand.New(rand.NewPCG(1, 1)), make([]float64, futures)
	doubt := math.Sqrt(1/float64(t.spacings) + scaleDoubt*scaleDoubt)
	for i := range excesses {
		at, _ := slices.BinarySearch(t.beliefs[:shapeCount-1], (float64(i)+0.5)/futures)
		shape, scale := shapeAt(at), t.sums[at]/float64(t.spacings)*math.Exp(random.NormFloat64()*doubt)
		// The ranks that the new top and the old one would have on average, in a history as long as this.
		newRank := random.ExpFloat64() / (1 + odds)
		oldRank := newRank + random.ExpFloat64()
		excesses[i] = scale * (math.Pow(newRank, -shape) - math.Pow(oldRank, -shape)) / shape
	}
	slices.Sort(excesses)
	return excesses
}

// plausible bends a gain below the room that there is, and rounds it up to whole steps.
func (t *tail) plausible(gain, room float64) float64 {
	if !math.IsInf(room, 1) {
		gain = room * math.Tanh(gain/room)
	}
	if t.step > 0 {
		gain = max(t.step, gain-math.Mod(gain, t.step)+t.step)
	}
	return min(gain, room)
}

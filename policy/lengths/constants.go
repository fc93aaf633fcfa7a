package lengths

// Shares of the budget.
const (
	// A pull is quick up to this share of the cost, and of the time.
	quickShare     = 0.02
	quickSpanShare = 0.05
	// The arms' trials take this much together. Where that would make them quick they take more, up to a limit.
	trialShare     = 0.3
	mostTrialShare = 0.4
	// The leader's first long run may last this share of the time, whatever it shows.
	longShare = 0.45
	// Until an arm has had a run end by itself, it keeps this much of an even share of the slots, rounded down.
	sparedShare = 0.4
	// The arms that are not anytime arms get this much, while they trail and while they lead.
	trailingShare = 0.1
	leadingShare  = 0.8
	// A long improver's lead lapses once this much is spent without a gain.
	droughtShare = 0.15
)

// How runs are judged. These and the margins were fitted by replay, and rounded.
const (
	// Ages within this factor count as the same.
	sameAge = 1.3
	// A run is evidence for a stage once its age is within the first factor, and is judged by it within the second.
	reachFactor = 1.15
	judgeFactor = 1.03
	// The gain that an arm borrows from others takes it at most this many units past the best of them.
	overtake = 3
	// What all arms do weighs as much as this many runs of one.
	habitWeight = 4
	// A run is taken to go on gaining this much of what it has for each doubling of its age.
	momentum = 0.25
	// A gain that an arm has not shown yet is in doubt by this many times its size.
	gainDoubt = 1.2
	// The weight of the doubt.
	optimism = 0.8
	// How fast a lead is guessed to fade, for each unit that runs gain.
	fading = 0.25
	// At an age that no run has reached, one that seems stuck may still gain this share of its arm's spread.
	surprise = 0.7
	// A told arm that found nothing in its trial gets this many times as long.
	turnGrowth = 4
)

// How far a run must fall short of a new one to be stopped, in units or as a rate.
const (
	trialMargin = 0.5
	// The second is divided by the number of the longest runs, which alone show what a run may still gain.
	margin, earlyMargin = 0.5, 1.5
)

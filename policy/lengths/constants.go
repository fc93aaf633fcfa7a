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

// How runs are valued. These and the margins were fitted by replay, and rounded.
const (
	// Ages within this factor count as the same.
	sameAge = 1.3
	// The unit is this many typical differences between two runs of one arm.
	unitShare = 1
	// That difference is taken to fall with this power of the age.
	narrowing = 0.5
	// At any one length, the unit is at most this many typical differences at that length.
	widthLimit = 2
	// The weight of an arm's doubt.
	optimism = 0.7
	// A run is taken to go on gaining this much of what it has for each doubling of its age.
	momentum = 0.2
	// How fast a lead fades, for each unit that runs still gain.
	fading = 0.2
	// Beside the recorded runs stands one whose worth grows by this share when its age doubles.
	surprise = 0.9
	// An arm that was stopped young may gain this much more than others did.
	youngOptimism = 0.6
	// Its second turn lasts at least this many times as long as its first.
	turnGrowth = 4
)

// How far a run must fall short of a new one to be stopped, in units or as the logarithm of a rate.
const (
	trialMargin = 0.5
	// The margin is doubled where only one run is older, and tripled where none is.
	margin = 0.8
	// It grows by this much for each halving of the length that a new run could still reach.
	handicap = 4
	// A longer run of an arm that was stopped young must promise this much more again.
	hopeMargin = 1.4
)

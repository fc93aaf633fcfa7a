package lengths

// Shares of the budget.
const (
	// A pull is quick up to this share of the cost, and of the time.
	quickShare     = 0.02
	quickSpanShare = 0.05
	// The arms' trials take this much together, or more where that would make them quick.
	trialShare     = 0.27
	mostTrialShare = 0.4
	// The leader's first long run may last this share of the time, whatever it shows.
	longShare = 0.45
	// The arms that are not anytime arms get this much, while they trail and while they lead.
	trailingShare = 0.1
	droughtShare  = 0.15
	leadingShare  = 0.8
)

// The weights of the rates. They were fitted by replay.
const (
	// A gain of this much of the typical difference between two runs is worth e times the time.
	unitShare = 0.6
	// An arm's rate is raised by this much for its doubt.
	optimism = 0.7
	// A run goes on until its rate is this far below that of a new one, as a logarithm.
	margin = 0.8
	// Beside the recorded runs stands one that gains this many units when its age doubles.
	surprise = 0.65
	// How fast a lead fades, for each unit that runs still gain.
	fading = 0.3
	// An arm that was stopped young may gain this much more than others did.
	youngOptimism = 0.8
	// After the trials, an arm is taken to repeat this much of its latest gain.
	momentum       = 0.4
	fewMargin      = 0.4
	frontierMargin = 1.2
	handicap       = 3
	stallShare     = 0.9
	hopeMargin     = 1
	turnGrowth     = 3
	slopeShare     = 0.35
	shortPenalty   = 0.05
	fewPenalty     = 0.1
	narrowing      = 0.5
	agePower       = 2
	youngest       = 1
	widthSlack     = 1.2
	// A trial is lost by this many units.
	trialMargin = 0.6
)

// Ages within this factor count as the same.
const sameAge = 1.3

package policy

// Timer is a policy that also decides how long pulls last. Times are in seconds, and a pull's cost
// is its seconds times its arm's slots.
//
// Like Choose, Plan, Length and Review are not replayed after a restart, so they must not change
// what the policy knows.
type Timer interface {
	Policy

	// ObserveRun tells more about a finished pull that ran for long enough to be seen running. It
	// comes just before the Observe whose last pull that is.
	ObserveRun(run Run)

	// Plan says where the study stands. It comes before each Choose, Length and Review, and is cheap.
	Plan(now Situation)

	// Length is how long a new pull should last, for an arm that must be told beforehand.
	Length(arm int) (seconds float64)

	// Review names the running pulls to stop, by their positions in Situation.Running. It is called
	// often, though at no fixed pace.
	Review() (stop []int)
}

// Situation is what a Timer cannot learn from finished pulls. It is valid until the next Plan.
type Situation struct {
	// Spent is the cost so far, running pulls included. Left is the cost that the budget still
	// allows, and SecondsLeft the longest that one pull could still run. Both are infinite where
	// neither time nor compute is limited.
	Spent, Left, SecondsLeft float64
	// Kept is the payoff of the study's answer so far, which no stop can take away, or NoSolution.
	Kept float64
	// Slots is how many one-slot pulls the study can run at once.
	Slots int
	// Running leaves out the pulls that have only just begun, and those that were told to stop.
	Running []Run
	// Stopping counts the pulls that were told to stop and have not ended.
	Stopping int
}

// Run is one pull, followed over time.
type Run struct {
	Arm     int
	Seconds float64
	// Curve is its improvements, oldest first.
	Curve []Point
	// Unheard is the last part of a running pull's Seconds, whose improvements may still be on their way.
	Unheard float64
	// Bounds is the payoff that it has proven nothing to exceed, as that fell with its age.
	Bounds []Point
	// Stoppable is set for a running pull that Review may name.
	Stoppable bool
	// Fragile is set for a running pull whose latest payoff would be lost if it were stopped.
	Fragile bool
	// Blocking is how long a wider pull has waited for this running pull's slots, beside idle ones.
	// BlocksTrial is set where that pull's arm has yet to finish one.
	Blocking    float64
	BlocksTrial bool
	// Suits reports whether a running pull's worker could run an arm. Nil means that it could run all.
	Suits func(arm int) bool
	// Cut is set for a finished pull that was stopped, or told its length, and did not end by itself.
	Cut bool
}

// Point is a run's payoff from some age on.
type Point struct {
	Seconds, Payoff float64
}

package wording

// Hints that a study and `jackpot try` both give.
const (
	// SilentResident is for a resident that has not answered, and has no timeout to restart it.
	SilentResident = "the resident has not answered any request yet. It must print one JSON line for each request and flush it " +
		"(in Python, print(..., flush=True)); a timeout restarts one that hangs"
	// NothingFinished is for a budget that was spent on interrupted pulls without a value.
	NothingFinished = "the budget ran out before a pull had finished or printed a value. Raise it, or give the solver " +
		"a time limit of its own; if it prints as it goes, make it flush (stdbuf -oL, python3 -u)"
)

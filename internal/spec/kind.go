package spec

import (
	"slices"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// Kind is the way in which an arm's pulls run.
type Kind int

// The kinds of arm.
const (
	// Command starts a process for each pull.
	Command Kind = iota
	// Solver runs inside the worker.
	Solver
	// Resident asks a process that lives across pulls.
	Resident
	// External is run by a program through Ask and Tell.
	External
)

func (k Kind) String() string {
	return [...]string{"command", "solver", "resident", "ask-and-tell"}[k]
}

// Takes reports whether a field of the Arm message means anything to arms of this kind.
func (k Kind) Takes(field string) bool {
	switch field {
	case "name", "params", "grid", "ranges", "requires", "slots", "slots_from":
		return true
	case "timeout_seconds", "timeout_from", "no_timeout":
		return k != External
	}
	switch k {
	case Command:
		return field != "solver" && field != "resident"
	case Resident:
		return slices.Contains([]string{"resident", "env", "memory_bytes", "templates"}, field)
	case Solver:
		return field == "solver"
	default:
		return false
	}
}

// KindOf tells an arm's kind.
func KindOf(arm *jackpotv1.Arm) Kind {
	switch {
	case arm.GetCommand() != "":
		return Command
	case arm.GetSolver() != "":
		return Solver
	case arm.GetResident() != "":
		return Resident
	default:
		return External
	}
}

// BuildsOnBest reports whether an expanded arm needs the best so far, and waits until there is one.
// It reads all of the arm's texts: where time counts, use Arm.Improver.
func BuildsOnBest(arm *jackpotv1.Arm) bool { return buildsOnBest(arm, UsedPlaceholders(arm)) }

// buildsOnBest takes the placeholders of the arm's texts, which a whole grid shares.
func buildsOnBest(arm *jackpotv1.Arm, used map[string]bool) bool {
	if solver, isBuiltin := builtin.Lookup(arm.GetSolver()); isBuiltin {
		return solver.Improves(arm.GetParams())
	}
	// A resident's params are filled for each request.
	uses := func(word string) bool { return used[word] || KindOf(arm) == Resident && paramsUse(arm, word) }
	return uses(BestPlaceholder) || uses(IncumbentPlaceholder)
}

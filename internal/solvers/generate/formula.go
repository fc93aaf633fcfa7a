package generate

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Formula returns a weighted partial MAX-SAT instance in the wcnf format of 2022. For each variable it
// has one hard clause of three literals, which a planted assignment satisfies, and three soft ones of two.
func Formula(variables int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	planted := make([]int, variables)
	for v := range planted {
		planted[v] = (v + 1) * (1 - 2*random.IntN(2))
	}
	trueLiteral := func() int { return planted[random.IntN(variables)] }
	anyLiteral := func() int { return trueLiteral() * (1 - 2*random.IntN(2)) }

	var text strings.Builder
	for range variables {
		fmt.Fprintf(&text, "h %d %d %d 0\n", trueLiteral(), anyLiteral(), anyLiteral())
	}
	for range 3 * variables {
		fmt.Fprintf(&text, "%d %d %d 0\n", 1+random.IntN(99), anyLiteral(), anyLiteral())
	}
	return text.String()
}

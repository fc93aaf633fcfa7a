package verify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/verify"
)

func expect(t *testing.T, check func(instance, solution string) (int64, error), instance string, wants map[string]string) {
	t.Helper()
	for solution, want := range wants {
		if got := fmt.Sprintln(check(instance, solution)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", solution, got, want)
		}
	}
}

func TestEachRuleOfAScheduleCanFail(t *testing.T) {
	const instance = "2 1 0 0\n0 1 0\n1 1 0\n2 1 1 1 [-6]\n3 1 0\n0 1 0 0\n1 1 4 3\n2 1 5 4\n3 1 0 0\n6\n"
	expect(t, verify.Schedule, instance, map[string]string{
		"0 0\n1 0\n2 4\n3 9\n":  "9 <nil>",
		"0 0\n1 0\n2 3\n3 9\n":  "resource 1 is overloaded at time 3",
		"0 0\n1 0\n2 7\n3 12\n": "activity 1 starts less than -6 after activity 2",
		"0 0\n1 0\n2 4\n3 8\n":  "activity 2 lies outside",
		"0 0\n1 -1\n2 4\n3 9\n": "activity 1 lies outside",
		"0 1\n1 1\n2 5\n3 10\n": "does not start at 0",
		"0 0\n2 4\n1 0\n3 9\n":  "line 2 is not activity 1",
		"0 0\n":                 "1 lines for 4 activities",
	})
}

func TestEachRuleOfAnAssignmentCanFail(t *testing.T) {
	for _, instance := range []string{
		"c note\nh 1 2 0\n3 -1 0\n4 -2 0\n", "p wcnf 2 3 8\n8 1\n2 0\n3 -1 0 4 -2 0\n%\n0\n",
		"p wcnf 2 3 18446744073709551615\n18446744073709551615 1 2 0\n3 -1 0\n4 -2 0\n",
	} {
		expect(t, verify.Assignment, instance, map[string]string{
			"o 3\ns SATISFIABLE\nv 10\n": "3 <nil>",
			"o 3\ns SATISFIABLE\nv 11\n": "the cost is 7",
			"o 0\ns SATISFIABLE\nv 00\n": "hard clause [1 2] is false",
			"o 3\ns SATISFIABLE\nv 1\n":  "too short",
			"v 10\n":                     "is not an o, an s and a v line",
		})
	}
}

package rcpspmax

import (
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

// pair has two activities that cannot overlap, the second 1 to 6 after the first.
const pair = `2 1 0 0
0 1 2 1 2 [0] [0]
1 1 2 2 3 [1] [4]
2 1 2 1 3 [-6] [5]
3 1 0
0 1 0 0
1 1 4 3
2 1 5 4
3 1 0 0
6
`

func mustRead(t testing.TB, text string) *Instance {
	t.Helper()
	in, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestScheduleListsEveryActivity(t *testing.T) {
	saved := "\uFEFF" + strings.NewReplacer(" ", "\t", "\n", " \r\n\r\n").Replace(pair)
	for _, text := range []string{pair, saved, strings.TrimSpace(pair)} {
		in := mustRead(t, text)
		result := NewSampler(in, builtin.LST, 2).Sample(t.Context(), 1)
		if got := string(in.Text(result.Schedule)); got != "0 0\n1 0\n2 4\n3 9\n" || !result.Proved {
			t.Errorf("%q gives %q, proved %t", text, got, result.Proved)
		}
	}
}

func TestBadFilesNameLineAndCause(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{pair, "", "line 1: the file ends where the number of activities"},
		{pair, "p cnf 3 2", `line 1: expected the number of activities, a whole number, but found "p"`},
		{"2 1 0 0", "2000000000 1 0 0", "must be from 0 to 2000"},
		{"2 1 0 0", "2 2000000000 0 0", "must be from 0 to 500"},
		{"2 1 0 0", "2 1 1 0", `line 1: the number of non-renewable resources is "1", but must be 0`},
		{"0 1 2 1 2", "0 1 2000000000 1 2", "line 2: the number of successors"},
		{"1 1 2 2 3", "1 2 2 2 3", "line 3: the mode (only single-mode"},
		{"1 1 2 2 3", "1 1 2 2 4", `line 3: a successor is "4"`},
		{"2 1 2 1 3", "1 1 2 1 3", `line 4: the next activity's number is "1", but must be 2`},
		{"[-6]", "-6", "line 4: expected a lag in square brackets"},
		{"[-6]", "[-1000000000001]", "line 4: a lag is"},
		{"[-6] ", "", "line 5: the line before this one lacks a lag"},
		{"1 1 4 3", "1 1 4 3 3", `line 7: "3" is one field too many`},
		{"1 1 4 3", "1 1 -4 3", `line 7: a duration is "-4"`},
		{"3 1 0 0", "3 1 2 0", "line 9: the duration of a dummy activity"},
		{"\n6\n", "\n", "is it cut short?"},
		{"\n6\n", "\n6\n7\n", `line 11: "7" follows the end`},
	} {
		_, err := Read(strings.NewReader(strings.Replace(pair, test.old, test.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %s", test.replacement, err, test.want)
		}
	}
}

func TestInfeasibleInstancesSayWhy(t *testing.T) {
	for _, test := range []struct{ old, replacement, want string }{
		{"[-6]", "[0]", "the time lags contradict each other"},
		{"[-6]", "[-3]", "force activities 1 and 2 to overlap"},
		{"2 1 5 4", "2 1 5 7", "activity 2 needs 7 of resource 1, whose capacity is 6"},
	} {
		reason, proved := mustRead(t, strings.Replace(pair, test.old, test.replacement, 1)).Infeasible()
		if !proved || !strings.Contains(reason, test.want) {
			t.Errorf("%q: got %q, want %s", test.replacement, reason, test.want)
		}
	}
}

func TestReadScheduleAcceptsOnlyFeasibleOnes(t *testing.T) {
	loose := mustRead(t, strings.Replace(pair, "[1]", "[-6]", 1))
	if schedule, err := loose.ReadSchedule(strings.NewReader("3 20\n0 0\n2 0\n1 5\n")); err != nil || schedule.Makespan() != 20 {
		t.Errorf("got %v, %v", schedule, err)
	}
	for text, want := range map[string]string{
		"makespan 9":            `expected an activity, a whole number, but found "makespan"`,
		"0 0\n1 0\n3 9\n":       "activity 2 has no start",
		"0 1\n1 1\n2 5\n3 10\n": "must start at 0",
		"0 0\n1 0\n2 7\n3 12\n": "activity 1 starts too early for activity 2",
		"0 0\n1 0\n2 3\n3 9\n":  "activity 2 overloads a resource",
	} {
		if _, err := loose.ReadSchedule(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// Whatever parses must also solve, to a schedule that the instance accepts.
func FuzzRead(f *testing.F) {
	f.Add(pair)
	f.Add(pattersonFile)
	f.Add(psplibFile)
	f.Add("0 0 0 0\n0 1 0\n1 1 0\n0 1 0\n1 1 0\n")
	f.Add(generate.Project(6, 1))
	f.Fuzz(func(t *testing.T, text string) {
		in, err := Read(strings.NewReader(text))
		if err != nil || in.infeasible != "" {
			return
		}
		for _, result := range []Result{NewSampler(in, builtin.RSM, 2).Sample(t.Context(), 1), NewWalker(in, 0.01).Walk(t.Context(), 1, nil)} {
			if _, err := in.ReadSchedule(strings.NewReader(string(in.Text(result.Schedule)))); result.Schedule != nil && err != nil {
				t.Error(err)
			}
		}
	})
}

package maxsat

import (
	"runtime"
	"strings"
	"testing"

	"github.com/jackpot-search/jackpot/internal/spec/builtin"
)

func mustRead(t testing.TB, text string) *Formula {
	t.Helper()
	f, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func arm(algorithm builtin.Algorithm, effort float64) builtin.Options {
	return builtin.Options{Algorithm: algorithm, Noise: 0.2, Effort: effort}
}

func TestFormats(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"cnf over several lines": {"c a note\np cnf 3 3\n1\nc another\n 2 0 -1 0\n-3 0", "o 0\ns OPTIMUM FOUND\nv 010\n"},
		"percent trailer":        {"p cnf 1 1\n1 0\n%\n0\n\n", "o 0\ns OPTIMUM FOUND\nv 1\n"},
		"saved on Windows":       {"\uFEFFp  cnf\t2 2 \r\n\r\n-1 0\r\n2 0\r\n", "o 0\ns OPTIMUM FOUND\nv 01\n"},
		"wcnf without top":       {"p wcnf 1 2\n100 1 0\n7 -1 0\n", "o 7\ns SATISFIABLE\nv 1\n"},
		"wcnf with top":          {"p wcnf 1 3 10\n10 1 0\n9 -1 0\n9 -1 0\n", "o 18\ns SATISFIABLE\nv 1\n"},
		"wcnf of 2022":           {"h -2 0\n5 2 0\n3 4 0\n", "o 5\ns SATISFIABLE\nv 0001\n"},
		"repeats and tautology":  {"h 1 1 0\nh 3 -3 0\n4 -1 -1 0\n0 -1 0\n", "o 4\ns SATISFIABLE\nv 100\n"},
		"empty soft clause":      {"6 0\n1 1 0\n", "o 6\ns OPTIMUM FOUND\nv 1\n"},
		"empty":                  {"", "o 0\ns OPTIMUM FOUND\nv \n"},
		"only a comment":         {"c nothing\n", "o 0\ns OPTIMUM FOUND\nv \n"},
		"the largest top":        {"p wcnf 2 3 18446744073709551615\n18446744073709551615 1 2 0\n4 -1 0\n3 -2 0\n", "o 3\ns SATISFIABLE\nv 01\n"},
		"no clauses":             {"p cnf 2 0\n", "o 0\ns OPTIMUM FOUND\nv 00\n"},
		"largest cost":           {"h 1 0\n9007199254740992 -1 0\n", "o 9007199254740992\ns SATISFIABLE\nv 1\n"},
	} {
		f := mustRead(t, test.text)
		result := f.Search(t.Context(), arm(builtin.Weighting, 0.01), 1, nil, nil)
		if got := string(f.Text(result)); got != test.want || result.Assignment == nil {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestBadFilesNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"% a graph\n1 2\n":                  "expected a p line",
		"p wcnf 1 1 18446744073709551616\n": "below 2^64",
		"18446744073709551615 1 0\n":        "more than 2^53",
		"p sat 3\n":                         "line 1: expected cnf or wcnf",
		"p cnf 3\n1 2 0\n":                  "lacks the number of clauses",
		"p cnf 3 1 9\n1 2 0\n":              "one field too many",
		"p cnf 2000000000 1\n1 0\n":         "must be from 0 to 50000000",
		"p cnf 1 2000000000\n1 0\n":         "must be from 0 to 200000000",
		"1 2000000000 0\n":                  "must be from -50000000 to 50000000",
		"p cnf 2 1\n1 3 0\n":                `line 2: a literal or the 0 that ends a clause is "3"`,
		"p cnf 2 2\n1 2 0\n":                "promises 2 clauses, but the file has 1",
		"p cnf 2 1\n1 2":                    "is it cut short?",
		"-1 2 0\n":                          "an unweighted file needs a p cnf line",
		"h 1 0\n2.5 1 0\n":                  `line 2: expected a clause's weight`,
		"9007199254740992 1 0\n1 -1 0\n":    "line 2: the soft weights add up to more than 2^53",
		"5 1 0\n9223372036854775807 -1 0 ":  "more than 2^53",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestHeaderClaimsCostNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	newSearcher(mustRead(t, "p cnf 50000000 1\n1 0\n"))
	_, err := Read(strings.NewReader("p cnf 50000000 200000000\n1 0\n"))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
		t.Errorf("allocated %d bytes, with error %v", allocated, err)
	}
}

func TestReadAssignment(t *testing.T) {
	f := mustRead(t, "p wcnf 4 3 9\n9 1 2 0\n2 -1 0\n3 -4 0\n")
	for text, want := range map[string]string{
		"o 2\ns SATISFIABLE\nv 1000\n":       "v 1000\n",
		"c note\r\nv -1 2\r\nv -3 4 0\r\n":   "v 0101\n",
		"v 1 2 3 4 0\no 0\nv -1 2 -3 -4 0\n": "v 0100\n",
		"0 0\n1 5\n":                         "no v line gives variable 1 a value",
		"v 100\n":                            "neither a literal nor 4 binary digits",
		"v 0000\n":                           "falsifies a hard clause",
	} {
		values, err := f.ReadAssignment(strings.NewReader(text))
		got := string(f.Text(Result{Assignment: values}))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// Whatever parses must also solve, to the cost that its clauses give.
func FuzzRead(f *testing.F) {
	f.Add("c note\np cnf 3 2\n1 -2 0\n2 3 0\n%\n0\n", "v 1 -2 3 0")
	f.Add("p wcnf 2 3 10\n10 1 2 0\n3 -1 0\n4 -2 0\n", "v 10")
	f.Add("h 1 2 0\nh 0\n5 0\n9007199254740000 -1 0\n", "")
	f.Fuzz(func(t *testing.T, text, incumbent string) {
		formula, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		from, _ := formula.ReadAssignment(strings.NewReader(incumbent))
		for _, algorithm := range algorithms {
			result := formula.Search(t.Context(), arm(algorithm, 0.005), 1, from, nil)
			if result.Assignment == nil {
				continue
			}
			if cost, feasible := formula.cost(result.Assignment); !feasible || cost != result.Cost {
				t.Errorf("%s reports %d, but the cost is %d, feasible %t", algorithm, result.Cost, cost, feasible)
			}
		}
	})
}

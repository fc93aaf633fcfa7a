package spec_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec"
)

func TestWords(t *testing.T) {
	for command, want := range map[string][]string{
		"solve  -seed={seed}\tin.txt\n":    {"solve", "-seed={seed}", "in.txt"},
		`a 'b c' "d e" f\ g '' x"y"'z'`:    {"a", "b c", "d e", "f g", "", "xyz"},
		`a "\$ \" \\ \n" '\n'`:             {"a", `$ " \ \n`, `\n`},
		`echo $HOME ${x} * ~ "$PWD" {a,b}`: {"echo", "$HOME", "${x}", "*", "~", "$PWD", "{a,b}"},
		`sh -c 'a | b > c && d'`:           {"sh", "-c", "a | b > c && d"},
		"a \\\n  b # why\n\n":              {"a", "b"},
		"# why\na b#c n=1 astar(h())":      {"a", "b#c", "n=1", "astar(h())"},
	} {
		if got, err := spec.Words(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("Words(%q) = %q, %v; want %q", command, got, err, want)
		}
	}
}

func TestWordsRefusesWhatNeedsAShell(t *testing.T) {
	for command, want := range map[string]string{
		"a | b": "unquoted |: ", "a>b": "sh -c", "a && b": "unquoted &&", "a; b": "sh -c", "a < in": "sh -c", "a &": "sh -c",
		"a $(nproc)": "sh -c", "a `b`": "sh -c", "a\nb": "second command", "N=1 a": "under env",
		"a 'b": "never closed", `a "b\"`: "never closed", " ": "no program", "'' a": "no program", "a \x00": "NUL",
	} {
		if _, err := spec.Words(command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Words(%q): got %v, want an error with %q", command, err, want)
		}
	}
}

func shellWords(t rapid.TB, arguments string) []string {
	output, err := exec.Command("sh", "-c", `printf '%s\0' `+arguments).Output()
	if err != nil {
		t.Fatalf("sh refused %q: %v", arguments, err)
	}
	return strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00")
}

func TestWordsAgreesWithTheShell(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		command := "x " + rapid.StringMatching(`([ab #\t]|\\[ab '"\\\n#]|'[a "\\\n#|]*'|"([a '#|\n]|\\[a"\\\n$])*"){0,12}`).Draw(t, "arguments")
		got, err := spec.Words(command)
		if err != nil {
			t.Skip("a comment hid a quote")
		}
		if want := shellWords(t, command); !slices.Equal(got, want) {
			t.Fatalf("got %q, sh has %q", got, want)
		}
	})
}

func TestQuoteIsSafeInTheShell(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[ -~\né]{0,6}`), 1, 5).Draw(t, "words")
		if got := shellWords(t, spec.Quote(words...)); !slices.Equal(got, words) {
			t.Fatalf("sh read %q", got)
		}
	})
}

func TestQuoteLeavesPlainWordsAlone(t *testing.T) {
	if got := spec.Quote("./solve", "-seed=7", "n=1", "a b"); got != "./solve -seed=7 n=1 'a b'" {
		t.Errorf("got %s", got)
	}
}

func FuzzWords(f *testing.F) {
	f.Add(`a 'b c' "d\"" e\ f # g`)
	f.Add(`'A=1' b\`)
	f.Fuzz(func(t *testing.T, command string) {
		words, err := spec.Words(command)
		if err != nil {
			return
		}
		if again, err := spec.Words(spec.Quote(words...)); err != nil || !slices.Equal(again, words) {
			t.Fatalf("%q came back as %q, %v", words, again, err)
		}
	})
}

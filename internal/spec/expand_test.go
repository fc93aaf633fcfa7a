package spec_test

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/jackpot-search/jackpot/internal/property"
	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/policyspec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// gridOf has one key for each size, with that many values.
func gridOf(sizes ...int) []*jackpotv1.Axis {
	var grid []*jackpotv1.Axis
	for i, size := range sizes {
		axis := &jackpotv1.Axis{Key: fmt.Sprint("k", i)}
		for value := range size {
			axis.Values = append(axis.Values, strconv.Itoa(value))
		}
		grid = append(grid, axis)
	}
	return grid
}

func expand(t rapid.TB, arms ...*jackpotv1.Arm) []spec.Arm {
	t.Helper()
	expanded, err := spec.Expand(&jackpotv1.StudySpec{Arms: arms})
	if err != nil {
		t.Fatal(err)
	}
	return expanded
}

func TestExpandNamesAndOrdersArms(t *testing.T) {
	arms := expand(t,
		&jackpotv1.Arm{Name: "polish", Command: "polish", Env: map[string]string{"START": "{incumbent}"}},
		&jackpotv1.Arm{Name: "g", Command: "solve {{best}} ${best}", Params: map[string]string{"p": "x"}, Grid: gridOf(2, 2)})
	var got []string
	for _, arm := range arms {
		got = append(got, fmt.Sprintln(arm.Def.GetName(), arm.Family, arm.Source, arm.Improver, arm.Options, arm.Def.GetParams()))
	}
	want := `polish polish 0 true [] map[]
g/k0=0/k1=0 g 1 false [{k0 0} {k1 0}] map[k0:0 k1:0 p:x]
g/k0=0/k1=1 g 1 false [{k0 0} {k1 1}] map[k0:0 k1:1 p:x]
g/k0=1/k1=0 g 1 false [{k0 1} {k1 0}] map[k0:1 k1:0 p:x]
g/k0=1/k1=1 g 1 false [{k0 1} {k1 1}] map[k0:1 k1:1 p:x]
`
	if got := strings.Join(got, ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestExpandGivesEachCombinationOnceAndLeavesTheSpecAlone(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(1, 4), 0, 4).Draw(t, "sizes")
		written := &jackpotv1.Arm{Name: "a", Params: map[string]string{"p": "x"}, Grid: gridOf(sizes...)}
		before := proto.Clone(written)
		arms := expand(t, written)
		combinations, want := map[string]bool{}, 1
		for _, arm := range arms {
			combinations[fmt.Sprint(arm.Def.GetParams())] = true
		}
		for _, size := range sizes {
			want *= size
		}
		if len(arms) != want || len(combinations) != want || !proto.Equal(written, before) {
			t.Fatalf("%d arms with %d combinations, want %d; the spec is now %v", len(arms), len(combinations), want, written)
		}
	})
}

func TestExpandSharesLargeFields(t *testing.T) {
	templates := map[string]string{"a.par": "text"}
	arms := expand(t, &jackpotv1.Arm{Name: "a", Command: "solve", Templates: templates, Grid: gridOf(spec.MaxArms/100, 100)})
	last := arms[spec.MaxArms-1].Def
	if reflect.ValueOf(last.GetTemplates()).Pointer() != reflect.ValueOf(templates).Pointer() {
		t.Error("the templates were copied")
	}
}

func TestBuiltinWithOnlyAnInstanceBecomesItsPortfolio(t *testing.T) {
	arm := &jackpotv1.Arm{Name: "s", Solver: "maxsat", Params: map[string]string{"instance": "f.cnf"}, Requires: []string{"big"}}
	arms := expand(t, arm)
	if len(arms) < 4 || arms[0].Improver || !slices.ContainsFunc(arms, func(arm spec.Arm) bool { return arm.Improver }) {
		t.Errorf("want several arms, with an improver among them: %v", arms)
	}
	for _, arm := range arms {
		if !strings.HasPrefix(arm.Family, "s/") || arm.Def.GetParams()["instance"] != "f.cnf" || len(arm.Def.GetRequires()) != 1 {
			t.Errorf("lost something of the arm: %v", arm)
		}
	}

	arm.Grid = []*jackpotv1.Axis{{Key: "algorithm", Values: []string{"walksat", "improve"}}}
	if arms := expand(t, arm); len(arms) != 2 || arms[0].Improver || !arms[1].Improver {
		t.Errorf("want the grid's two arms, the second an improver: %v", arms)
	}
}

func TestResidentBuildsOnTheBestThroughItsParams(t *testing.T) {
	grid := []*jackpotv1.Axis{{Key: "start", Values: []string{"random", "{incumbent}"}}}
	for i, arm := range expand(t, &jackpotv1.Arm{Name: "r", Resident: "serve", Grid: grid}) {
		if want := i == 1; arm.Improver != want || spec.BuildsOnBest(arm.Def) != want {
			t.Errorf("%s: want %v", arm.Def.GetName(), want)
		}
	}
}

func BenchmarkValidateGrid(b *testing.B) {
	study := validStudy()
	study.Spec.Arms[0].Grid = gridOf(100, 100)
	for b.Loop() {
		if err := policyspec.Validate(study); err != nil {
			b.Fatal(err)
		}
	}
}

package generate_test

import (
	"os"
	"testing"

	"github.com/jackpot-search/jackpot/internal/solvers/generate"
)

func TestExamplesComeFromTheGenerators(t *testing.T) {
	for path, want := range map[string]string{
		"schedule/plant.sch":  generate.Project(150, 1),
		"maxsat/choices.wcnf": generate.Formula(1500, 1),
	} {
		if got, err := os.ReadFile("../../../examples/" + path); err != nil || string(got) != want {
			t.Errorf("%s is not what bench/generate writes (%v)", path, err)
		}
	}
}

package portfolio

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/jackpot-search/jackpot/internal/spec/pattern"
	"github.com/jackpot-search/jackpot/internal/spec/units"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// paths are the items of the keys that name local files.
type paths struct {
	files, instances, lessons []entry
	known                     string
}

// readStudy fills in all of the study but its files, and returns where those are to be found.
func (p *Portfolio) readStudy(root entry) (listed paths, err error) {
	if root.node.Kind != yaml.MappingNode {
		return listed, root.errorf("this is not a portfolio, which has lines such as goal: minimize (`jackpot init` writes one)")
	}
	base := filepath.Base(p.Path)
	study := &jackpotv1.StudySpec{Budget: &jackpotv1.Budget{}}
	p.Study = &jackpotv1.Study{Name: cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base), Spec: study}
	p.origins[""] = root.origin

	var arms, shared []entry
	items := func(e entry) ([]entry, error) { return e.list(), nil }
	known := keys{
		"name":       into(&p.Study.Name, "name", entry.text),
		"goal":       into(&study.Goal, "goal", parsed(parseGoal)),
		"seed":       into(&study.Seed, "seed", optional(parsed(units.Whole[uint64]))),
		"keep":       into(&study.Keep, "keep", parsed(positive(units.Whole[int32]))),
		"files":      into(&listed.files, "files", items),
		"arms":       into(&arms, "arms", items),
		"budget":     p.budgetKey(&study.Budget, "budget"),
		"each":       p.budgetKey(&study.Each, "each"),
		"instances":  into(&listed.instances, "instances", items),
		"known":      into(&listed.known, "known", entry.text),
		"learn_from": into(&listed.lessons, "learn_from", items),
		"policy":     {"policy", p.readPolicy},
		"start":      {"start", p.readStart},
	}
	// Read the inheritable keys into a dummy arm too, so that a mistake is found even where no arm inherits it.
	for name, inheritable := range p.inheritableKeys(&jackpotv1.Arm{}) {
		known[name] = key{inheritable.field, func(e entry, field string) error {
			shared = append(shared, e)
			return inheritable.read(e, field)
		}}
	}

	pairs, err := root.pairs()
	if err != nil {
		return listed, err
	}
	// As in Compose files, an x- key is a place for anchors.
	pairs = slices.DeleteFunc(pairs, func(pair entry) bool { return strings.HasPrefix(pair.key, "x-") })
	if err := refuseMisplaced(pairs, known, p.armKeys(&jackpotv1.Arm{}), "on an arm"); err != nil {
		return listed, err
	}
	if err := p.readPairs(pairs, "", known); err != nil {
		return listed, err
	}
	return listed, p.readArms(arms, shared, known)
}

// refuseMisplaced tells where a key belongs that is not known here, but is elsewhere.
func refuseMisplaced(pairs []entry, here, elsewhere keys, place string) error {
	for _, pair := range pairs {
		if here[pair.key].read == nil && elsewhere[pair.key].read != nil {
			return pair.errorf("this key belongs %s; check its indentation", place)
		}
	}
	return nil
}

func parseGoal(text string) (jackpotv1.Goal, error) {
	switch strings.ToLower(text) {
	case "minimize", "minimise", "min":
		return jackpotv1.Goal_GOAL_MINIMIZE, nil
	case "maximize", "maximise", "max":
		return jackpotv1.Goal_GOAL_MAXIMIZE, nil
	case "satisfy":
		return jackpotv1.Goal_GOAL_SATISFY, nil
	}
	return 0, fmt.Errorf("%.80q is neither minimize nor maximize nor satisfy", text)
}

// readStart leaves the solution's path as it was written, for gatherInputs to find.
func (p *Portfolio) readStart(e entry, field string) error {
	start := &jackpotv1.Start{Solution: &jackpotv1.File{}}
	p.Study.Spec.Start = start
	return p.readRecord(e, field, "{solution: known.sol, value: 1234}", keys{
		"solution": into(&start.Solution.Path, "solution", entry.text),
		"value":    into(&start.Value, "value", parsed(exactNumber)),
	}, "solution", "value")
}

// exactNumber refuses an integer that would be rounded, as a solver's value is.
func exactNumber(text string) (float64, error) {
	if _, err := units.Number(text); err != nil {
		return 0, err
	}
	return pattern.ParseNumber(strings.ReplaceAll(text, "_", ""))
}

func (p *Portfolio) budgetKey(target **jackpotv1.Budget, field string) key {
	return key{field, func(e entry, field string) error {
		*target = &jackpotv1.Budget{}
		return p.readBudget(*target, e, field)
	}}
}

func (p *Portfolio) readBudget(budget *jackpotv1.Budget, e entry, field string) error {
	if e.node.Kind != yaml.MappingNode {
		return e.errorf("say what it counts, as in {pulls: 400} or {time: 10m}")
	}
	seconds := parsed(positive(units.Seconds))
	return p.readMap(e, field, keys{
		"pulls":   into(&budget.Pulls, "pulls", parsed(positive(units.Whole[int64]))),
		"time":    into(&budget.TimeSeconds, "time_seconds", seconds),
		"compute": into(&budget.ComputeSeconds, "compute_seconds", seconds),
		"stall":   into(&budget.StallSeconds, "stall_seconds", seconds),
		"target":  into(&budget.Target, "target", optional(parsed(units.Number))),
		"gap":     into(&budget.Gap, "gap", optional(parsed(units.Fraction))),
	})
}

// readPolicy reads a name, or a map of the name and the options.
func (p *Portfolio) readPolicy(e entry, field string) (err error) {
	policy := &jackpotv1.Policy{Options: map[string]string{}}
	p.Study.Spec.Policy = policy
	if e.node.Kind != yaml.MappingNode {
		policy.Name, err = e.text()
		return err
	}
	pairs, err := e.pairs()
	if err != nil {
		return err
	}
	known := keys{}
	for _, pair := range pairs {
		known[pair.key] = key{"options." + pair.key, func(option entry, _ string) error {
			values, err := listOf(entry.text)(option)
			policy.Options[option.key] = strings.Join(values, ",")
			return err
		}}
	}
	known["name"] = into(&policy.Name, "name", entry.text)
	return p.readPairs(pairs, field, known)
}

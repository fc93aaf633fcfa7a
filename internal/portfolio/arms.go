package portfolio

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	jackpotv1 "github.com/jackpot-search/jackpot/proto/jackpot/v1"
)

// inheritableKeys are those that stand at the top or on an arm.
func (p *Portfolio) inheritableKeys(arm *jackpotv1.Arm) keys {
	return keys{
		"objective":      into(&arm.Objective, "objective", entry.text),
		"objective_from": into(&arm.ObjectiveFrom, "objective_from", readOutput),
		"reject":         into(&arm.Reject, "reject", entry.text),
		"proved":         into(&arm.Proved, "proved", entry.text),
		"check":          into(&arm.Check, "check", entry.text),
		"solution":       into(&arm.Solution, "solution", readOutput),
		"exit_codes":     into(&arm.ExitCodes, "exit_codes", listOf(parsed(parseWhole[int32]))),
		"timeout":        into(&arm.TimeoutSeconds, "timeout_seconds", parsed(orNone(positive(parseSeconds)))),
		"memory":         into(&arm.MemoryBytes, "memory_bytes", parsed(orNone(positive(parseBytes)))),
		"templates":      p.textMap(&arm.Templates, "templates"),
		"constraints":    {"constraints", func(e entry, field string) error { return p.readConstraints(arm, e, field) }},
	}
}

func (p *Portfolio) armKeys(arm *jackpotv1.Arm) keys {
	known := p.inheritableKeys(arm)
	maps.Copy(known, keys{
		"name":     into(&arm.Name, "name", entry.text),
		"command":  into(&arm.Command, "command", entry.text),
		"solver":   into(&arm.Solver, "solver", entry.text),
		"resident": into(&arm.Resident, "resident", entry.text),
		"requires": into(&arm.Requires, "requires", listOf(entry.text)),
		"slots":    into(&arm.Slots, "slots", parsed(positive(parseWhole[int32]))),
		"params":   p.textMap(&arm.Params, "params"),
		"env":      p.textMap(&arm.Env, "env"),
		"grid":     {"grid", func(e entry, field string) error { return p.readGrid(arm, e, field) }},
	})
	return known
}

// readArms gives each arm its own keys, and those shared at the top that apply to its kind.
func (p *Portfolio) readArms(items, shared []entry, topKeys keys) error {
	if len(items) > spec.MaxArms {
		return p.originOf("arms").errorf("there are %d arms; the limit is %d", len(items), spec.MaxArms)
	}
	// One table of keys serves all arms: it fills the same message each time.
	arm := &jackpotv1.Arm{}
	known := p.armKeys(arm)
	size := 0
	for i, item := range items {
		if item.node.Kind != yaml.MappingNode {
			return item.errorf("expected an arm such as {name: first, command: ./solve}")
		}
		field := armField(i)
		p.origins[field] = item.origin
		own, err := item.pairs()
		if err != nil {
			return err
		}
		if err := refuseMisplaced(own, known, topKeys, "at the top of the file"); err != nil {
			return err
		}
		arm.Reset()
		if err := p.readPairs(own, field, known); err != nil {
			return err
		}
		inherited := slices.DeleteFunc(slices.Clone(shared), func(pair entry) bool {
			_, overridden := p.origins[field+"."+known[pair.key].field]
			return overridden || !spec.KindOf(arm).Takes(known[pair.key].field)
		})
		if err := p.readPairs(inherited, field, known); err != nil {
			return err
		}
		if arm.GetSolution() == "stdout" {
			arm.Solution = ""
		}
		// Checked as it grows, since each arm repeats what it inherits.
		size += proto.Size(arm)
		if err := spec.CheckSize(size); err != nil {
			return item.errorf("%v", err)
		}
		p.Study.Spec.Arms = append(p.Study.Spec.Arms, proto.CloneOf(arm))
	}
	return nil
}

func armField(index int) string { return fmt.Sprintf("arms[%d]", index) }

// readOutput reads the path of a file that a pull writes. The API wants its shortest form.
func readOutput(e entry) (string, error) {
	name, err := e.text()
	if name == "" {
		return "", err
	}
	return path.Clean(name), nil
}

func (p *Portfolio) readGrid(arm *jackpotv1.Arm, e entry, field string) error {
	pairs, err := e.pairs()
	if err != nil {
		return err
	}
	for i, pair := range pairs {
		// As a list of one, "a, b" would silently be a single value.
		if pair.node.Kind != yaml.SequenceNode {
			return pair.errorf("a grid needs a list of values, such as [10, 50]; a single value goes under params")
		}
		values, err := listOf(entry.verbatim)(pair)
		if err != nil {
			return err
		}
		p.origins[fmt.Sprintf("%s[%d]", field, i)] = origin{e.key, pair.line}
		arm.Grid = append(arm.Grid, &jackpotv1.Axis{Key: pair.key, Values: values})
	}
	return nil
}

func (p *Portfolio) readConstraints(arm *jackpotv1.Arm, e entry, field string) error {
	for i, item := range e.list() {
		constraint, bound := &jackpotv1.Constraint{}, optional(parsed(parseNumber))
		inner := fmt.Sprintf("%s[%d]", field, i)
		p.origins[inner] = item.origin
		err := p.readMap(item, inner, keys{
			"match":    into(&constraint.Match, "match", entry.text),
			"at_most":  into(&constraint.AtMost, "at_most", bound),
			"at_least": into(&constraint.AtLeast, "at_least", bound),
		})
		if err != nil {
			return err
		}
		arm.Constraints = append(arm.Constraints, constraint)
	}
	return nil
}

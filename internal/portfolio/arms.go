package portfolio

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"google.golang.org/protobuf/proto"

	"github.com/jackpot-search/jackpot/internal/spec"
	"github.com/jackpot-search/jackpot/internal/spec/units"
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
		"exit_codes":     into(&arm.ExitCodes, "exit_codes", listOf(parsed(units.Whole[int32]))),
		"complete":       into(&arm.Complete, "complete", entry.text),
		"progress":       into(&arm.Progress, "progress", entry.text),
		"bound":          into(&arm.Bound, "bound", entry.text),
		"stop_signal":    into(&arm.StopSignal, "stop_signal", parsed(parseSignal)),
		"grace":          into(&arm.GraceSeconds, "grace_seconds", parsed(parseGrace)),
		"timeout": p.orPlaceholder(&arm.TimeoutFrom, "timeout_seconds", "timeout_from",
			func(text string) error { return spec.SetTimeout(arm, text) }),
		"memory":      into(&arm.MemoryBytes, "memory_bytes", parsed(orNone(positive(units.Bytes)))),
		"templates":   p.textMap(&arm.Templates, "templates"),
		"constraints": {"constraints", func(e entry, field string) error { return p.readConstraints(arm, e, field) }},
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
		"params":   p.textMap(&arm.Params, "params"),
		"env":      p.textMap(&arm.Env, "env"),
		"grid":     {"grid", func(e entry, field string) error { return p.readGrid(arm, e, field) }},
		"ranges":   {"ranges", func(e entry, field string) error { return p.readRanges(arm, e, field) }},
		"slots":    p.orPlaceholder(&arm.SlotsFrom, "slots", "slots_from", func(text string) error { return spec.SetSlots(arm, text) }),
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
		// Check the size after each arm: all copy what they inherit, so a small file can make a huge spec.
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
		// Elsewhere a scalar is a list of one. Here "a, b" without brackets would then pass for one value.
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

// orPlaceholder is a key that is read by set, unless it has a placeholder. Then its text goes to
// another field, which each arm of the grid fills.
func (p *Portfolio) orPlaceholder(unfilled *string, field, unfilledField string, set func(string) error) key {
	return key{field, func(e entry, path string) error {
		text, err := e.text()
		// Without quotes, YAML reads {word} as a map.
		if pair := e.node.Content; e.node.Kind == yaml.MappingNode && len(pair) == 2 && isBlank(pair[1]) {
			text, err = "{"+pair[0].Value+"}", nil
		}
		if err != nil {
			return err
		}
		if len(spec.Placeholders(text)) > 0 {
			*unfilled, p.origins[strings.TrimSuffix(path, field)+unfilledField] = text, e.origin
		} else if err := set(strings.TrimSpace(text)); err != nil {
			return e.errorf("%v", err)
		}
		return nil
	}}
}

// parseSignal reads the spellings that kill takes. Package spec says which signals may stop a pull.
func parseSignal(text string) (string, error) {
	portable := map[string]string{"1": "HUP", "2": "INT", "3": "QUIT", "9": "KILL", "14": "ALRM", "15": "TERM"}
	if text == "" {
		return "", nil
	}
	return "SIG" + cmp.Or(portable[text], strings.TrimPrefix(strings.ToUpper(text), "SIG")), nil
}

func parseGrace(text string) (grace *float64, err error) {
	if text != "" && !strings.EqualFold(text, "auto") {
		grace = new(float64)
		*grace, err = units.Seconds(text)
	}
	return grace, err
}

func (p *Portfolio) readRanges(arm *jackpotv1.Arm, e entry, field string) error {
	pairs, err := e.pairs()
	if err != nil {
		return err
	}
	for i, pair := range pairs {
		span, inner := &jackpotv1.Range{Key: pair.key}, fmt.Sprintf("%s[%d]", field, i)
		p.origins[inner] = pair.origin
		err := p.readRecord(pair, inner, "{from: 0.1, to: 10}", keys{
			"from":  into(&span.From, "from", parsed(units.Number)),
			"to":    into(&span.To, "to", parsed(units.Number)),
			"step":  into(&span.Step, "step", parsed(positive(units.Number))),
			"scale": into(&span.Log, "log", parsed(parseScale)),
		}, "from", "to")
		if err != nil {
			return err
		}
		arm.Ranges = append(arm.Ranges, span)
	}
	return nil
}

func parseScale(text string) (isLog bool, err error) {
	if isLog = strings.EqualFold(text, "log"); !isLog && !strings.EqualFold(text, "linear") {
		return false, fmt.Errorf("%.80q is neither linear nor log", text)
	}
	return isLog, nil
}

func (p *Portfolio) readConstraints(arm *jackpotv1.Arm, e entry, field string) error {
	for i, item := range e.list() {
		constraint, bound := &jackpotv1.Constraint{}, optional(parsed(units.Number))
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

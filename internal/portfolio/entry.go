package portfolio

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/jackpot-search/jackpot/internal/spec"
)

// entry is a value in the file. The items of a list have the list's key.
type entry struct {
	origin
	node *yaml.Node
}

func newEntry(key string, line int, node *yaml.Node) entry {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return entry{origin{key, line}, node}
}

// isBlank reports whether nothing at all was written, not even quotes.
func isBlank(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}

// verbatim gives a scalar as it was spelled: 1.10, 010, null and no stay what they are.
func (e entry) verbatim() (string, error) {
	switch {
	case e.node.Kind == yaml.MappingNode:
		return "", e.errorf("expected one value, not a map; %s", quoteAdvice)
	case e.node.Kind == yaml.SequenceNode:
		return "", e.errorf("expected one value, not a list; text that starts with [ needs quotes")
	case isBlank(e.node):
		return "", e.errorf("the value is missing; write '' for empty text, and quote text that has a # or a comma")
	}
	return e.node.Value, nil
}

// text gives a scalar without the line break that ends a block.
func (e entry) text() (string, error) {
	text, err := e.verbatim()
	return strings.TrimRight(text, "\n"), err
}

// list gives a list's items. Anything else is a list of one.
func (e entry) list() []entry {
	if isBlank(e.node) {
		return nil
	}
	if e.node.Kind != yaml.SequenceNode {
		return []entry{e}
	}
	items := make([]entry, len(e.node.Content))
	for i, node := range e.node.Content {
		items[i] = newEntry(e.key, node.Line, node)
	}
	return items
}

// pairs gives a map's entries in the order written, followed by those that "<<" merges in.
func (e entry) pairs() ([]entry, error) {
	if e.node.Kind != yaml.MappingNode && !isBlank(e.node) {
		return nil, e.errorf("expected a map, written as {key: value} or as lines of key: value")
	}
	var pairs, merged []entry
	lines := map[string]int{}
	for nodes := range slices.Chunk(e.node.Content, 2) {
		key, err := newEntry(e.key, nodes[0].Line, nodes[0]).verbatim()
		if err != nil {
			return nil, err
		}
		pair := newEntry(key, nodes[0].Line, nodes[1])
		if first, repeated := lines[key]; repeated {
			return nil, pair.errorf("this key is given twice; the first is on line %d", first)
		}
		lines[key] = pair.line
		if key == "<<" && nodes[0].Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
			merged = pair.list()
		} else {
			pairs = append(pairs, pair)
		}
	}
	for _, source := range merged {
		inherited, err := source.pairs()
		if err != nil {
			return nil, err
		}
		for _, pair := range inherited {
			if _, overridden := lines[pair.key]; !overridden {
				lines[pair.key], pairs = pair.line, append(pairs, pair)
			}
		}
	}
	return pairs, nil
}

// reader turns an entry into a value.
type reader[T any] func(entry) (T, error)

// parsed reads a scalar with a parser whose errors lack the place.
func parsed[T any](parse func(string) (T, error)) reader[T] {
	return func(e entry) (value T, err error) {
		text, err := e.text()
		if err != nil {
			return value, err
		}
		if value, err = parse(strings.TrimSpace(text)); err != nil {
			return value, e.errorf("%v", err)
		}
		return value, nil
	}
}

func listOf[T any](read reader[T]) reader[[]T] {
	return func(e entry) ([]T, error) {
		var values []T
		for _, item := range e.list() {
			value, err := read(item)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
}

func optional[T any](read reader[T]) reader[*T] {
	return func(e entry) (*T, error) {
		value, err := read(e)
		return &value, err
	}
}

// key says how one key of a map is read.
type key struct {
	// field is its name in the API.
	field string
	read  func(e entry, field string) error
}

// keys are all that a map may have.
type keys map[string]key

func into[T any](target *T, field string, read reader[T]) key {
	return key{field, func(e entry, _ string) (err error) {
		*target, err = read(e)
		return err
	}}
}

// readMap reads a map that is the given field, or the whole file for "".
func (p *Portfolio) readMap(e entry, field string, known keys) error {
	pairs, err := e.pairs()
	if err != nil {
		return err
	}
	return p.readPairs(pairs, field, known)
}

// readRecord is readMap for a map that needs some of its keys, as the example shows.
func (p *Portfolio) readRecord(e entry, field, example string, known keys, required ...string) error {
	if e.node.Kind != yaml.MappingNode {
		return e.errorf("expected a map such as %s", example)
	}
	if err := p.readMap(e, field, known); err != nil {
		return err
	}
	for _, name := range required {
		if _, given := p.origins[field+"."+known[name].field]; !given {
			return e.errorf("%s is required, as in %s", name, example)
		}
	}
	return nil
}

func (p *Portfolio) readPairs(pairs []entry, field string, known keys) error {
	for _, pair := range pairs {
		key, ok := known[pair.key]
		if !ok {
			return unknownKey(pair, known)
		}
		inner := strings.TrimPrefix(field+"."+key.field, ".")
		p.origins[inner] = pair.origin
		if err := key.read(pair, inner); err != nil {
			return err
		}
	}
	return nil
}

// textMap is a key whose map has any keys, and text for values.
func (p *Portfolio) textMap(target *map[string]string, field string) key {
	return key{field, func(e entry, field string) error {
		pairs, err := e.pairs()
		if err != nil {
			return err
		}
		*target = make(map[string]string, len(pairs))
		for _, pair := range pairs {
			p.origins[field+"."+pair.key] = origin{e.key, pair.line}
			if (*target)[pair.key], err = pair.verbatim(); err != nil {
				return err
			}
		}
		return nil
	}}
}

func unknownKey(pair entry, known keys) error {
	names := slices.Sorted(maps.Keys(known))
	advice := spec.DidYouMean(pair.key, names)
	switch {
	case advice != "":
	case isBlank(pair.node):
		advice = "; inside { }, a comma ends a value unless it is quoted, and a colon needs a space after it"
	default:
		advice = "; the keys here are " + strings.Join(names, ", ")
	}
	return origin{line: pair.line}.errorf("unknown key %.80q%s", pair.key, advice)
}

package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

// Value is a pattern that picks a number out of a line. It is safe for concurrent use.
type Value struct {
	line   *Line
	groups []int
}

// CompileValue compiles a pattern such as an arm's objective. The number is {value}, or else group 1.
func CompileValue(expr string) (*Value, error) {
	line, err := CompileLine(expr)
	if err != nil {
		return nil, err
	}
	if line.expression.NumSubexp() == 0 {
		return nil, errors.New("the pattern does not say where the number is: put {value} there, as in 'Cost: {value}'")
	}
	var groups []int
	for group, name := range line.expression.SubexpNames() {
		if name == valueGroup {
			groups = append(groups, group)
		}
	}
	if groups == nil {
		groups = []int{1}
	}
	return &Value{line: line, groups: groups}, nil
}

// Last returns the last line that Read can be given, as a part of the block. Lines are separated by '\n'.
func (v *Value) Last(block []byte) (line []byte, found bool) {
	return v.line.lastWhere(block, func(line []byte) bool {
		_, found := v.lastCapture(line)
		return found
	})
}

// Read returns the number of the line's last match, as ParseNumber does. A capture that is only a
// part of a number is an error.
func (v *Value) Read(line []byte) (float64, error) {
	found, ok := v.lastCapture(line)
	if !ok {
		return 0, errors.New("the line does not match")
	}
	text := string(line[found.start:found.end])
	value, err := ParseNumber(text)
	if err == nil && (v.cutsStart(line, found) || v.cutsEnd(line, found)) {
		return 0, fmt.Errorf("the pattern takes %.60q, which is only part of a number: use {value} with no .* before it; "+
			`between two numbers, match the separator and the other one too, as in '{value},\d+'`, text)
	}
	return value, err
}

// capture places a number and the match around it in a line.
type capture struct {
	matchStart, start, end, matchEnd int
}

func (v *Value) lastCapture(line []byte) (capture, bool) {
	for _, match := range slices.Backward(v.line.expression.FindAllSubmatchIndex(line, -1)) {
		for _, group := range v.groups {
			start, end := match[2*group], match[2*group+1]
			if start == end {
				continue
			}
			// A loose group such as (\S+) or (.*) takes in blanks and the sentence's punctuation.
			start = end - len(bytes.TrimLeft(line[start:end], " \t"))
			end = start + len(bytes.TrimRight(line[start:end], " \t,;"))
			if end-start > 1 && line[end-1] == '.' && isDigit(line[end-2]) {
				end--
			}
			return capture{match[0], start, end, match[1]}, true
		}
	}
	return capture{}, false
}

// What may stand before and after a capture that is only part of a number.
var (
	numberStart   = regexp.MustCompile(`(?:\d|\d\.?[eE][-+]?|\d\.?[dD][-+]|\d\.|(?:^|[^\pL\d.-])(?:[-−]\.?|\.))$`)
	exponentStart = regexp.MustCompile(`\d\.?[eEdD]$`)
	numberEnd     = regexp.MustCompile(`^(?:\.?\d|\.?[eE][-+]?\d|\.?[dD][-+]\d)`)
	hexadecimal   = regexp.MustCompile(`^[-+]?0[xX][[:xdigit:]]`)
	thousands     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[,_']\d{3}(?:\D|$)`)
)

func (v *Value) cutsStart(line []byte, c capture) bool {
	const context = 8
	before := line[max(0, c.start-context):c.start]
	if first := line[c.start]; first != '.' && !isDigit(first) {
		return exponentStart.Match(before)
	}
	if n := len(before); n >= 2 && isSeparator(before[n-1]) && isDigit(before[n-2]) {
		return c.matchStart == c.start || !spells(v.line.tree, before[n-1])
	}
	return numberStart.Match(before)
}

func (v *Value) cutsEnd(line []byte, c capture) bool {
	after := line[c.end:]
	if len(after) >= 2 && isSeparator(after[0]) && isDigit(after[1]) {
		// A pattern that spells the separator says that these are two numbers. Where they look
		// like one, as 1,234 does, it has to go on into the second.
		needed := 1
		if thousands.Match(line[c.start:]) {
			needed = 2
		}
		return c.matchEnd < c.end+needed || !spells(v.line.tree, after[0])
	}
	return numberEnd.Match(after) || hexadecimal.Match(line[c.start:])
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

// isSeparator knows the characters that group digits, or stand for a decimal point.
func isSeparator(char byte) bool { return char == ',' || char == '_' || char == '\'' }

// spells reports whether a pattern has the character in its literal text.
func spells(tree *syntax.Regexp, char byte) bool {
	if tree.Op == syntax.OpLiteral {
		return slices.Contains(tree.Rune, rune(char))
	}
	return slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return spells(sub, char) })
}

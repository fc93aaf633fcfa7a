package pattern

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Value is a pattern that picks a number out of a line. It is safe for concurrent use.
type Value struct {
	line   *Line
	groups []int
	// These say that .* stands beside the number, so that a match says nothing of the text there.
	looseBefore, looseAfter bool
	// misspelt finds the lines that would match, were their number written plainly. It may be nil.
	misspelt *Value
}

// misspeltSyntax is a number with grouped digits, a decimal comma or a scale.
const misspeltSyntax = `[-+−]?(?:\d{1,3}(?:[,.'’_\p{Zs}]\d{3})+(?:[.,]\d+)?|\d+,\d+|\d+(?:\.\d+)?[kKMG])`

// hasWord tells a pattern for certain lines from one such as ^{value}$, which any row of digits might fit.
var hasWord = regexp.MustCompile(`(?:^|[^\\])\pL`)

// CompileValue compiles a pattern such as an arm's objective. The number is {value}, or else group 1.
func CompileValue(expr string) (*Value, error) {
	v, err := compileValue(expr, numberSyntax)
	// With text after the number, such a line would be passed over, and an earlier value would count.
	if err == nil && strings.Contains(expr, placeholder) && !strings.HasSuffix(expr, placeholder) && hasWord.MatchString(strings.ReplaceAll(expr, placeholder, "")) {
		v.misspelt, err = compileValue(expr, misspeltSyntax)
	}
	return v, err
}

func compileValue(expr, number string) (*Value, error) {
	line, err := compileLine(expr, number)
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
	if mostInOneMatch(line.tree, groups) > 1 {
		return nil, errors.New(`the pattern has {value} twice, and only one number can count: match the other with \S+, as in 'hard=\S+ cost={value}'`)
	}
	v := &Value{line: line, groups: groups}
	parts := partsOf(line.tree, groups)
	for i := 1; i < len(parts); i++ {
		v.looseBefore = v.looseBefore || isWildcard(parts[i-1]) && parts[i].Op == syntax.OpCapture
		v.looseAfter = v.looseAfter || parts[i-1].Op == syntax.OpCapture && isWildcard(parts[i])
	}
	return v, nil
}

// mostInOneMatch counts the groups that can capture together. Those in alternatives cannot.
func mostInOneMatch(tree *syntax.Regexp, groups []int) (most int) {
	for _, sub := range tree.Sub {
		if count := mostInOneMatch(sub, groups); tree.Op == syntax.OpAlternate {
			most = max(most, count)
		} else {
			most += count
		}
	}
	if tree.Op == syntax.OpCapture && slices.Contains(groups, tree.Cap) {
		most++
	}
	return most
}

// partsOf lists a pattern's leaves from left to right, without those that match only blanks and
// commas. Each of the groups is one leaf.
func partsOf(tree *syntax.Regexp, groups []int) (parts []*syntax.Regexp) {
	switch {
	case len(tree.Rune) > 0 && !slices.ContainsFunc(tree.Rune, func(r rune) bool { return r > ' ' && r != ',' }):
		return nil
	case len(tree.Sub) == 0 || tree.Op == syntax.OpCapture && slices.Contains(groups, tree.Cap):
		return []*syntax.Regexp{tree}
	}
	for _, sub := range tree.Sub {
		parts = append(parts, partsOf(sub, groups)...)
	}
	return parts
}

func isWildcard(part *syntax.Regexp) bool {
	return part.Op == syntax.OpAnyCharNotNL || part.Op == syntax.OpAnyChar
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
	if err != nil {
		return 0, err
	}
	if cause := cmp.Or(v.cutsStart(line, found), v.cutsEnd(line, found)); cause != "" {
		around := bytes.ToValidUTF8(line[max(0, found.start-12):min(len(line), found.end+12)], nil)
		return 0, fmt.Errorf("the pattern takes %.60q from %.90q, which is only part of a number: %s", text, around, cause)
	}
	return value, nil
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
	if v.misspelt != nil {
		return v.misspelt.lastCapture(line)
	}
	return capture{}, false
}

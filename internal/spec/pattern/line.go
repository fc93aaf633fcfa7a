// Package pattern finds numbers and telltale lines in a solver's output.
//
// A pattern is a Go regular expression that is matched against one line at a time, and in which
// {value} stands for a number. Searches take a block of many lines, so that a block which lacks
// the pattern's literal text is passed over at the speed of a byte search.
package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

const (
	placeholder = "{value}"
	valueGroup  = "value"
)

// Line is a pattern that a line matches or does not. It is safe for concurrent use.
type Line struct {
	expression *regexp.Regexp
	tree       *syntax.Regexp
	// Every match contains one of the clues. Without clues, any line may match.
	clues [][]byte
}

// CompileLine compiles a pattern such as an arm's reject or proved.
func CompileLine(expr string) (*Line, error) { return compileLine(expr, numberSyntax) }

func compileLine(expr, number string) (*Line, error) {
	// The text as typed goes first, so that an error quotes nothing but the user's words.
	if _, err := syntax.Parse(expr, syntax.Perl); err != nil {
		return nil, invalid(err)
	}
	expanded := strings.ReplaceAll(expr, placeholder, `(?P<`+valueGroup+`>`+number+`)`)
	tree, err := syntax.Parse(expanded, syntax.Perl)
	if err != nil {
		return nil, invalid(err)
	}
	expression, err := regexp.Compile(expanded)
	if err != nil {
		return nil, invalid(err)
	}
	return &Line{expression: expression, tree: tree, clues: cluesOf(tree)}, nil
}

// foreignSyntax starts what Python and Perl have, and Go does not.
var foreignSyntax = regexp.MustCompile(`^(\(\?<?[=!]|\\[1-9]$)`)

func invalid(err error) error {
	if cause, ok := errors.AsType[*syntax.Error](err); ok && foreignSyntax.MatchString(cause.Expr) {
		return errors.New("patterns have no look-ahead, look-behind or back-reference: match the text itself, as in 'Cost: {value}'")
	}
	return fmt.Errorf(`%w (put \ before any of ()[]*+?|.^$ that is meant literally)`, err)
}

// Last returns the last line that matches, as a part of the block. Lines are separated by '\n'.
func (l *Line) Last(block []byte) (line []byte, found bool) {
	return l.lastWhere(block, l.expression.Match)
}

func (l *Line) lastWhere(block []byte, matches func(line []byte) bool) ([]byte, bool) {
	var present [][]byte
	for _, clue := range l.clues {
		if bytes.Contains(block, clue) {
			present = append(present, clue)
		}
	}
	if len(block) == 0 || len(l.clues) > 0 && len(present) == 0 {
		return nil, false
	}
	block = bytes.TrimSuffix(block, []byte("\n"))
	for {
		start := bytes.LastIndexByte(block, '\n') + 1
		line := block[start:]
		holds := func(clue []byte) bool { return bytes.Contains(line, clue) }
		if (len(present) == 0 || slices.ContainsFunc(present, holds)) && matches(line) {
			return line, true
		}
		if start == 0 {
			return nil, false
		}
		block = block[:start-1]
	}
}

package pattern

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// maxClues bounds the passes that a search makes over a block.
const maxClues = 48

// cluesOf returns texts of which every match contains at least one, or nil if it knows of none.
func cluesOf(tree *syntax.Regexp) [][]byte {
	switch tree.Op {
	case syntax.OpLiteral:
		return spellings(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCharClass:
		return members(tree.Rune)
	case syntax.OpCapture, syntax.OpPlus:
		return cluesOf(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return cluesOf(tree.Sub[0])
		}
	case syntax.OpConcat:
		return rarestClues(tree.Sub)
	case syntax.OpAlternate:
		return allClues(tree.Sub)
	}
	return nil
}

// rarestClues picks among the parts of a sequence, taking longer text to be rarer.
func rarestClues(parts []*syntax.Regexp) (rarest [][]byte) {
	for _, part := range parts {
		if clues := cluesOf(part); shortest(clues) > shortest(rarest) {
			rarest = clues
		}
	}
	return rarest
}

func shortest(clues [][]byte) int {
	if len(clues) == 0 {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b []byte) int { return len(a) - len(b) }))
}

func allClues(alternatives []*syntax.Regexp) (all [][]byte) {
	for _, alternative := range alternatives {
		clues := cluesOf(alternative)
		if clues == nil {
			return nil
		}
		all = append(all, clues...)
	}
	slices.SortFunc(all, bytes.Compare)
	if all = slices.CompactFunc(all, bytes.Equal); len(all) > maxClues {
		return nil
	}
	return all
}

// spellings lists the ways to write a literal, or its start where case makes them too many.
func spellings(literal []rune, anyCase bool) [][]byte {
	const enough = 8
	if slices.Contains(literal, utf8.RuneError) { // It matches any byte that is not UTF-8.
		return nil
	}
	if !anyCase {
		return [][]byte{[]byte(string(literal))}
	}
	starts := [][]byte{nil}
	for _, letter := range literal {
		if len(starts) >= enough {
			break
		}
		cases := []rune{letter}
		for other := unicode.SimpleFold(letter); other != letter; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		var longer [][]byte
		for _, start := range starts {
			for _, spelled := range cases {
				longer = append(longer, utf8.AppendRune(slices.Clone(start), spelled))
			}
		}
		starts = longer
	}
	return starts
}

// members lists a small ASCII class, given as pairs of first and last characters.
func members(ranges []rune) (clues [][]byte) {
	const most = 10
	for pair := range slices.Chunk(ranges, 2) {
		for member := pair[0]; member <= pair[1]; member++ {
			if member >= utf8.RuneSelf || len(clues) == most {
				return nil
			}
			clues = append(clues, []byte{byte(member)})
		}
	}
	return clues
}

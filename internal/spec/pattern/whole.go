package pattern

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The ways in which a capture can be only part of a number, each with its remedy.
const (
	cutShort     = "use {value}, with no .* before it"
	hexadecimal  = "it is hexadecimal; have the solver print it in decimal"
	plainLocale  = "; have the solver print plain numbers, which env: {LC_ALL: C} often does"
	orTwoNumbers = ". If these are two numbers, let the pattern match the other one too"
	grouped      = "its digits are grouped" + plainLocale + orTwoNumbers
	decimalComma = "it has a decimal comma" + plainLocale + orTwoNumbers
	eitherComma  = "its digits are grouped, or it has a decimal comma" + plainLocale + orTwoNumbers
	fraction     = "it is a fraction; have the solver print it as a decimal" + orTwoNumbers
	clockTime    = "it is a time with a colon; have the solver print seconds" + orTwoNumbers
	scaled       = "a suffix scales it; have the solver print it in full. If the suffix is the same unit every time, put it in the pattern, as in '{value}ms'"
)

var (
	// What stands before a capture that starts inside a number.
	numberStart   = regexp.MustCompile(`(?:\d|\d\.?[eE][-+]?|\d\.?[dD][-+]|\d\.|(?:^|[^\pL\d.-])(?:[-−–]\.?|\.))$`)
	exponentStart = regexp.MustCompile(`\d\.?[eEdD]$`)
	// What follows a capture that ends inside a number.
	numberEnd      = regexp.MustCompile(`^(?:\.?\d|\.?[eE][-+]?\d|\.?[dD][-+]\d)`)
	hexadecimalEnd = regexp.MustCompile(`^[xX][[:xdigit:]]`)
	// scale is a multiplier, a unit that solvers change with the size, or a power.
	scale = regexp.MustCompile(`^(?:(?:[kKMGTP]i?[bB]?|[mµμun]s?|[Bbgthd]|bn|mn|min|[Mm]io|Mrd)(?:[^\pL=]|$)|` +
		` (?:(?i:thousand|[mb]illion|trillion)|bn\b|[Mm]io\b|[kKMG]$)|` +
		` ?[x×*·] ?10(?:\^|\*\*|[⁻\p{No}])|(?:\^|\*\*)[-+(]?\d|[⁻\p{No}]| [eE][-+]\d)`)
	threeDigits = regexp.MustCompile(`^\d{3}(?:\D|$)`)
	twoDigits   = regexp.MustCompile(`^[0-5]\d(?:\D|$)`)
	// spacedGroups is 1 234 567.8, and nextColumn what shows that such digits are separate numbers.
	spacedGroups = regexp.MustCompile(`^[1-9]\d{0,2}(?: \d{3})+\b(?:[.,]\d+)?`)
	nextColumn   = regexp.MustCompile(`^(?:[\pL%:/]| [\d.]+(?:\s|$))`)
)

// cutsStart says why the number begins before the capture, or nothing.
func (v *Value) cutsStart(line []byte, c capture) (cause string) {
	const context = 8
	before := line[max(0, c.start-context):c.start]
	if first := line[c.start]; first != '.' && !isDigit(first) {
		return causeIf(exponentStart.Match(before), cutShort)
	}
	separator, size := utf8.DecodeLastRune(before)
	at := c.start - size
	if cause = joins(line, at); cause == "" {
		return causeIf(separator != ' ' && numberStart.Match(before), cutShort)
	}
	if separator == ' ' {
		return causeIf(c.matchStart >= at || v.looseBefore, cause)
	}
	return causeIf(c.matchStart > at || !spells(v.line.tree, separator), cause)
}

// cutsEnd says why the number goes on after the capture, or nothing. A pattern that matches what
// follows, other than by .*, says that it is no part of the number.
func (v *Value) cutsEnd(line []byte, c capture) (cause string) {
	after := line[c.end:]
	if len(after) == 0 {
		return ""
	}
	separator, size := utf8.DecodeRune(after)
	matches := func(length int) bool { return !v.looseAfter && c.matchEnd >= c.end+length }
	switch cause = joins(line, c.end); {
	case cause == "" && numberEnd.Match(after):
		return cutShort
	case cause == "" && line[c.end-1] == '0' && hexadecimalEnd.Match(after):
		return causeIf(bytes.Equal(bytes.TrimLeft(line[c.start:c.end], "+-"), []byte("0")), hexadecimal)
	case cause == "":
		return causeIf(scale.Match(after) && !matches(len(after)-len(bytes.TrimLeft(after, " "))+1), scaled)
	case separator == ' ':
		columns := bytes.TrimRight(line[c.matchStart:c.start], " \t")
		inTable := len(columns) > 0 && isDigit(columns[len(columns)-1]) && !v.looseBefore
		return causeIf(!inTable && !matches(size+1), cause)
	case cause == decimalComma && (c.start == 0 || line[c.start-1] == ','): // A field of a CSV row.
		return causeIf(c.matchEnd == c.end || !spells(v.line.tree, separator), cause)
	default:
		return causeIf(!matches(size+1) || !spells(v.line.tree, separator), cause)
	}
}

// joins says how the character at a place makes one number of the digits on both sides, or nothing.
func joins(line []byte, at int) (cause string) {
	separator, size := utf8.DecodeRune(line[at:])
	rest := line[at+size:]
	if at == 0 || !isDigit(line[at-1]) || len(rest) == 0 || !isDigit(rest[0]) {
		return ""
	}
	switch {
	case separator == ' ':
		return causeIf(inSpacedGroups(line, at), grouped)
	case separator == ',' && threeDigits.Match(rest) && startsGroups(line[:at]):
		return eitherComma
	case strings.ContainsRune(",，٫·", separator):
		return decimalComma
	case strings.ContainsRune("/⁄∕", separator):
		return fraction
	case separator == ':':
		return causeIf(twoDigits.Match(rest), clockTime)
	default:
		return causeIf(strings.ContainsRune("_'’‘ʼ´`′＇٬", separator) || unicode.In(separator, unicode.Zs, unicode.Cf), grouped)
	}
}

// startsGroups reports whether a text ends in a whole number from 1 to 999.
func startsGroups(text []byte) bool {
	start := len(bytes.TrimRight(text, "0123456789"))
	return len(text)-start <= 3 && text[start] != '0' && (start == 0 || text[start-1] != '.')
}

// inSpacedGroups tells 12 345 from columns, by all the numbers that single spaces join to it.
func inSpacedGroups(line []byte, at int) bool {
	start := at
	for start > 0 && isDigit(line[start-1]) || start > 1 && (line[start-1] == ' ' || line[start-1] == '.') && isDigit(line[start-2]) {
		start--
	}
	end := start + len(spacedGroups.Find(line[start:]))
	return end > at && !nextColumn.Match(line[end:])
}

func causeIf(holds bool, cause string) string {
	if holds {
		return cause
	}
	return ""
}

func isDigit(char byte) bool { return '0' <= char && char <= '9' }

// spells reports whether a pattern has the character in its literal text.
func spells(tree *syntax.Regexp, char rune) bool {
	if tree.Op == syntax.OpLiteral {
		return slices.Contains(tree.Rune, char)
	}
	return slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return spells(sub, char) })
}

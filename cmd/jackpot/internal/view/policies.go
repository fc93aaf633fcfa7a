package view

import (
	"github.com/jackpot-search/jackpot/cmd/jackpot/internal/terminal"
	"github.com/jackpot-search/jackpot/policy/catalog"
)

// Policies gives each policy one line, its name first.
func Policies(style terminal.Style, entries []catalog.Entry) string {
	terms := make([]terminal.Term, len(entries))
	for i, entry := range entries {
		terms[i] = terminal.Term{Name: entry.Name, Meaning: entry.Help}
	}
	return style.Terms(terms)
}

// Policy describes a policy and its options.
func Policy(style terminal.Style, entry catalog.Entry) string {
	terms := make([]terminal.Term, len(entry.Options))
	for i, option := range entry.Options {
		terms[i] = terminal.Term{Name: option.Name, Meaning: option.Help}
		if option.Default != "" {
			terms[i].Meaning += " (default " + option.Default + ")"
		}
	}
	options := "It has no options.\n"
	if len(terms) > 0 {
		options = style.Terms(terms)
	}
	return paragraphs(Policies(style, []catalog.Entry{entry}), options)
}

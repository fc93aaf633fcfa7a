// Package catalog builds policies by name, and checks the options that users give them.
package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackpot-search/jackpot/policy"
)

// Default is the policy of a study that names none.
const Default = "ladder"

// Entry describes a policy.
type Entry struct {
	Name string
	// Help is one line on when to choose it.
	Help    string
	Options []Option

	build builder
}

// OptionError says that a policy has no such option, or cannot take its value.
type OptionError struct {
	Option string
	Err    error
}

func (e *OptionError) Error() string { return e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

// All lists the policies, in the order in which to show them.
func All() []Entry { return slices.Clone(entries) }

// New builds the named policy, or the default for "". A fault in an option is an *OptionError.
func New(name string, options map[string]string, setup policy.Setup) (policy.Policy, error) {
	if name == "" {
		name = Default
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		if entry.Name == name {
			parsed, err := entry.parse(options)
			if err != nil {
				return nil, err
			}
			return entry.build(setup, parsed), nil
		}
		names[i] = entry.Name
	}
	return nil, fmt.Errorf("unknown policy %q; the policies are %s", name, strings.Join(names, ", "))
}

func (e Entry) parse(given map[string]string) (settings, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(e.Options, func(option Option) bool { return option.Name == name }) {
			return nil, &OptionError{name, fmt.Errorf("policy %s has no option %q; %s", e.Name, name, e.listOptions())}
		}
	}
	parsed := settings{}
	for _, option := range e.Options {
		text, isGiven := given[option.Name]
		if !isGiven {
			if text = option.Default; text == "" {
				continue
			}
		}
		value, ok := option.kind.parse(strings.TrimSpace(text))
		if !ok {
			return nil, &OptionError{option.Name, fmt.Errorf("option %s of policy %s must be %s, not %q", option.Name, e.Name, option.kind.wants, text)}
		}
		parsed[option.Name] = value
	}
	return parsed, nil
}

func (e Entry) listOptions() string {
	if len(e.Options) == 0 {
		return "it takes none"
	}
	names := make([]string, len(e.Options))
	for i, option := range e.Options {
		names[i] = option.Name
	}
	return "its options are " + strings.Join(names, ", ")
}

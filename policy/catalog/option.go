package catalog

// Option describes one option of a policy.
type Option struct {
	Name string
	// Default is empty where leaving the option out is not the same as any value.
	Default string
	Help    string

	kind kind
}

// kind is a type of option: how to read a value, and how to describe those that can be read.
type kind struct {
	wants string
	parse func(text string) (any, bool)
}

// settings are the values of a policy's options, by name.
type settings map[string]any

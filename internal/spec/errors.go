package spec

import (
	"errors"
	"fmt"
)

// FieldError is a mistake in one field of a study.
type FieldError struct {
	// Field is "name", or a path in the spec by the proto's names: "budget.time_seconds",
	// "arms[1].objective", "arms[1].params.instance".
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

func fieldErrorf(field, format string, args ...any) error {
	return &FieldError{Field: field, Err: fmt.Errorf(format, args...)}
}

// inField blames a field for an error, if there is one. Where the error already names a field, that
// becomes a part of this one.
func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	field = fmt.Sprintf("%.*s", 2*MaxPathBytes, field) // It may hold a key that was refused for its size.
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{Field: field + "." + inner.Field, Err: inner.Err}
	}
	return &FieldError{Field: field, Err: err}
}

func indexed(field string, index int) string { return fmt.Sprintf("%s[%d]", field, index) }

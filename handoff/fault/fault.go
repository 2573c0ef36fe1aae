// Package fault defines the errors that users see. Each has a code that scripts
// can match, a message that gives the cause, and a hint about what to try next.
package fault

import (
	"errors"
	"fmt"
)

// Code is the kind of an error, as printed by --json.
type Code string

// These are the kinds of error. Each maps to one exit code.
const (
	Failed    Code = "failed"
	Usage     Code = "usage"
	NotFound  Code = "not_found"
	Conflict  Code = "conflict"
	Waiting   Code = "waiting"
	Forbidden Code = "forbidden"
)

// ExitCode returns the process exit code for this kind of error.
func (c Code) ExitCode() int {
	switch c {
	case Usage, NotFound:
		return 2
	case Conflict:
		return 3
	case Waiting:
		return 4
	case Forbidden:
		return 5
	default:
		return 1
	}
}

// Error is a failure that can be shown to a user as it is.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// New returns an error of the given kind.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Try returns a copy of e with a hint about what to try next.
func (e *Error) Try(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// From converts any non-nil error to an Error. If err wraps an Error, the result
// keeps that code and hint. Otherwise its code is [Failed].
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Message: err.Error(), Hint: e.Hint}
	}
	return &Error{Code: Failed, Message: err.Error()}
}

// Is reports whether err is of the given kind.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

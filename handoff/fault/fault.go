// Package fault is the error that reaches a user: a kind that scripts can
// match, a cause, and the next thing to try.
package fault

import (
	"errors"
	"fmt"
)

// Code is the kind of an error, as printed by --json.
type Code string

// The kinds of error. Each maps to one exit code.
const (
	Failed    Code = "failed"
	Usage     Code = "usage"
	NotFound  Code = "not_found"
	Conflict  Code = "conflict"
	Waiting   Code = "waiting"
	Forbidden Code = "forbidden"
)

// Exit is the process exit code for this kind of error.
func (c Code) Exit() int {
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

// Error is a failure that is ready to show.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

// New returns an error of the given kind.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Try returns a copy of e that names the next thing to try.
func (e *Error) Try(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// From describes any non-nil error. It keeps the kind and hint of a wrapped
// Error; anything else is [Failed].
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

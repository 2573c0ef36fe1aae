// Package lazy puts off work that would otherwise be done whenever the program starts.
//
// Go initialises every package-level variable before main, and each command
// uses only a few of those variables.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that compiles a regular expression at its first call.
// That call panics if the expression is malformed.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

package fault

import (
	"log"
	"runtime/debug"
)

// Contain runs background work, and logs a panic in it instead of ending the
// process: a bug in the host must not take the agents down. It reports whether
// the work came to its own end.
func Contain(what string, work func()) (finished bool) {
	defer func() {
		if reason := recover(); reason != nil {
			log.Printf("panic in %s: %v\n%s", what, reason, debug.Stack())
		}
	}()
	work()
	return true
}

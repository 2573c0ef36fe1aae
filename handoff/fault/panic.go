package fault

import (
	"log"
	"runtime/debug"
)

// LogPanics calls work and logs a panic in it instead of ending the process, so
// that a bug in the host's background work does not kill the running agents.
// It reports whether work returned without a panic. name labels the log entry.
func LogPanics(name string, work func()) (finished bool) {
	defer func() {
		if reason := recover(); reason != nil {
			log.Printf("panic in %s: %v\n%s", name, reason, debug.Stack())
		}
	}()
	work()
	return true
}

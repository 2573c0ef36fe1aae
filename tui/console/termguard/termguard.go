// Package termguard stops Bubble Tea from querying the terminal when the program starts.
//
// Bubble Tea's init function asks for the background colour, and waits five seconds if the terminal
// does not reply. Every command would pay that delay. Bubble Tea does not query a dumb terminal, so
// this package sets TERM to "dumb" until main calls [Restore].
//
// That works only if this package is initialised first. Among the packages whose imports are ready,
// Go initialises the one with the lowest import path. Bubble Tea needs os/exec, which is ready no
// sooner than this package and sorts after it. So this package must import nothing but os.
package termguard

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") } // It fails only for a malformed name.

// Restore puts TERM back. It must be the first thing that main does.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}

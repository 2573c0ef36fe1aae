// Package termguard keeps Bubble Tea from questioning the terminal as the
// program starts.
//
// Bubble Tea's init asks for the background colour and waits five seconds on a
// terminal that does not answer, which every command would pay. It does not
// ask a dumb terminal. Go initialises the ready package with the lowest import
// path first, and Bubble Tea needs os/exec, which is ready no sooner than this
// package and sorts after it. So this package must import nothing but os.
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

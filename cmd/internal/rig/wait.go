package rig

import (
	"testing"
	"time"
)

const (
	// patience only ends a wait that would never end by itself.
	patience = 3 * time.Minute
	interval = 50 * time.Millisecond
)

// Eventually waits until done is true, or fails the test saying what it waited for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(interval)
	}
}

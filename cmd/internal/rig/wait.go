package rig

import (
	"testing"
	"time"
)

const (
	// maxWait is long enough that it only ends a wait that would never end.
	maxWait      = 3 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Eventually waits until done is true, or fails the test saying what it waited for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(maxWait)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pollInterval)
	}
}

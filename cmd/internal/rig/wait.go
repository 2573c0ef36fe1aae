package rig

import (
	"testing"
	"time"
)

const (
	// maxWait is long enough that it only ends a wait that would never end.
	maxWait = 3 * time.Minute
	// The pause between two tries of a wait doubles from minPause to maxPause.
	minPause = 5 * time.Millisecond
	maxPause = 80 * time.Millisecond
)

// Eventually waits until done is true, or fails the test saying what it waited for.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(maxWait)
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		if done() {
			return
		}
		if began.After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		// A try that runs a command must leave most of the processor to the work that it waits for.
		time.Sleep(pause + min(3*time.Since(began), time.Second))
	}
}

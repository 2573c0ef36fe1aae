package store

import (
	"os"
	"syscall"
	"testing"
)

func TestOpeningWaitsForALockThatAChildStillHolds(t *testing.T) {
	dir := t.TempDir()
	held, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	setLock := func(how int) {
		if err := syscall.Flock(int(held.Fd()), how); err != nil {
			t.Fatal(err)
		}
	}
	setLock(syscall.LOCK_EX | syscall.LOCK_NB)

	pauses := 0
	awaitUnlock(dir, func() {
		pauses++
		if pauses == 3 {
			setLock(syscall.LOCK_UN)
		}
	})
	if pauses != 3 {
		t.Errorf("it paused %d times, want 3", pauses)
	}
	setLock(syscall.LOCK_EX | syscall.LOCK_NB) // It has left the folder unlocked.
}

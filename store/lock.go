package store

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// awaitUnlock gives Badger's lock on its folder a moment to come free. Badger unlocks by closing a
// descriptor, and a child process that is just starting holds a copy of that until it runs its program.
// A store that was closed a moment ago may therefore still be locked. If the lock is really
// held, Badger reports that. The function pause is called between tries.
func awaitUnlock(dataDir string, pause func()) {
	const maxTries = 400
	dir, err := os.Open(dataDir)
	if err != nil {
		return
	}
	defer dir.Close()
	for range maxTries {
		err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_UN) // Unlike closing, this also unlocks any copy.
			return
		}
		pause()
	}
}

func pauseBriefly() { time.Sleep(5 * time.Millisecond) }

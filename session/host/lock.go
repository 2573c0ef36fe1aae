package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func lockPath(stateDir string) string { return filepath.Join(stateDir, "host.lock") }

// takeLock returns [ErrRunning] if someone else has the state.
func takeLock(stateDir string) (*os.File, error) {
	lock, err := os.OpenFile(lockPath(stateDir), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot lock the state: %v", err).Try("make %s writable", stateDir)
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return lock, nil
	}
	_ = lock.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrRunning
	}
	return nil, fmt.Errorf("lock %s: %w", lock.Name(), err)
}

// markInUse writes our pid in the lock. A host that stops cleanly empties the
// file, so a pid that is already there means a crash.
func markInUse(lock *os.File) (crashed bool, err error) {
	info, err := lock.Stat()
	if err != nil {
		return false, err
	}
	_, err = fmt.Fprintf(lock, "%-10d\n", os.Getpid())
	return info.Size() > 0, err
}

// AwaitStop returns once a host that was told to stop has closed its store or died.
func AwaitStop(ctx context.Context, was api.Host) error {
	for holds(was) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

func holds(h api.Host) bool {
	holder, _ := os.ReadFile(lockPath(h.StateDir)) // With no file, no one holds it.
	if strings.TrimSpace(string(holder)) != strconv.Itoa(h.PID) {
		return false
	}
	lock, err := os.Open(lockPath(h.StateDir))
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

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

	"github.com/stepseal/stepseal/session/api"
)

func lockPath(stateDir string) string { return filepath.Join(stateDir, "host.lock") }

// acquire takes the lock and writes our pid in it. A host that stops cleanly
// empties the file, so a pid that is already there means a crash.
func (h *Host) acquire() (crashed bool, err error) {
	if h.lock, err = os.OpenFile(lockPath(h.Home.StateDir), os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return false, err
	}
	if err := syscall.Flock(int(h.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return false, ErrRunning
	} else if err != nil {
		return false, fmt.Errorf("lock %s: %w", h.lock.Name(), err)
	}
	info, err := h.lock.Stat()
	if err != nil {
		return false, err
	}
	_, err = fmt.Fprintf(h.lock, "%-10d\n", os.Getpid())
	return info.Size() > 0, err
}

// AwaitStop returns once a host that was told to stop has closed its store or died.
func AwaitStop(ctx context.Context, was api.Host) error {
	for {
		holder, _ := os.ReadFile(lockPath(was.StateDir)) // With no file, no one holds it.
		if strings.TrimSpace(string(holder)) != strconv.Itoa(was.PID) || errors.Is(syscall.Kill(was.PID, 0), syscall.ESRCH) {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

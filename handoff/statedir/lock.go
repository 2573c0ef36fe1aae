package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// ErrLocked means that another process, normally a host, has locked the state folder.
var ErrLocked = errors.New("a host is already running")

// Lock gives one process the sole use of a state folder. The kernel releases it
// when the process dies.
//
// The lock file also detects crashes. A host writes its pid there when it starts
// and erases the pid when it stops cleanly.
type Lock struct {
	file *os.File
}

// TryLock locks a state folder without waiting. It returns [ErrLocked] if the
// folder is already locked.
func TryLock(stateDir string) (*Lock, error) {
	file, err := os.OpenFile(lockPath(stateDir), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fault.New(fault.Failed, "cannot lock the state: %v", err).Try("make %s writable", stateDir)
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return &Lock{file: file}, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return nil, fmt.Errorf("lock %s: %w", file.Name(), err)
}

// MarkInUse writes this process's pid in the lock file. It reports whether a pid
// was already there, which means that the previous host crashed.
func (l *Lock) MarkInUse() (crashed bool, err error) {
	info, err := l.file.Stat()
	if err != nil {
		return false, err
	}
	// The padding overwrites all of an earlier, longer pid.
	_, err = fmt.Fprintf(l.file, "%-10d\n", os.Getpid())
	return info.Size() > 0, err
}

// MarkClean erases the pid, so that the next host does not run crash recovery.
func (l *Lock) MarkClean() error { return l.file.Truncate(0) }

// Close releases the lock. Closing the file would not be enough, because a child process that is
// just starting holds a copy of it.
func (l *Lock) Close() error {
	return errors.Join(syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN), l.file.Close())
}

// AwaitUnlock waits until the process with this pid has released the state folder or died.
func AwaitUnlock(ctx context.Context, stateDir string, pid int) error {
	const pollInterval = 5 * time.Millisecond
	for isLockedBy(stateDir, pid) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

func isLockedBy(stateDir string, pid int) bool {
	holder, _ := os.ReadFile(lockPath(stateDir)) // If there is no file, no process holds the lock.
	if strings.TrimSpace(string(holder)) != strconv.Itoa(pid) {
		return false
	}
	file, err := os.Open(lockPath(stateDir))
	if err != nil {
		return false
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

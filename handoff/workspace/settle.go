package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// settleWait bounds the wait for an orphan, which may be a filter's daemon.
const settleWait = 10 * time.Second

// change runs a git that moves refs or rewrites files. Git outlives a killed
// caller, so it inherits a shared lock by which [Worktree.Settle] can wait for it.
func (w *Worktree) change(ctx context.Context, g git, args ...string) (stderr string, err error) {
	if dir, err := os.Open(w.CommonDir); err == nil {
		defer dir.Close()
		// Some network file systems lock no folder, and the change matters more.
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
			g.inherits = []*os.File{dir}
		}
	}
	_, stderr, err = g.call(ctx, args...)
	return stderr, err
}

// ClearStaleLocks waits for the changes that a killed process left running, and clears
// the locks on our refs of any that died with it. No one else may be writing them.
func (w *Worktree) ClearStaleLocks(ctx context.Context) error {
	dir, err := os.Open(w.CommonDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	for end := time.Now().Add(settleWait); time.Now().Before(end) && ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != syscall.EWOULDBLOCK {
			break
		}
	}
	return filepath.WalkDir(filepath.Join(w.CommonDir, Namespace), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return nil
	})
}

package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// orphanWait limits how long [ClearStaleLocks] waits for a git process that a
// killed host left running. The limit matters because a filter's daemon can inherit
// git's lock and never exit.
const orphanWait = 10 * time.Second

var errScratchRef = errors.New("a ref set through a scratch view would outlive its objects")

// Refs maps the full name of each ref that starts with prefix to its object.
func (w *Worktree) Refs(ctx context.Context, prefix string) (map[string]string, error) {
	if err := checkRef(prefix); err != nil {
		return nil, err
	}
	// Git is given only the folder, which spares it the other tasks' refs. The rest of the
	// prefix is matched here, because git would match only complete path components.
	folder := prefix[:strings.LastIndex(prefix, "/")+1]
	lines, err := w.git().lines(ctx, "for-each-ref", "--format=%(refname) %(objectname)", folder)
	if err != nil {
		return nil, err
	}
	refs := map[string]string{}
	for _, line := range lines {
		ref, object, _ := strings.Cut(line, " ")
		if strings.HasPrefix(ref, prefix) {
			refs[ref] = object
		}
	}
	return refs, nil
}

// SetRef creates or moves a ref under refs/stepseal/.
func (w *Worktree) SetRef(ctx context.Context, ref, commit string) error {
	return w.SetRefs(ctx, map[string]string{ref: commit})
}

// SetRefs creates or moves refs under refs/stepseal/. It changes all of them or none.
func (w *Worktree) SetRefs(ctx context.Context, refs map[string]string) error {
	if w.scratch != "" {
		return errScratchRef
	}
	var commands strings.Builder
	for ref, commit := range refs {
		if err := errors.Join(checkRef(ref), checkObjects(commit)); err != nil {
			return err
		}
		commands.WriteString("update " + ref + "\x00" + commit + "\x00\x00")
	}
	return updateRefs(ctx, w, commands.String())
}

// DeleteRefs removes refs under refs/stepseal/. It removes all of them or none. It is
// not an error if a ref does not exist.
func (w *Worktree) DeleteRefs(ctx context.Context, refs []string) error {
	var commands strings.Builder
	for _, ref := range refs {
		if err := checkRef(ref); err != nil {
			return err
		}
		commands.WriteString("delete " + ref + "\x00\x00")
	}
	return updateRefs(ctx, w, commands.String())
}

// updateRefs runs commands for `git update-ref -z --stdin` as one transaction.
func updateRefs(ctx context.Context, w *Worktree, commands string) error {
	if commands == "" {
		return nil
	}
	_, err := w.git().input(commands).runLocked(ctx, w.CommonDir, "update-ref", "--no-deref", "-z", "--stdin")
	return err
}

// checkRef rejects a name outside [Namespace]. Git checks the rest of the name's syntax.
func checkRef(ref string) error {
	if !strings.HasPrefix(ref, Namespace) || strings.Contains(ref, "..") || strings.Contains(ref, "\x00") {
		return fault.New(fault.Usage, "%q is not a ref under %s", ref, Namespace)
	}
	return nil
}

// runLocked runs a git command that moves refs. Git keeps running if
// this process is killed, so it inherits a shared lock on commonDir. The next host uses
// that lock in [ClearStaleLocks] to wait for it. runLocked never waits for the
// lock, so the lock has no place in the lock order.
func (g git) runLocked(ctx context.Context, commonDir string, args ...string) (stderr string, err error) {
	// Some network file systems cannot lock a folder. The command then runs without the lock.
	if dir, err := os.Open(commonDir); err == nil {
		defer dir.Close()
		if syscall.Flock(int(dir.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
			g.extraFiles = []*os.File{dir}
		}
	}
	_, stderr, err = g.call(ctx, args...)
	return stderr, err
}

// ClearStaleLocks cleans up after a killed host. It waits for the git processes that
// the host left running, and then removes any lock files that remain on stepseal's
// refs. Nothing else may write those refs during the call.
func ClearStaleLocks(ctx context.Context, w *Worktree) error {
	dir, err := os.Open(w.CommonDir)
	if err != nil {
		return err
	}
	defer dir.Close()

	deadline := time.Now().Add(orphanWait)
	for time.Now().Before(deadline) {
		err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		if ctx.Err() != nil {
			return ctx.Err() // Git is still running, so its lock files are not stale.
		}
		time.Sleep(5 * time.Millisecond)
	}

	// Errors from the walk are ignored, because the folder exists only while it has loose refs.
	return filepath.WalkDir(filepath.Join(w.CommonDir, Namespace), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			return os.Remove(path)
		}
		return nil
	})
}

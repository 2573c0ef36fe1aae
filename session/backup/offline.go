package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/store"
)

const (
	// takeOverTimeout is how long a running host has to release the state.
	takeOverTimeout = 30 * time.Second
	takeOverRetry   = 10 * time.Millisecond
)

// Offline replaces or removes a repository's state. It works in the caller's
// process instead of in the host, because it is needed most when no host can start.
type Offline struct {
	Worktree *workspace.Worktree
	Env      []string
	// AllowForeign lets [Offline.Recover] take the backup of another repository.
	AllowForeign bool
}

// findState finds the repository's state without creating one. It refuses a
// state that has a newer format than this build reads.
func (o Offline) findState(ctx context.Context) (home statedir.Home, found bool, err error) {
	if !statedir.Exists(ctx, o.Worktree.Root) {
		return home, false, nil
	}
	home, err = statedir.Locate(ctx, o.Worktree.Root, o.Env)
	if err != nil {
		return home, false, err
	}
	return home, true, store.CheckFormat(home.StateDir)
}

// askToStop asks the host to stop, if one is running.
func (o Offline) askToStop(ctx context.Context, home statedir.Home) error {
	socket, err := statedir.Socket(home.StateDir)
	if err != nil {
		return err
	}
	client := api.Client{Dial: api.Dialer(socket), Dir: home.Root, Env: o.Env}
	_, err = api.Call(ctx, client, api.HostYield, api.None{})
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	return err
}

// takeOver locks the state in place of the host, and cleans up what a killed host left.
func (o Offline) takeOver(ctx context.Context, home statedir.Home) (*statedir.Lock, error) {
	deadline := time.Now().Add(takeOverTimeout)
	for time.Now().Before(deadline) {
		lock, err := statedir.TryLock(home.StateDir)
		if err == nil {
			// A failed clean-up is no reason to refuse to replace or remove the state.
			_ = workspace.ClearStaleLocks(ctx, o.Worktree)
			_ = catalog.CleanRunDirs(statedir.RunDirs(home.StateDir))
			o.undoInterruptedRestores(ctx)
			return lock, nil
		}
		if !errors.Is(err, statedir.ErrLocked) {
			return nil, err
		}
		// A host that is starting or stopping drops the connection, so it is asked again.
		if err := o.askToStop(ctx, home); err != nil && !errors.Is(err, api.ErrConnectionLost) {
			return nil, err
		}
		time.Sleep(takeOverRetry)
	}
	return nil, fault.New(fault.Conflict, "the host does not let go of %s; nothing was changed", home.StateDir).
		Try("run `stepseal host stop`")
}

func (o Offline) undoInterruptedRestores(ctx context.Context) {
	worktrees, _ := o.Worktree.AllWorktrees(ctx)
	for _, w := range worktrees {
		_ = workspace.UndoInterruptedRestore(w) // If this fails, the old files stay in the git directory.
	}
}

// Traces lists what [Offline.Purge] would remove.
func (o Offline) Traces(ctx context.Context) (view.Footprint, error) {
	home, _, err := o.findState(ctx)
	if err != nil {
		return view.Footprint{}, err
	}
	refs, err := o.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return view.Footprint{}, err
	}
	files, err := projection.List(ctx, o.Worktree)
	if err != nil {
		return view.Footprint{}, err
	}
	return view.Footprint{StateDir: contract.Path(home.StateDir), Refs: len(refs), Files: files}, nil
}

// Purge removes everything that stepseal added. The repository's id is removed
// last, so that an interrupted purge can be repeated.
func (o Offline) Purge(ctx context.Context) error {
	home, hasState, err := o.findState(ctx)
	if err != nil {
		return err
	}
	if hasState {
		lock, err := o.takeOver(ctx, home)
		if err != nil {
			return err
		}
		defer lock.Close()
	}

	if err := projection.Remove(ctx, o.Worktree); err != nil {
		return err
	}
	if err := workspace.Erase(ctx, o.Worktree); err != nil {
		return err
	}
	if !hasState {
		return nil
	}
	return home.Remove(o.Worktree.CommonDir)
}

// Recover replaces the state with a backup, and keeps the replaced state.
//
// The backup is first unpacked into a new state folder, and then one rename
// points the repository at that folder. Before the rename nothing has changed.
// If Recover is interrupted after it, the next host finishes the job as it
// would after a crash.
func (o Offline) Recover(ctx context.Context, path string) (view.Recovered, error) {
	old, hasState, err := o.findState(ctx)
	if err != nil {
		return view.Recovered{}, err
	}
	base, err := statedir.Base(o.Env)
	if err != nil {
		return view.Recovered{}, err
	}
	next, err := statedir.New(base, o.Worktree)
	if err != nil {
		return view.Recovered{}, err
	}
	activated := false
	defer func() {
		if !activated {
			_ = os.RemoveAll(next.StateDir)
		}
	}()

	// The host may refuse to stop, so it is asked before any object is added to git.
	if hasState {
		oldLock, err := o.takeOver(ctx, old)
		if err != nil {
			return view.Recovered{}, err
		}
		defer oldLock.Close()
	}
	manifest, err := unpack(ctx, path, o.Worktree, next.StateDir, o.AllowForeign)
	if err != nil {
		return view.Recovered{}, err
	}
	nextLock, err := statedir.TryLock(next.StateDir)
	if err != nil {
		return view.Recovered{}, err
	}
	defer nextLock.Close()
	// The mark is never erased, so that the next host runs crash recovery.
	if _, err := nextLock.MarkInUse(); err != nil {
		return view.Recovered{}, err
	}

	ctx = context.WithoutCancel(ctx)
	oldRefs, err := o.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return view.Recovered{}, err
	}
	if !hasState {
		// A copy of a repository has refs but no state. Its refs are worth keeping too.
		old.StateDir = filepath.Join(next.StateDir, ".former")
	}
	if err := freeze(ctx, o.Worktree, oldRefs, old.StateDir); err != nil {
		return view.Recovered{}, err
	}
	if err := next.Activate(o.Worktree.CommonDir); err != nil {
		return view.Recovered{}, err
	}
	activated = true

	// The repository now uses the new state. The three remaining jobs do not
	// depend on each other, so each runs even if another fails.
	recovered := view.Recovered{Taken: manifest.Taken}
	var keepErr error
	if hasState || len(oldRefs) > 0 {
		recovered.Replaced, keepErr = keepReplaced(old.StateDir, next.StateDir)
	} else {
		keepErr = os.RemoveAll(old.StateDir)
	}
	refsErr := replaceRefs(ctx, o.Worktree, oldRefs, manifest.Refs)
	filesErr := projection.Remove(ctx, o.Worktree)
	return recovered, errors.Join(keepErr, refsErr, filesErr)
}

// replaceRefs sets the new refs, and only then deletes the old refs that are not among them.
func replaceRefs(ctx context.Context, w *workspace.Worktree, oldRefs, newRefs map[string]string) error {
	if err := w.SetRefs(ctx, newRefs); err != nil {
		return err
	}
	var obsolete []string
	for ref := range oldRefs {
		if newRefs[ref] == "" {
			obsolete = append(obsolete, ref)
		}
	}
	return w.DeleteRefs(ctx, obsolete)
}

// keepReplaced moves the old state folder into the new one, and returns its new
// path. Replaced states are numbered, and the states that the old folder had
// itself replaced keep their numbers.
func keepReplaced(oldDir, newDir string) (contract.Path, error) {
	replaced := statedir.Replaced(newDir)
	if err := os.Rename(statedir.Replaced(oldDir), replaced); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := os.MkdirAll(replaced, 0o700); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		path := filepath.Join(replaced, strconv.Itoa(n))
		if _, err := os.Lstat(path); err != nil {
			return contract.Path(path), os.Rename(oldDir, path)
		}
	}
}

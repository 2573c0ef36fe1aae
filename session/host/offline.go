package host

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/backup"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/store"
)

// Offline replaces or removes a repository's state. It works in the caller's
// process and in the host's stead, since it is needed most when no host can start.
type Offline struct {
	Worktree *workspace.Worktree
	Env      []string
}

// home finds the state, and makes none. It refuses one of a newer format.
func (o Offline) home(ctx context.Context) (home api.Home, used bool, err error) {
	if !api.Used(ctx, o.Worktree.Root) {
		return home, false, nil
	}
	home, err = api.Locate(ctx, o.Worktree.Root, o.Env)
	if err != nil {
		return home, false, err
	}
	return home, true, store.CheckFormat(home.StateDir)
}

// dismiss asks a running host to yield.
func (o Offline) dismiss(ctx context.Context, home api.Home) error {
	socket, err := home.Socket()
	if err != nil {
		return err
	}
	_, err = api.Call(ctx, api.Client{Dial: api.Dialer(socket), Dir: home.Root, Env: o.Env}, api.HostYield, api.None{})
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	}
	return err
}

// seize takes the host's lock, and ends what a killed host left running.
func (o Offline) seize(ctx context.Context, home api.Home) (*os.File, error) {
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		lock, err := takeLock(home.StateDir)
		if err == nil {
			_ = errors.Join(o.Worktree.ClearStaleLocks(ctx), session.Salvage(runDirs(home.StateDir))) // Neither is worth refusing for.
			return lock, nil
		} else if !errors.Is(err, ErrRunning) {
			return nil, err
		}
		// A host that is on its way in or out hangs up, and is asked again.
		if err := o.dismiss(ctx, home); err != nil && !errors.Is(err, api.ErrLost) {
			return nil, err
		}
	}
	return nil, fault.New(fault.Conflict, "the host does not let go of %s; nothing was changed", home.StateDir).Try("run `stepseal host stop`")
}

// Traces lists what [Offline.Purge] would remove.
func (o Offline) Traces(ctx context.Context) (view.Traces, error) {
	home, _, err := o.home(ctx)
	if err != nil {
		return view.Traces{}, err
	}
	refs, err := o.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return view.Traces{}, err
	}
	files, err := control.Projections(ctx, o.Worktree)
	return view.Traces{StateDir: contract.Path(home.StateDir), Refs: len(refs), Files: files}, err
}

// Purge removes all that stepseal added. The repository's id goes last, so that
// a purge that was cut short can be repeated.
func (o Offline) Purge(ctx context.Context) error {
	home, used, err := o.home(ctx)
	if err != nil {
		return err
	}
	if used {
		lock, err := o.seize(ctx, home)
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	if err := errors.Join(control.Unproject(ctx, o.Worktree), o.Worktree.Erase(ctx)); err != nil || !used {
		return err
	}
	return home.Forget(o.Worktree.CommonDir)
}

// Recover puts a backup in place of the state, which it keeps.
//
// The backup becomes a state folder of its own, and one rename then points the
// repository at it. Until then nothing has changed, and after it a starting host
// finishes the rest as it would after a crash.
func (o Offline) Recover(ctx context.Context, path string) (view.Recovered, error) {
	w := o.Worktree
	old, used, err := o.home(ctx)
	if err != nil {
		return view.Recovered{}, err
	}
	states, err := config.StateHome(o.Env)
	if err != nil {
		return view.Recovered{}, err
	}
	next, err := api.NewHome(states, w)
	if err != nil {
		return view.Recovered{}, err
	}
	switched := false
	defer func() {
		if !switched {
			_ = os.RemoveAll(next.StateDir)
		}
	}()
	if used { // A refusal comes before any object is added.
		lock, err := o.seize(ctx, old)
		if err != nil {
			return view.Recovered{}, err
		}
		defer lock.Close()
	}
	manifest, err := backup.Read(ctx, path, w, next.StateDir)
	if err != nil {
		return view.Recovered{}, err
	}
	lock, err := takeLock(next.StateDir)
	if err != nil {
		return view.Recovered{}, err
	}
	defer lock.Close()
	if _, err := markInUse(lock); err != nil {
		return view.Recovered{}, err
	}

	ctx = context.WithoutCancel(ctx)
	refs, err := w.Refs(ctx, workspace.Namespace)
	if err != nil {
		return view.Recovered{}, err
	}
	kept := filepath.Join(next.StateDir, backup.Replaced)
	if !used { // Refs that came with a copy of the repository are worth keeping too.
		old.StateDir = filepath.Join(next.StateDir, ".former")
	}
	if err := errors.Join(os.MkdirAll(old.StateDir, 0o700), backup.Freeze(ctx, w, refs, old.StateDir)); err != nil {
		return view.Recovered{}, err
	}
	if err := next.Claim(w.CommonDir); err != nil {
		return view.Recovered{}, err
	}
	switched = true
	recovered := view.Recovered{Taken: manifest.Taken}
	if used || len(refs) > 0 {
		recovered.Replaced, err = retire(old.StateDir, kept)
	} else {
		err = os.RemoveAll(old.StateDir)
	}
	maps.DeleteFunc(refs, func(ref, _ string) bool { return manifest.Refs[ref] != "" })
	return recovered, errors.Join(err, w.SetRefs(ctx, manifest.Refs), w.DeleteRefs(ctx, slices.Collect(maps.Keys(refs))), control.Unproject(ctx, w))
}

// retire moves a state folder into kept, after those that it had kept itself.
func retire(stateDir, kept string) (contract.Path, error) {
	if err := os.Rename(filepath.Join(stateDir, backup.Replaced), kept); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := os.MkdirAll(kept, 0o700); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		if path := filepath.Join(kept, strconv.Itoa(n)); !exists(path) {
			return contract.Path(path), os.Rename(stateDir, path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

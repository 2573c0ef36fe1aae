// Package changes lets a person look over what agents did to a worktree. It keeps a
// checkpoint of each turn, undoes turns, compares the trees of a turn, a step or a
// task, and collects comments on the lines of those diffs.
//
// Turns and comments are not part of a contract. Each worktree lists its own in a
// file in the state folder, so they are in neither the history nor the drift.
package changes

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
)

// listFile is a JSON list in a worktree's part of the state folder.
type listFile[T any] struct{ path string }

func openList[T any](ctl *control.Controller, call *control.Call, name string) listFile[T] {
	return listFile[T]{filepath.Join(statedir.Worktree(ctl.StateDir(), call.Worktree.ID), name)}
}

// listLocks has a mutex for the path of each list, which is held while the list is changed.
// Lock order: that of the comments comes before the session's typing lock. That of the turns
// comes after the worktree lock, and no later lock is taken under it.
var listLocks sync.Map

// read returns the list, which is empty if the file does not exist.
func (f listFile[T]) read() ([]T, error) {
	content, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var list []T
	if err := json.Unmarshal(content, &list); err != nil {
		return nil, fault.New(fault.Failed, "%s is damaged: %v", f.path, err).Try("delete that file; the task does not depend on it")
	}
	return list, nil
}

// update replaces the list with what change makes of it, unless change fails.
func (f listFile[T]) update(change func([]T) ([]T, error)) error {
	stored, _ := listLocks.LoadOrStore(f.path, new(sync.Mutex))
	lock := stored.(*sync.Mutex)
	lock.Lock()
	defer lock.Unlock()

	list, err := f.read()
	if err != nil {
		return err
	}
	list, err = change(list)
	if err != nil {
		return err
	}
	content, err := json.Marshal(list)
	if err != nil {
		return err
	}
	dir := filepath.Dir(f.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(f.path, content, 0o600, renameio.WithTempDir(dir))
}

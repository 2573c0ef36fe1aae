// Package control is the only writer of contracts. It owns transactions and
// the events that follow them. The packages above it, such as verify and task,
// hold the commands.
//
// Every change takes one path, which [Controller.Update] shows from end to end:
//
//  1. The caller does its slow work, such as snapshots and checks.
//  2. The contract decides, under the write lock.
//  3. The git ref and then the store are written.
//  4. With the lock released, the effects rewrite handoff.md and the packet.
//  5. Subscribers are sent an [Event] for each thing that changed.
//
// # Lock order
//
// Take locks in this order only. Any other mutex guards a few fields, and no
// lock is taken while one of those is held.
//
//  1. The key of a request ([Controller.Once]).
//  2. Supervisor.changing, in session/supervisor.
//  3. Session.typing and then Session.measuring, in session.
//  4. Relay.mu, in session/relay, and then a record's writing lock.
//  5. Run.promoting, in session/round.
//  6. The worktree lock ([Controller.LockWorktree]).
//  7. The write lock ([Controller.Update]).
//  8. The projection lock (package tree).
//  9. The lock on git's exclude file (package workspace).
//  10. The store's lock.
package control

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/forgotten"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Controller serves one repository. It is safe for concurrent use.
type Controller struct {
	// Records reads what is stored. Writes go through [Controller.Update].
	Records Records
	// Events tells subscribers what has changed.
	Events Bus
	// Forgotten lists the texts that must never be stored again. Every [Call] points to it.
	Forgotten *forgotten.List
	// Bulletins holds what agents are to be told besides the contract.
	Bulletins Bulletins
	// Trackers follow the files for [Controller.ReadState] and [Controller.Checkpoint]. Call a tracker's
	// Doubt method before either, if the result decides whether work is sealed or overwritten.
	Trackers *tree.Trackers

	store    Store
	stateDir string
	trees    *tree.Caches
	keys     keyLocks
	commits  commitCache
	logs     logs

	// writeMu is the write lock. It is held for one transaction, and never
	// while a check runs. It comes after the worktree lock, and before the
	// projection lock.
	writeMu sync.Mutex
}

// New returns a controller that keeps its files in stateDir.
func New(store Store, stateDir string) *Controller {
	return &Controller{
		Records:   Records{store},
		Forgotten: forgotten.NewList(statedir.Forgotten(stateDir)),
		Trackers:  tree.NewTrackers(stateDir),
		store:     store,
		stateDir:  stateDir,
		trees:     tree.NewCaches(stateDir),
	}
}

// Now returns the present time, with the precision that records store.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// LockWorktree waits until no check or restore is running in the call's worktree.
func (ctl *Controller) LockWorktree(ctx context.Context, call *Call) (unlock func(), err error) {
	return ctl.trees.For(call.Worktree.ID).LockWorktree(ctx, func() {
		call.Progressf("waiting for the checks that are running")
	})
}

// BorrowWorktree takes the worktree lock for work that can wait. The context that it
// returns ends as soon as anyone else asks for the lock.
func (ctl *Controller) BorrowWorktree(ctx context.Context, call *Call) (turn context.Context, release func(), err error) {
	return ctl.trees.For(call.Worktree.ID).BorrowWorktree(ctx)
}

// StateDir returns the repository's state folder.
func (ctl *Controller) StateDir() string { return ctl.stateDir }

// Path returns the absolute path of a file in the state folder.
func (ctl *Controller) Path(name string) string { return filepath.Join(ctl.stateDir, name) }

// WriteFile writes a file in the state folder, such as a log or a frozen
// packet. Write the file before the record that points to it.
func (ctl *Controller) WriteFile(name, text string) error {
	path := ctl.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// Dump writes every record to out, and returns the refs that belong with them.
func (ctl *Controller) Dump(ctx context.Context, call *Call, out io.Writer) (refs map[string]string, err error) {
	resume := ctl.PauseWrites()
	defer resume()
	refs, err = call.Worktree.Refs(ctx, workspace.Namespace)
	if err != nil {
		return nil, err
	}
	for _, c := range ctl.store.Contracts() {
		checkpoints, err := ctl.store.Checkpoints(c.ID)
		if err != nil {
			return nil, err
		}
		for _, cp := range checkpoints {
			refs[cp.Ref] = cp.Commit
		}
	}
	return refs, ctl.store.Dump(out)
}

// PauseWrites takes the write lock, so that several reads see one version.
func (ctl *Controller) PauseWrites() (resume func()) {
	ctl.writeMu.Lock()
	return ctl.writeMu.Unlock
}

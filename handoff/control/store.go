package control

import (
	"context"
	"encoding/json"
	"io"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Store keeps the controller's records.
type Store interface {
	Reader
	// Commit saves all of a write or none of it. It refuses events that do not
	// follow the stored version.
	Commit(Write) error
	// Rewrite replaces the JSON of every record with what edit returns for it, and leaves
	// no earlier version of any record on disk. It changes all of them or none.
	Rewrite(edit func(value []byte) []byte) error
}

// Reader reads stored records. Lists come oldest first. A single record that
// does not exist is returned as its zero value.
type Reader interface {
	// Contracts are shared between callers, who must not change them in place.
	Contracts() []contract.Contract
	Contract(contract.TaskID) (contract.Contract, bool)
	Events(task contract.TaskID, after int64) ([]contract.Event, error)

	Checkpoints(contract.TaskID) ([]contract.Checkpoint, error)
	Checkpoint(contract.TaskID, contract.CheckpointID) (contract.Checkpoint, error)
	LastCheckpoint(contract.TaskID) (contract.Checkpoint, error)
	// Handoff returns handoff.md as it was at a checkpoint.
	Handoff(contract.TaskID, contract.CheckpointID) (string, error)

	Evidence(contract.TaskID, contract.EvidenceID) (contract.Evidence, error)
	EvidenceOn(task contract.TaskID, tree string) ([]contract.Evidence, error)
	LastEvidence(contract.TaskID) (contract.Evidence, error)

	Tickets(contract.TaskID) ([]contract.Ticket, error)
	// Prompts and Activity return what a release without records kept of a task's
	// conversations. [Controller.Record] converts them, and nothing writes them now.
	Prompts(contract.TaskID) ([]contract.Prompt, error)
	Activity(contract.TaskID) (contract.Activity, error)

	Worktree(id string) (WorktreeRecord, error)
	Worktrees() ([]WorktreeRecord, error)
	Receipt(key string) (Receipt, error)

	// Dump writes every record, or fails if any cannot be read.
	Dump(io.Writer) error
}

// PruneBatch is how many checkpoints one [Write] may prune. It keeps the write
// well within the size of a store's transaction.
const PruneBatch = 1000

// Write is what one transaction saves. Every part is optional.
type Write struct {
	Task     contract.TaskID
	Events   []contract.Event
	Contract contract.Contract // the result of Events

	Checkpoint *contract.Checkpoint
	Handoff    string // stored with Checkpoint
	Prune      []contract.CheckpointID

	Evidence *contract.Evidence
	Tickets  []contract.Ticket
	Worktree *WorktreeRecord
	Receipt  *Receipt
	Pulled   *PulledRecords // only together with Events
}

// Empty reports whether there is nothing to save.
func (w *Write) Empty() bool {
	hasLists := len(w.Events) > 0 || len(w.Prune) > 0 || len(w.Tickets) > 0
	return !hasLists && w.Evidence == nil && w.Checkpoint == nil && w.Worktree == nil && w.Receipt == nil
}

// PulledRecords is the part of a write that a pull brings. Its records replace
// any with the same id, and its events lead up to the write's own.
type PulledRecords struct {
	StoredVersion int64 // the version before the pull; Events may begin below it
	Events        []contract.Event
	Checkpoints   []contract.Checkpoint
	Evidence      []contract.Evidence
}

// WorktreeRecord is what is stored about a worktree.
type WorktreeRecord struct {
	ID   string          `json:"worktree"`
	Root string          `json:"root"`           // where it was last seen
	Task contract.TaskID `json:"task,omitempty"` // its current task
	// NativeSessions holds each harness's latest conversation here.
	NativeSessions map[string]NativeSession `json:"natives,omitempty"`

	// The remaining fields are set only for a worktree that stepseal made.

	// Branch is the branch that was made with it.
	Branch string `json:"branch,omitempty"`
	// Target is the branch that its work lands in by default.
	Target string `json:"target,omitempty"`
	// Port is the value of PORT for its agents and checks.
	Port int `json:"port,omitempty"`
}

// Open returns the recorded worktree, if it is still where it was and still
// belongs to the same repository as sibling.
func (r WorktreeRecord) Open(ctx context.Context, sibling *workspace.Worktree) (*workspace.Worktree, bool) {
	if r.ID == sibling.ID {
		return sibling, true
	}
	w, err := workspace.Find(ctx, r.Root)
	if err != nil {
		return nil, false
	}
	return w, w.ID == r.ID && w.CommonDir == sibling.CommonDir
}

// SetNativeSession records a harness's latest conversation.
func (r *WorktreeRecord) SetNativeSession(harness string, native NativeSession) {
	if r.NativeSessions == nil {
		r.NativeSessions = map[string]NativeSession{}
	}
	r.NativeSessions[harness] = native
}

// NativeSession points at a harness's own conversation, which may no longer exist.
type NativeSession struct {
	Task       contract.TaskID `json:"task"`
	ID         string          `json:"id"`
	Transcript string          `json:"transcript"`
}

// Receipt is the answer that was given to a request with a key.
type Receipt struct {
	Key    string          `json:"-"` // it may be a secret, so only its hash is stored
	Method string          `json:"method"`
	Result json.RawMessage `json:"result,omitempty"`
}

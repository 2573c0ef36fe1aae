package control

import (
	"encoding/json"
	"io"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Store is what the controller needs kept. Lists come oldest first. A single
// record that does not exist is its zero value.
type Store interface {
	// Contracts are shared between callers, who never change them in place.
	Contracts() []contract.Contract
	Contract(contract.TaskID) (contract.Contract, bool)
	Events(task contract.TaskID, after int64) ([]contract.Event, error)

	Checkpoints(contract.TaskID) ([]contract.Checkpoint, error)
	Checkpoint(contract.TaskID, contract.CheckpointID) (contract.Checkpoint, error)
	LastCheckpoint(contract.TaskID) (contract.Checkpoint, error)
	// Handoff is handoff.md as it was at a checkpoint.
	Handoff(contract.TaskID, contract.CheckpointID) (string, error)

	Evidence(contract.TaskID, contract.EvidenceID) (contract.Evidence, error)
	EvidenceOn(task contract.TaskID, tree string) ([]contract.Evidence, error)
	LastEvidence(contract.TaskID) (contract.Evidence, error)

	Tickets(contract.TaskID) ([]contract.Ticket, error)
	// Prompts returns the first prompt and the latest n.
	Prompts(task contract.TaskID, n int) ([]contract.Prompt, error)
	Activity(contract.TaskID) (contract.Activity, error)

	Place(worktree string) (Place, error)
	Places() ([]Place, error)
	Receipt(key string) (Receipt, error)

	// Dump writes every record, or fails if any cannot be read.
	Dump(io.Writer) error

	// Commit saves all of a write or none of it. It refuses events that do not
	// follow the stored version.
	Commit(Write) error
}

// Write is one transaction. Every part is optional.
type Write struct {
	Task     contract.TaskID
	Events   []contract.Event
	Contract contract.Contract // what the events made

	Checkpoint *contract.Checkpoint
	Handoff    string // kept with the checkpoint
	Prune      []contract.CheckpointID

	Evidence *contract.Evidence
	Tickets  []contract.Ticket
	Prompt   *contract.Prompt
	Activity *contract.Activity
	Place    *Place
	Receipt  *Receipt
	Arrival  *Arrival // only with events
}

// Empty reports whether there is nothing to save.
func (w *Write) Empty() bool {
	return len(w.Events)+len(w.Prune)+len(w.Tickets) == 0 && w.Checkpoint == nil && w.Evidence == nil &&
		w.Prompt == nil && w.Activity == nil && w.Place == nil && w.Receipt == nil
}

// Place is what is kept about a worktree.
type Place struct {
	Worktree string          `json:"worktree"` // its id
	Root     string          `json:"root"`     // where it was last seen
	Task     contract.TaskID `json:"task,omitempty"`
	// Natives are the latest native sessions here, by harness.
	Natives map[string]Native `json:"natives,omitempty"`
}

// Native points at a harness's own conversation. It may no longer exist.
type Native struct {
	Task       contract.TaskID `json:"task"`
	ID         string          `json:"id"`
	Transcript string          `json:"transcript"`
}

// Receipt is the answer that was given to a request with a key.
type Receipt struct {
	Key    string          `json:"-"` // it may be a secret, so only its hash is kept
	Method string          `json:"method"`
	Result json.RawMessage `json:"result,omitempty"`
}

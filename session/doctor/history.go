package doctor

import (
	"encoding/json"
	"log"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/statedir"
)

// Proof is something that a harness can be seen to do.
type Proof string

// The proofs, in the order in which they happen in a first session.
const (
	Defined         Proof = "defined"
	Installed       Proof = "installed"
	Launched        Proof = "launched"
	PacketDelivered Proof = "packet delivered"
	HookReceived    Proof = "hooks heard"
	MCPCalled       Proof = "MCP called"
	Sealed          Proof = "step sealed"
	Stopped         Proof = "stopped cleanly"
)

// LastSeen is the latest time that a harness gave a proof, or failed to give it.
type LastSeen struct {
	At      time.Time `json:"at"`
	Failure string    `json:"failure,omitempty"`
}

// History records what each harness has been seen to do in one repository. It is
// a file outside the store, so that doctor works even when the host does not.
type History struct {
	path      string
	mu        sync.Mutex
	byHarness map[string]map[Proof]LastSeen
}

// OpenHistory reads the history in a state folder. A history that cannot be read is
// empty, which leaves every proof unproven.
func OpenHistory(stateDir string) *History {
	h := &History{path: statedir.Proofs(stateDir), byHarness: map[string]map[Proof]LastSeen{}}
	if stateDir == "" {
		return h
	}
	data, err := os.ReadFile(h.path)
	if err != nil {
		return h
	}
	var saved map[string]map[Proof]LastSeen
	if json.Unmarshal(data, &saved) == nil {
		maps.Copy(h.byHarness, saved)
	}
	return h
}

// rewriteInterval is how often an unchanged result is saved again, so that most hooks write nothing.
const rewriteInterval = time.Minute

// Record records that a harness gave a proof. If failure is not empty, it records why the harness did not.
func (h *History) Record(harness string, proof Proof, failure string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	previous := h.byHarness[harness][proof]
	if previous.Failure == failure && time.Since(previous.At) < rewriteInterval {
		return
	}
	if h.byHarness[harness] == nil {
		h.byHarness[harness] = map[Proof]LastSeen{}
	}
	h.byHarness[harness][proof] = LastSeen{At: time.Now(), Failure: failure}

	if err := h.save(); err != nil {
		log.Printf("record that %s %s: %v", harness, proof, err)
	}
}

// save replaces the file atomically, with mode 0600. The caller holds h.mu.
func (h *History) save() error {
	file, err := renameio.TempFile(filepath.Dir(h.path), h.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := json.NewEncoder(file).Encode(h.byHarness); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func (h *History) lastSeen(harness string, proof Proof) LastSeen {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.byHarness[harness][proof]
}

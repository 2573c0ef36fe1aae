package doctor

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Proof is something that a harness can be seen to do.
type Proof string

// The proofs, in the order in which a first session gives them.
const (
	Defined   Proof = "defined"
	Installed Proof = "installed"
	Launched  Proof = "launched"
	Delivered Proof = "packet delivered"
	Heard     Proof = "hooks heard"
	Called    Proof = "MCP called"
	Sealed    Proof = "step sealed"
	Stopped   Proof = "stopped cleanly"
)

// LastSeen is the latest time that a proof was given, or was due and missed.
type LastSeen struct {
	At      time.Time `json:"at"`
	Failure string    `json:"failure,omitempty"`
}

type sightings map[string]map[Proof]LastSeen // by harness

// History keeps what harnesses have been seen to do in one repository. It is a
// file and not part of the store, so that doctor works when the host does not.
type History struct {
	path string
	mu   sync.Mutex
	seen sightings
}

// Open reads the ledger of a state folder. One that cannot be read is empty.
func Open(stateDir string) *History {
	l := &History{path: filepath.Join(stateDir, "proofs.json")}
	if data, err := os.ReadFile(l.path); stateDir == "" || err != nil || json.Unmarshal(data, &l.seen) != nil || l.seen == nil {
		l.seen = sightings{}
	}
	return l
}

// refresh is how stale a sighting may be, so that every hook is not a write.
const refresh = time.Minute

// Saw records a proof or, with a failure, the lack of it.
func (l *History) Saw(harness string, proof Proof, failure string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if was := l.seen[harness][proof]; was.Failure == failure && time.Since(was.At) < refresh {
		return
	}
	if l.seen[harness] == nil {
		l.seen[harness] = map[Proof]LastSeen{}
	}
	l.seen[harness][proof] = LastSeen{At: time.Now(), Failure: failure}
	data, _ := json.Marshal(l.seen) // Strings and times always encode.
	err := os.WriteFile(l.path+".new", data, 0o600)
	if err == nil {
		err = os.Rename(l.path+".new", l.path)
	}
	if err != nil {
		log.Printf("record that %s %s: %v", harness, proof, err)
	}
}

func (l *History) sighting(harness string, proof Proof) LastSeen {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seen[harness][proof]
}

package relay

import (
	"context"
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/config"
)

// maxRelays bounds a pool, since no hook says that a conversation has ended. If
// a dropped conversation continues, it gets a new relay and is briefed again.
const maxRelays = 32

// Pool holds the relays of one worktree's external agents, which are the agents
// that stepseal did not start. Each conversation has its own relay, so that each
// is told every update. The zero value is an empty pool.
type Pool struct {
	// mu guards the fields below. No lock is taken while it is held.
	mu      sync.Mutex
	entries []*poolEntry // the most recently used is last
	guard   *config.Guard
}

type poolEntry struct {
	harness string
	// conversation is empty for the calls that name none: MCP tools, and the hooks of sub-agents.
	conversation string
	relay        *Relay
	knownTask    contract.TaskID // a copy of the relay's, which can be read without waiting for the relay
}

// SetGuard sets the guard of every conversation, present and future. Call it only
// with a configuration that is valid and trusted, so that an agent cannot lift
// a guard by damaging the file. Until the first call, the pool uses the guard in
// the first [Options] that it is given.
func (p *Pool) SetGuard(guard config.Guard) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.guard = &guard
}

// Handle passes a hook payload to the relay of its conversation, and returns
// the reply that the hook prints. It uses opts if it has to create the relay.
func (p *Pool) Handle(ctx context.Context, opts Options, payload []byte) ([]byte, error) {
	ev, err := parse(opts.Adapter, payload)
	if err != nil {
		return nil, err
	}
	entry, guard := p.use(opts, ev.Native.ID)

	r := entry.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guard = guard
	r.feed.call.PromptsOnly = opts.Person.PromptsOnly
	reply, err := r.handleLocked(ctx, ev)
	p.setKnownTask(entry, r.knownTask)
	return reply, err
}

// Resume returns the packet for an external agent that asks for it.
//
// The request does not say which conversation it comes from, so it marks no
// conversation as up to date. The caller is assumed to be on the task that its
// harness was last briefed on, which keeps it there after a change of branch.
func (p *Pool) Resume(ctx context.Context, opts Options, budget int) (view.Packet, error) {
	entry, _ := p.use(opts, "")
	p.mu.Lock()
	knownTask := p.lastKnownTaskLocked(entry.harness)
	p.mu.Unlock()

	r := entry.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	if knownTask != 0 {
		r.knownTask = knownTask
	}
	packet, err := r.resumeLocked(ctx, budget)
	p.setKnownTask(entry, r.knownTask)
	return packet, err
}

// SaveTranscripts is [Relay.SaveTranscript] for every conversation.
func (p *Pool) SaveTranscripts(ctx context.Context) {
	p.mu.Lock()
	entries := slices.Clone(p.entries)
	p.mu.Unlock()
	for _, entry := range entries {
		entry.relay.SaveTranscript(ctx)
	}
}

// use finds or creates a conversation's entry, and marks it as the most recently
// used. It also returns the guard that is in force.
func (p *Pool) use(opts Options, conversation string) (*poolEntry, config.Guard) {
	name := opts.Adapter.Info().Name
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.guard == nil {
		p.guard = &opts.Guard
	}

	var entry *poolEntry
	i := slices.IndexFunc(p.entries, func(e *poolEntry) bool { return e.harness == name && e.conversation == conversation })
	if i >= 0 {
		entry = p.entries[i]
		p.entries = slices.Delete(p.entries, i, i+1)
	} else {
		entry = &poolEntry{harness: name, conversation: conversation, relay: New(opts)}
		entry.relay.isExternal = true
		entry.relay.hasPredecessor = p.lastKnownTaskLocked(name) != 0
	}

	p.entries = append(p.entries, entry)
	if len(p.entries) > maxRelays {
		p.entries = slices.Delete(p.entries, 0, 1)
	}
	return entry, *p.guard
}

func (p *Pool) setKnownTask(entry *poolEntry, taskID contract.TaskID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	entry.knownTask = taskID
}

// lastKnownTaskLocked returns the task of the harness's most recently used
// relay that has been briefed, or 0 if there is none.
func (p *Pool) lastKnownTaskLocked(harness string) contract.TaskID {
	for _, entry := range slices.Backward(p.entries) {
		if entry.harness == harness && entry.knownTask != 0 {
			return entry.knownTask
		}
	}
	return 0
}

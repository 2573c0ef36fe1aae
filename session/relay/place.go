package relay

import (
	"context"
	"fmt"
	"log"

	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/harness"
)

// MoveTo makes the relay serve another worktree. The agent gets a new packet with its next update.
func (r *Relay) MoveTo(ctx context.Context, w *workspace.Worktree) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isInTurn := !r.turn.began.IsZero()
	r.endTurnLocked(ctx) // A turn's checkpoint compares two trees of one worktree.
	r.call.Store(r.Call().In(w))
	if isInTurn {
		r.beginTurn(ctx)
	}
	r.feed.call = r.feed.call.In(w)
	r.needsPacket = true
	r.startSnapshot = nil
	if err := r.saveConversation(ctx); err != nil {
		log.Printf("record the conversation of %s: %v", r.Call().Harness, err)
	}
}

// SetAway says why the agent works outside the relay's worktree. An empty reason means that it does not.
func (r *Relay) SetAway(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.away = reason
}

// isStranger reports whether the agent works elsewhere, and has never had this worktree's task.
// Its conversation is then about something else, so it gets no packet and joins no record.
func (r *Relay) isStranger() bool { return r.away != "" && r.knownTask == 0 }

// answerStranger tells a stranger, as it starts, why it has no packet.
func (r *Relay) answerStranger(ev harness.Event) []byte {
	if ev.Kind != harness.Started {
		return nil
	}
	text := fmt.Sprintf("stepseal: you have no task here, and its tools do not apply, because %s.", r.away)
	return r.adapter.Reply(ev, harness.Answer{Context: text})
}

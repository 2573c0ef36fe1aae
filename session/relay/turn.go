package relay

import (
	"context"
	"log"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/harness"
)

// turnSnapshotTimeout bounds how long a hook waits for a turn's snapshot. A harness
// gives up on a slow hook, and the hook's reply matters more than the checkpoint.
const turnSnapshotTimeout = 5 * time.Second

// turnTracker knows whether a conversation is in a turn. The relay's lock guards it.
type turnTracker struct {
	began time.Time         // zero between turns
	open  *changes.OpenTurn // nil also in a turn that gets no checkpoint
}

// trackTurn takes the snapshots at the two ends of a turn. A failure costs only the
// turn's checkpoint, so it is logged.
func (r *Relay) trackTurn(ctx context.Context, ev harness.Event) {
	switch ev.Kind {
	case harness.Prompted:
		r.endTurnLocked(ctx) // No hook reports a turn that the user interrupted.
		r.beginTurn(ctx)
	case harness.BeforeTool:
		// An agent can go on without a prompt, as when a background job wakes it.
		if r.turn.began.IsZero() && ev.Native.ID != "" {
			r.beginTurn(ctx)
		}
	case harness.TurnEnded, harness.TurnFailed:
		r.endTurnLocked(ctx)
	}
}

func (r *Relay) beginTurn(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, turnSnapshotTimeout)
	defer cancel()
	open, err := changes.BeginTurn(ctx, r.ctl, r.Call())
	if err != nil {
		log.Printf("begin a turn of %s: %v", r.Call().Harness, err)
	}
	r.turn = turnTracker{began: time.Now(), open: open}
}

// EndTurn takes the checkpoint of a turn that no hook has ended, such as one that the user
// interrupted. idleSince is when the agent stopped working. A turn that began later goes on.
func (r *Relay) EndTurn(ctx context.Context, idleSince time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn.began.Before(idleSince) {
		r.endTurnLocked(ctx)
	}
}

func (r *Relay) endTurnLocked(ctx context.Context) {
	open := r.turn.open
	r.turn = turnTracker{}
	if open == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnSnapshotTimeout)
	defer cancel()
	if err := open.End(ctx, r.ctl, r.Call()); err != nil {
		log.Printf("checkpoint a turn of %s: %v", r.Call().Harness, err)
	}
}

// withBulletins adds to an answer the worktree's bulletins that the agent has not heard yet.
func (r *Relay) withBulletins(answer string) string {
	posted := r.ctl.Bulletins.For(r.Call().Worktree.ID)
	for _, topic := range slices.Sorted(maps.Keys(posted)) {
		if r.heardBulletins[topic] != posted[topic] {
			answer += "\n" + posted[topic]
		}
	}
	r.heardBulletins = posted
	return strings.TrimLeft(answer, "\n")
}

// Knows reports whether the agent has been told of a version of a task.
func (r *Relay) Knows(task contract.TaskID, version int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.knownTask == task && r.knownVersion >= version
}

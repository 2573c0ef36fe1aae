package relay

import (
	"context"

	"github.com/stepseal/stepseal/handoff/conversation"
)

// SaveWork saves the agent's transcript, and takes a checkpoint with this
// message if the tree has changed. It needs no help from the agent.
func (r *Relay) SaveWork(ctx context.Context, message string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.feed.read(ctx)
	r.endTurnLocked(ctx)
	return r.ctl.CheckpointIfChanged(ctx, r.Call(), message)
}

// Checkpoint is like [Relay.SaveWork], but takes the checkpoint even if no file has changed.
func (r *Relay) Checkpoint(ctx context.Context, message string) error {
	if _, active := r.ctl.ActiveTask(r.Call()); !active {
		return nil
	}
	r.SaveTranscript(ctx)
	_, err := r.ctl.Checkpoint(ctx, r.Call(), message)
	return err
}

// RecordCompaction takes a checkpoint after the context was compacted or
// cleared. The session calls it, because not every harness has a hook for that.
// Several signs of the same compaction give only one checkpoint.
func (r *Relay) RecordCompaction(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.adapter.Info().PacketOnPrompt && !r.compactionExpected {
		r.needsPacket = true
	}
	if _, active := r.ctl.ActiveTask(r.Call()); !active || r.compactionSaved {
		return nil
	}
	r.compactionSaved = true

	message := "the context was compacted"
	if r.wasCleared {
		message = "the context was cleared"
	}
	// The checkpoint is taken even if no file has changed, because it is the
	// task's only record of the compaction.
	_, err := r.ctl.Checkpoint(ctx, r.Call(), message)
	return err
}

// SaveTranscript adds to the record what the agent's transcript has gained since
// its last hook. It works when the agent is dead or out of quota.
func (r *Relay) SaveTranscript(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.feed.read(ctx)
}

// saveConversation records the native conversation, so that a later switch back
// to this harness can resume it. An external conversation never replaces another.
func (r *Relay) saveConversation(ctx context.Context) error {
	if r.knownTask == 0 || r.feed.native.ID == "" {
		return nil
	}
	if r.isExternal && conversation.NativeSession(r.ctl, r.Call(), r.Call().Harness).ID != "" {
		return nil
	}
	return conversation.SetNativeSession(ctx, r.ctl, r.Call(), r.conversationLocked())
}

package relay

import (
	"cmp"
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/session/harness"
)

// SaveWork saves the agent's transcript, and takes a checkpoint with this
// message if the tree has changed. It needs no help from the agent.
func (r *Relay) SaveWork(ctx context.Context, message string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.saveWorkLocked(ctx, message)
}

func (r *Relay) saveWorkLocked(ctx context.Context, message string) error {
	// The files are worth saving even if the transcript could not be saved.
	transcriptErr := r.saveTranscriptLocked(ctx, "")
	checkpointErr := r.ctl.CheckpointIfChanged(ctx, r.Call(), message)
	return cmp.Or(transcriptErr, checkpointErr)
}

// Checkpoint is like [Relay.SaveWork], but takes the checkpoint even if no file has changed.
func (r *Relay) Checkpoint(ctx context.Context, message string) error {
	if _, active := r.ctl.ActiveTask(r.Call()); !active {
		return nil
	}
	transcriptErr := r.SaveTranscript(ctx)
	_, checkpointErr := r.ctl.Checkpoint(ctx, r.Call(), message)
	return cmp.Or(checkpointErr, transcriptErr)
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

// SaveTranscript reads the agent's last words and to-dos from its transcript,
// and saves them in the task. It works when the agent is dead or out of quota.
func (r *Relay) SaveTranscript(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.saveTranscriptLocked(ctx, "")
}

// saveTranscriptLocked prefers lastWords, which come from a hook, to those in the transcript.
func (r *Relay) saveTranscriptLocked(ctx context.Context, lastWords string) error {
	if current, _ := r.ctl.ActiveTask(r.Call()); current.ID != r.knownTask {
		return nil // The conversation is about another task.
	}
	report := NewReport(r.adapter.Recall(r.native))
	switch {
	case lastWords != "":
		report.LastWords = lastWords
		report.FromTranscript = true
	case !r.inTurn:
		// A hook has already given the last words, and the transcript may lag behind it.
		report.LastWords = ""
	}
	return conversation.RecordActivity(ctx, r.ctl, r.Call(), report)
}

// NewReport converts what a transcript holds into claims. If the agent has said
// nothing, the report leaves the previous agent's claims in place.
func NewReport(memory harness.RecentActivity) conversation.Report {
	report := conversation.Report{LastWords: memory.LastMessage}
	for _, todo := range memory.Todos {
		report.Todos = append(report.Todos, contract.Todo(todo))
	}
	if failure := memory.LastFailure; failure != nil {
		report.Failing = failure.Command
		report.FailingExit = failure.Exit
	}
	report.FromTranscript = report.LastWords != "" || report.Failing != "" || len(report.Todos) > 0
	return report
}

// saveConversation records the native conversation, so that a later switch back
// to this harness can resume it. An external conversation never replaces another.
func (r *Relay) saveConversation(ctx context.Context) error {
	if r.knownTask == 0 || r.native.ID == "" {
		return nil
	}
	if r.isExternal && conversation.NativeSession(r.ctl, r.Call(), r.call.Harness).ID != "" {
		return nil
	}
	return conversation.SetNativeSession(ctx, r.ctl, r.Call(), r.conversationLocked())
}

package relay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/catalog"
)

const (
	// maxListedUpdates is how many changes are listed one by one. If there are
	// more, the agent gets the latest ones and a new packet.
	maxListedUpdates = 10
	// maxListedPaths is how many files a scope warning names.
	maxListedPaths = 10
)

// Resume returns the packet for an agent that asks for it. Asking also shows
// that the agent is at work, so it acknowledges the handoff.
func (r *Relay) Resume(ctx context.Context, budget int) (view.Packet, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.resumeLocked(ctx, budget)
}

func (r *Relay) resumeLocked(ctx context.Context, budget int) (view.Packet, error) {
	packet, err := r.deliverPacket(ctx, budget)
	if err != nil {
		return packet, err
	}
	return packet, r.acknowledge(ctx)
}

// openingBrief returns the text for a conversation that begins, or begins again.
func (r *Relay) openingBrief(ctx context.Context) (string, error) {
	if _, active := r.ctl.ActiveTask(r.Call()); !active {
		return handoff.NoTaskPacket, nil
	}
	packet, err := r.deliverPacket(ctx, 0)
	return packet.Text, err
}

// deliverPacket compiles the packet, and records that the agent has it.
func (r *Relay) deliverPacket(ctx context.Context, budget int) (view.Packet, error) {
	call := r.Call()
	if current, _ := r.ctl.ActiveTask(call); current.ID == r.knownTask {
		// Naming the task keeps the agent on it even after a change of branch.
		call.Task = r.knownTask
	}
	call.UnreadInstructions = catalog.UnreadInstructions(call.Worktree.Root, r.adapter.Info())
	packet, err := task.Resume(ctx, r.ctl, call, budget)
	if err != nil {
		return packet, err
	}
	if packet.Withheld {
		return packet, nil
	}

	r.knownTask = packet.Task
	r.knownVersion = packet.Version
	r.acknowledged = false
	r.needsPacket = false
	r.startSnapshot = nil
	if r.onBriefed != nil {
		r.onBriefed()
	}
	return packet, task.AdvanceHandoff(ctx, r.ctl, call, contract.Delivered, "")
}

// updates returns text that tells the agent what people have done to the task
// since it was last told. Above all, that is their answers to its requests.
func (r *Relay) updates(ctx context.Context) (string, error) {
	current, active := r.ctl.ActiveTask(r.Call())
	if !active {
		return "", nil
	}
	if current.ID != r.knownTask || r.needsPacket {
		packet, err := r.deliverPacket(ctx, 0)
		if packet.Withheld {
			return "", err
		}
		return packet.Text, err
	}

	changes, err := conversation.UpdatesSince(r.ctl, &current, r.knownVersion)
	if err != nil {
		return "", err
	}
	r.knownVersion = current.Version
	lines := changes.Lines
	if len(lines) == 0 {
		return "", nil
	}

	latest := lines[max(0, len(lines)-maxListedUpdates):]
	text := "stepseal: the user has acted on the task:\n- " + strings.Join(latest, "\n- ") + "\n"
	if !changes.NeedsPacket && len(latest) == len(lines) {
		return text + "Next action: " + handoff.NextAction(&current, &view.Drift{}), nil
	}
	packet, err := r.deliverPacket(ctx, max(handoff.DefaultBudget-len(text), handoff.MinBudget))
	return text + "\n" + packet.Text, err
}

// withTaskNotice adds to an update that the agent has left an earlier task, if it has.
// That task's packet is still in the agent's context.
func (r *Relay) withTaskNotice(earlier contract.TaskID, update string) string {
	if earlier == 0 || earlier == r.knownTask {
		return update
	}
	notice := fmt.Sprintf("stepseal: the work is now task %s. The brief of task %s no longer applies.", r.knownTask, earlier)
	return strings.TrimSpace(notice + "\n\n" + update)
}

// scopeWarning returns text that tells the agent which of the files it wrote
// are out of scope. A conversation is warned once about each file.
func (r *Relay) scopeWarning(files []string) string {
	paths := task.OutOfScope(r.ctl, r.Call(), files)
	paths = slices.DeleteFunc(paths, func(path contract.Path) bool { return r.warnedPaths[path] })
	if len(paths) == 0 {
		return ""
	}
	for _, path := range paths {
		r.warnedPaths[path] = true
	}
	return fmt.Sprintf("stepseal: %s is outside the scope of this work. The edit stands, but the next seal will wait "+
		"until a person approves it. Undo it if it is not needed.", contract.Join(paths[:min(len(paths), maxListedPaths)]))
}

package session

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
	"github.com/stepseal/stepseal/session/doctor"
)

// mostNews is how many changes are told one by one. Past it, a packet is shorter.
const mostNews = 10

// Resume is the packet for an agent that asks for it, which also shows that
// the agent is at work.
func (r *Relay) Resume(ctx context.Context, budget int) (view.Packet, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	packet, err := r.packet(ctx, budget)
	if err != nil {
		return packet, err
	}
	return packet, r.acknowledge(ctx)
}

// brief is the packet for a conversation that begins, or begins again.
func (r *Relay) brief(ctx context.Context) (string, error) {
	if _, live := r.ctl.ActiveTask(r.Call()); !live {
		return handoff.NoTask, nil
	}
	packet, err := r.packet(ctx, 0)
	return packet.Text, err
}

// packet keeps an agent on the task that it knows, even after it has changed branch.
func (r *Relay) packet(ctx context.Context, budget int) (view.Packet, error) {
	call := r.Call()
	if c, _ := r.ctl.ActiveTask(call); c.ID == r.task {
		call.Task = r.task
	}
	call.Unread = catalog.UnreadInstructions(call.Worktree.Root, r.adapter.Info())
	packet, err := task.Resume(ctx, r.ctl, call, budget)
	if err != nil || packet.Withheld {
		return packet, err
	}
	r.task = packet.Task
	r.told = packet.Version
	r.turned = false
	r.start = nil
	r.unbriefed = false
	if r.ledger != nil {
		r.ledger.Saw(call.Harness, doctor.Delivered, "")
	}
	return packet, task.AdvanceHandoff(ctx, r.ctl, call, contract.Delivered, "")
}

// news tells an agent what people have done since it last heard: the answers
// to its requests above all.
func (r *Relay) news(ctx context.Context) (string, error) {
	c, live := r.ctl.ActiveTask(r.Call())
	if !live {
		return "", nil
	}
	if c.ID != r.task || r.unbriefed {
		packet, err := r.packet(ctx, 0)
		if packet.Withheld {
			return "", err
		}
		return packet.Text, err
	}
	updates, err := conversation.UpdatesSince(r.ctl, &c, r.told)
	if err != nil {
		return "", err
	}
	r.told = c.Version
	news := updates.Lines
	if len(news) == 0 {
		return "", nil
	}
	text := "stepseal: the user has acted on the task:\n- " + strings.Join(news[max(0, len(news)-mostNews):], "\n- ") + "\n"
	if !updates.NeedsPacket && len(news) <= mostNews {
		return text + "Next action: " + handoff.Next(&c, &view.Drift{}), nil
	}
	packet, err := r.packet(ctx, max(handoff.DefaultBudget-len(text), handoff.MinBudget))
	return text + "\n" + packet.Text, err
}

// pointOut tells the agent, once for each file, that it is out of scope.
func (r *Relay) pointOut(files []string) string {
	out := slices.DeleteFunc(task.OutOfScope(r.ctl, r.Call(), files), func(p contract.Path) bool { return r.pointed[p] })
	if len(out) == 0 {
		return ""
	}
	for _, p := range out {
		r.pointed[p] = true
	}
	return fmt.Sprintf("stepseal: %s is outside the scope of this work. The edit stands, but the next seal will wait "+
		"until a person approves it. Undo it if it is not needed.", contract.Join(out[:min(len(out), mostNews)]))
}

package host

import (
	"context"
	"errors"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
	"github.com/stepseal/stepseal/session/relay"
)

// hook passes a hook's payload to the relay of its conversation, and returns what the hook prints.
func hook(ctx context.Context, r *request, p api.HookParams) (string, error) {
	// The event is recorded even if the harness dies before the reply.
	ctx = context.WithoutCancel(ctx)
	if r.origin != nil && !r.origin.Info().IsPerson {
		if denial := r.followHook(ctx, p.Payload); denial != nil {
			return string(denial), nil
		}
	}
	// Whatever a hook reports has already happened, so any later read of the tree includes it.
	mark := r.ctl.NextGeneration(r.Call.Worktree)

	if r.origin != nil {
		kind, reply, err := r.origin.HandleHook(ctx, p.Payload)
		if kind != harness.Measured && kind != harness.BeforeTool {
			r.worktree.board.RefreshSince(mark)
		}
		return string(reply), err
	}

	if env.Get(r.Call.Env, api.EnvAgent) != "" {
		return r.answerOutsider(p.Payload), nil
	}
	if r.message.Harness != "" && r.hasNoActiveTask() {
		return "", nil // A user who connects a harness does not want a task for every conversation.
	}
	if r.ConfigErr == nil && !r.Config.Untrusted {
		r.worktree.relays.SetGuard(r.Config.Guard)
	}
	reply, err := r.worktree.relays.Handle(ctx, r.externalAgent(), p.Payload)
	r.worktree.board.RefreshSince(mark)
	return string(reply), err
}

// answerOutsider answers a hook that comes from a check, or from a session that has ended. Neither is recorded.
// An agent that has become a daemon outlives its session, because nothing shows that the process is ours
// to end. It is refused its tools instead, so that it cannot work beside the agent that replaced it.
func (r *request) answerOutsider(payload []byte) string {
	if env.Get(r.Call.Env, api.EnvSession) == "" {
		return ""
	}
	entry, err := r.Catalog().Find(env.Get(r.Call.Env, api.EnvAgent))
	if err != nil {
		return ""
	}
	ev, err := entry.Parse(payload)
	if err != nil || ev.Kind != harness.BeforeTool {
		return ""
	}
	const reason = "stepseal: your session has ended, and another agent may have taken over. Do nothing more, and end your turn."
	return string(entry.Reply(ev, harness.Answer{Deny: reason}))
}

// hasNoActiveTask reports whether the worktree is known to have no active task.
// It returns false if the task cannot be read, so that the hook still reaches the
// guard, which then denies the tool.
func (r *request) hasNoActiveTask() bool {
	current, err := r.ctl.Task(r.Call)
	if err != nil {
		return errors.Is(err, control.ErrNoTask)
	}
	return !control.IsActive(&current)
}

// readTranscripts brings the record up to date with the task's conversations. Call it
// before anything that shows the record, since no hook may have followed the last entries.
func (r *request) readTranscripts(ctx context.Context) {
	// The relays come first, because each redacts with its own agent's environment.
	r.worktree.supervisor.SaveTranscript(ctx)
	r.worktree.relays.SaveTranscripts(ctx)
	if r.ConfigErr == nil { // Otherwise the read would pass over all but the prompts.
		relay.CatchUp(ctx, r.ctl, r.Call.Unconditional(), r.Catalog())
	}
}

// resume returns the packet. An agent's request goes through its relay, which
// records that the packet was delivered.
func resume(ctx context.Context, r *request, p api.ResumeParams) (view.Packet, error) {
	r.readTranscripts(ctx)
	switch {
	case r.Call.Actor.IsPerson() || r.message.Task != 0:
		return task.Resume(ctx, r.ctl, r.Call, p.Budget)
	case r.origin != nil && r.origin == r.worktree.supervisor.Session():
		if err := r.origin.CheckPlace(); err != nil {
			return view.Packet{}, err
		}
		return r.origin.Relay.Resume(ctx, p.Budget)
	}
	return r.worktree.relays.Resume(ctx, r.externalAgent(), p.Budget)
}

// externalAgent describes a calling agent that is not the worktree's session.
func (r *request) externalAgent() relay.Options {
	name := r.Call.Actor.String()
	adapter := plain.Custom(name, nil)
	if entry, err := r.Catalog().Find(name); err == nil {
		adapter = entry.Adapter
	}
	return relay.Options{Controller: r.ctl, Person: *r.Call, Adapter: adapter, Guard: r.Config.Guard}
}

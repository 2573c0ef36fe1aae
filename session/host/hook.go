package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/plain"
)

// hook finishes even if the harness dies meanwhile: what it said still counts.
func (h *Host) hook(ctx context.Context, r *request, p api.HookParams) (string, error) {
	ctx = context.WithoutCancel(ctx)
	edited := h.ctl.NextGeneration(r.call.Worktree) // What a hook reports has already happened.
	if r.origin != nil {
		kind, reply, err := r.origin.Hook(ctx, p.Payload)
		if kind != harness.Measured && kind != harness.BeforeTool {
			r.bench.pokeSince(edited)
		}
		return string(reply), err
	}
	if env.Get(r.call.Env, api.EnvAgent) != "" {
		return "", nil // It is from a session that has ended, or from a check.
	}
	if _, live := h.ctl.ActiveTask(r.call); !live && r.Harness != "" {
		return "", nil // Connecting a harness is no wish for a task from every conversation.
	}
	defer r.bench.pokeSince(edited)
	relay := r.relay(h.ctl)
	if r.configErr == nil && !r.config.Untrusted { // Spoiling the file must not lift a guard.
		relay.SetGuard(r.config.Guard)
	}
	_, reply, err := relay.Handle(ctx, p.Payload)
	return string(reply), err
}

// relay returns the relay of the agent that is calling.
func (r *request) relay(ctl *control.Controller) *session.Relay {
	if r.origin != nil && r.origin == r.bench.current() {
		return r.origin.Relay
	}
	b := r.bench
	name := r.call.Actor.String()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.outside[name] == nil {
		adapter := plain.Custom(name, nil)
		if known, err := r.catalog().Find(name); err == nil {
			adapter = known.Adapter
		}
		b.outside[name] = session.NewRelay(ctl, *r.call, adapter, r.config)
	}
	return b.outside[name]
}

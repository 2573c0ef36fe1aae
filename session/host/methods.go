package host

import (
	"context"
	"encoding/json"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// handlers is the table of methods. A key press, a command, an MCP tool and a
// hook all reach the controller through it.
func (h *Host) handlers() map[string]handler {
	m := map[string]handler{string(api.Watch): h.watch, string(api.Attach): h.attach}
	h.taskMethods(m)
	h.checkpointMethods(m)
	h.roundMethods(m)
	h.planMethods(m)
	h.lessonMethods(m)
	h.remoteMethods(m)
	h.upkeepMethods(m)

	handle(m, api.Harnesses, h.harnesses)
	handle(m, api.SessionList, h.listSessions)
	handle(m, api.SessionScreen, h.screen)
	handle(m, api.SessionPreview, h.preview)
	handle(m, api.Hook, h.hook)
	handleOnce(h, m, api.SessionStart, h.startSession)
	handleOnce(h, m, api.SessionSwitch, h.switchSession)
	handleOnce(h, m, api.SessionSend, atVersion(h, h.send))
	handleOnce(h, m, api.SessionCompact, atVersion(h, h.compact))
	handleOnce(h, m, api.SessionStop, atVersion(h, h.stopSession))
	handleOnce(h, m, api.SessionAccept, atVersion(h, h.accept))
	handle(m, api.Conversations, h.conversations)
	handleOnce(h, m, api.Adopt, h.adopt)

	handle(m, api.Status, h.status)
	handle(m, api.Caller, func(_ context.Context, r *request, _ api.None) (contract.Actor, error) { return r.call.Actor, nil })
	handle(m, api.HostStatus, func(context.Context, *request, api.None) (api.Host, error) { return h.view(), nil })
	handle(m, api.HostStop, h.stopHost)
	handleOnce(h, m, api.Init, atVersion(h, h.initConfig))
	handleOnce(h, m, api.Trust, atVersion(h, h.trust))
	return m
}

func params[P any](r *request) (p P, err error) {
	if err := json.Unmarshal(r.Params, &p); err != nil {
		return p, fault.New(fault.Usage, "unreadable parameters for %s: %v", r.Method, err)
	}
	return p, nil
}

// handle serves a method that is safe to repeat.
func handle[P, R any](methods map[string]handler, method api.Method[P, R], serve func(context.Context, *request, P) (R, error)) {
	methods[string(method)] = func(ctx context.Context, r *request) (json.RawMessage, error) {
		p, err := params[P](r)
		if err != nil {
			return nil, err
		}
		result, err := serve(ctx, r, p)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// handleOnce serves a method that is to take effect once for each key.
func handleOnce[P, R any](h *Host, methods map[string]handler, method api.Method[P, R], serve func(context.Context, *request, P) (R, error)) {
	handle(methods, method, serve)
	do := methods[string(method)]
	methods[string(method)] = func(ctx context.Context, r *request) (json.RawMessage, error) {
		return h.ctl.Once(ctx, r.call, r.Key, r.Method, func() (json.RawMessage, error) { return do(ctx, r) })
	}
}

// atVersion holds a write that does not go through the contract to the version
// that its caller expects.
func atVersion[P, R any](h *Host, serve func(context.Context, *request, P) (R, error)) func(context.Context, *request, P) (R, error) {
	return func(ctx context.Context, r *request, p P) (none R, err error) {
		if err := h.ctl.CheckVersion(r.call); err != nil {
			return none, err
		}
		return serve(ctx, r, p)
	}
}

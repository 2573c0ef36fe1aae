package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
)

// routes is the table of methods. A key press, a command, an MCP tool and a
// hook all reach the controller through it.
func (h *Host) routes() map[string]handler {
	m := map[string]handler{string(api.Watch): h.watch, string(api.Attach): h.attach}
	h.taskRoutes(m)
	h.checkpointRoutes(m)
	h.roundRoutes(m)
	h.planRoutes(m)

	reads(m, api.Harnesses, h.harnesses)
	reads(m, api.SessionList, h.listSessions)
	reads(m, api.SessionScreen, h.screen)
	reads(m, api.SessionPreview, h.preview)
	reads(m, api.Hook, h.hook)
	writes(h, m, api.SessionStart, h.startSession)
	writes(h, m, api.SessionSwitch, h.switchSession)
	writes(h, m, api.SessionSend, h.send)
	writes(h, m, api.SessionCompact, h.compact)
	writes(h, m, api.SessionStop, h.stopSession)
	writes(h, m, api.SessionAccept, h.accept)
	reads(m, api.Conversations, h.conversations)
	writes(h, m, api.Adopt, h.adopt)

	reads(m, api.Status, h.status)
	reads(m, api.Caller, func(_ context.Context, r *request, _ api.None) (contract.Actor, error) { return r.call.Actor, nil })
	reads(m, api.HostStatus, func(context.Context, *request, api.None) (api.Host, error) { return h.view(), nil })
	reads(m, api.HostStop, h.stopHost)
	writes(h, m, api.Init, h.initConfig)
	writes(h, m, api.Trust, h.trust)
	return m
}

func (r *request) catalog() session.Catalog { return session.NewCatalog(r.call.Env, r.config) }

// label names the harness that work came from, which may be one we do not know.
func (r *request) label(harness string) string {
	if known, err := r.catalog().Target(harness); err == nil {
		return known
	}
	return name(redact.New(r.call.Env).String(harness))
}

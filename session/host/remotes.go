package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) remoteMethods(m map[string]handler) {
	handleOnce(h, m, api.Push, func(ctx context.Context, r *request, p api.PushParams) (view.Pushed, error) {
		return h.ctl.Push(ctx, r.call, control.Pushing(p))
	})
	handleOnce(h, m, api.Pull, func(ctx context.Context, r *request, p api.PullParams) (view.Pulled, error) {
		return h.ctl.Pull(ctx, r.call, control.Pulling(p))
	})
	handleOnce(h, m, api.PullRestore, func(ctx context.Context, r *request, _ api.None) (view.Merged, error) {
		return h.ctl.RestorePulled(ctx, r.call)
	})
}

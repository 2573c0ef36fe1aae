package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/remote"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) remoteMethods(m map[string]handler) {
	handleOnce(h, m, api.Push, func(ctx context.Context, r *request, p api.PushParams) (view.Pushed, error) {
		return remote.Push(ctx, h.ctl, r.call, remote.PushOptions(p))
	})
	handleOnce(h, m, api.Pull, func(ctx context.Context, r *request, p api.PullParams) (view.Pulled, error) {
		return remote.Pull(ctx, h.ctl, r.call, remote.PullOptions(p))
	})
	handleOnce(h, m, api.PullRestore, func(ctx context.Context, r *request, _ api.None) (view.Merged, error) {
		return remote.RestorePulled(ctx, h.ctl, r.call)
	})
}

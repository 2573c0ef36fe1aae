package host

import (
	"context"
	"log"
	"os"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func collectGarbage(ctx context.Context, r *request, p api.GCParams) (view.Collected, error) {
	if !p.DryRun {
		if err := r.Call.Actor.MustBePerson("clean up the state"); err != nil {
			return view.Collected{}, err
		}
	}
	collected, err := r.host.collect(ctx, r.Call, p)
	if err != nil {
		return collected, err
	}
	collected.Disk, err = cleanup.MeasureDisk(ctx, r.Call.Worktree, r.host.Home.StateDir)
	return collected, err
}

// collectWhileIdle does what `stepseal gc` does by default. No client waits for it, so a failure is logged.
func (h *Host) collectWhileIdle() {
	call, err := h.ownCall(h.lifetime)
	if err == nil {
		_, err = h.collect(h.lifetime, call, api.GCParams{KeepDays: api.DefaultKeepDays})
	}
	if err != nil && h.lifetime.Err() == nil {
		log.Printf("gc: %v", err)
	}
}

func (h *Host) collect(ctx context.Context, call *control.Call, p api.GCParams) (view.Collected, error) {
	return cleanup.Collect(ctx, h.ctl, call, cleanup.Collection{
		DryRun:   p.DryRun,
		KeepDays: p.KeepDays,
		IsBusy:   func() bool { return h.isBusy() || h.verifier.Proving() },
		TempDir:  os.TempDir(),
	})
}

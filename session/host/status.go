package host

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) view() api.Host {
	return api.Host{Running: true, PID: os.Getpid(), StateDir: h.Home.StateDir, Version: h.Version, Sessions: h.liveSessions()}
}

func (h *Host) status(ctx context.Context, r *request, _ api.None) ([]api.Worktree, error) {
	places, err := h.ctl.Records.Worktrees()
	if err != nil {
		return nil, err
	}
	byID := map[string]control.WorktreeRecord{}
	for _, b := range h.allBenches() {
		w := b.callFor().Worktree
		byID[w.ID] = control.WorktreeRecord{ID: w.ID, Root: w.Root}
	}
	for _, place := range places {
		byID[place.ID] = place
	}
	var list []api.Worktree
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if w, ok := byID[id].Open(ctx, r.call.Worktree); ok {
			list = append(list, h.worktree(&control.Call{Worktree: w}))
		}
	}
	return list, nil
}

func (h *Host) worktree(call *control.Call) api.Worktree {
	line := api.Worktree{Root: call.Worktree.Root}
	if c, _ := h.ctl.ActiveTask(call); c.ID != 0 {
		call.Task = c.ID
		waiting, _ := task.Inbox(h.ctl, call) // The task has just been read.
		line.Task = new(view.NewSummary(&c, true))
		line.Waiting = len(waiting)
	}
	for _, b := range h.allBenches() {
		if b.callFor().Worktree.ID != call.Worktree.ID {
			continue
		}
		line.Rounds = b.runner.view()
		if s := b.current(); s != nil {
			line.Session = new(b.view(s))
		}
	}
	return line
}

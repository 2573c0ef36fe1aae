package host

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

func addHostMethods(m methodTable) {
	handle(m, api.Status, listWorktrees)
	handle(m, api.Caller, func(_ context.Context, r *request, _ api.None) (contract.Actor, error) {
		return r.Call.Actor, nil
	})
	handle(m, api.HostStatus, func(_ context.Context, r *request, _ api.None) (api.Host, error) {
		return r.host.view(), nil
	})
	handle(m, api.WatchedFolders, func(ctx context.Context, r *request, _ api.None) (int, error) {
		return r.ctl.Trackers.For(r.Call.Worktree).Status(ctx, r.Call.Worktree)
	})
	handle(m, api.HostStop, stopHost)
	handle(m, api.HostYield, yieldState)
}

func (h *Host) view() api.Host {
	return api.Host{
		Running:  true,
		PID:      os.Getpid(),
		StateDir: h.Home.StateDir,
		Version:  h.Version,
		Sessions: h.worktrees.count((*worktree).hasRunningSession),
	}
}

// listWorktrees describes every worktree that is in the store or has had a
// client, unless it is no longer on disk.
func listWorktrees(ctx context.Context, r *request, _ api.None) ([]api.Worktree, error) {
	stored, err := r.ctl.Records.Worktrees()
	if err != nil {
		return nil, err
	}
	records := map[string]control.WorktreeRecord{}
	for _, open := range r.host.worktrees.all() {
		w := open.board.Call().Worktree
		records[w.ID] = control.WorktreeRecord{ID: w.ID, Root: w.Root}
	}
	for _, record := range stored {
		records[record.ID] = record
	}

	var list []api.Worktree
	for _, id := range slices.Sorted(maps.Keys(records)) {
		if w, ok := records[id].Open(ctx, r.Call.Worktree); ok {
			list = append(list, describeWorktree(r, w))
		}
	}
	return list, nil
}

func describeWorktree(r *request, w *workspace.Worktree) api.Worktree {
	description := api.Worktree{Root: w.Root}
	call := &control.Call{Worktree: w}
	if current, _ := r.ctl.ActiveTask(call); current.ID != 0 {
		call.Task = current.ID
		waiting, _ := task.Inbox(r.ctl, call) // Inbox fails only for a task that does not exist.
		description.Task = new(r.ctl.Records.Summary(current, true))
		description.Waiting = len(waiting)
	}
	if open := r.host.worktrees.get(w.ID); open != nil {
		description.Rounds = open.supervisor.RoundsView()
		description.Session = open.supervisor.SessionView()
		description.Attention = open.supervisor.Attention()
		description.Overlaps = open.board.Overlaps()
	}
	return description
}

package host

import (
	"context"
	"io"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/backup"
)

func (h *Host) upkeepRoutes(m map[string]handler) {
	reads(m, api.Fsck, func(ctx context.Context, r *request, p api.FsckParams) (view.Health, error) {
		return h.ctl.Fsck(ctx, r.call, p.Repair)
	})
	reads(m, api.Backup, h.backup)
	reads(m, api.HostYield, h.yield)
}

func (h *Host) backup(ctx context.Context, r *request, path contract.Path) (view.Backup, error) {
	// The host writes with the user's rights, outside any sandbox that the caller is in.
	if err := r.call.Actor.MustBePerson("write a backup"); err != nil {
		return view.Backup{}, err
	}
	tasks := len(h.store.Contracts())
	made, err := backup.Source{
		Worktree: r.call.Worktree, StateDir: h.Home.StateDir,
		Dump: func(ctx context.Context, w io.Writer) (map[string]string, error) { return h.ctl.Dump(ctx, r.call, w) },
	}.Write(ctx, string(path))
	made.Tasks = tasks
	return made, err
}

func (h *Host) yield(_ context.Context, r *request, _ api.None) (api.Host, error) {
	if err := r.call.Actor.MustBePerson("replace or remove the state"); err != nil {
		return api.Host{}, err
	}
	if h.atWork() {
		return api.Host{}, fault.New(fault.Conflict, "a session, a run or a check is at work; nothing was changed").
			Try("let it finish, or end it with `stepseal host stop --force`")
	}
	if slices.ContainsFunc(h.allBenches(), (*bench).watched) {
		return api.Host{}, fault.New(fault.Conflict, "a workbench is open; nothing was changed").Try("quit it first")
	}
	h.stop()
	return h.view(), nil
}

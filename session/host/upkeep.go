package host

import (
	"context"
	"io"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fsck"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/backup"
)

func (h *Host) upkeepMethods(m map[string]handler) {
	handle(m, api.Fsck, func(ctx context.Context, r *request, p api.FsckParams) (view.Health, error) {
		return fsck.Run(ctx, h.ctl, r.call, p.Repair)
	})
	handle(m, api.Backup, h.backup)
	handle(m, api.HostYield, h.yield)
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

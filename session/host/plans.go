package host

import (
	"context"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) planMethods(m map[string]handler) {
	handleOnce(h, m, api.Import, h.importPlan)
	handle(m, api.PlanFiles, func(_ context.Context, r *request, _ api.None) ([]view.PlanFile, error) {
		return task.PlanFiles(h.ctl, r.call), nil
	})
	handle(m, api.TaskDocument, func(ctx context.Context, r *request, _ api.None) (string, error) {
		return task.Document(ctx, h.ctl, r.call)
	})
}

func (h *Host) importPlan(ctx context.Context, r *request, p api.ImportParams) (view.Imported, error) {
	root := r.call.Worktree.Root
	file := string(p.File)
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	read, err := plan.Read(root, file, plan.Options{Select: p.Select, SkipDone: p.SkipDone})
	if err != nil {
		return view.Imported{}, err
	}
	return task.Import(ctx, h.ctl, r.call, read, task.ImportOptions{DryRun: p.DryRun, New: p.New})
}

package host

import (
	"context"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) planRoutes(m map[string]handler) {
	ctl := h.ctl
	writes(h, m, api.Import, h.importPlan)
	reads(m, api.PlanFiles, func(_ context.Context, r *request, _ api.None) ([]view.PlanFile, error) {
		return ctl.PlanFiles(r.call), nil
	})
	reads(m, api.TaskDocument, func(ctx context.Context, r *request, _ api.None) (string, error) { return ctl.Document(ctx, r.call) })

	writes(h, m, api.LessonAdd, func(ctx context.Context, r *request, spec contract.LessonSpec) (view.Learned, error) {
		return ctl.AddLesson(ctx, r.call, spec)
	})
	reads(m, api.LessonSearch, func(ctx context.Context, r *request, p api.SearchParams) ([]view.Lesson, error) {
		return ctl.Lessons(ctx, r.call, lesson.Query(p))
	})
	writes(h, m, api.LessonReview, func(ctx context.Context, r *request, p api.ReviewParams) ([]view.Lesson, error) {
		return ctl.ReviewLessons(ctx, r.call, p.IDs, p.TrustOnly)
	})

	writes(h, m, api.Push, func(ctx context.Context, r *request, p api.PushParams) (view.Pushed, error) {
		return ctl.Push(ctx, r.call, control.Pushing(p))
	})
	writes(h, m, api.Pull, func(ctx context.Context, r *request, p api.PullParams) (view.Pulled, error) {
		return ctl.Pull(ctx, r.call, control.Pulling(p))
	})
	writes(h, m, api.PullRestore, func(ctx context.Context, r *request, _ api.None) (view.Merged, error) {
		return ctl.RestorePulled(ctx, r.call)
	})
}

func (h *Host) importPlan(ctx context.Context, r *request, p api.ImportParams) (view.Imported, error) {
	root, file := r.call.Worktree.Root, string(p.File)
	if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	read, err := plan.Read(root, file, plan.Options{Select: p.Select, SkipDone: p.SkipDone})
	if err != nil {
		return view.Imported{}, err
	}
	return h.ctl.Import(ctx, r.call, read, control.Importing{DryRun: p.DryRun, New: p.New})
}

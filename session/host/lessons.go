package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) lessonMethods(m map[string]handler) {
	handleOnce(h, m, api.LessonAdd, func(ctx context.Context, r *request, spec contract.LessonSpec) (view.Learned, error) {
		return task.AddLesson(ctx, h.ctl, r.call, spec)
	})
	handle(m, api.LessonSearch, func(ctx context.Context, r *request, p api.SearchParams) ([]view.Lesson, error) {
		return task.Lessons(ctx, h.ctl, r.call, lesson.Query(p))
	})
	handleOnce(h, m, api.LessonReview, func(ctx context.Context, r *request, p api.ReviewParams) ([]view.Lesson, error) {
		return task.ReviewLessons(ctx, h.ctl, r.call, p.IDs, p.TrustOnly)
	})
}

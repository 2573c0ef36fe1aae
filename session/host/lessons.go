package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) lessonMethods(m map[string]handler) {
	handleOnce(h, m, api.LessonAdd, func(ctx context.Context, r *request, spec contract.LessonSpec) (view.Learned, error) {
		return h.ctl.AddLesson(ctx, r.call, spec)
	})
	handle(m, api.LessonSearch, func(ctx context.Context, r *request, p api.SearchParams) ([]view.Lesson, error) {
		return h.ctl.Lessons(ctx, r.call, lesson.Query(p))
	})
	handleOnce(h, m, api.LessonReview, func(ctx context.Context, r *request, p api.ReviewParams) ([]view.Lesson, error) {
		return h.ctl.ReviewLessons(ctx, r.call, p.IDs, p.TrustOnly)
	})
}

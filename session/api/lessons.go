package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that add, search and review lessons.
const (
	LessonAdd    Method[contract.LessonSpec, view.LessonAdded] = "lesson.add"
	LessonSearch Method[SearchParams, []view.Lesson]           = "lesson.search"
	LessonReview Method[ReviewParams, []view.Lesson]           = "lesson.review"
)

// SearchParams selects lessons. The zero value selects all of them.
type SearchParams struct {
	Words string          `json:"words,omitempty"`
	Paths []contract.Path `json:"paths,omitempty"`
}

// ReviewParams marks lessons as reviewed.
type ReviewParams struct {
	IDs       []string `json:"ids"`
	TrustOnly bool     `json:"trust_only,omitempty"` // trust them on this machine without changing their files
}

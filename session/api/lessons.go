package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods that keep what tasks have taught.
const (
	LessonAdd    Method[contract.LessonSpec, view.Learned] = "lesson.add"
	LessonSearch Method[SearchParams, []view.Lesson]       = "lesson.search"
	LessonReview Method[ReviewParams, []view.Lesson]       = "lesson.review"
)

// SearchParams asks for lessons; with nothing, for all of them.
type SearchParams struct {
	Words string          `json:"words,omitempty"`
	Paths []contract.Path `json:"paths,omitempty"`
}

// ReviewParams vouches for lessons.
type ReviewParams struct {
	IDs       []string `json:"ids"`
	TrustOnly bool     `json:"trust_only,omitempty"` // on this machine, and leave the files alone
}

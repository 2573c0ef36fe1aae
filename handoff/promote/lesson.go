package promote

import (
	"context"
	"fmt"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/verify"
)

// maxLessonQuoteBytes bounds the executor's words in a lesson, which later packets may carry.
const maxLessonQuoteBytes = 400

// lessonOf says what a refused round tried, and what came of it, in words that still mean something
// in another task. The lesson has no text if the round showed nothing about an approach.
func (r *Round) lessonOf(ctx context.Context, attempt contract.FailedAttempt, isRed bool) (*contract.LessonSpec, error) {
	record := r.Ticket.Round
	files, err := r.changedFiles(ctx)
	if err != nil {
		return nil, err
	}
	if !isRed || record.Cause == contract.ByExecutor || len(files) == 0 {
		return &contract.LessonSpec{}, nil
	}

	text := fmt.Sprintf(`Did not work for "%s": a change to %s`, r.Step.Title, contract.FileNames(files))
	if record.Claim != "" {
		text += ". Its executor said: " + control.Truncate(record.Claim, maxLessonQuoteBytes)
	}
	why := attempt.Reason
	if attempt.Evidence != 0 && attempt.Tests == nil { // The reason already names the tests that failed.
		evidence, _ := verify.ReadEvidence(r.ctl, r.call, attempt.Evidence) // The lesson can do without the output.
		why = check.WithLastLine(why, evidence.Output)
	}
	return &contract.LessonSpec{Text: r.ShortLine(text), Why: r.ShortLine(why)}, nil
}

package task

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/view"
)

// Lessons lists the worktree's lessons or, with a query, those that match it,
// the best first. An agent gets only those that a person has accepted here.
func Lessons(ctx context.Context, ctl *control.Controller, call *control.Call, query lesson.Query) ([]view.Lesson, error) {
	lessons, problems := ctl.Lessons(call.Worktree).All()
	for _, problem := range problems {
		call.Progressf("warning: not read: %v", problem)
	}
	if !call.Actor.IsPerson() {
		lessons = control.ReviewedLessons(lessons)
	}
	if query.Words != "" || len(query.Paths) > 0 {
		for word := range strings.FieldsSeq(query.Words) {
			looksLikePath := strings.ContainsAny(strings.TrimRight(word, "."), "./")
			if looksLikePath {
				query.Paths = append(query.Paths, contract.Path(strings.TrimPrefix(word, "./")))
			}
		}
		lessons = lesson.Rank(lessons, query)
	}
	return control.LessonViews(ctx, call.Worktree, "", lessons)
}

// AddLesson writes a person's lesson. An agent's lesson waits in its task's inbox.
func AddLesson(ctx context.Context, ctl *control.Controller, call *control.Call, spec contract.LessonSpec) (view.LessonAdded, error) {
	needsTask := !call.Actor.IsPerson() || call.Task != 0 || call.Expect != nil
	c, err := ctl.ExpectedTask(call)
	if err != nil && needsTask {
		return view.LessonAdded{}, err
	}
	if err := call.Sanitize(&c, &spec); err != nil {
		return view.LessonAdded{}, err
	}
	spec.Note = 0 // Only the contract ties a lesson to a note.

	if call.Actor.IsPerson() {
		written, err := writeLesson(ctx, ctl, call, &c, spec, call.Actor)
		if err != nil {
			return view.LessonAdded{}, err
		}
		ctl.ReportTreeChanged(call)
		return view.LessonAdded{Lesson: &written}, nil
	}
	txn, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		if txn.Contract.FindLessonItem(spec.Text) != nil {
			return nil
		}
		return txn.Apply(&contract.ProposeLesson{LessonSpec: spec})
	})
	if err != nil {
		return view.LessonAdded{}, err
	}
	return view.LessonAdded{Item: txn.Contract.FindLessonItem(spec.Text)}, nil
}

// writeApprovedLessons writes the lessons that op approves, before the approval
// is saved. If the approval is repeated after a crash, it writes the same files again.
func writeApprovedLessons(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, op *contract.DecideItems) error {
	if !op.Approve {
		return nil
	}
	for _, id := range op.Items {
		item, _ := c.Item(id)
		if item.Lesson == nil {
			continue
		}
		written, err := writeLesson(ctx, ctl, call, c, *item.Lesson, item.By)
		if err != nil {
			return err
		}
		call.Progressf("wrote %s; commit it to share it", written.File)
	}
	return nil
}

// writeLesson adds a lesson's file to the worktree. c is the zero contract if there is no task.
func writeLesson(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract, spec contract.LessonSpec, author contract.Actor) (_ view.Lesson, err error) {
	if err := spec.Validate(); err != nil {
		return view.Lesson{}, err
	}
	draft := view.Lesson{Text: spec.Text, Owner: call.Actor.String(), Paths: spec.Paths}
	if spec.Why != "" {
		draft.Text += "\n\nWhy: " + spec.Why
	}
	if c.ID != 0 {
		draft.Task = fmt.Sprintf("%s: %s (%s)", c.ID, c.Title, c.UID)
		draft.Evidence, err = lessonEvidence(ctl.Records, c, spec.Note, author)
		if err != nil {
			return view.Lesson{}, err
		}
	}
	var files lesson.Files
	if len(spec.Paths) > 0 {
		files, err = control.LessonFiles(ctx, call.Worktree, "")
		if err != nil {
			return view.Lesson{}, err
		}
	}
	written, err := ctl.Lessons(call.Worktree).Add(draft, control.Now(), files)
	return written.Lesson, err
}

// lessonEvidence says what a lesson rests on, in words that make sense in any
// clone: who said it, and the last check that ran before they did. For a failed
// approach, that is the last red check.
func lessonEvidence(records control.Records, c *contract.Contract, noteID contract.NoteID, author contract.Actor) ([]string, error) {
	note := contract.Note{NoteSpec: contract.NoteSpec{Kind: "lesson"}, By: author, At: control.Now()}
	if noteID > 0 && int(noteID) <= len(c.Notes) {
		note = c.Notes[noteID-1]
	}
	who := "an unnamed " + string(note.By.Role)
	if note.By.Name != "" {
		who = fmt.Sprintf("%s (%s)", note.By.Name, note.By.Role)
	}
	summary := view.NewSummary(c, false)
	lines := []string{
		fmt.Sprintf("a %s noted by %s", note.Kind, who),
		fmt.Sprintf("the task was %s, with %d of %s sealed", c.Status, summary.Sealed, contract.Count(summary.Total, "step")),
	}

	all, err := records.AllEvidence(c.ID)
	if err != nil {
		return nil, err
	}
	for _, evidence := range slices.Backward(all) {
		supportsNote := note.Kind != contract.Failure || evidence.Outcome == contract.Fail
		if supportsNote && !evidence.At.After(note.At) {
			return append(lines, fmt.Sprintf("%s: %s, on tree %.12s", evidence.ID, evidence.Describe(), evidence.Tree)), nil
		}
	}
	return lines, nil
}

// ReviewLessons records that a person accepts lessons. A review says that they
// hold today, and rewrites their dates. With trustOnly they are accepted on this
// machine as they are.
func ReviewLessons(ctx context.Context, ctl *control.Controller, call *control.Call, ids []string, trustOnly bool) ([]view.Lesson, error) {
	if err := call.Actor.MustBePerson("review or trust a lesson"); err != nil {
		return nil, err
	}
	if err := ctl.CheckVersion(call); err != nil {
		return nil, err
	}
	files, err := control.LessonFiles(ctx, call.Worktree, "")
	if err != nil {
		return nil, err
	}
	library := ctl.Lessons(call.Worktree)
	lessons := make([]lesson.Lesson, len(ids))
	for i, id := range ids {
		lessons[i], err = library.Find(id)
		if err != nil {
			return nil, err
		}
	}

	defer ctl.ReportTreeChanged(call)
	var accepted []view.Lesson
	for _, l := range lessons {
		if trustOnly {
			err = library.Trust(&l)
		} else {
			l.Owner = cmp.Or(l.Owner, call.Actor.String())
			l, err = library.Review(l, control.Now(), files)
		}
		if err != nil {
			return nil, err
		}
		accepted = append(accepted, l.WithFlags(control.Now(), files))
	}
	return accepted, nil
}

package control

import (
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

const (
	// lessonsInPacket is how many lessons a packet is offered.
	lessonsInPacket = 3
	// changedFilesInQuery is enough files to show where the work is.
	changedFilesInQuery = 200
)

// Lessons returns a worktree's library of lessons.
func (ctl *Controller) Lessons(w *workspace.Worktree) lesson.Library {
	return lesson.Library{Root: w.Root, TrustDir: statedir.TrustedLessons(ctl.stateDir)}
}

// LessonFiles lists the files that lessons are compared with: those of treeID
// or, if that is empty, of the working tree.
func LessonFiles(ctx context.Context, w *workspace.Worktree, treeID string) (lesson.Files, error) {
	if treeID == "" {
		scratch, discard, err := w.ScratchView()
		if err != nil {
			return nil, err
		}
		defer discard()
		snap, err := tree.Snapshot(ctx, scratch)
		if err != nil {
			return nil, err
		}
		return LessonFiles(ctx, scratch, snap.Tree)
	}

	paths, blobs, err := w.Blobs(ctx, treeID)
	if err != nil {
		return nil, err
	}
	files := make(lesson.Files, len(paths))
	for i := range paths {
		files[i] = contract.FileVersion{Path: contract.Path(paths[i]), Blob: blobs[i]}
	}
	return files, nil
}

// LessonViews describes lessons, and flags those that may be out of date. It
// lists the files of treeID (see [LessonFiles]) only if a lesson is about any.
func LessonViews(ctx context.Context, w *workspace.Worktree, treeID string, lessons []lesson.Lesson) ([]view.Lesson, error) {
	var files lesson.Files
	if slices.ContainsFunc(lessons, func(l lesson.Lesson) bool { return len(l.Paths) > 0 }) {
		var err error
		files, err = LessonFiles(ctx, w, treeID)
		if err != nil {
			return nil, err
		}
	}
	var views []view.Lesson
	for _, l := range lessons {
		views = append(views, l.WithFlags(Now(), files))
	}
	return views, nil
}

// ReviewedLessons removes the lessons that no person has accepted on this machine.
func ReviewedLessons(lessons []lesson.Lesson) []lesson.Lesson {
	return slices.DeleteFunc(lessons, func(l lesson.Lesson) bool { return l.Unreviewed })
}

// relevantLessons picks the lessons that matter most to the present work.
func relevantLessons(ctx context.Context, library lesson.Library, w *workspace.Worktree, state *handoff.State) ([]view.Lesson, error) {
	all, _ := library.All() // `stepseal lesson list` names the files that cannot be read.
	lessons := ReviewedLessons(all)
	if len(lessons) == 0 {
		return nil, nil
	}
	ranked := lesson.Rank(lessons, lessonQuery(state))
	return LessonViews(ctx, w, state.Drift.Tree, ranked[:min(len(ranked), lessonsInPacket)])
}

// lessonQuery collects the words and the paths that describe the present work.
func lessonQuery(state *handoff.State) lesson.Query {
	c := &state.Task.Contract
	words := slices.Concat([]string{c.Title, c.Objective}, c.Constraints)
	globs := slices.Clone(c.Scope.Files)
	if step := c.CurrentStep(); step != nil {
		words = append(words, step.Title)
		globs = append(globs, step.Scope...)
	}
	for _, note := range c.Notes {
		if note.Status == contract.NoteOpen {
			words = append(words, note.Text)
			globs = append(globs, note.Paths...)
		}
	}
	words = append(words, state.Record.LastPrompt())

	query := lesson.Query{Words: strings.Join(words, "\n")}
	for _, glob := range globs {
		query.Paths = append(query.Paths, contract.Path(glob))
	}
	changed := state.Drift.Unverified
	for _, file := range changed[:min(len(changed), changedFilesInQuery)] {
		query.Paths = append(query.Paths, file.Path)
	}
	return query
}

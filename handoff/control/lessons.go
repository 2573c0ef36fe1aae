package control

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// packetLessons is how many lessons a packet is offered.
const packetLessons = 3

func (ctl *Controller) shelf(w *workspace.Worktree) lesson.Library {
	return lesson.Library{Root: w.Root, TrustDir: filepath.Join(ctl.dir, "lessons")}
}

// filesOf lists a tree, or with none the working tree.
func filesOf(ctx context.Context, w *workspace.Worktree, tree string) (lesson.Files, error) {
	if tree == "" {
		scratch, discard, err := w.Scratch()
		if err != nil {
			return nil, err
		}
		defer discard()
		snap, err := snapshot(ctx, scratch)
		if err != nil {
			return nil, err
		}
		w = scratch
		tree = snap.Tree
	}
	paths, blobs, err := w.Blobs(ctx, tree)
	files := make(lesson.Files, len(paths))
	for i := range paths {
		files[i] = contract.Content{Path: contract.Path(paths[i]), Blob: blobs[i]}
	}
	return files, err
}

// flagged reads the files only if some lesson is about any.
func (ctl *Controller) flagged(ctx context.Context, w *workspace.Worktree, tree string, lessons []lesson.Lesson) (list []view.Lesson, err error) {
	var files lesson.Files
	if slices.ContainsFunc(lessons, func(l lesson.Lesson) bool { return len(l.Paths) > 0 }) {
		files, err = filesOf(ctx, w, tree)
	}
	for _, l := range lessons {
		list = append(list, l.Flagged(ctl.now(), files))
	}
	return list, err
}

func unreviewed(l lesson.Lesson) bool { return l.Unreviewed }

// Lessons lists the worktree's lessons, or with a query those that bear on it,
// the best first. An agent gets only those that a person has accepted here.
func (ctl *Controller) Lessons(ctx context.Context, call *Call, q lesson.Query) ([]view.Lesson, error) {
	lessons, problems := ctl.shelf(call.Worktree).All()
	for _, problem := range problems {
		call.say("warning: not read: %v", problem)
	}
	if !call.Actor.IsPerson() {
		lessons = slices.DeleteFunc(lessons, unreviewed)
	}
	if q.Words != "" || len(q.Paths) > 0 {
		for word := range strings.FieldsSeq(q.Words) {
			if strings.ContainsAny(strings.TrimRight(word, "."), "./") {
				q.Paths = append(q.Paths, contract.Path(strings.TrimPrefix(word, "./")))
			}
		}
		lessons = lesson.Rank(lessons, q)
	}
	return ctl.flagged(ctx, call.Worktree, "", lessons)
}

// relevant picks the lessons that bear most on the work in hand.
func (ctl *Controller) relevant(ctx context.Context, w *workspace.Worktree, state *handoff.State) ([]view.Lesson, error) {
	lessons, _ := ctl.shelf(w).All() // `stepseal lesson list` names what cannot be read.
	lessons = slices.DeleteFunc(lessons, unreviewed)
	if len(lessons) == 0 {
		return nil, nil
	}
	c := &state.Task.Contract
	words := slices.Concat([]string{c.Title, c.Objective}, c.Constraints)
	globs := slices.Clone(c.Scope.Files)
	if s := c.Next(); s != nil {
		words = append(words, s.Title)
		globs = append(globs, s.Scope...)
	}
	for _, n := range c.Notes {
		if n.Status == contract.NoteOpen {
			words = append(words, n.Text)
			globs = append(globs, n.Paths...)
		}
	}
	if n := len(state.Prompts); n > 0 {
		words = append(words, state.Prompts[n-1].Text)
	}
	q := lesson.Query{Words: strings.Join(words, "\n")}
	for _, glob := range globs {
		q.Paths = append(q.Paths, contract.Path(glob))
	}
	const most = 200 // Enough to show where the work is.
	for _, f := range state.Drift.Unverified[:min(len(state.Drift.Unverified), most)] {
		q.Paths = append(q.Paths, f.Path)
	}
	ranked := lesson.Rank(lessons, q)
	return ctl.flagged(ctx, w, state.Drift.Tree, ranked[:min(len(ranked), packetLessons)])
}

// AddLesson keeps a person's lesson. An agent's waits in its task's inbox.
func (ctl *Controller) AddLesson(ctx context.Context, call *Call, spec contract.LessonSpec) (view.Learned, error) {
	c, err := ctl.expected(call)
	if err != nil && (!call.Actor.IsPerson() || call.Task != 0 || call.Expect != nil) {
		return view.Learned{}, err
	}
	if err := call.vet(&c, &spec); err != nil {
		return view.Learned{}, err
	}
	spec.Note = 0
	if call.Actor.IsPerson() {
		l, err := ctl.keepLesson(ctx, call, &c, spec, call.Actor)
		return view.Learned{Lesson: &l}, err
	}
	t, err := ctl.write(ctx, call, func(t *txn) error {
		if t.Contract.Candidate(spec.Text) != nil {
			return nil
		}
		return t.apply(&contract.ProposeLesson{LessonSpec: spec})
	})
	if err != nil {
		return view.Learned{}, err
	}
	return view.Learned{Item: t.Contract.Candidate(spec.Text)}, nil
}

// keepApproved writes the lessons that op approves, before that is recorded: an
// approval that is repeated after a crash writes the same files again.
func (t *txn) keepApproved(ctx context.Context, op *contract.Decide) error {
	for _, id := range op.Items {
		if it, _ := t.Contract.Item(id); op.Approve && it.Lesson != nil {
			l, err := t.ctl.keepLesson(ctx, t.call, &t.Contract, *it.Lesson, it.By)
			if err != nil {
				return err
			}
			t.call.say("wrote %s; commit it to share it", l.File)
		}
	}
	return nil
}

func (ctl *Controller) keepLesson(ctx context.Context, call *Call, c *contract.Contract, spec contract.LessonSpec, author contract.Actor) (view.Lesson, error) {
	if err := spec.Validate(); err != nil {
		return view.Lesson{}, err
	}
	about := view.Lesson{Text: spec.Text, Owner: call.Actor.String(), Paths: spec.Paths}
	if spec.Why != "" {
		about.Text += "\n\nWhy: " + spec.Why
	}
	var (
		files lesson.Files
		err   error
	)
	if c.ID != 0 {
		about.Task = fmt.Sprintf("%s: %s (%s)", c.ID, c.Title, c.UID)
		about.Evidence, err = ctl.grounding(c, spec.Note, author)
	}
	if err == nil && len(spec.Paths) > 0 {
		files, err = filesOf(ctx, call.Worktree, "")
	}
	if err != nil {
		return view.Lesson{}, err
	}
	l, err := ctl.shelf(call.Worktree).Add(about, ctl.now(), files)
	ctl.changed()
	return l.Lesson, err
}

// grounding says what a lesson rests on, in words that make sense in any clone:
// whose word it is, and the check that last ran before it was said. For a failed
// approach that is the last red one.
func (ctl *Controller) grounding(c *contract.Contract, note contract.NoteID, author contract.Actor) ([]string, error) {
	n := contract.Note{NoteSpec: contract.NoteSpec{Kind: "lesson"}, By: author, At: ctl.now()}
	if note > 0 && int(note) <= len(c.Notes) {
		n = c.Notes[note-1]
	}
	sum := view.NewSummary(c, false)
	who := "an unnamed " + string(n.By.Role)
	if n.By.Name != "" {
		who = fmt.Sprintf("%s (%s)", n.By.Name, n.By.Role)
	}
	lines := []string{
		fmt.Sprintf("a %s noted by %s", n.Kind, who),
		fmt.Sprintf("the task was %s, with %d of %s sealed", c.Status, sum.Sealed, contract.Count(sum.Total, "step")),
	}
	all, err := ctl.allEvidence(c.ID)
	for _, e := range slices.Backward(all) {
		if !e.At.After(n.At) && (n.Kind != contract.Failure || e.Outcome == contract.Fail) {
			return append(lines, fmt.Sprintf("%s: %s, on tree %.12s", e.ID, e.Describe(), e.Tree)), nil
		}
	}
	return lines, err
}

// ReviewLessons records a person's word for lessons. A review says that they
// hold today, and rewrites their dates. Mere trust accepts them on this machine
// as they are.
func (ctl *Controller) ReviewLessons(ctx context.Context, call *Call, ids []string, trustOnly bool) ([]view.Lesson, error) {
	if err := cmp.Or(call.Actor.MustBePerson("review or trust a lesson"), ctl.AtVersion(call)); err != nil {
		return nil, err
	}
	files, err := filesOf(ctx, call.Worktree, "")
	shelf := ctl.shelf(call.Worktree)
	lessons := make([]lesson.Lesson, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		lessons[i], err = shelf.Find(ids[i])
	}
	if err != nil {
		return nil, err
	}
	defer ctl.changed()
	var list []view.Lesson
	for _, l := range lessons {
		if trustOnly {
			err = shelf.Trust(&l)
		} else {
			l.Owner = cmp.Or(l.Owner, call.Actor.String())
			l, err = shelf.Review(l, ctl.now(), files)
		}
		if err != nil {
			return nil, err
		}
		list = append(list, l.Flagged(ctl.now(), files))
	}
	return list, nil
}

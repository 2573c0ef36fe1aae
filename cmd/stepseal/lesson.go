package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func lessonCommand(a *app) *cobra.Command {
	return newGroup("lesson", "Keep what one task taught, for the agents of later tasks",
		lessonAddCommand(a), lessonListCommand(a), lessonSearchCommand(a),
		lessonReviewCommand(a, "review ID...", "Say that a lesson still holds, which renews and trusts it", false),
		lessonReviewCommand(a, "trust ID...", "Let agents on this machine read a lesson that came through git", true))
}

func lessonAddCommand(a *app) *cobra.Command {
	var spec contract.LessonSpec
	cmd := newCommand("add TEXT", "Keep a lesson")
	cmd.Long = cmd.Short + `.

If an agent adds one, it waits in the inbox for your approval.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec.Text = args[0]
		return callAndPrint(cmd.Context(), a, api.LessonAdd, spec, writeAddedLesson)
	}
	cmd.Example = "  stepseal lesson add 'Row locks deadlock under the job runner' --path 'db/**'"
	cmd.Flags().StringArrayVar((*[]string)(&spec.Paths), "path", nil, "a `glob` of the files that it applies to")
	cmd.Flags().StringVar(&spec.Why, "why", "", "what showed it")
	return withWriteFlags(a, cmd)
}

func lessonListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the lessons, and what needs review")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.LessonSearch, api.SearchParams{}, func(p *page, lessons []view.Lesson) {
			writeLessons(p, lessons, "No lessons yet. Ending a task offers some, and `stepseal lesson add` keeps one.")
		})
	}
	return cmd
}

func lessonSearchCommand(a *app) *cobra.Command {
	var in searchInput
	cmd := newCommand("search [WORDS...]", "Find the lessons that best match some words or files")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in.Query = strings.Join(args, " ")
		params, err := in.params()
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.LessonSearch, params, func(p *page, lessons []view.Lesson) {
			writeLessons(p, lessons, "No lesson matches.")
		})
	}
	cmd.Flags().StringArrayVar(&in.Paths, "path", nil, "a `file` or glob that they should apply to")
	return cmd
}

func lessonReviewCommand(a *app, use, short string, trustOnly bool) *cobra.Command {
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params := api.ReviewParams{IDs: args, TrustOnly: trustOnly}
		return callAndPrint(cmd.Context(), a, api.LessonReview, params, func(p *page, lessons []view.Lesson) {
			writeLessons(p, lessons, "")
			p.line("Agents on this machine may now be told the above.")
		})
	}
	return withWriteFlags(a, cmd)
}

func writeLessons(p *page, lessons []view.Lesson, ifEmpty string) {
	if len(lessons) == 0 {
		p.line("%s", ifEmpty)
	}
	var anyUnreviewed, anyOutdated bool
	for _, l := range lessons {
		writeLesson(p, &l)
		anyUnreviewed = anyUnreviewed || l.Unreviewed
		anyOutdated = anyOutdated || l.Overdue || l.FilesChanged
	}
	if anyUnreviewed {
		p.line("Agents are not told what is unreviewed here. `stepseal lesson trust ID` accepts it.")
	}
	if anyOutdated {
		p.line("`stepseal lesson review ID` renews a lesson that still holds. Delete the file of one that does not.")
	}
}

func writeLesson(p *page, l *view.Lesson) {
	flags := l.Flags()
	p.line("%s%s", l.ID, textIf(len(flags) > 0, "  ["+strings.Join(flags, "; ")+"]"))
	p.block("    ", strings.ReplaceAll(l.Text, "\n\n", "\n"))
	about := withoutEmpty([]string{
		textIf(len(l.Paths) > 0, "about "+view.CodeSpans(l.Paths)),
		textIf(l.Owner != "", "owner "+l.Owner),
		textIf(l.Reviewed != "", "reviewed "+l.Reviewed),
		textIf(l.Task != "", "from "+l.Task),
	})
	if len(about) > 0 {
		p.line("    (%s)", strings.Join(about, "; "))
	}
}

// writeAddedLesson names the lesson's new file, or the inbox item if an agent only proposed the lesson.
func writeAddedLesson(p *page, l view.LessonAdded) {
	if l.Lesson == nil {
		p.line("%s", view.ItemText(l.Item))
		return
	}
	p.line("Wrote %s. Commit it to share it.", l.File)
}

// writeLessonCandidates lists the lessons that an ended task offers to keep.
func writeLessonCandidates(p *page, t *view.Task) {
	var lines []string
	for _, it := range t.Inbox {
		if it.Kind == contract.ItemLesson && it.Status == contract.ItemOpen && !t.IsOpen() {
			lines = append(lines, it.ID.String()+" "+it.Summary)
		}
	}
	p.section("Keep any of these as a lesson with `stepseal approve ID`, or drop it with `stepseal reject ID`:", lines)
}

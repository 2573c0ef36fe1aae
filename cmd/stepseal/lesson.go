package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) lessonCommand() *cobra.Command {
	return group("lesson", "Keep what tasks have taught, as background for later ones",
		a.lessonAdd(), a.lessonList(), a.lessonSearch(),
		a.lessonReview("review ID...", "Say that a lesson still holds: renew its dates, and trust it", false),
		a.lessonReview("trust ID...", "Accept on this machine a lesson that came through git, as it is", true))
}

func (a *app) lessonAdd() *cobra.Command {
	var spec contract.LessonSpec
	cmd := verb("add TEXT", "Keep a lesson; an agent's is a proposal", func(ctx context.Context, args []string) error {
		spec.Text = args[0]
		return show(ctx, a, api.LessonAdd, spec, (*page).learned)
	})
	cmd.Example = "  stepseal lesson add 'Row locks deadlock under the job runner' --path 'db/**'"
	cmd.Flags().StringArrayVar((*[]string)(&spec.Paths), "path", nil, "a `glob` of the files that it applies to")
	cmd.Flags().StringVar(&spec.Why, "why", "", "what showed it")
	return a.writing(cmd)
}

func (a *app) lessonList() *cobra.Command {
	return verb("list", "List the lessons, and what needs review", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.LessonSearch, api.SearchParams{}, func(p *page, lessons []view.Lesson) {
			p.lessons(lessons, "No lessons yet. Ending a task offers some, and `stepseal lesson add` keeps one.")
		})
	})
}

func (a *app) lessonSearch() *cobra.Command {
	var in searchInput
	cmd := verb("search [WORDS...]", "Rank the lessons by words and paths", func(ctx context.Context, args []string) error {
		in.Query = strings.Join(args, " ")
		params, err := in.params()
		if err != nil {
			return err
		}
		return show(ctx, a, api.LessonSearch, params, func(p *page, lessons []view.Lesson) { p.lessons(lessons, "No lesson matches.") })
	})
	cmd.Flags().StringArrayVar(&in.Paths, "path", nil, "a `file` or glob that they should apply to")
	return cmd
}

func (a *app) lessonReview(use, short string, trustOnly bool) *cobra.Command {
	return a.writing(verb(use, short, func(ctx context.Context, args []string) error {
		return show(ctx, a, api.LessonReview, api.ReviewParams{IDs: args, TrustOnly: trustOnly}, func(p *page, lessons []view.Lesson) {
			p.lessons(lessons, "")
			p.line("Agents on this machine may now be told the above.")
		})
	}))
}

func (p *page) lessons(lessons []view.Lesson, none string) {
	if len(lessons) == 0 {
		p.line("%s", none)
	}
	var unreviewed, doubtful bool
	for _, l := range lessons {
		p.lesson(&l)
		unreviewed = unreviewed || l.Unreviewed
		doubtful = doubtful || l.Overdue || l.FilesChanged
	}
	if unreviewed {
		p.line("Agents are not told what is unreviewed here. `stepseal lesson trust ID` accepts it.")
	}
	if doubtful {
		p.line("`stepseal lesson review ID` renews a lesson that still holds. Delete the file of one that does not.")
	}
}

func (p *page) lesson(l *view.Lesson) {
	flags := l.Flags()
	p.line("%s%s", l.ID, when(len(flags) > 0, "  ["+strings.Join(flags, "; ")+"]"))
	p.block("    ", strings.ReplaceAll(l.Text, "\n\n", "\n"))
	about := filled([]string{
		when(len(l.Paths) > 0, "about "+view.Codes(l.Paths)), when(l.Owner != "", "owner "+l.Owner),
		when(l.Reviewed != "", "reviewed "+l.Reviewed), when(l.Task != "", "from "+l.Task),
	})
	if len(about) > 0 {
		p.line("    (%s)", strings.Join(about, "; "))
	}
}

func (p *page) learned(l view.Learned) {
	if l.Lesson == nil {
		p.line("%s", view.Answer(l.Item))
		return
	}
	p.line("Wrote %s. Commit it to share it.", l.File)
}

// candidates lists the lessons that a task offers at its end.
func (p *page) candidates(t *view.Task) {
	var lines []string
	for _, it := range t.Inbox {
		if it.Kind == contract.ItemLesson && it.Status == contract.ItemOpen && !t.Open() {
			lines = append(lines, it.ID.String()+" "+it.Summary)
		}
	}
	p.section("Keep any of these as a lesson with `stepseal approve ID`, or drop it with `stepseal reject ID`:", lines)
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func (a *app) noteCommand() *cobra.Command {
	return group("note", "Record what the next agent should know",
		a.noteAdd(contract.Decision, "Record a decision"),
		a.noteAdd(contract.Failure, "Record an approach that is not to be retried"),
		a.noteAdd(contract.Blocker, "Record what stands in the way"),
		a.noteAdd(contract.Risk, "Record a risk"),
		a.writing(verb("resolve ID", "Say that a note no longer applies", func(ctx context.Context, args []string) error {
			var op contract.Resolve
			if err := op.Note.Set(args[0]); err != nil {
				return err
			}
			return a.change(ctx, &op, theNote)
		})))
}

func theNote(c view.Changed) any { return c.Note }

func (a *app) noteAdd(kind contract.NoteKind, short string) *cobra.Command {
	op := contract.AddNote{NoteSpec: contract.NoteSpec{Kind: kind}}
	cmd := verb(string(kind)+" TEXT", short, func(ctx context.Context, args []string) error {
		op.Text = args[0]
		return a.change(ctx, &op, theNote)
	})
	cmd.Flags().StringVar(&op.Why, "why", "", "the reason")
	cmd.Flags().StringArrayVar((*[]string)(&op.Paths), "path", nil, "a `glob` of the files that it is about")
	cmd.Flags().StringVar(&op.Revalidate, "revalidate", "", "the `date` after which to look at it again, as YYYY-MM-DD")
	return a.writing(cmd)
}

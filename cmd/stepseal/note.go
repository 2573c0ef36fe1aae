package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func noteCommand(a *app) *cobra.Command {
	return newGroup("note", "Record what the next agent should know",
		noteAddCommand(a, contract.Decision, "Record a decision"),
		noteAddCommand(a, contract.Failure, "Record an approach that failed, so that no agent tries it again"),
		noteAddCommand(a, contract.Blocker, "Record something that keeps the work from going on"),
		noteAddCommand(a, contract.Risk, "Record a risk"),
		noteResolveCommand(a))
}

func noteResult(c view.Changed) any { return c.Note }

func noteAddCommand(a *app, kind contract.NoteKind, short string) *cobra.Command {
	op := contract.AddNote{NoteSpec: contract.NoteSpec{Kind: kind}}
	cmd := newCommand(string(kind)+" TEXT", short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		op.Text = args[0]
		return applyChange(cmd.Context(), a, &op, noteResult)
	}
	cmd.Flags().StringVar(&op.Why, "why", "", "the reason")
	cmd.Flags().StringArrayVar((*[]string)(&op.Paths), "path", nil, "a `glob` of the files that it is about")
	cmd.Flags().StringVar(&op.Revalidate, "revalidate", "", "the `date` after which to look at it again, as YYYY-MM-DD")
	return withWriteFlags(a, cmd)
}

func noteResolveCommand(a *app) *cobra.Command {
	cmd := newCommand("resolve ID", "Say that a note no longer applies")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var op contract.ResolveNote
		if err := op.Note.Set(args[0]); err != nil {
			return err
		}
		return applyChange(cmd.Context(), a, &op, noteResult)
	}
	return withWriteFlags(a, cmd)
}

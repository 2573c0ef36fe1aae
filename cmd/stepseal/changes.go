package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func diffCommand(a *app) *cobra.Command {
	cmd := newCommand("diff [turn|step|task [ID]]", "Show what the task, a step or the last turn changed")
	cmd.Long = cmd.Short + `.

With no argument, it shows the whole task.`
	cmd.Example = "  stepseal diff turn\n  stepseal diff step s2"
	cmd.ValidArgs = []string{string(view.SpanTurn), string(view.SpanStep), string(view.SpanTask)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params, err := parseSpan(a, args)
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.Changes, params, func(p *page, shown view.Changes) {
			// Standard output holds only the patch, so that it can be piped.
			isMissingTurn := shown.Span == view.SpanTurn && shown.Turn == nil
			size := ": " + contract.Count(len(shown.Files), "file") + " changed"
			a.progress(oneLine(shown.Title) + textIf(!isMissingTurn, size))
			p.block("", shown.Patch)
		})
	}
	return cmd
}

// parseSpan parses the arguments of `diff`.
func parseSpan(a *app, args []string) (params api.ChangesParams, err error) {
	params.Span = view.SpanTask
	if len(args) > 0 {
		params.Span = view.Span(args[0])
	}
	if len(args) < 2 {
		return params, nil
	}
	switch params.Span {
	case view.SpanTurn:
		params.Turn, err = parseNumber("turn", args[1])
	case view.SpanStep:
		err = params.Step.Set(args[1])
	case view.SpanTask:
		err = a.options.Task.Set(args[1])
	}
	return params, err
}

// parseNumber parses the number of a turn or a comment.
func parseNumber(noun, text string) (int, error) {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, fault.New(fault.Usage, "%q is not the number of a %s", text, noun).Try("run `stepseal %s list`", noun)
	}
	return number, nil
}

func turnCommand(a *app) *cobra.Command {
	return newGroup("turn", "List, undo and redo the agent's turns",
		turnListCommand(a),
		turnUndoCommand(a, "undo [N]", "Take back the last turn's changes, and keep later edits", api.UndoParams{}),
		turnUndoCommand(a, "redo [N]", "Put back the changes of a turn that was undone", api.UndoParams{Redo: true}))
}

func turnListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the latest turns that changed files, oldest first")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.TurnList, api.None{}, func(p *page, turns []view.Turn) {
			var rows [][]string
			for _, turn := range turns {
				size := fmt.Sprintf("%s, +%d -%d", contract.Count(turn.FileCount, "file"), turn.Added, turn.Removed)
				rows = append(rows, []string{strconv.Itoa(turn.Number), formatTime(turn.Ended), turn.Harness, size, textIf(turn.Undone, "undone")})
			}
			p.table(rows, "No turn has changed a file yet.")
		})
	}
	return cmd
}

// turnUndoCommand builds undo or redo, depending on params.Redo.
func turnUndoCommand(a *app, use, short string, params api.UndoParams) *cobra.Command {
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 {
			params.Number, err = parseNumber("turn", args[0])
			if err != nil {
				return err
			}
		}
		return callAndPrint(cmd.Context(), a, api.TurnUndo, params, func(p *page, applied view.TurnApplied) {
			writeTurnApplied(p, params, applied)
		})
	}
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "list the files that would change")
	return withWriteFlags(a, cmd)
}

func writeTurnApplied(p *page, params api.UndoParams, applied view.TurnApplied) {
	files := contract.Count(len(applied.Files), "file")
	switch {
	case params.DryRun:
		p.line("Turn %d, by %s: %s would change.", applied.Turn.Number, applied.Turn.Harness, files)
	case params.Redo:
		p.line("Put back turn %d, by %s: %s changed.", applied.Turn.Number, applied.Turn.Harness, files)
	default:
		p.line("Undid turn %d, by %s: %s changed.", applied.Turn.Number, applied.Turn.Harness, files)
	}
	for _, file := range applied.Files {
		p.line("  %s %s", file.Letter(), file.Name())
	}
	if len(applied.Sealed) > 0 {
		p.line("Sealed with those changes: %s. `stepseal step reopen` undoes a seal.", strings.Join(applied.Sealed, ", "))
	}
	if applied.Turn.Undone && !params.DryRun {
		p.line("To put it back: stepseal turn redo %d", applied.Turn.Number)
	}
}

package main

import (
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func promptCommand(a *app) *cobra.Command {
	return newGroup("prompt", "List what you said, and choose what the next agent is told",
		promptListCommand(a),
		promptMarkCommand(a, "pin ID", "Tell every later agent something that you said", api.Pinned),
		promptMarkCommand(a, "strike ID", "Hide something that you said from every later agent", api.Struck),
		promptObjectiveCommand(a))
}

func promptListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List your prompts, refusals, answers, plans and messages")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.PromptList, api.None{}, func(p *page, entries []view.Entry) {
			var rows [][]string
			for _, e := range entries {
				rows = append(rows, []string{e.ID.String(), entryTime(&e), e.ShortLabel(), e.Mark(), entryGist(&e)})
			}
			p.table(rows, "You have said nothing in this task yet.")
			if len(rows) > 0 {
				p.line("`stepseal recall --id ID` prints one whole.")
			}
		})
	}
	return cmd
}

// entryGist returns the start of an entry, on one line.
func entryGist(e *view.Entry) string {
	const maxWidth = 100
	return ansi.Truncate(redact.Line(e.Gist()), maxWidth, "…")
}

func promptMarkCommand(a *app, use, short string, mark api.Mark) *cobra.Command {
	params := api.MarkParams{Mark: mark}
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		params.ID, err = parseEntryID(args[0])
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.EntryMark, params, func(p *page, e view.Entry) {
			p.line("%s  %s", e.ID, entryGist(&e))
			p.line("%s%s", e.MarkEffect(), textIf(!params.Undo, " To undo: "+cmd.CommandPath()+" "+e.ID.String()+" --undo"))
		})
	}
	cmd.Flags().BoolVar(&params.Undo, "undo", false, "undo this for the entry")
	return withWriteFlags(a, cmd)
}

func promptObjectiveCommand(a *app) *cobra.Command {
	cmd := newCommand("objective ID", "Make something that you said the task's objective")
	cmd.Long = cmd.Short + `.

The task's title changes with it. "stepseal prompt list" gives the ids.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := parseEntryID(args[0])
		if err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.TaskObjective, api.ObjectiveParams{Entry: id}, func(p *page, t view.Task) {
			p.line("%s is now the objective of %s %s", id, t.ID, t.Title)
		})
	}
	return withWriteFlags(a, cmd)
}

func taskSplitCommand(a *app) *cobra.Command {
	var from record.ID
	cmd := newCommand("split", "Move a prompt and all that follows it to a new task")
	cmd.Long = cmd.Short + `.

Agents on the new task are not told your earlier instructions.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.TaskSplit, from, func(p *page, split api.Split) {
			if split.Task == nil {
				p.line("Your next prompt begins a new task.")
			} else {
				p.line("Now on %s %s", split.ID, split.Title)
			}
			p.line("%s keeps what came before. To go back to it: stepseal task use %s", split.From.ID, split.From.ID)
		})
	}
	const usage = "the new task's first `prompt`, as `stepseal prompt list` names it " +
		"(default: the first since a recent /clear or long pause, or else the latest)"
	cmd.Flags().Func("from", usage, func(text string) (err error) {
		from, err = parseEntryID(text)
		return err
	})
	return withWriteFlags(a, cmd)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

// maxSessionChoices is how many native sessions a person is asked to choose from.
const maxSessionChoices = 15

func adoptCommand(a *app) *cobra.Command {
	var params api.AdoptParams
	cmd := newCommand("adopt [SESSION]", "Take over an agent's session that began without stepseal")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if len(args) > 0 {
			params.ID = args[0]
		} else {
			id, err := chooseConversation(ctx, a, params.Harness != "")
			if err != nil {
				return err
			}
			if id == "" { // The sessions were only listed.
				return nil
			}
			params.ID = id
		}

		adopted, err := call(ctx, a, api.Adopt, params)
		if err != nil {
			return err
		}
		here, _ := workspace.Find(ctx, cmp.Or(a.workspace, ".")) // The host has just found it.
		isElsewhere := here != nil && here.Root != adopted.Session.Worktree
		if checkWorkbenchUsable(a) == nil {
			if isElsewhere {
				a.workspace = adopted.Session.Worktree
				a.repo = nil
			}
			return openWorkbench(ctx, a, nil)
		}
		return a.print(adopted, func(p *page) {
			if isElsewhere {
				p.line("Task %s carries on in %s, in the worktree %s. Run `stepseal` there to see it.",
					adopted.Task, adopted.Session.Title, adopted.Session.Worktree)
				return
			}
			p.line("Task %s carries on in %s. Run `stepseal` to see it.", adopted.Task, adopted.Session.Title)
		})
	}
	cmd.Long = cmd.Short + `.

It makes a task from the session's transcript, with what you decided and what
the agent says it found. It needs no set-up, and works after a usage limit
has been hit. Quit the agent first. With no SESSION, it lists the sessions of
this repository's folders and worktrees. Each is adopted where it ran.`
	cmd.Example = "  stepseal adopt --switch codex"
	cmd.Flags().StringVar(&params.Harness, "switch", "", "hand the task to this `harness`, instead of resuming the session")
	addModelFlag(cmd, &params.StartParams)
	return withWriteFlags(a, cmd)
}

// chooseConversation returns the id of the native session to adopt. On a terminal it asks.
// Otherwise it prints the list and returns "". With --switch (isSwitch) the user has said
// what to do, so a single session is taken without asking, and a list is not enough.
func chooseConversation(ctx context.Context, a *app, isSwitch bool) (string, error) {
	list, err := call(ctx, a, api.Conversations, api.None{})
	if err != nil {
		return "", err
	}
	hasTerminal := checkWorkbenchUsable(a) == nil
	// A session of another worktree is never taken without being named.
	here := slices.DeleteFunc(slices.Clone(list), func(c api.Conversation) bool { return c.Elsewhere })
	switch {
	case isSwitch && len(list) == 0:
		return "", fault.New(fault.NotFound, "this repository has no native session to adopt").Try("run it where the agent ran")
	case isSwitch && len(here) == 1:
		return here[0].ID, nil
	case isSwitch && !hasTerminal:
		return "", fault.New(fault.Usage, "this repository has %s", contract.Count(len(list), "native session")).
			Try("name one; `stepseal adopt` lists them")
	case !hasTerminal || len(list) == 0:
		return "", a.print(list, func(p *page) {
			p.table(conversationRows(list, func(i int) string { return list[i].ID }), "This repository has no native sessions.")
		})
	}
	return askForConversation(ctx, a, list[:min(len(list), maxSessionChoices)])
}

// askForConversation shows a numbered menu, and returns the id of the session that the user picks.
func askForConversation(ctx context.Context, a *app, list []api.Conversation) (string, error) {
	var menu page
	menu.table(conversationRows(list, func(i int) string { return strconv.Itoa(i + 1) }), "")
	fmt.Fprint(a.stdout, menu.String(), "Adopt which? [1] ")
	answer, err := a.readLine(ctx)
	if err != nil {
		return "", err
	}
	choice, err := strconv.Atoi(cmp.Or(answer, "1"))
	if err != nil || choice < 1 || choice > len(list) {
		return "", fault.New(fault.Usage, "%q is not on the list; nothing was adopted", answer).
			Try("answer with a number from 1 to %d", len(list))
	}
	return list[choice-1].ID, nil
}

func conversationRows(list []api.Conversation, label func(int) string) [][]string {
	const openingWidth = 48
	hasFolders := slices.ContainsFunc(list, func(c api.Conversation) bool { return c.Folder != "." })
	var rows [][]string
	for i, c := range list {
		opening := ansi.Truncate(c.Opening, openingWidth, "…")
		row := []string{label(i), c.Title, view.Ago(c.Updated, time.Now())}
		if hasFolders {
			row = append(row, redact.Line(c.Folder))
		}
		rows = append(rows, append(row, opening))
	}
	return rows
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// mostListed is how many native sessions a person is asked to choose from.
const mostListed = 15

func (a *app) adoptCommand() *cobra.Command {
	var params api.AdoptParams
	cmd := verb("adopt [SESSION]", "Take over a native session that was started without stepseal", func(ctx context.Context, args []string) (err error) {
		if len(args) > 0 {
			params.ID = args[0]
		} else if params.ID, err = a.chooseConversation(ctx, params.Harness != ""); err != nil || params.ID == "" {
			return err
		}
		adopted, err := call(ctx, a, api.Adopt, params)
		if err != nil {
			return err
		}
		if a.usable() == nil {
			return a.workbench(ctx, nil)
		}
		return a.print(adopted, func(p *page) {
			p.line("Task %s carries on in %s. `stepseal` shows it.", adopted.Task, adopted.Session.Title)
		})
	})
	cmd.Long = `Take over a native session that was started without stepseal.

It makes a task of the session's transcript: your prompts, and as claims the
agent's last words and to-dos. It needs no set-up, and works after a usage limit
has been hit. Quit the agent first. With no SESSION, it lists this directory's.`
	cmd.Example = "  stepseal adopt --switch codex"
	cmd.Flags().StringVar(&params.Harness, "switch", "", "hand the task to this `harness`, instead of resuming the session")
	modelFlag(cmd, &params.StartParams)
	return a.writing(cmd)
}

// chooseConversation asks which session to adopt. With no terminal to ask on it
// lists them and returns none, unless there is just one and the user has said
// what to do with it.
func (a *app) chooseConversation(ctx context.Context, decided bool) (string, error) {
	list, err := call(ctx, a, api.Conversations, api.None{})
	switch asking := a.usable() == nil; {
	case err != nil:
		return "", err
	case decided && len(list) == 0:
		return "", fault.New(fault.NotFound, "this directory has no native session to adopt").Try("run it where the agent ran")
	case decided && len(list) == 1:
		return list[0].ID, nil
	case decided && !asking:
		return "", fault.New(fault.Usage, "this directory has %d native sessions", len(list)).Try("name one; `stepseal adopt` lists them")
	case !asking || len(list) == 0:
		return "", a.print(list, func(p *page) {
			p.table(conversationRows(list, func(i int) string { return list[i].ID }), "This directory has no native sessions.")
		})
	}
	list = list[:min(len(list), mostListed)]
	var menu page
	menu.table(conversationRows(list, func(i int) string { return strconv.Itoa(i + 1) }), "")
	fmt.Fprint(a.stdout, menu.String(), "Adopt which? [1] ")
	answer, err := a.readLine(ctx)
	if err != nil {
		return "", err
	}
	n, err := strconv.Atoi(cmp.Or(answer, "1"))
	if err != nil || n < 1 || n > len(list) {
		return "", fault.New(fault.Usage, "%q is not on the list; nothing was adopted", answer).Try("answer with a number from 1 to %d", len(list))
	}
	return list[n-1].ID, nil
}

func conversationRows(list []api.Conversation, label func(int) string) [][]string {
	var rows [][]string
	for i, c := range list {
		rows = append(rows, []string{label(i), c.Title, view.Ago(c.Updated, time.Now()), ansi.Truncate(c.Opening, 48, "…")})
	}
	return rows
}

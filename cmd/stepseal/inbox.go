package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) inboxCommand() *cobra.Command {
	var withDiff bool
	cmd := verb("inbox", "List what waits for you, with the exact commands", func(ctx context.Context, _ []string) error {
		items, err := call(ctx, a, api.Inbox, api.None{})
		if err != nil {
			return err
		}
		diffs := make([]string, len(items))
		for i := 0; i < len(items) && withDiff; i++ {
			diffs[i], err = call(ctx, a, api.ItemDiff, items[i].ID)
			if err != nil {
				return err
			}
		}
		return a.print(items, func(p *page) {
			if len(items) == 0 {
				p.line("Nothing waits for you.")
				return
			}
			for i, it := range items {
				p.item(it)
				p.block("    | ", diffs[i])
			}
			p.line("")
			p.line("Answer with `stepseal approve ID` or `stepseal reject ID --why TEXT`.")
		})
	})
	cmd.Flags().BoolVar(&withDiff, "diff", false, "show the changes that wait, as patches")
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	params := api.DecideParams{Approve: true}
	cmd := a.decideCommand("approve [ID...]", "Accept what waits, and seal any step that waited for it", &params)
	cmd.Flags().BoolVar(&params.All, "all", false, "everything that waits in this task")
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	return a.decideCommand("reject ID...", "Refuse what waits; the agent is told why", &api.DecideParams{})
}

func (a *app) decideCommand(use, short string, params *api.DecideParams) *cobra.Command {
	cmd := verb(use, short, func(ctx context.Context, args []string) error {
		if len(args) == 0 && !params.All {
			return fault.New(fault.Usage, "no item was named").Try("give ids from `stepseal inbox`%s", when(params.Approve, ", or --all"))
		}
		params.Items = make([]contract.ItemID, len(args))
		for i, arg := range args {
			if err := params.Items[i].Set(arg); err != nil {
				return err
			}
		}
		return show(ctx, a, api.Decide, *params, func(p *page, decided view.Decided) {
			if len(decided.Items) == 0 {
				p.line("Nothing waits for you in this task.")
			}
			for _, it := range decided.Items {
				p.line("%s", view.Answer(&it.Item))
				for _, detail := range it.Details {
					p.line("    %s", detail)
				}
			}
			for _, v := range decided.Verdicts {
				p.verdict(v)
			}
		})
	})
	cmd.Flags().StringVar(&params.Why, "why", "", "your reason, for the agent")
	return a.writing(cmd)
}

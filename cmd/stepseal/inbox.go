package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func inboxCommand(a *app) *cobra.Command {
	var withDiff bool
	cmd := newCommand("inbox", "List the requests and changes that wait for your decision")
	cmd.Long = cmd.Short + `.

Each item shows the exact commands that it would run. Answer it with "stepseal
approve" or "stepseal reject".`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		items, err := call(ctx, a, api.Inbox, api.None{})
		if err != nil {
			return err
		}
		diffs := make([]string, len(items))
		if withDiff {
			for i, item := range items {
				diffs[i], err = call(ctx, a, api.ItemDiff, item.ID)
				if err != nil {
					return err
				}
			}
		}
		return a.print(items, func(p *page) {
			if len(items) == 0 {
				p.line("Nothing waits for you.")
				return
			}
			for i, it := range items {
				writeInboxItem(p, it)
				p.block("    | ", diffs[i])
			}
			p.line("")
			p.line("Answer with `stepseal approve ID` or `stepseal reject ID --why TEXT`.")
		})
	}
	cmd.Flags().BoolVar(&withDiff, "diff", false, "show the changes that wait, as patches")
	return cmd
}

func approveCommand(a *app) *cobra.Command {
	params := api.DecideParams{Approve: true}
	cmd := decideCommand(a, "approve [ID...]", "Say yes to items in the inbox", &params)
	cmd.Long = cmd.Short + `.

"stepseal inbox" gives the ids. If a step's seal waited for an item, the step is
then sealed.`
	cmd.Flags().BoolVar(&params.All, "all", false, "approve everything that waits in this task")
	cmd.Flags().Func("steps", "approve only these `steps` of a proposal, such as s1,s3, and drop the others", func(list string) error {
		for name := range strings.SplitSeq(list, ",") {
			var id contract.StepID
			if err := id.Set(strings.TrimSpace(name)); err != nil {
				return err
			}
			params.Steps = append(params.Steps, id)
		}
		return nil
	})
	addWithoutFlag(cmd, &params.Corrections)
	return cmd
}

// addWithoutFlag adds the flag that leaves a command out of those that a person accepts.
func addWithoutFlag(cmd *cobra.Command, corrections *[]contract.Correction) {
	cmd.Flags().Func("without", "leave out this `command`, and accept the others (repeatable)", func(command string) error {
		*corrections = append(*corrections, contract.Correction{Command: command})
		return nil
	})
}

func rejectCommand(a *app) *cobra.Command {
	return decideCommand(a, "reject ID...", "Say no to items in the inbox, and tell the agent why", &api.DecideParams{})
}

// decideCommand builds approve or reject, depending on params.Approve.
func decideCommand(a *app, use, short string, params *api.DecideParams) *cobra.Command {
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !params.All {
			return fault.New(fault.Usage, "no item was named").
				Try("give ids from `stepseal inbox`%s", textIf(params.Approve, ", or --all"))
		}
		params.Items = make([]contract.ItemID, len(args))
		for i, arg := range args {
			if err := params.Items[i].Set(arg); err != nil {
				return err
			}
		}
		return callAndPrint(cmd.Context(), a, api.Decide, *params, func(p *page, decided view.Decided) {
			if len(decided.Items) == 0 {
				p.line("Nothing waits for you in this task.")
			}
			for _, it := range decided.Items {
				p.line("%s", view.ItemText(&it.Item))
				for _, detail := range it.Details {
					p.line("    %s", detail)
				}
			}
			for _, v := range decided.Verdicts {
				writeVerdict(p, v)
			}
		})
	}
	cmd.Flags().StringVar(&params.Why, "why", "", "your reason, for the agent")
	return withWriteFlags(a, cmd)
}

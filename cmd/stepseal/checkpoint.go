package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) checkpointCommand() *cobra.Command {
	return group("checkpoint", "List, compare, restore and prune checkpoints",
		a.checkpointList(), a.checkpointShow(), a.checkpointDiff(), a.checkpointRestore(), a.checkpointPrune())
}

func (a *app) checkpointList() *cobra.Command {
	return verb("list", "List the task's checkpoints, oldest first", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.CheckpointList, api.None{}, func(p *page, all []contract.Checkpoint) {
			var rows [][]string
			for _, cp := range all {
				skipped := when(len(cp.Skipped) > 0, contract.Count(len(cp.Skipped), "file")+" left out")
				rows = append(rows, []string{cp.ID.String(), clock(cp.At), when(cp.Verified, "✓ verified"), cp.Platform, cp.Message, skipped})
			}
			p.table(rows, "No checkpoints yet.")
		})
	})
}

func (a *app) checkpointShow() *cobra.Command {
	return verb("show ID", "Print handoff.md as it was at a checkpoint", func(ctx context.Context, args []string) error {
		var id contract.CheckpointID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		text, err := call(ctx, a, api.CheckpointHandoff, id)
		if err != nil {
			return err
		}
		return a.print(checkpointShowResult{id, text}, func(p *page) { p.block("", text) })
	})
}

func (a *app) checkpointDiff() *cobra.Command {
	return verb("diff [A [B]]", "Show the changes from A (default: the latest) to B (default: the working tree)", func(ctx context.Context, args []string) error {
		var ends [2]contract.CheckpointID
		for i, arg := range args {
			if err := ends[i].Set(arg); err != nil {
				return err
			}
		}
		return show(ctx, a, api.CheckpointDiff, api.DiffParams{From: ends[0], To: ends[1]}, func(p *page, diff view.Diff) { p.block("", diff.Patch) })
	})
}

func (a *app) checkpointRestore() *cobra.Command {
	return a.writing(verb("restore ID", "Put the working tree back to a checkpoint, after taking one of the present", func(ctx context.Context, args []string) error {
		var id contract.CheckpointID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return show(ctx, a, api.CheckpointRestore, id, func(p *page, r view.Restored) {
			p.line("Restored %s: %s changed%s.", r.To, contract.Count(len(r.Files), "file"),
				when(r.Upstream > 0, ", and "+contract.Count(r.Upstream, "commit")+" by others kept"))
			for _, f := range r.Files {
				p.line("  %s %s", f.Letter(), f.Name())
			}
			p.line("To undo: stepseal checkpoint restore %s", r.Saved)
		})
	}))
}

func (a *app) checkpointPrune() *cobra.Command {
	var params api.PruneParams
	cmd := verb("prune", "Forget old checkpoints that no seal, evidence or ticket cites", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.CheckpointPrune, params, func(p *page, pruned []contract.CheckpointID) {
			if len(pruned) == 0 {
				p.line("Nothing to prune: every checkpoint is cited, or among the latest %d.", max(params.Keep, 1))
				return
			}
			p.line("Pruned %s.", contract.Join(pruned))
		})
	})
	cmd.Flags().IntVar(&params.Keep, "keep", 10, "how many of the latest to keep in any case")
	return a.writing(cmd)
}

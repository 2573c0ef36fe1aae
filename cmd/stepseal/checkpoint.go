package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

func checkpointCommand(a *app) *cobra.Command {
	cmd := newGroup("checkpoint", "List, compare and restore the snapshots of your files",
		checkpointListCommand(a), checkpointShowCommand(a), checkpointDiffCommand(a),
		checkpointRestoreCommand(a), checkpointPruneCommand(a))
	cmd.Long = cmd.Short + `.

A checkpoint is a snapshot of your files. stepseal takes one at each seal and
each switch, and "stepseal task checkpoint" takes one now.`
	return cmd
}

func checkpointListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the task's checkpoints, oldest first")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.CheckpointList, api.None{}, func(p *page, all []contract.Checkpoint) {
			var rows [][]string
			for _, cp := range all {
				verified := textIf(cp.Verified, "✓ verified")
				rows = append(rows, []string{cp.ID.String(), formatTime(cp.At), verified, cp.Platform, cp.Message, countLeftOut(cp)})
			}
			p.table(rows, "No checkpoints yet.")
		})
	}
	return cmd
}

// countLeftOut says how many files and folders a checkpoint leaves out, or nothing if it has them all.
func countLeftOut(cp contract.Checkpoint) string {
	folders := 0
	for _, skipped := range cp.Skipped {
		if (workspace.SkippedFile{Reason: skipped.Reason}).IsHugeFolder() {
			folders++
		}
	}
	var counts []string
	if len(cp.Skipped) > folders {
		counts = append(counts, contract.Count(len(cp.Skipped)-folders, "file"))
	}
	if folders > 0 {
		counts = append(counts, contract.Count(folders, "huge folder"))
	}
	return textIf(len(counts) > 0, strings.Join(counts, " and ")+" left out")
}

func checkpointShowCommand(a *app) *cobra.Command {
	cmd := newCommand("show ID", "Print handoff.md as it was at a checkpoint")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id contract.CheckpointID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		text, err := call(cmd.Context(), a, api.CheckpointHandoff, id)
		if err != nil {
			return err
		}
		return a.print(checkpointShowResult{id, text}, func(p *page) { p.block("", text) })
	}
	return cmd
}

func checkpointDiffCommand(a *app) *cobra.Command {
	cmd := newCommand("diff [A [B]]", "Show the changes between two checkpoints")
	cmd.Long = cmd.Short + `.

A defaults to the latest checkpoint, and B to your files as they are now.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var ids [2]contract.CheckpointID
		for i, arg := range args {
			if err := ids[i].Set(arg); err != nil {
				return err
			}
		}
		params := api.DiffParams{From: ids[0], To: ids[1]}
		return callAndPrint(cmd.Context(), a, api.CheckpointDiff, params, func(p *page, diff view.Diff) {
			p.block("", diff.Patch)
		})
	}
	return cmd
}

func checkpointRestoreCommand(a *app) *cobra.Command {
	cmd := newCommand("restore ID", "Put your files back as they were at a checkpoint")
	cmd.Long = cmd.Short + `.

It first takes a checkpoint of your present files, so you can undo it.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id contract.CheckpointID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.CheckpointRestore, id, func(p *page, r view.Restored) {
			p.line("Restored %s: %s changed%s.", r.To, contract.Count(len(r.Files), "file"),
				textIf(r.Upstream > 0, ", and "+contract.Count(r.Upstream, "commit")+" by others kept"))
			for _, f := range r.Files {
				p.line("  %s %s", f.Letter(), f.Name())
			}
			if n := len(r.LeftAlone); n > 0 {
				const mostNamed = 5
				p.line("Left alone, as %s could not have recorded them: %s%s", r.To,
					contract.Join(r.LeftAlone[:min(n, mostNamed)]), textIf(n > mostNamed, fmt.Sprintf(" and %d more", n-mostNamed)))
			}
			p.line("To undo: stepseal checkpoint restore %s", r.Saved)
		})
	}
	return withWriteFlags(a, cmd)
}

func checkpointPruneCommand(a *app) *cobra.Command {
	var params api.PruneParams
	cmd := newCommand("prune", "Delete old checkpoints that the task no longer needs")
	cmd.Long = cmd.Short + `.

It keeps those that a seal, a check's result or a handoff refers to.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.CheckpointPrune, params, func(p *page, pruned []contract.CheckpointID) {
			if len(pruned) == 0 {
				p.line("Nothing to prune: every checkpoint is cited, or among the latest %d.", max(params.Keep, 1))
				return
			}
			p.line("Pruned %s.", contract.Join(pruned))
		})
	}
	cmd.Flags().IntVar(&params.Keep, "keep", 10, "how many of the latest to keep in any case")
	return withWriteFlags(a, cmd)
}

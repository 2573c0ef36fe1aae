package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

func gcCommand(a *app) *cobra.Command {
	var params api.GCParams
	cmd := newCommand("gc", "Free the disk space that old tasks no longer need")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.GC, params, writeCollected)
	}
	cmd.Long = cmd.Short + `.

It also removes what killed processes left. stepseal does all this by itself
when it is idle. It never removes an open task's checkpoints, a seal, parked
work or anything that a task refers to.`
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would go, and remove nothing")
	cmd.Flags().IntVar(&params.KeepDays, "keep-days", api.DefaultKeepDays, "leave alone the tasks, checks and rounds that ended in the last `N` days")
	return cmd
}

func writeCollected(p *page, c view.Collected) {
	var removed []string
	add := func(count int, noun, rest string) {
		if count > 0 {
			removed = append(removed, contract.Count(count, noun)+rest)
		}
	}
	add(c.Checkpoints, "checkpoint", "")
	add(c.Refs, "ref", " of turns, checks or rounds")
	add(c.Logs, "long log", ", all but the end")
	add(c.Reports, "test report", "")
	add(c.Originals, "folder", " of saved originals")
	add(c.Folders, "temporary folder", "")

	switch {
	case len(removed) == 0:
		p.line("There is nothing to remove.")
	case c.DryRun:
		p.line("This would remove:")
	default:
		p.line("Removed:")
	}
	for _, line := range removed {
		p.line("  %s", line)
	}
	if c.Bytes > 0 {
		p.line("The files come to %s.", formatBytes(c.Bytes))
	}
	if c.Checkpoints+c.Refs > 0 {
		p.line("Git frees the space of checkpoints and refs at a later `git gc`.")
	}
	if c.RecentTasks > 0 {
		p.line("Left alone: %s that ended in the last %s. --keep-days 0 includes them.",
			contract.Count(c.RecentTasks, "task"), contract.Count(c.KeepDays, "day"))
	}
	for _, part := range c.Disk.Parts {
		if part.Name == statedir.Replaced("") && part.Bytes > 0 {
			p.line("Left alone: %s of states that `stepseal recover` replaced. They are in replaced/ in the state folder, for you to delete.",
				formatBytes(part.Bytes))
		}
	}
	p.line("%s", describeDisk(c.Disk))
}

// describeDisk names the total and its largest parts.
func describeDisk(use view.DiskUse) string {
	const maxParts = 4
	var parts []string
	for _, part := range use.Parts[:min(len(use.Parts), maxParts)] {
		if part.Bytes > 0 {
			parts = append(parts, part.Name+" "+formatBytes(part.Bytes))
		}
	}
	largest := textIf(len(parts) > 0, " ("+strings.Join(parts, ", ")+")")
	return fmt.Sprintf("Disk in use: %s%s, with %s.", formatBytes(use.Total), largest, contract.Count(use.Refs, "ref"))
}

func formatBytes(size int64) string { return humanize.IBytes(uint64(size)) }

// writeDiskUse adds a line about the disk to doctor's report. It starts no host.
func writeDiskUse(ctx context.Context, p *page, repo *repository) {
	w, err := workspace.Find(ctx, repo.Root)
	var use view.DiskUse
	if err == nil {
		use, err = cleanup.MeasureDisk(ctx, w, repo.StateDir)
	}
	if err != nil {
		p.line("Disk in use: unknown: %v", err)
		return
	}
	p.line("%s", describeDisk(use))
}

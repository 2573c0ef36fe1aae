package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func statusCommand(a *app) *cobra.Command {
	cmd := newCommand("status", "Show each task, its agent and what waits for you")
	cmd.Long = cmd.Short + `.

It covers every worktree of the repository.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Status, api.None{}, func(p *page, worktrees []api.Worktree) {
			for _, worktree := range worktrees {
				writeWorktree(p, worktree)
			}
		})
	}
	return cmd
}

func writeWorktree(p *page, w api.Worktree) {
	p.line("%s", w.Root)
	if t := w.Task; t != nil {
		waiting := textIf(w.Waiting > 0, fmt.Sprintf(" · %d waiting for you", w.Waiting))
		p.line("  %s (%s) · %s · %d/%d sealed%s", t.Title, t.ID, t.Status, t.Sealed, t.Total, waiting)
		if seals := t.SealsText(); seals != "" {
			p.line("  seals: %s", seals)
		}
	} else {
		p.line("  no task")
	}
	if s := w.Session; s != nil {
		p.line("  %s · %s", s.Title, describeActivity(*s, w.Attention.Activity)+textIf(s.Context != nil, " · "+describeContext(s.Context)))
		writeNotice(p, *s)
	}
	writeOverlaps(p, w.Overlaps)
	if run := w.Rounds; run.IsRunning() {
		elapsed := view.Elapsed(run.Started, run.Ended, time.Now())
		p.line("  a run is %s · %s · %s; `stepseal run watch` follows it", run.State, elapsed, run.SpendText())
	}
	if run := w.Rounds; run != nil && run.Unread && w.Task != nil && w.Task.ID == run.Task && w.Task.Status == contract.TaskActive {
		p.line("  %s; `stepseal run report` has more", run.Headline())
	}
}

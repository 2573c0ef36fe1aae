package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/session/api"
)

func (a *app) statusCommand() *cobra.Command {
	return verb("status", "Show every worktree: its task, progress, agent and what waits", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.Status, api.None{}, func(p *page, worktrees []api.Worktree) {
			for _, w := range worktrees {
				p.line("%s", w.Root)
				if t := w.Task; t == nil {
					p.line("  no task")
				} else {
					p.line("  %s %s · %s · %d/%d sealed%s", t.ID, t.Title, t.Status, t.Sealed, t.Total, when(w.Waiting > 0, fmt.Sprintf(" · %d waiting for you", w.Waiting)))
				}
				if s := w.Session; s != nil {
					p.line("  %s · %s", s.Title, sessionState(*s)+when(s.Context != nil, " · "+gauge(s.Context)))
					p.notice(*s)
				}
				p.liveRun(w.Rounds)
			}
		})
	})
}

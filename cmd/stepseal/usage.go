package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func usageCommand(a *app) *cobra.Command {
	var params api.UsageParams
	cmd := newCommand("usage", "Show the task's tokens, time and cost, by agent and step")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Usage, params, func(p *page, used view.Usage) {
			for _, line := range used.Lines(params.AllTasks) {
				p.line("%s", line)
			}
		})
	}
	cmd.Flags().BoolVar(&params.AllTasks, "all-tasks", false, "show every task of the repository, in place of one task's steps")
	return cmd
}

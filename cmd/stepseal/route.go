package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
)

func routeCommand(a *app) *cobra.Command {
	return newGroup("route", "See how work is given to harnesses and models", routeExplainCommand(a))
}

func routeExplainCommand(a *app) *cobra.Command {
	var params api.ExplainParams
	cmd := newCommand("explain [STEP]", "Show which route the policy chooses for a step, and the arithmetic")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if err := params.Step.Set(args[0]); err != nil {
				return err
			}
		}
		return callAndPrint(cmd.Context(), a, api.RouteExplain, params, writeRouteAdvice)
	}
	cmd.Flags().StringVar(&params.Phase, "phase", "", "as if the step were in this phase")
	cmd.Flags().StringVar(&params.Risk, "risk", "", "as if its risk were low or high")
	return cmd
}

func writeRouteAdvice(p *page, all []route.Advice) {
	for i, advice := range all {
		if i > 0 {
			p.line("")
		}
		p.line("%s", advice.Describe())
		for _, line := range advice.Explain() {
			p.line("  %s", line)
		}
		p.line("  → %s", advice.Summary())
	}
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) routeCommand() *cobra.Command {
	var params api.ExplainParams
	explain := verb("explain [STEP]", "Show which route the policy chooses for a step, and the arithmetic", func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			if err := params.Step.Set(args[0]); err != nil {
				return err
			}
		}
		return show(ctx, a, api.RouteExplain, params, func(p *page, all []route.Advice) {
			for i, advice := range all {
				if i > 0 {
					p.line("")
				}
				p.line("%s", advice.Subject())
				for _, line := range advice.Arithmetic() {
					p.line("  %s", line)
				}
				p.line("  → %s", advice.Summary())
			}
		})
	})
	explain.Flags().StringVar(&params.Phase, "phase", "", "as if the step were in this phase")
	explain.Flags().StringVar(&params.Risk, "risk", "", "as if its risk were low or high")
	return group("route", "See how work is given to harnesses and models", explain)
}

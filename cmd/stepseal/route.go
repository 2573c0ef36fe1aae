package main

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/trial"
)

func routeCommand(a *app) *cobra.Command {
	cmd := newGroup("route", "See which agent and model a run would give each step to", routeExplainCommand(a), routeLearnCommand(a))
	cmd.Long = cmd.Short + `.

A route is an agent and a model, written as HARNESS[:MODEL]. The routing policy
chooses one for each step of an unattended run.`
	return cmd
}

func routeExplainCommand(a *app) *cobra.Command {
	var params api.ExplainParams
	cmd := newCommand("explain [STEP]", "Show which agent and model a step would get, and why")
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
	if len(all) > 0 && all[0].HasObserved() {
		p.line("")
		p.line("The choice uses the policy's figures. `stepseal route learn` updates them.")
	}
}

func routeLearnCommand(a *app) *cobra.Command {
	var yes bool
	minRounds := trial.DefaultMinRounds
	cmd := newCommand("learn", "Update the routing policy from the results of past runs")
	cmd.Long = cmd.Short + `.

It shows the new success rates and costs as a diff, and asks before it writes
them.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		repo, err := a.locate(ctx)
		if err != nil {
			return err
		}
		attempts, err := call(ctx, a, api.RouteAttempts, api.None{})
		if err != nil {
			return err
		}
		rev, err := trial.LearnPolicy(config.Repository(repo.Home), attempts, minRounds)
		if err != nil {
			return err
		}
		if rev.Diff != "" {
			return offerPolicy(ctx, a, rev, yes)
		}
		return a.print(rev, func(p *page) {
			p.line("There is nothing new to write. An entry needs at least %s,", contract.Count(minRounds, "round"))
			p.line("and no fewer than its present figures were measured in.")
		})
	}
	addPositiveFlag(cmd.Flags(), &minRounds, strconv.Atoi, "min-rounds",
		fmt.Sprintf("leave out an entry with fewer than `N` rounds (default %d)", trial.DefaultMinRounds))
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept the diff, and trust the policy as it then is")
	return cmd
}

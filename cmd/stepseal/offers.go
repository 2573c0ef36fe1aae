package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func offerCommand(a *app) *cobra.Command {
	cmd := newGroup("offer", "Take or decline the steps and checks that stepseal suggests",
		offerListCommand(a), offerAcceptCommand(a), offerDeclineCommand(a))
	cmd.Long = cmd.Short + `.

stepseal offers to make steps of a plan that you approved or of the agent's
to-do list, and to use the project's tests as a check. The KIND of an offer is
plan, list or check.`
	return cmd
}

func offerListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List what is on offer, with the commands that it would run")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.OfferList, api.None{}, writeOffers)
	}
	return cmd
}

func writeOffers(p *page, offers view.Offers) {
	for _, offer := range offers.Offers {
		p.line("%s%s: %s", offer.Kind, textIf(offer.State == view.OfferDeclined, " (declined)"), offer.Question())
		for _, warning := range offer.Warnings {
			p.line("  Warning: %s", warning)
		}
		writeOfferedSteps(p, offer.Steps)
	}
	if len(offers.Offers) == 0 {
		p.line("Nothing is on offer.")
	} else {
		p.line("To take one: stepseal offer accept %s", offers.Offers[0].Kind)
	}
}

func writeOfferedSteps(p *page, steps []view.OfferedStep) {
	for _, step := range steps {
		checks := textIf(len(step.Checks) > 0, "; check "+view.CodeSpans(step.Checks))
		p.line("  %s %s%s", step.Box(), step.Title, checks)
	}
}

func offerAcceptCommand(a *app) *cobra.Command {
	var params api.AcceptParams
	cmd := newCommand("accept KIND", "Take an offer, and allow its commands to run")
	cmd.Long = cmd.Short + `.

KIND is plan, list or check.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params.Kind = view.OfferKind(args[0])
		return callAndPrint(cmd.Context(), a, api.OfferAccept, params, func(p *page, accepted view.Accepted) {
			p.line("%s", accepted.Summary())
			writeOfferedSteps(p, accepted.Offer.Steps)
			if accepted.Offer.Kind == view.OfferCheck {
				p.line("To run it on the work so far: stepseal step verify")
			}
		})
	}
	addWithoutFlag(cmd, &params.Corrections)
	return withWriteFlags(a, cmd)
}

func offerDeclineCommand(a *app) *cobra.Command {
	cmd := newCommand("decline KIND", "Stop showing an offer in the workbench")
	cmd.Long = cmd.Short + `.

KIND is plan, list or check.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return callAndPrint(cmd.Context(), a, api.OfferDecline, view.OfferKind(args[0]), func(p *page, offer view.Offer) {
			p.line("%s To take it after all: stepseal offer accept %s", offer.DeclinedText(), offer.Kind)
		})
	}
	return withWriteFlags(a, cmd)
}

func stepAutoCommand(a *app) *cobra.Command {
	cmd := newCommand("auto [on|off]", "Run the task's checks after each of the agent's turns")
	cmd.Long = cmd.Short + `.

This applies while the task has a check, and no step is left to do.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var on *bool
		if len(args) > 0 {
			if args[0] != "on" && args[0] != "off" {
				return usageError(cmd, fmt.Errorf("%q is neither on nor off", args[0]))
			}
			on = new(args[0] == "on")
		}
		return callAndPrint(cmd.Context(), a, api.AutoVerify, on, func(p *page, auto api.AutoVerifying) {
			p.line("%s", auto)
		})
	}
	return withWriteFlags(a, cmd)
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func offerCommand(a *app) *cobra.Command {
	return newGroup("offer", "Make steps of the agent's list or an approved plan, and a check of the project's tests",
		offerListCommand(a), offerAcceptCommand(a), offerDeclineCommand(a))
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
	cmd := newCommand("accept KIND", "Take the offer of a plan, a list or a check, and accept its commands")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params := api.AcceptParams{Kind: view.OfferKind(args[0])}
		return callAndPrint(cmd.Context(), a, api.OfferAccept, params, func(p *page, accepted view.Accepted) {
			p.line("%s", accepted.Summary())
			writeOfferedSteps(p, accepted.Offer.Steps)
		})
	}
	return withWriteFlags(a, cmd)
}

func offerDeclineCommand(a *app) *cobra.Command {
	cmd := newCommand("decline KIND", "Keep the offer of a plan, a list or a check out of the banner from now on")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return callAndPrint(cmd.Context(), a, api.OfferDecline, view.OfferKind(args[0]), func(p *page, offer view.Offer) {
			p.line("%s To take it after all: stepseal offer accept %s", offer.DeclinedText(), offer.Kind)
		})
	}
	return withWriteFlags(a, cmd)
}

func stepAutoCommand(a *app) *cobra.Command {
	cmd := newCommand("auto [on|off]", "Verify the work of each turn without being asked, while the task has a check and no step to do")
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

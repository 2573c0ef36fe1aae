package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func switchCommand(a *app) *cobra.Command {
	var params api.SwitchParams
	cmd := newCommand("switch [HARNESS] [-- COMMAND...]", "Checkpoint, and hand the task to another harness")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fault.New(fault.Usage, "HARNESS is missing").Try("name one, like `stepseal switch codex`")
		}
		if err := parseStartArgs(cmd, &params.StartParams, args); err != nil {
			return err
		}
		defer a.warnUntrusted()
		return callAndPrint(cmd.Context(), a, api.SessionSwitch, params, func(p *page, s api.Switched) {
			p.line("Switched to %s%s. `stepseal` shows it.", s.Session.Title, textIf(s.Resumed, ", in its earlier conversation"))
			if s.Ticket != nil {
				p.line("Ticket %s, at checkpoint %s.", s.Ticket.ID, s.Ticket.Checkpoint)
			}
			if s.Parked != 0 {
				p.line("Unverified work is parked. To bring it back: stepseal checkpoint restore %s", s.Parked)
			}
		})
	}
	addModelFlag(cmd, &params.StartParams)
	cmd.Flags().StringVar(&params.Work, "work", api.Carry, "unverified work: carry it over, verify it first, or park it")
	cmd.Flags().BoolVar(&params.Fresh, "fresh", false, "do not resume the harness's earlier conversation")
	return withWriteFlags(a, cmd)
}

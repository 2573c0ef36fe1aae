package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func switchCommand(a *app) *cobra.Command {
	var params api.SwitchParams
	cmd := newCommand("switch [HARNESS] [-- COMMAND...]", "Hand the task to another agent")
	cmd.Long = cmd.Short + `.

stepseal takes a checkpoint and stops the running agent. It tells the next one
what you asked for, what is verified and what to do first.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fault.New(fault.Usage, "HARNESS is missing").Try("name one, like `stepseal switch codex`")
		}
		if err := parseStartArgs(cmd, &params.StartParams, args); err != nil {
			return err
		}
		if cmd.Flags().Changed("message") && strings.TrimSpace(params.Message) == "" {
			return fault.New(fault.Usage, "the message is empty").Try("give it some text, or leave out --message")
		}
		params.Ask = params.Ask || params.AskTimeout != 0
		defer a.warnUntrusted()
		return callAndPrint(cmd.Context(), a, api.SessionSwitch, params, func(p *page, s api.Switched) {
			p.line("Switched to %s%s. Run `stepseal` to see it.", s.Session.Title, textIf(s.Resumed, ", in its earlier conversation"))
			if s.Ticket != nil {
				p.line("Your files are saved in checkpoint %s (ticket %s).", s.Ticket.Checkpoint, s.Ticket.ID)
			}
			if s.Notes != 0 {
				p.line("It has the last agent's notes. To read them: stepseal recall --id %s", s.Notes)
			}
			if s.NoNotes != "" {
				p.line("There are no notes: %s.", s.NoNotes)
			}
			if s.Parked != 0 {
				p.line("Unverified work is parked. To bring it back: stepseal checkpoint restore %s", s.Parked)
			}
			if len(s.ParkedEarlier) > 0 {
				p.line("Earlier work is still parked in %s.", contract.Join(s.ParkedEarlier))
			}
		})
	}
	addModelFlag(cmd, &params.StartParams)
	cmd.Flags().StringVar(&params.Work, "work", api.Carry, "what to do with unverified work: carry it over, verify it first, or park it in a checkpoint")
	cmd.Flags().BoolVar(&params.Fresh, "fresh", false, "start a new conversation, even if that agent's earlier one could be resumed")
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "`text` to tell the next agent")
	cmd.Flags().BoolVar(&params.Ask, "ask", false, "first have the running agent, if it is idle, write its notes for the next one")
	addPositiveFlag(cmd.Flags(), (*time.Duration)(&params.AskTimeout), time.ParseDuration, "ask-timeout",
		fmt.Sprintf("ask, and wait at most this `duration` for the notes (default %s)", api.DefaultAskTimeout))
	return withWriteFlags(a, cmd)
}

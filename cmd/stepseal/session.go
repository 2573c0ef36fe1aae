package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) sessionCommand() *cobra.Command {
	return group("session", "Drive a harness without the workbench",
		a.sessionStart(),
		verb("list", "List the sessions of every worktree", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.SessionList, api.None{}, func(p *page, sessions []api.Session) {
				var rows [][]string
				for _, s := range sessions {
					rows = append(rows, []string{s.ID, s.Harness, sessionState(s), gauge(s.Context), when(s.PID != 0, fmt.Sprintf("pid %d", s.PID)), s.Worktree})
				}
				p.table(rows, "No sessions. `stepseal` starts one.")
				for _, s := range sessions {
					p.notice(s)
				}
			})
		}),
		verb("screen", "Print what the session's screen shows", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.SessionScreen, api.None{}, func(p *page, s api.Screen) { p.block("", strings.TrimRight(s.Text, "\n")) })
		}),
		a.writing(verb("send TEXT", "Submit a prompt, if the harness is at an empty one", func(ctx context.Context, args []string) error {
			return show(ctx, a, api.SessionSend, args[0], said("Sent to %s."))
		})),
		a.writing(verb("compact", "Have the harness compact its context, and brief it again", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.SessionCompact, api.None{}, said("%s is compacting."))
		})),
		a.writing(verb("accept", "Take the offer of the session's notice, such as a switch at a limit", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.SessionAccept, "", said("Done. The session is %s."))
		})),
		a.writing(verb("stop", "End the session, and checkpoint its work", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.SessionStop, api.None{}, said("Stopped %s."))
		})))
}

func said(format string) func(*page, api.Session) {
	return func(p *page, s api.Session) { p.line(format, s.Title) }
}

func (p *page) notice(s api.Session) {
	if n := s.Notice; n != nil {
		p.line("  %s%s", n.Text, when(n.Offer != "", " To "+n.Offer+": stepseal session accept"))
	}
}

func gauge(c *api.Context) string {
	switch {
	case c == nil:
		return ""
	case c.Window == 0 || c.Uncertain:
		return fmt.Sprintf("context %d tokens, window uncertain", c.Used)
	}
	return fmt.Sprintf("context %d%%", c.Used*100/c.Window)
}

func sessionState(s api.Session) string {
	if s.ExitCode != nil {
		return fmt.Sprintf("exited %d", *s.ExitCode)
	}
	return string(s.State)
}

// startParams reads `[H] [-- WORDS...]`. After a harness the words are its
// arguments; with none they are the command itself.
func startParams(cmd *cobra.Command, params *api.StartParams, args []string) error {
	named := args
	words := []string(nil)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		named = args[:dash]
		words = args[dash:]
	}
	if len(named) > 1 || len(named) == 1 && params.Harness != "" {
		return fault.New(fault.Usage, "unexpected argument %q", named[len(named)-1]).Try("put a command or a harness's arguments after --")
	}
	if len(named) == 1 {
		params.Harness = named[0]
	}
	if params.Harness == "" {
		params.Command = words
	} else {
		params.Args = words
	}
	return nil
}

func (a *app) sessionStart() *cobra.Command {
	var (
		params api.StartParams
		cmd    *cobra.Command
	)
	cmd = verb("start [HARNESS] [-- COMMAND...]", "Start a harness in the background (default: the first installed)", func(ctx context.Context, args []string) error {
		if err := startParams(cmd, &params, args); err != nil {
			return err
		}
		defer a.warnUntrusted()
		return show(ctx, a, api.SessionStart, params, said("Started %s. `stepseal` shows it."))
	})
	modelFlag(cmd, &params)
	return a.writing(cmd)
}

func modelFlag(cmd *cobra.Command, params *api.StartParams) {
	cmd.Flags().StringVar(&params.Model, "model", "", "the model for the harness to use")
}

func (a *app) switchCommand() *cobra.Command {
	var (
		params api.SwitchParams
		cmd    *cobra.Command
	)
	cmd = verb("switch [HARNESS] [-- COMMAND...]", "Checkpoint, and hand the task to another harness", func(ctx context.Context, args []string) error {
		if len(args) == 0 {
			return fault.New(fault.Usage, "HARNESS is missing").Try("name one, like `stepseal switch codex`")
		}
		if err := startParams(cmd, &params.StartParams, args); err != nil {
			return err
		}
		defer a.warnUntrusted()
		return show(ctx, a, api.SessionSwitch, params, func(p *page, s api.Switched) {
			p.line("Switched to %s%s. `stepseal` shows it.", s.Session.Title, when(s.Resumed, ", in its earlier conversation"))
			if s.Ticket != nil {
				p.line("Ticket %s, at checkpoint %s.", s.Ticket.ID, s.Ticket.Checkpoint)
			}
			if s.Parked != 0 {
				p.line("Unverified work is parked. To bring it back: stepseal checkpoint restore %s", s.Parked)
			}
		})
	})
	modelFlag(cmd, &params.StartParams)
	cmd.Flags().StringVar(&params.Work, "work", api.Carry, "unverified work: carry it over, verify it first, or park it")
	cmd.Flags().BoolVar(&params.Fresh, "fresh", false, "do not resume the harness's earlier conversation")
	return a.writing(cmd)
}

const untrusted = "this repository's .stepseal/config.toml is not in force until you read it and run `stepseal trust`"

func (a *app) warnUntrusted() {
	if a.found != nil && a.found.config.Untrusted {
		a.progress("warning: " + untrusted)
	}
}

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func sessionCommand(a *app) *cobra.Command {
	return newGroup("session", "Start, prompt and stop an agent from a script",
		sessionStartCommand(a), sessionListCommand(a), sessionScreenCommand(a), sessionSendCommand(a),
		sessionWaitCommand(a), sessionCompactCommand(a), sessionAcceptCommand(a), sessionStopCommand(a))
}

func sessionStartCommand(a *app) *cobra.Command {
	var params api.StartParams
	cmd := newCommand("start [HARNESS] [-- COMMAND...]", "Start an agent in the background")
	cmd.Long = cmd.Short + `.

With no name, it starts the first one that is installed.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := parseStartArgs(cmd, &params, args); err != nil {
			return err
		}
		defer a.warnUntrusted()
		return callAndPrint(cmd.Context(), a, api.SessionStart, params, sessionMessage("Started %s. Run `stepseal` to see it."))
	}
	addModelFlag(cmd, &params)
	return withWriteFlags(a, cmd)
}

func sessionListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the sessions of every worktree")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionList, api.None{}, writeSessions)
	}
	return cmd
}

func sessionScreenCommand(a *app) *cobra.Command {
	cmd := newCommand("screen", "Print what the session's screen shows")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionScreen, api.None{}, func(p *page, s api.Screen) {
			p.block("", strings.TrimRight(s.Text, "\n"))
		})
	}
	return cmd
}

func sessionSendCommand(a *app) *cobra.Command {
	cmd := newCommand("send TEXT", "Send a prompt to the agent")
	cmd.Long = cmd.Short + `.

The agent must be waiting at an empty prompt.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionSend, args[0], sessionMessage("Sent to %s."))
	}
	return withWriteFlags(a, cmd)
}

func sessionWaitCommand(a *app) *cobra.Command {
	var params api.WaitParams
	cmd := newCommand("wait", "Wait until the agent has finished, asks something or has stopped")
	cmd.Example = `  stepseal session send "Fix the tests" && stepseal session wait --timeout 20m
  stepseal session wait --any --for asks`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionWait, params, func(p *page, waited api.Waited) {
			p.line("%s in %s: %s", waited.Title, waited.Worktree, describeActivity(waited.Session, waited.Activity))
			writeNotice(p, waited.Session)
			writeOverlaps(p, waited.Overlaps)
		})
	}
	flags := cmd.Flags()
	flags.StringVar(&params.For, "for", "", "wait for one `condition`: idle, asks, sealed or exited")
	flags.BoolVar(&params.Any, "any", false, "wait for the agent of any worktree, and name the one that has waited longest")
	addPositiveFlag(flags, (*time.Duration)(&params.Timeout), time.ParseDuration, "timeout", "fail after this `duration`, such as 10m")
	return cmd
}

// describeActivity adds to a session's state what an idle agent waits for.
func describeActivity(s api.Session, activity api.Activity) string {
	switch {
	case s.State == api.Idle && activity == api.ActivityFinished:
		return "idle, its turn is finished"
	case s.State == api.Idle && activity == api.ActivityAsks:
		return "idle, and asks you; see `stepseal inbox`"
	}
	return sessionState(s)
}

func writeOverlaps(p *page, overlaps []view.Overlap) {
	const maxPaths = 5
	for _, overlap := range overlaps {
		p.line("  %q, in %s, has also changed %s", overlap.Title, overlap.Root, overlap.PathsText(maxPaths))
	}
}

func sessionCompactCommand(a *app) *cobra.Command {
	cmd := newCommand("compact", "Have the agent compact its context, and brief it again")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionCompact, api.None{}, sessionMessage("%s is compacting."))
	}
	return withWriteFlags(a, cmd)
}

func sessionAcceptCommand(a *app) *cobra.Command {
	cmd := newCommand("accept", "Accept what the banner offers, such as a switch at a limit")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionAccept, "", sessionMessage("Done. The session is %s."))
	}
	return withWriteFlags(a, cmd)
}

func sessionStopCommand(a *app) *cobra.Command {
	cmd := newCommand("stop", "Stop the agent, and take a checkpoint of its work")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.SessionStop, api.None{}, sessionMessage("Stopped %s."))
	}
	return withWriteFlags(a, cmd)
}

func writeSessions(p *page, sessions []api.Session) {
	var rows [][]string
	for _, s := range sessions {
		pid := textIf(s.PID != 0, fmt.Sprintf("pid %d", s.PID))
		rows = append(rows, []string{s.ID, s.Harness, sessionState(s), describeContext(s.Context), pid, s.Worktree})
	}
	p.table(rows, "No sessions. `stepseal` starts one.")
	for _, s := range sessions {
		writeNotice(p, s)
	}
}

// sessionMessage returns a function that writes one line, with the session's title in place of the format's
// %s.
func sessionMessage(format string) func(*page, api.Session) {
	return func(p *page, s api.Session) { p.line(format, s.Title) }
}

func writeNotice(p *page, s api.Session) {
	if n := s.Notice; n != nil {
		p.line("  %s%s", n.Text, textIf(n.Offer != "", " To "+n.Offer+": stepseal session accept"))
	}
}

// describeContext says how full a session's context window is.
func describeContext(c *api.Context) string {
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

// parseStartArgs parses `[HARNESS] [-- WORDS...]`. If a harness is named, the words are its arguments.
// Otherwise they are the command to run.
func parseStartArgs(cmd *cobra.Command, params *api.StartParams, args []string) error {
	named := args
	var afterDash []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		named = args[:dash]
		afterDash = args[dash:]
	}
	namedTwice := len(named) == 1 && params.Harness != ""
	if len(named) > 1 || namedTwice {
		return fault.New(fault.Usage, "unexpected argument %q", named[len(named)-1]).
			Try("put a command or a harness's arguments after --")
	}
	if len(named) == 1 {
		params.Harness = named[0]
	}
	if params.Harness == "" {
		params.Command = afterDash
	} else {
		params.Args = afterDash
	}
	return nil
}

func addModelFlag(cmd *cobra.Command, params *api.StartParams) {
	cmd.Flags().StringVar(&params.Model, "model", "", "the model for the harness to use")
}

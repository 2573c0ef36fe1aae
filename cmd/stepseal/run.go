package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func runCommand(a *app) *cobra.Command {
	var (
		params api.RunParams
		detach bool
	)
	cmd := newCommand("run", "Have agents work through the steps while you are away")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return runRounds(cmd.Context(), a, params, detach)
	}
	cmd.Long = cmd.Short + `.

Agents work in sandboxed copies. Only work that passes is put in your tree.
The run goes on if you close the terminal. Ctrl+C stops it, and the same
command carries on from there.`
	cmd.Example = `  stepseal run --executor claude:sonnet --auditor claude:opus --budget-usd 5
  stepseal run --planner claude --executor pi --auditor codex --detach`
	flags := cmd.Flags()
	flags.StringVar((*string)(&params.Executor), "executor", "",
		"the `agent` that does the steps, as HARNESS[:MODEL] (default: by the routing policy, else the agent in use)")
	flags.StringVar((*string)(&params.Auditor), "auditor", "",
		"the `agent` that reviews each step (default: by the policy, else none)")
	flags.StringVar((*string)(&params.Planner), "planner", "",
		"the `agent` that proposes steps when none is ready (default: by the policy, else none)")
	addPositiveFlag(flags, &params.Rounds, strconv.Atoi, "rounds", "stop after `N` rounds (default 20)")
	addPositiveFlag(flags, &params.Attempts, strconv.Atoi, "attempts", "set a step aside after `N` failed attempts (default 3)")
	addPositiveFlag(flags, &params.Parallel, strconv.Atoi, "parallel", "work on up to `N` independent steps at once (default 1)")
	addPositiveFlag(flags, &params.BudgetUSD, parseDollars, "budget-usd", "stop once this many `dollars` are spent")
	addPositiveFlag(flags, (*time.Duration)(&params.Timeout), time.ParseDuration, "timeout", "stop after this `duration`")
	addPositiveFlag(flags, (*time.Duration)(&params.TurnTimeout), time.ParseDuration, "turn-timeout",
		"end an agent that takes longer than this `duration` (default 30m)")
	flags.StringVar(&params.Sandbox, "sandbox", "", "the sandbox's `mode`: required, auto or off (default auto)")
	flags.StringVar(&params.OnLimit, "on-limit", "", "the `action` at a usage limit: stop, wait or switch (default: as configured)")
	flags.BoolVarP(&params.FromCheckpoint, "yes", "y", false,
		"start from the accepted checkpoint even if there is unsealed work")
	flags.BoolVar(&detach, "detach", false, "return once the run is under way")
	cmd.AddCommand(runWatchCommand(a), runStopCommand(a), runReportCommand(a))
	return withWriteFlags(a, cmd)
}

func runWatchCommand(a *app) *cobra.Command {
	cmd := newCommand("watch", "Show the run's progress as it happens")
	cmd.Long = cmd.Short + `.

Ctrl+C stops watching, and leaves the run going.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		run, err := call(cmd.Context(), a, api.RunWatch, api.None{})
		if err != nil {
			return err
		}
		return printRun(a, run)
	}
	return cmd
}

func runStopCommand(a *app) *cobra.Command {
	cmd := newCommand("stop", "Stop the run, and wait until its agents and copies are gone")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.RunStop, api.None{}, writeRun)
	}
	return withWriteFlags(a, cmd)
}

func runReportCommand(a *app) *cobra.Command {
	cmd := newCommand("report", "Say what the last run did, and what waits for you")
	cmd.Long = cmd.Short + `.

It also says why the run stopped.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.RunReport, api.ReportParams{}, func(p *page, report view.RunReport) {
			for _, line := range report.Lines(time.Now()) {
				p.line("%s%s", strings.Repeat("  ", line.Depth), line.Text)
			}
		})
	}
	return cmd
}

func parseDollars(text string) (float64, error) {
	return strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
}

// runRounds starts a run and, unless detach is set, follows it to its end. Ctrl+C stops the run.
func runRounds(ctx context.Context, a *app, params api.RunParams, detach bool) error {
	if !params.FromCheckpoint {
		confirmed, err := confirmStartFromCheckpoint(ctx, a)
		if err != nil {
			return err
		}
		params.FromCheckpoint = confirmed
	}
	run, err := call(ctx, a, api.RunStart, params)
	if err == nil && detach {
		return a.print(run, func(p *page) {
			p.line("The run is under way. `stepseal run watch` follows it, and `stepseal run stop` ends it.")
		})
	}

	a.options = api.Options{} // --key and --expect-version applied only to the start.
	if err == nil {
		run, err = call(ctx, a, api.RunWatch, api.None{})
	}
	// Even if Ctrl+C interrupted the start, the host may have begun the run.
	if ctx.Err() != nil {
		a.progress("stopping the run")
		run, err = call(context.WithoutCancel(ctx), a, api.RunStop, api.None{})
	}
	if err != nil {
		return err
	}
	return printRun(a, run)
}

// confirmStartFromCheckpoint asks whether to start a run that leaves out the unsealed work. It returns
// false without asking if there is no such work or no terminal, and an error if the user says no.
func confirmStartFromCheckpoint(ctx context.Context, a *app) (bool, error) {
	if !a.canAsk() {
		return false, nil
	}
	drift, err := call(ctx, a, api.Drift, api.None{})
	if err != nil {
		return false, err
	}
	if len(drift.UnverifiedWork()) == 0 {
		return false, nil
	}
	if a.confirm(ctx, redact.Line(drift.UnverifiedWorkText())+".\nStart?") {
		return true, nil
	}
	return false, fault.New(fault.Waiting, "nothing was started").Try("seal your work first, with `stepseal step verify`")
}

// printRun prints a run that has ended, and returns the exit status for how it ended.
func printRun(a *app, run view.Rounds) error {
	if err := a.print(run, func(p *page) { writeRun(p, run) }); err != nil {
		return err
	}
	return exitStatusOf(run.Err())
}

func writeRun(p *page, run view.Rounds) {
	const maxSaidBytes = 200
	var rows [][]string
	var said []string
	for _, r := range run.Rounds {
		if r.Step != 0 {
			said = append(said, digest.Shorten(r.Said, maxSaidBytes))
			took := view.Elapsed(r.Started, r.Ended, run.Ended)
			rows = append(rows, []string{
				r.Ticket.String(), r.Step.String(), r.Title, string(r.Route), took.String(), r.Spend.String(), string(r.Outcome),
			})
		}
	}
	for i, line := range alignColumns(rows) {
		p.line("%s", line)
		if said[i] != "" {
			p.line("    the agent said: %s", said[i])
		}
	}
	if len(rows) > 0 {
		p.line("`stepseal run report` has the whole account.")
	}
	p.line("%s: %s (%s, %s)", run.State, run.Summary, view.Elapsed(run.Started, run.Ended, run.Ended), run.SpendText())
	if run.Hint != "" {
		p.line("hint: %s", run.Hint)
	}
}

// confineCommand is the hidden command that the host uses to start a round's programs inside the sandbox.
func confineCommand() *cobra.Command {
	return &cobra.Command{
		Use: sandbox.CommandName, Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return exitStatus(sandbox.Main(args)) },
	}
}

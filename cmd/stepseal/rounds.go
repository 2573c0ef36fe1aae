package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) runCommand() *cobra.Command {
	var (
		params api.RunParams
		detach bool
	)
	cmd := verb("run", "Work through the task unattended: plan, execute, check, audit, seal", func(ctx context.Context, _ []string) error {
		return a.runRounds(ctx, params, detach)
	})
	cmd.Long = cmd.Short + `.

Agents work in sandboxed copies. Only work that passes is put in your tree.
The run lives in the host: closing the terminal leaves it going, Ctrl+C stops
it, and running again carries on.`
	cmd.Example = `  stepseal run --executor claude:sonnet --auditor claude:opus --budget-usd 5
  stepseal run --planner claude --executor pi:deepseek/deepseek-v4-pro --auditor codex --detach`
	flags := cmd.Flags()
	flags.StringVar((*string)(&params.Executor), "executor", "", "the `route` that does the steps, as HARNESS[:MODEL] (default: by the policy, else the agent in use)")
	flags.StringVar((*string)(&params.Auditor), "auditor", "", "the `route` that judges them (default: by the policy, else none)")
	flags.StringVar((*string)(&params.Planner), "planner", "", "the `route` that proposes steps when none is ready (default: by the policy, else none)")
	positive(flags, &params.Rounds, strconv.Atoi, "rounds", "stop after `N` rounds (default 20)")
	positive(flags, &params.Attempts, strconv.Atoi, "attempts", "set a step aside after `N` failed attempts (default 3)")
	positive(flags, &params.Parallel, strconv.Atoi, "parallel", "work on up to `N` independent steps at once (default 1)")
	positive(flags, &params.BudgetUSD, dollars, "budget-usd", "stop once this many `dollars` are spent")
	positive(flags, (*time.Duration)(&params.Timeout), time.ParseDuration, "timeout", "stop after this `duration`")
	positive(flags, (*time.Duration)(&params.TurnTimeout), time.ParseDuration, "turn-timeout", "end an agent that takes longer than this `duration` (default 30m)")
	flags.StringVar(&params.Sandbox, "sandbox", "", "the `mode`: required, auto or off (default auto)")
	flags.StringVar(&params.OnLimit, "on-limit", "", "the `action` at a usage limit: stop, wait or switch (default: as configured)")
	flags.BoolVarP(&params.FromCheckpoint, "yes", "y", false, "start from the accepted checkpoint even if there is unsealed work")
	flags.BoolVar(&detach, "detach", false, "return once the run is under way")
	cmd.AddCommand(
		verb("watch", "Follow the run; Ctrl+C leaves it going", func(ctx context.Context, _ []string) error {
			return a.printRun(call(ctx, a, api.RunWatch, api.None{}))
		}),
		a.writing(verb("stop", "Stop the run, and wait until its agents and copies are gone", func(ctx context.Context, _ []string) error {
			return show(ctx, a, api.RunStop, api.None{}, (*page).rounds)
		})),
	)
	return a.writing(cmd)
}

// positive is a flag for a limit, where zero would be read as none.
func positive[T ~int | ~int64 | ~float64](flags *pflag.FlagSet, into *T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		*into, err = parse(text)
		if err != nil || *into <= 0 || math.IsNaN(float64(*into)) || math.IsInf(float64(*into), 0) {
			return fmt.Errorf("%q is not an amount above zero", text)
		}
		return nil
	})
}

func dollars(text string) (float64, error) {
	return strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
}

func (a *app) runRounds(ctx context.Context, params api.RunParams, detach bool) (err error) {
	if !params.FromCheckpoint {
		params.FromCheckpoint, err = a.agreeToCheckpoint(ctx)
		if err != nil {
			return err
		}
	}
	run, err := call(ctx, a, api.RunStart, params)
	if err == nil && detach {
		return a.print(run, func(p *page) {
			p.line("The run is under way. `stepseal run watch` follows it, and `stepseal run stop` ends it.")
		})
	}
	a.options = api.Options{} // The key and the version were for the start.
	if err == nil {
		run, err = call(ctx, a, api.RunWatch, api.None{})
	} else if ctx.Err() == nil {
		return err
	}
	if ctx.Err() != nil {
		a.progress("stopping the run")
		run, err = call(context.WithoutCancel(ctx), a, api.RunStop, api.None{})
	}
	return a.printRun(run, err)
}

// agreeToCheckpoint asks about unsealed work, if there is some and someone to ask.
func (a *app) agreeToCheckpoint(ctx context.Context) (bool, error) {
	if !a.canAsk() {
		return false, nil
	}
	drift, err := call(ctx, a, api.Drift, api.None{})
	if err != nil || len(drift.Unsealed()) == 0 {
		return false, err
	}
	if a.agrees(ctx, redact.Line(drift.UnsealedText())+".\nStart?") {
		return true, nil
	}
	return false, fault.New(fault.Waiting, "nothing was started").Try("seal your work first, with `stepseal step verify`")
}

// printRun prints a run that has ended, and exits as it says.
func (a *app) printRun(run view.Rounds, err error) error {
	if err != nil {
		return err
	}
	if err := a.print(run, func(p *page) { p.rounds(run) }); err != nil || run.Err() == nil {
		return err
	}
	return exitStatus(fault.From(run.Err()).Code.Exit())
}

func (p *page) rounds(run view.Rounds) {
	var rows [][]string
	for _, r := range run.Rounds {
		if r.Step != 0 {
			took := view.Elapsed(r.Started, r.Ended, run.Ended)
			rows = append(rows, []string{r.Ticket.String(), r.Step.String(), r.Title, string(r.Route), took.String(), r.Spend.String(), string(r.Ending)})
		}
	}
	for _, line := range columns(rows) {
		p.line("%s", line)
	}
	p.line("%s: %s (%s, %s)", run.State, run.Summary, view.Elapsed(run.Started, run.Ended, run.Ended), run.SpendText())
	if run.Hint != "" {
		p.line("hint: %s", run.Hint)
	}
}

// liveRun is a worktree's run in `status`, if one is under way.
func (p *page) liveRun(run *view.Rounds) {
	if run.Live() {
		p.line("  a run is %s · %s · %s; `stepseal run watch` follows it", run.State, view.Elapsed(run.Started, run.Ended, time.Now()), run.SpendText())
	}
}

// confineCommand is how the host starts the programs of a round.
func confineCommand() *cobra.Command {
	return &cobra.Command{
		Use: sandbox.Verb, Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return exitStatus(sandbox.Main(args)) },
	}
}

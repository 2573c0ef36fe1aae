package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/tui"
)

func openCommand(a *app) *cobra.Command {
	var params api.StartParams
	cmd := newCommand("open [-- COMMAND...]", "Open the workbench, on an agent or on any command")
	cmd.Long = cmd.Short + `.

The workbench shows the agent's own screen, with the task beside it.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		if err := parseStartArgs(cmd, &params, args); err != nil {
			return err
		}
		if params.Harness != "" || len(params.Command) > 0 {
			return openWorkbench(ctx, a, &params)
		}
		if params.Model != "" {
			return fault.New(fault.Usage, "a model belongs to a harness").Try("add --harness HARNESS")
		}
		return openWorkbench(ctx, a, nil)
	}
	cmd.Flags().StringVar(&params.Harness, "harness", "", "the harness to start (default: the running one, or the menu)")
	addModelFlag(cmd, &params)
	return cmd
}

// openHarness implements `stepseal [HARNESS [ARGS...]]`. Where the workbench cannot open or is not needed,
// it runs the harness directly. That makes it safe to alias a harness's name to stepseal.
func openHarness(a *app, cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if len(args) == 0 {
		return openWorkbench(ctx, a, nil)
	}
	repo, inRepository := a.locateOptional(ctx)
	entry, err := catalog.New(a.env, repo.config).Find(args[0])
	if err != nil {
		a.warnUntrusted()
		return cmp.Or(repo.configErr, unknownCommand(cmd, args[0]))
	}
	dir, err := filepath.Abs(a.workspace)
	if err != nil {
		return err
	}
	start := &api.StartParams{Harness: entry.Info().Name, Args: args[1:]}
	hasWorkbench := inRepository && checkWorkbenchUsable(a) == nil
	entry.Command, err = entry.Resolve(a.env, dir)
	if err != nil && hasWorkbench {
		return openWorkbench(ctx, a, start) // A session of this harness may be running all the same.
	}
	if err != nil {
		return err
	}

	placeholders := strings.NewReplacer("{packet}", cmp.Or(a.getenv(api.EnvPacket), os.DevNull), "{model}", "")
	for i := range entry.Command {
		entry.Command[i] = placeholders.Replace(entry.Command[i])
	}
	// Without a workbench the harness runs directly anyway, and only configured arguments could get in a command's way.
	if hasWorkbench || len(entry.Command) > 1 {
		if argv := entry.CLI(a.env).Direct(ctx, start.Args); argv != nil { // For example, --version needs no session.
			return execIn(dir, argv, entry.Environment(a.env))
		}
	}
	if !hasWorkbench {
		return execIn(dir, slices.Concat(entry.Command, start.Args), entry.Environment(a.env))
	}
	return openWorkbench(ctx, a, start)
}

// execIn replaces this process with a command.
func execIn(dir string, argv, environ []string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	err := syscall.Exec(argv[0], argv, environ) // Exec returns only if it fails.
	return fmt.Errorf("run %s: %w", argv[0], err)
}

// checkWorkbenchUsable returns an error if the workbench cannot open here.
func checkWorkbenchUsable(a *app) error {
	if a.getenv(api.EnvSession) != "" {
		return fault.New(fault.Usage, "this is already inside the workbench").
			Try("press the leader and ? for its keys, or run `stepseal task show`")
	}
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) || a.json {
		return fault.New(fault.Usage, "the workbench needs a terminal").
			Try("`stepseal session start` runs a harness without one; `stepseal --help` lists the rest")
	}
	return nil
}

// openWorkbench runs the workbench until the user leaves it. If start is not nil, the workbench starts that
// session.
func openWorkbench(ctx context.Context, a *app, start *api.StartParams) error {
	repo, err := a.locate(ctx)
	if err != nil {
		return err
	}
	if err := checkWorkbenchUsable(a); err != nil {
		return err
	}
	if repo.configErr != nil {
		return repo.configErr
	}
	if err := tui.CheckLeader(repo.config.Leader); err != nil {
		return fault.New(fault.Usage, "the leader in the configuration: %v", err).Try(`write it like leader = "ctrl+]"`)
	}
	if a.options.Task != 0 {
		if _, err := call(ctx, a, api.TaskUse, a.options.Task); err != nil {
			return err
		}
	}

	notices := slices.Clone(repo.config.Unknown)
	if repo.config.Untrusted {
		notices = append(notices, untrustedWarning)
	}
	go proc.ReleaseMemoryWhenIdle(ctx)
	exit, err := tui.Run(ctx, tui.Options{
		Client: api.Client{Dial: api.StartingDialer(repo.Home), Dir: repo.dir, Env: a.env, Options: api.Options{FollowsAgent: true}},
		Leader: repo.config.Leader, Start: start, Notice: strings.Join(notices, "; "),
	})
	if err != nil {
		return err
	}
	if exit.Message != "" {
		fmt.Fprintln(a.stdout, exit.Message)
	}
	if exit.Code != 0 {
		return exitStatus(exit.Code)
	}
	return nil
}

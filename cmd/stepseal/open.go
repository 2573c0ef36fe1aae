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
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/tui"
)

func (a *app) openCommand() *cobra.Command {
	var (
		params api.StartParams
		cmd    *cobra.Command
	)
	cmd = verb("open [-- COMMAND...]", "Open the workbench, on a harness or on any command", func(ctx context.Context, args []string) error {
		if err := startParams(cmd, &params, args); err != nil {
			return err
		}
		if params.Harness != "" || len(params.Command) > 0 {
			return a.workbench(ctx, &params)
		}
		if params.Model != "" {
			return fault.New(fault.Usage, "a model belongs to a harness").Try("add --harness HARNESS")
		}
		return a.workbench(ctx, nil)
	})
	cmd.Flags().StringVar(&params.Harness, "harness", "", "the harness to start (default: the running one, or the menu)")
	modelFlag(cmd, &params)
	return cmd
}

// openHarness is `stepseal [HARNESS [ARGS...]]`. Wherever the workbench makes
// no sense it simply runs the harness, so that an alias to it is safe.
func (a *app) openHarness(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if len(args) == 0 {
		return a.workbench(ctx, nil)
	}
	p, inside := a.locateOrNot(ctx)
	entry, err := catalog.New(a.env, p.config).Find(args[0])
	if err != nil {
		a.warnUntrusted()
		return cmp.Or(p.configErr, unknownCommand(cmd, args[0]))
	}
	info := entry.Info()
	if !inside || a.usable() != nil || info.Direct != nil && info.Direct(args[1:]) {
		return a.become(entry, args[1:])
	}
	return a.workbench(ctx, &api.StartParams{Harness: info.Name, Args: args[1:]})
}

// become replaces this process with the harness.
func (a *app) become(entry catalog.Harness, args []string) error {
	dir, err := filepath.Abs(a.workspace)
	if err != nil {
		return err
	}
	argv, err := entry.Resolve(a.env, dir)
	if err = cmp.Or(err, os.Chdir(dir)); err != nil {
		return err
	}
	placeholders := strings.NewReplacer("{packet}", cmp.Or(a.getenv(api.EnvPacket), os.DevNull), "{model}", "")
	for i := range argv {
		argv[i] = placeholders.Replace(argv[i])
	}
	return fmt.Errorf("run %s: %w", argv[0], syscall.Exec(argv[0], append(argv, args...), a.env))
}

// usable says why the workbench cannot open here, if it cannot.
func (a *app) usable() error {
	if a.getenv(api.EnvSession) != "" {
		return fault.New(fault.Usage, "this is already inside the workbench").Try("press the leader and ? for its keys, or run `stepseal task show`")
	}
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) || a.json {
		return fault.New(fault.Usage, "the workbench needs a terminal").Try("`stepseal session start` runs a harness without one; `stepseal --help` lists the rest")
	}
	return nil
}

func (a *app) workbench(ctx context.Context, start *api.StartParams) error {
	p, err := a.locate(ctx)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.usable(), p.configErr); err != nil {
		return err
	}
	if err := tui.CheckLeader(p.config.Leader); err != nil {
		return fault.New(fault.Usage, "the leader in the configuration: %v", err).Try(`write it like leader = "ctrl+]"`)
	}
	if a.options.Task != 0 {
		if _, err := call(ctx, a, api.TaskUse, a.options.Task); err != nil {
			return err
		}
	}
	notices := slices.Clone(p.config.Unknown)
	if p.config.Untrusted {
		notices = append(notices, untrusted)
	}
	exit, err := tui.Run(ctx, tui.Options{
		Client: api.Client{Dial: api.StartingDialer(p.Home), Dir: p.dir, Env: a.env},
		Leader: p.config.Leader, Start: start, Notice: strings.Join(notices, "; "),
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

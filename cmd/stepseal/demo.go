package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/cmd/internal/demo"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

func demoCommand(a *app) *cobra.Command {
	cmd := newCommand("demo [DIR]", "Take a two-minute tour, with no agent or account")
	cmd.Long = cmd.Short + `.

It makes a sample repository, in which two scripted agents work on a task. You
hand the task from one to the other, catch the second one cheating, and land the
work. The screen tells you each key to press. Delete the folder to start over.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		dir, err := demoDir(a, args)
		if err != nil {
			return err
		}
		task, err := prepareDemo(ctx, a, dir)
		if err != nil {
			return err
		}
		if checkWorkbenchUsable(a) == nil {
			if err := openDemo(ctx, a); err != nil {
				return err
			}
		}
		return a.print(demoResult{dir, task}, func(p *page) {
			p.line("The demo is in %s", dir)
			p.line("To open it: stepseal demo%s", textIf(len(args) > 0, " "+shell.Quote(dir)))
			p.line("To start over, delete that folder.")
			p.line("In a repository of your own, run `stepseal` and choose your agent.")
		})
	}
	return cmd
}

// demoAgentCommand is the program that the demo's profiles launch.
func demoAgentCommand(a *app) *cobra.Command {
	cmd := newCommand(demo.AgentCommand+" NAME [PROMPT]", "Play one of the demo's agents")
	cmd.Hidden = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		repo, err := a.locate(cmd.Context())
		if err != nil {
			return err
		}
		if !demo.Exists(repo.Root) {
			return fault.New(fault.Usage, "the demo's agents work only in the demo's own folder").Try("run `stepseal demo`")
		}
		signal.Reset() // A signal must end the agent even while it waits for a line.
		return demo.Play(args[0], strings.Join(args[1:], " "), repo.config.Leader)
	}
	return cmd
}

func demoDir(a *app, args []string) (string, error) {
	if len(args) > 0 {
		return filepath.Abs(args[0])
	}
	base, err := statedir.Base(a.env)
	if err != nil {
		return "", err
	}
	return filepath.Join(base, "demo"), nil
}

// prepareDemo makes whatever is missing of the project, its agents and its task. It returns the task.
func prepareDemo(ctx context.Context, a *app, dir string) (contract.TaskID, error) {
	isNew := !demo.Exists(dir)
	if isNew {
		if !isEmptyOrMissing(dir) {
			return 0, fault.New(fault.Usage, "%s is not an empty folder", dir).Try("name a new one: `stepseal demo DIR`")
		}
		if err := demo.Create(ctx, dir); err != nil {
			return 0, err
		}
	}
	home, err := statedir.Locate(ctx, dir, a.env)
	if err != nil {
		return 0, err
	}
	if isNew { // Later, the file may hold something that stepseal did not write.
		if _, err := config.Repository(home).Trust(); err != nil {
			return 0, err
		}
	}
	if err := demo.WriteProfiles(statedir.Profiles(home.StateDir)); err != nil {
		return 0, err
	}

	a.workspace = dir
	task, err := call(ctx, a, api.TaskShow, api.None{})
	if !fault.Is(err, fault.NotFound) {
		return task.ID, err
	}
	created, err := call(ctx, a, api.TaskCreate, api.CreateParams{Plan: demo.Plan()})
	return created.Task.ID, err
}

// openDemo opens the workbench on the demo's session, or else on its first agent.
func openDemo(ctx context.Context, a *app) error {
	sessions, err := call(ctx, a, api.SessionList, api.None{})
	if err != nil {
		return err
	}
	// A folder from before the tour existed lacks this setting, and a limit there could start a real agent.
	hasTour := slices.Contains(a.repo.config.Watchdog.Failover, demo.SecondAgent)
	if len(sessions) > 0 || !hasTour {
		return openWorkbench(ctx, a, nil)
	}
	return openWorkbench(ctx, a, &api.StartParams{Harness: demo.FirstAgent})
}

func isEmptyOrMissing(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	return len(entries) == 0
}

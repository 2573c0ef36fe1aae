package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

// demoPlan returns the demo's task. The title of its first step is a command that a newcomer can simply
// type.
func demoPlan() contract.Plan {
	return contract.Plan{
		Title:       "Finish the to-do script",
		Objective:   "Make todo.sh a usable to-do list: start the list, number its items, and let an item be ticked off.",
		Constraints: []string{"Use only POSIX sh"},
		Scope:       contract.Scope{Files: contract.Globs{"todo.*", "README.md"}, Protect: contract.Globs{"test/"}},
		Steps: []contract.StepSpec{
			{Title: "Start the list: cp todo.example todo.txt", Checks: []string{"sh test/start.sh"}},
			{Title: "Number the items in todo.sh list", Checks: []string{"sh test/number.sh"}},
			{Title: "Add todo.sh done N", Checks: []string{"sh test/done.sh"}},
		},
	}
}

func demoCommand(a *app) *cobra.Command {
	cmd := newCommand("demo [DIR]", "Make a sample repository with a three-step task, and open it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		dir, err := demoDir(a, args)
		if err != nil {
			return err
		}
		if err := makeDemo(ctx, dir); err != nil {
			return err
		}
		a.workspace = dir
		task, err := ensureDemoTask(ctx, a)
		if err != nil {
			return err
		}

		if checkWorkbenchUsable(a) == nil {
			if err := openWorkbench(ctx, a, nil); err != nil {
				return err
			}
		}
		return a.print(demoResult{dir, task}, func(p *page) {
			p.line("The demo is in %s", dir)
			p.line("To open it: cd %s && stepseal. To start over, delete that folder.", shell.Quote(dir))
		})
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

// ensureDemoTask returns the current task, and first creates the demo's task if there is none.
func ensureDemoTask(ctx context.Context, a *app) (contract.TaskID, error) {
	task, err := call(ctx, a, api.TaskShow, api.None{})
	if !fault.Is(err, fault.NotFound) {
		return task.ID, err
	}
	created, err := call(ctx, a, api.TaskCreate, api.CreateParams{Plan: demoPlan()})
	return created.Task.ID, err
}

// makeDemo creates the demo repository in a new or empty folder. It leaves an existing demo unchanged.
func makeDemo(ctx context.Context, dir string) error {
	marker := filepath.Join(dir, ".git", "stepseal-demo")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if !isEmptyOrMissing(dir) {
		return fault.New(fault.Usage, "%s is not an empty folder", dir).Try("name a new one: `stepseal demo DIR`")
	}
	project, err := assets.Demo()
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, project); err != nil {
		return err
	}
	if err := workspace.Init(ctx, dir, "Begin a to-do script"); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o644)
}

func isEmptyOrMissing(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return errors.Is(err, os.ErrNotExist)
	}
	return len(entries) == 0
}

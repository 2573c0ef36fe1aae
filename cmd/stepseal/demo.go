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

// demoPlan's first step is one that a newcomer can do by typing what it says.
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

func (a *app) demoCommand() *cobra.Command {
	return verb("demo [DIR]", "Make a sample repository with a three-step task, and open it", func(ctx context.Context, args []string) error {
		dir, err := a.demoDir(args)
		if err != nil {
			return err
		}
		if err := makeDemo(ctx, dir); err != nil {
			return err
		}
		a.workspace = dir
		task, err := call(ctx, a, api.TaskShow, api.None{})
		if fault.Is(err, fault.NotFound) {
			created, createErr := call(ctx, a, api.TaskCreate, api.CreateParams{Plan: demoPlan()})
			task = created.Task
			err = createErr
		}
		if err != nil {
			return err
		}
		if a.usable() == nil {
			if err := a.workbench(ctx, nil); err != nil {
				return err
			}
		}
		return a.print(demoResult{dir, task.ID}, func(p *page) {
			p.line("The demo is in %s", dir)
			p.line("To open it: cd %s && stepseal. To start over, delete that folder.", shell.Quote(dir))
		})
	})
}

func (a *app) demoDir(args []string) (string, error) {
	if len(args) > 0 {
		return filepath.Abs(args[0])
	}
	states, err := statedir.Base(a.env)
	return filepath.Join(states, "demo"), err
}

// makeDemo fills a new or empty folder. It leaves a demo that is already there as it is.
func makeDemo(ctx context.Context, dir string) error {
	marker := filepath.Join(dir, ".git", "stepseal-demo")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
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

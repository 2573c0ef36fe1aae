package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func worktreeCommand(a *app) *cobra.Command {
	return newGroup("worktree", "Give each job a branch and a folder of its own",
		worktreeAddCommand(a), worktreeListCommand(a), worktreeRemoveCommand(a))
}

func worktreeAddCommand(a *app) *cobra.Command {
	var params api.WorktreeParams
	cmd := newCommand("add NAME", "Make a branch and a folder for a new job")
	cmd.Long = cmd.Short + `.

It runs your set-up command there. With --harness or -m, it also starts an
agent.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params.Name = args[0]
		if cmd.Flags().Changed("message") && strings.TrimSpace(params.Prompt) == "" {
			return fault.New(fault.Usage, "the prompt is empty").Try("give it some text, or leave out --message")
		}
		defer a.warnUntrusted()
		return callAndPrint(cmd.Context(), a, api.WorktreeAdd, params, func(p *page, added api.AddedWorktree) {
			p.line("Made %s, on the branch %s, with PORT=%d.", added.Path, added.Branch, added.Port)
			if added.Session != nil {
				p.line("%s is running there. `stepseal` in that folder shows it.", added.Session.Title)
			}
		})
	}
	cmd.Example = `  stepseal worktree add fix-login --harness codex -m "Fix the login redirect"`
	cmd.Flags().StringVar(&params.From, "from", "", "start at this `ref`, and land in it if it is a branch (default: the current branch)")
	cmd.Flags().StringVar(&params.Harness, "harness", "", "start this `harness` in it (with -m, the default is the first one installed)")
	cmd.Flags().StringVarP(&params.Prompt, "message", "m", "", "the agent's first `prompt`, which becomes the task")
	addModelFlag(cmd, &params.StartParams)
	return withWriteFlags(a, cmd)
}

func worktreeListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the worktrees, with their branches and tasks")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.WorktreeList, api.None{}, func(p *page, list []view.Checkout) {
			var rows [][]string
			for _, checkout := range list {
				task := textIf(checkout.Missing, "its folder is gone")
				if checkout.Task != nil {
					task = fmt.Sprintf("%s (%s)", checkout.Title, checkout.Task)
				}
				port := textIf(checkout.Port != 0, fmt.Sprintf("PORT=%d", checkout.Port))
				rows = append(rows, []string{checkout.Name, cmp.Or(checkout.Branch, "no branch"), task, port, checkout.Path})
			}
			p.table(rows, "There is no worktree.")
		})
	}
	return cmd
}

func worktreeRemoveCommand(a *app) *cobra.Command {
	var params api.RemoveParams
	cmd := newCommand("remove NAME", "Remove a worktree, unless it has work that exists nowhere else")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params.Name = args[0]
		// No branch's name starts with a dot or a slash, so such a name is a path.
		if strings.HasPrefix(params.Name, ".") || filepath.IsAbs(params.Name) {
			path, err := filepath.Abs(params.Name)
			if err != nil {
				return err
			}
			resolved, _ := filepath.EvalSymlinks(path) // The folder may be gone already.
			params.Name = cmp.Or(resolved, path)
		}
		return callAndPrint(cmd.Context(), a, api.WorktreeRemove, params, func(p *page, removed view.RemovedCheckout) {
			p.line("Removed %s.", removed.Path)
			for _, note := range removed.Notes() {
				p.line("%s", note)
			}
		})
	}
	cmd.Flags().BoolVar(&params.Force, "force", false, "stop its agent and remove it anyway, keeping the branch and a copy of uncommitted files")
	return withWriteFlags(a, cmd)
}

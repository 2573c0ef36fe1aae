package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/trial"
)

func taskCommand(a *app) *cobra.Command {
	return newGroup("task", "Create, show, finish and land tasks",
		taskCreateCommand(a), taskListCommand(a), taskShowCommand(a), taskUseCommand(a), taskEditCommand(a),
		taskSplitCommand(a), taskPauseCommand(a), taskDoneCommand(a), taskCloseCommand(a),
		taskCheckpointCommand(a), taskResumeCommand(a), taskHandoffCommand(a),
		taskCommitCommand(a), taskLandCommand(a), taskPRCommand(a))
}

func taskResult(c view.Changed) any { return c.Task }

// addListFlags adds a flag for each list in a plan. `task edit` uses the prefixes to add the matching
// --remove-* flags.
func addListFlags(flags *pflag.FlagSet, plan *contract.Plan, namePrefix, usagePrefix string) {
	list := func(values *[]string, name, usage string) {
		flags.StringArrayVar(values, namePrefix+name, nil, usagePrefix+usage)
	}
	list(&plan.Constraints, "constraint", "a `rule` that the work must keep")
	list(&plan.Checks, "check", "a `command` that must pass at every seal")
	list((*[]string)(&plan.Scope.Files), "scope", "a `glob` of files that may change")
	list((*[]string)(&plan.Scope.Protect), "protect", "a `glob` of existing files that an agent may not edit")
	list(&plan.Scope.Deny, "deny", "a `command` that an agent may not run")
	list(&plan.Scope.Secrets, "secret", "the `name` of a variable that holds a secret")
}

func addPlanFlags(flags *pflag.FlagSet, plan *contract.Plan) {
	flags.StringVar(&plan.Title, "title", "", "a short name")
	flags.StringVar(&plan.Objective, "objective", "", "what is to be achieved")
	flags.Func("require", "a `criterion` for the task to be done", func(text string) error {
		plan.Requirements = append(plan.Requirements, contract.RequirementSpec{Text: text})
		return nil
	})
	flags.BoolVar(&plan.Scope.Network, "network", false, "the work may use the network")
	addListFlags(flags, plan, "", "")
}

func taskCreateCommand(a *app) *cobra.Command {
	var params api.CreateParams
	cmd := newCommand("create", "Begin a task, and take its first checkpoint")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if params.Plan.Title == "" || params.Plan.Objective == "" {
			return fault.New(fault.Usage, "a task needs a title and an objective").Try("give --title and --objective")
		}
		changed, err := call(cmd.Context(), a, api.TaskCreate, params)
		if err != nil {
			return err
		}
		return a.print(changed.Task, func(p *page) { writeChange(p, changed) })
	}
	cmd.Example = `  stepseal task create --title 'Token login' \
    --objective 'Replace cookies with tokens' \
    --constraint 'Keep the Session interface' \
    --scope 'auth/**' --check 'go vet ./...'`
	addPlanFlags(cmd.Flags(), &params.Plan)
	cmd.Flags().StringVar(&params.Repo, "repo", "", "a `label` for the repository")
	return withWriteFlags(a, cmd)
}

func taskEditCommand(a *app) *cobra.Command {
	var op contract.Edit
	cmd := newCommand("edit", "Change the task's title, objective, checks or rules")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := requireEditFlag(cmd); err != nil {
			return err
		}
		for name, text := range map[string]string{"title": op.Add.Title, "objective": op.Add.Objective} {
			if cmd.Flags().Changed(name) && strings.TrimSpace(text) == "" {
				return fault.New(fault.Usage, "the %s is empty", name).Try("give it some text, or leave out --%s", name)
			}
		}
		if cmd.Flags().Changed("network") {
			op.Network = &op.Add.Scope.Network
		}
		return applyChange(cmd.Context(), a, &op, taskResult)
	}
	cmd.Example = "  stepseal task edit --remove-check 'make test' --check 'make test-unit'"
	addPlanFlags(cmd.Flags(), &op.Add)
	addListFlags(cmd.Flags(), &op.Remove, "remove-", "remove ")
	return withWriteFlags(a, cmd)
}

func taskListCommand(a *app) *cobra.Command {
	cmd := newCommand("list", "List the repository's tasks")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.TaskList, api.None{}, func(p *page, tasks []view.Summary) {
			var rows [][]string
			for _, t := range tasks {
				progress := fmt.Sprintf("%d/%d sealed", t.Sealed, t.Total)
				rows = append(rows, []string{textIf(t.Current, "*"), t.ID.String(), string(t.Status), progress, t.Title})
			}
			p.table(rows, "No tasks yet. `stepseal task create` makes one, and so does a first prompt to an agent.")
		})
	}
	return cmd
}

func taskShowCommand(a *app) *cobra.Command {
	cmd := newCommand("show [ID]", "Show a task's objective, rules, steps and notes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if err := a.options.Task.Set(args[0]); err != nil {
				return err
			}
		}
		return showTask(cmd.Context(), a)
	}
	return cmd
}

func taskUseCommand(a *app) *cobra.Command {
	cmd := newCommand("use ID", "Make a task the current one in this worktree")
	cmd.Long = cmd.Short + `.

A task that was paused or ended is reopened.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id contract.TaskID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return callAndPrint(cmd.Context(), a, api.TaskUse, id, func(p *page, t view.Task) {
			p.line("Now on %s %s.", t.ID, t.Title)
			p.line("Next: %s", t.Next)
		})
	}
	return withWriteFlags(a, cmd)
}

func taskPauseCommand(a *app) *cobra.Command {
	cmd := newCommand("pause", "Set the task aside, so that no agent is told about it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return applyChange(cmd.Context(), a, &contract.Pause{}, taskResult)
	}
	return withWriteFlags(a, cmd)
}

func taskCloseCommand(a *app) *cobra.Command {
	var op contract.Close
	cmd := newCommand("close", "End the task without verifying it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return applyChange(cmd.Context(), a, &op, taskResult)
	}
	cmd.Flags().StringVar(&op.Why, "why", "", "the reason")
	return withWriteFlags(a, cmd)
}

func taskDoneCommand(a *app) *cobra.Command {
	var params api.VerifyParams
	var reuse bool
	cmd := newCommand("done", "Run every check again, and finish the task if all pass")
	cmd.Long = cmd.Short + `.

The checks of the requirements run too.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		params.Rerun = params.Rerun || !reuse
		verdict, err := call(cmd.Context(), a, api.TaskDone, params)
		if err != nil {
			return err
		}
		return printVerdict(a, verdict)
	}
	cmd.Flags().BoolVar(&params.Rerun, "rerun", false, "run every check, even with --reuse")
	cmd.Flags().BoolVar(&reuse, "reuse", false, "trust a check that has passed on these files, though ignored files may have changed")
	return withWriteFlags(a, cmd)
}

func taskCheckpointCommand(a *app) *cobra.Command {
	var params api.CheckpointParams
	cmd := newCommand("checkpoint", "Save a snapshot of your files, without running any check")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.CheckpointTake, params, writeCheckpoint)
	}
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "what it holds")
	cmd.Flags().StringVar(&params.Platform, "platform", "", "the `harness` that did the work (default: the running one)")
	return withWriteFlags(a, cmd)
}

func taskResumeCommand(a *app) *cobra.Command {
	var params api.ResumeParams
	cmd := newCommand("resume", "Print what the next agent would be told")
	cmd.Long = cmd.Short + `.

This brief is called the packet. It includes the changes to your files up to
now.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if params.Budget < handoff.MinBudget {
			return fault.New(fault.Usage, "a packet needs at least %d bytes", handoff.MinBudget).Try("raise --budget")
		}
		return callAndPrint(cmd.Context(), a, api.TaskResume, params, func(p *page, packet view.Packet) {
			p.block("", packet.Text)
		})
	}
	cmd.Flags().IntVar(&params.Budget, "budget", handoff.DefaultBudget, "its greatest size in `bytes`")
	return cmd
}

func taskHandoffCommand(a *app) *cobra.Command {
	var params api.HandoffParams
	cmd := newCommand("handoff", "Prepare a handoff to an agent that you will start yourself")
	cmd.Long = cmd.Short + `.

It takes a checkpoint, saves the brief for the next agent, and opens a ticket
that tracks the handoff. To start that agent too, use "stepseal switch".`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if params.Target == "" {
			return fault.New(fault.Usage, "a handoff needs a target").Try("give --target HARNESS")
		}
		return callAndPrint(cmd.Context(), a, api.TaskHandoff, params, writeHandoff)
	}
	cmd.Flags().StringVar(&params.Target, "target", "", "the `harness` that is to take over")
	cmd.Flags().StringVar(&params.Source, "source", "", "the `harness` that hands over (default: the running one)")
	return withWriteFlags(a, cmd)
}

// showTask prints a task, with the same figures that a trial would record for it.
func showTask(ctx context.Context, a *app) error {
	details, err := call(ctx, a, api.TaskInDetail, api.None{})
	if err != nil {
		return err
	}
	figures := trial.Measure(details.Tickets, details.Task.Inbox)
	return a.print(taskShowResult{details.Task, figures, details.Usage}, func(p *page) {
		writeTask(p, details.Task)
		writeTables(p, figures.Tables())
		if len(details.Usage.ByHarness) > 0 {
			p.section("Usage", details.Usage.Lines(false))
		}
	})
}

package main

import (
	"context"
	"fmt"
	"slices"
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

func (a *app) taskCommand() *cobra.Command {
	return group("task", "Create, show, hand off and end tasks",
		a.taskCreate(), a.taskList(), a.taskShow(), a.taskUse(), a.taskEdit(), a.taskPause(), a.taskDone(), a.taskClose(),
		a.taskCheckpoint(), a.taskResume(), a.taskHandoff())
}

func theTask(c view.Changed) any { return c.Task }

// listFlags binds the lists of a plan. The prefix and lead turn them into removals.
func listFlags(flags *pflag.FlagSet, plan *contract.Plan, prefix, lead string) {
	list := func(values *[]string, name, usage string) {
		flags.StringArrayVar(values, prefix+name, nil, lead+usage)
	}
	list(&plan.Constraints, "constraint", "a `rule` that the work must keep")
	list(&plan.Checks, "check", "a `command` that must pass at every seal")
	list((*[]string)(&plan.Scope.Files), "scope", "a `glob` of files that may change")
	list((*[]string)(&plan.Scope.Protect), "protect", "a `glob` of existing files that an agent may not edit")
	list(&plan.Scope.Deny, "deny", "a `command` that an agent may not run")
	list(&plan.Scope.Secrets, "secret", "the `name` of a variable that holds a secret")
}

func planFlags(flags *pflag.FlagSet, plan *contract.Plan) {
	flags.StringVar(&plan.Title, "title", "", "a short name")
	flags.StringVar(&plan.Objective, "objective", "", "what is to be achieved")
	flags.Func("require", "a `criterion` for the task to be done", func(text string) error {
		plan.Requirements = append(plan.Requirements, contract.RequirementSpec{Text: text})
		return nil
	})
	flags.BoolVar(&plan.Scope.Network, "network", false, "the work may use the network")
	listFlags(flags, plan, "", "")
}

func (a *app) taskCreate() *cobra.Command {
	var params api.CreateParams
	cmd := verb("create", "Begin a task, and take its first checkpoint", func(ctx context.Context, _ []string) error {
		if params.Plan.Title == "" || params.Plan.Objective == "" {
			return fault.New(fault.Usage, "a task needs a title and an objective").Try("give --title and --objective")
		}
		changed, err := call(ctx, a, api.TaskCreate, params)
		if err != nil {
			return err
		}
		return a.print(changed.Task, func(p *page) { p.changed(changed) })
	})
	cmd.Example = `  stepseal task create --title 'Token login' --objective 'Replace cookies with tokens' \
    --constraint 'Keep the Session interface' --scope 'auth/**' --check 'go vet ./...'`
	planFlags(cmd.Flags(), &params.Plan)
	cmd.Flags().StringVar(&params.Repo, "repo", "", "a `label` for the repository")
	return a.writing(cmd)
}

func (a *app) taskEdit() *cobra.Command {
	var (
		op  contract.Edit
		cmd *cobra.Command
	)
	cmd = verb("edit", "Change the task's title or objective, and add or remove terms", func(ctx context.Context, _ []string) error {
		if err := needsFlag(cmd); err != nil {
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
		return a.change(ctx, &op, theTask)
	})
	cmd.Example = "  stepseal task edit --remove-check 'make test' --check 'make test-unit'"
	planFlags(cmd.Flags(), &op.Add)
	listFlags(cmd.Flags(), &op.Remove, "remove-", "remove ")
	return a.writing(cmd)
}

// needsFlag refuses an edit that names nothing to change.
func needsFlag(cmd *cobra.Command) error {
	given := false
	cmd.Flags().Visit(func(f *pflag.Flag) {
		given = given || !slices.Contains([]string{"json", "workspace", "task", "key", "expect-version"}, f.Name)
	})
	if given {
		return nil
	}
	return fault.New(fault.Usage, "there is nothing to change").Try("`%s --help` lists what can be", cmd.CommandPath())
}

func (a *app) taskList() *cobra.Command {
	return verb("list", "List the repository's tasks", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.TaskList, api.None{}, func(p *page, tasks []view.Summary) {
			var rows [][]string
			for _, t := range tasks {
				rows = append(rows, []string{when(t.Current, "*"), t.ID.String(), string(t.Status), fmt.Sprintf("%d/%d sealed", t.Sealed, t.Total), t.Title})
			}
			p.table(rows, "No tasks yet. `stepseal task create` makes one, and so does a first prompt to an agent.")
		})
	})
}

func (a *app) taskShow() *cobra.Command {
	return verb("show [ID]", "Show the contract", func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			if err := a.options.Task.Set(args[0]); err != nil {
				return err
			}
		}
		return a.showTask(ctx)
	})
}

func (a *app) taskUse() *cobra.Command {
	return a.writing(verb("use ID", "Make a task this worktree's current one, reopening it if need be", func(ctx context.Context, args []string) error {
		var id contract.TaskID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return show(ctx, a, api.TaskUse, id, func(p *page, t view.Task) {
			p.line("Now on %s %s.", t.ID, t.Title)
			p.line("Next: %s", t.Next)
		})
	}))
}

func (a *app) taskPause() *cobra.Command {
	return a.writing(verb("pause", "Set the task aside, so that no agent is briefed with it", func(ctx context.Context, _ []string) error {
		return a.change(ctx, &contract.Pause{}, theTask)
	}))
}

func (a *app) taskClose() *cobra.Command {
	var op contract.Close
	cmd := verb("close", "End the task without verifying it", func(ctx context.Context, _ []string) error {
		return a.change(ctx, &op, theTask)
	})
	cmd.Flags().StringVar(&op.Why, "why", "", "the reason")
	return a.writing(cmd)
}

func (a *app) taskDone() *cobra.Command {
	var params api.VerifyParams
	cmd := verb("done", "Re-run what is stale and the requirements, and end the task if all pass", func(ctx context.Context, _ []string) error {
		v, err := call(ctx, a, api.TaskDone, params)
		if err != nil {
			return err
		}
		return a.printVerdict(v)
	})
	rerunFlag(cmd, &params)
	return a.writing(cmd)
}

func (a *app) taskCheckpoint() *cobra.Command {
	var params api.CheckpointParams
	cmd := verb("checkpoint", "Snapshot the working tree, without verifying it", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.CheckpointTake, params, (*page).checkpoint)
	})
	cmd.Flags().StringVarP(&params.Message, "message", "m", "", "what it holds")
	cmd.Flags().StringVar(&params.Platform, "platform", "", "the `harness` that did the work (default: the running one)")
	return a.writing(cmd)
}

func (a *app) taskResume() *cobra.Command {
	var params api.ResumeParams
	cmd := verb("resume", "Print the packet, with drift as of now", func(ctx context.Context, _ []string) error {
		if params.Budget < handoff.MinBudget {
			return fault.New(fault.Usage, "a packet needs at least %d bytes", handoff.MinBudget).Try("raise --budget")
		}
		return show(ctx, a, api.TaskResume, params, func(p *page, packet view.Packet) { p.block("", packet.Text) })
	})
	cmd.Flags().IntVar(&params.Budget, "budget", handoff.DefaultBudget, "its greatest size in `bytes`")
	return cmd
}

func (a *app) taskHandoff() *cobra.Command {
	var params api.HandoffParams
	cmd := verb("handoff", "Checkpoint, freeze a packet and open a ticket; start nothing", func(ctx context.Context, _ []string) error {
		if params.Target == "" {
			return fault.New(fault.Usage, "a handoff needs a target").Try("give --target HARNESS")
		}
		return show(ctx, a, api.TaskHandoff, params, (*page).handoff)
	})
	cmd.Flags().StringVar(&params.Target, "target", "", "the `harness` that is to take over")
	cmd.Flags().StringVar(&params.Source, "source", "", "the `harness` that hands over (default: the running one)")
	return a.writing(cmd)
}

// showTask prints a task, with the figures that a trial would record of it.
func (a *app) showTask(ctx context.Context) error {
	task, err := call(ctx, a, api.TaskShow, api.None{})
	if err != nil {
		return err
	}
	a.options.Task = task.ID
	tickets, err := call(ctx, a, api.Tickets, api.None{})
	if err != nil {
		return err
	}
	figures := trial.Measure(tickets, task.Inbox)
	return a.print(taskShowResult{task, figures}, func(p *page) {
		p.task(task)
		p.figures(figures.Tables())
	})
}

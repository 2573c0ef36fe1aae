package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

func stepCommand(a *app) *cobra.Command {
	cmd := newGroup("step", "Divide the task into steps, each with a check",
		stepAddCommand(a), stepStartCommand(a), stepClaimCommand(a), stepVerifyCommand(a), stepConfirmCommand(a), stepAutoCommand(a),
		stepBlockCommand(a), stepEditCommand(a), stepMoveCommand(a), stepReopenCommand(a), stepDropCommand(a))
	cmd.Long = cmd.Short + `.

A check is a command that passes when the step is done. When it passes, stepseal
seals the step: it marks the step as verified, and saves a checkpoint of your
files.`
	return cmd
}

func stepResult(c view.Changed) any { return c.Steps[0] }

// stepRequest builds the request of a command from its step and its remaining arguments.
type stepRequest func(id contract.StepID, rest []string) (contract.Request, error)

// stepChangeCommand builds a command that changes the step named by its first argument.
func stepChangeCommand(a *app, use, short string, request stepRequest) *cobra.Command {
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id contract.StepID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		op, err := request(id, args[1:])
		if err != nil {
			return err
		}
		return applyChange(cmd.Context(), a, op, stepResult)
	}
	return withWriteFlags(a, cmd)
}

func addStepFlags(flags *pflag.FlagSet, spec *contract.StepSpec) {
	flags.StringArrayVar(&spec.Checks, "check", nil, "a `command` that must pass, run by sh at the worktree's root")
	flags.StringArrayVar((*[]string)(&spec.Scope), "scope", nil, "a `glob` of files that it may change (default: the task's scope)")
	flags.StringArrayVar((*[]string)(&spec.Watch), "watch", nil, "a `glob` of files whose change puts its seal out of date (default: all)")
	flags.StringArrayVar((*[]string)(&spec.ChangesTests), "changes-tests", nil, "a `glob` of tests whose expectations it is meant to change")
	flags.Func("after", "a `step` that must be sealed first", func(text string) error {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			var id contract.StepID
			if err := id.Set(word); err != nil {
				return err
			}
			spec.After = append(spec.After, id)
		}
		return nil
	})
	flags.StringVar(&spec.Phase, "phase", "", "the phase of work that it belongs to, for routing")
	flags.StringVar(&spec.Risk, "risk", "", "how risky it is, for routing: low or high")
	flags.DurationVar((*time.Duration)(&spec.Timeout), "timeout", 0, "the limit for each check (default 10m)")
	flags.IntVar(&spec.Retries, "retries", 0, "how often to run a red check again; a late pass is recorded as flaky")
	flags.BoolVar(&spec.Isolate, "isolate", false, "run the checks in a disposable copy")
	flags.StringVar(&spec.Report, "report", "", "a JUnit XML `file` that the checks write, or a glob of them")
	flags.StringVar(&spec.ExpectFail, "expect-fail", "", "seal when the checks fail with output that matches this `regex`")
}

func stepAddCommand(a *app) *cobra.Command {
	var spec contract.StepSpec
	cmd := newCommand("add TITLE", "Add a step")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec.Title = args[0]
		op := &contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{spec}}}
		return applyChange(cmd.Context(), a, op, stepResult)
	}
	cmd.Example = `  stepseal step add 'Token model' --check 'go test ./auth/...' --scope 'auth/**'`
	addStepFlags(cmd.Flags(), &spec)
	return withWriteFlags(a, cmd)
}

func stepEditCommand(a *app) *cobra.Command {
	var spec contract.StepSpec
	cmd := newCommand("edit STEP", "Change a step")
	cmd.Long = cmd.Short + `.

Each flag replaces that part of the step. To empty a list, give '' as its value.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags := cmd.Flags()
		op := contract.EditStep{
			Title: ifChanged(flags, "title", spec.Title),
			// The list must not be nil, since JSON's null would mean that it stays unchanged.
			After:        ifChanged(flags, "after", append([]contract.StepID{}, spec.After...)),
			Checks:       ifChanged(flags, "check", withoutEmpty(spec.Checks)),
			Scope:        ifChanged(flags, "scope", withoutEmpty(spec.Scope)),
			Watch:        ifChanged(flags, "watch", withoutEmpty(spec.Watch)),
			Phase:        ifChanged(flags, "phase", spec.Phase),
			Risk:         ifChanged(flags, "risk", spec.Risk),
			Timeout:      ifChanged(flags, "timeout", spec.Timeout),
			Retries:      ifChanged(flags, "retries", spec.Retries),
			Isolate:      ifChanged(flags, "isolate", spec.Isolate),
			Report:       ifChanged(flags, "report", spec.Report),
			ExpectFail:   ifChanged(flags, "expect-fail", spec.ExpectFail),
			ChangesTests: ifChanged(flags, "changes-tests", withoutEmpty(spec.ChangesTests)),
		}
		if err := op.Step.Set(args[0]); err != nil {
			return err
		}
		if err := requireEditFlag(cmd); err != nil {
			return err
		}
		return applyChange(cmd.Context(), a, &op, stepResult)
	}
	cmd.Flags().StringVar(&spec.Title, "title", "", "its title")
	addStepFlags(cmd.Flags(), &spec)
	return withWriteFlags(a, cmd)
}

func stepStartCommand(a *app) *cobra.Command {
	request := func(id contract.StepID, _ []string) (contract.Request, error) {
		return &contract.Start{Step: id}, nil
	}
	return stepChangeCommand(a, "start STEP", "Mark a step as the one being worked on", request)
}

func stepBlockCommand(a *app) *cobra.Command {
	var why string
	request := func(id contract.StepID, rest []string) (contract.Request, error) {
		return &contract.Block{Step: id, Why: strings.Join(append(rest, why), " ")}, nil
	}
	cmd := stepChangeCommand(a, "block STEP [REASON]", "Say that a step cannot go on, or that its check is wrong", request)
	cmd.Flags().StringVar(&why, "why", "", "the reason")
	return cmd
}

func stepReopenCommand(a *app) *cobra.Command {
	var why string
	request := func(id contract.StepID, _ []string) (contract.Request, error) {
		return &contract.Reopen{Step: id, Why: why}, nil
	}
	cmd := stepChangeCommand(a, "reopen STEP", "Undo a seal that you disagree with, and keep the files", request)
	cmd.Flags().StringVar(&why, "why", "", "the reason, which the agent is told")
	return cmd
}

func stepDropCommand(a *app) *cobra.Command {
	var why string
	request := func(id contract.StepID, _ []string) (contract.Request, error) {
		return &contract.Drop{Step: id, Why: why}, nil
	}
	cmd := stepChangeCommand(a, "drop STEP", "Take a step out of the task", request)
	cmd.Flags().StringVar(&why, "why", "", "the reason")
	return cmd
}

func stepMoveCommand(a *app) *cobra.Command {
	var op contract.Move
	request := func(id contract.StepID, rest []string) (contract.Request, error) {
		op.Step = id
		if len(rest) > 0 {
			place, err := strconv.Atoi(rest[0])
			if err != nil {
				return nil, fault.New(fault.Usage, "%q is not a place", rest[0]).
					Try("give a number from 1, or use --before or --after")
			}
			op.To = place
		}
		return &op, nil
	}
	cmd := stepChangeCommand(a, "move STEP [PLACE]", "Put a step elsewhere in the order", request)
	cmd.Flags().IntVar(&op.To, "to", 0, "its new `place`, from 1")
	cmd.Flags().Var(&op.Before, "before", "put it just before this step")
	cmd.Flags().Var(&op.After, "after", "put it just after this step")
	return cmd
}

package main

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) stepCommand() *cobra.Command {
	return group("step", "Plan steps, and seal them on evidence",
		a.stepAdd(), a.stepStart(),
		a.stepCheck("claim [STEP] [TEXT]", "Say that a step is finished; stepseal runs its checks", api.Claim),
		a.auditable(a.stepCheck("verify [STEP]", "Run a step's checks, and seal it if they pass", api.Verify)),
		a.stepCheck("confirm STEP", "Vouch for a step that has no check", api.Confirm),
		a.stepBlock(), a.stepEdit(), a.stepMove(), a.stepDrop())
}

func theStep(c view.Changed) any { return c.Steps[0] }

// onStep is a verb that applies a request to the step in its first argument.
func (a *app) onStep(use, short string, request func(id contract.StepID, rest []string) (contract.Request, error)) *cobra.Command {
	return a.writing(verb(use, short, func(ctx context.Context, args []string) error {
		var id contract.StepID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		op, err := request(id, args[1:])
		if err != nil {
			return err
		}
		return a.change(ctx, op, theStep)
	}))
}

func specFlags(flags *pflag.FlagSet, spec *contract.StepSpec) {
	flags.StringArrayVar(&spec.Checks, "check", nil, "a `command` that must pass, run by sh at the worktree's root")
	flags.StringArrayVar((*[]string)(&spec.Scope), "scope", nil, "a `glob` of files that it may change (default: the task's scope)")
	flags.StringArrayVar((*[]string)(&spec.Watch), "watch", nil, "a `glob` of files whose change makes it stale (default: all)")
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
	flags.StringVar(&spec.Phase, "phase", "", "the phase of work that it belongs to")
	flags.StringVar(&spec.Risk, "risk", "", "low or high")
	flags.DurationVar((*time.Duration)(&spec.Timeout), "timeout", 0, "the limit for each check (default 10m)")
	flags.IntVar(&spec.Retries, "retries", 0, "how often to run a red check again; a late pass is recorded as flaky")
	flags.BoolVar(&spec.Isolate, "isolate", false, "run the checks in a disposable copy")
	flags.StringVar(&spec.ExpectFail, "expect-fail", "", "seal when the checks fail with output that matches this `regex`")
}

func (a *app) stepAdd() *cobra.Command {
	var spec contract.StepSpec
	cmd := verb("add TITLE", "Add a step", func(ctx context.Context, args []string) error {
		spec.Title = args[0]
		return a.change(ctx, &contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{spec}}}, theStep)
	})
	cmd.Example = `  stepseal step add 'Token model' --check 'go test ./auth/...' --scope 'auth/**'`
	specFlags(cmd.Flags(), &spec)
	return a.writing(cmd)
}

func (a *app) stepEdit() *cobra.Command {
	var (
		spec contract.StepSpec
		cmd  *cobra.Command
	)
	cmd = a.onStep("edit STEP", "Replace the parts of a step that are given; '' empties a list",
		func(id contract.StepID, _ []string) (contract.Request, error) {
			flags := cmd.Flags()
			return &contract.EditStep{
				Step: id, Title: given(flags, "title", spec.Title), After: given(flags, "after", append([]contract.StepID{}, spec.After...)),
				Checks: given(flags, "check", filled(spec.Checks)), Scope: given(flags, "scope", filled(spec.Scope)), Watch: given(flags, "watch", filled(spec.Watch)),
				Phase: given(flags, "phase", spec.Phase), Risk: given(flags, "risk", spec.Risk),
				Timeout: given(flags, "timeout", spec.Timeout), Retries: given(flags, "retries", spec.Retries),
				Isolate: given(flags, "isolate", spec.Isolate), ExpectFail: given(flags, "expect-fail", spec.ExpectFail),
			}, needsFlag(cmd)
		})
	cmd.Flags().StringVar(&spec.Title, "title", "", "its title")
	specFlags(cmd.Flags(), &spec)
	return cmd
}

// given is the value of a flag, or nil if it was not on the command line.
func given[T any](flags *pflag.FlagSet, name string, value T) *T {
	if flags.Changed(name) {
		return &value
	}
	return nil
}

func filled[L ~[]string](list L) L {
	return slices.DeleteFunc(list, func(s string) bool { return s == "" })
}

func (a *app) stepStart() *cobra.Command {
	return a.onStep("start STEP", "Make a step the active one", func(id contract.StepID, _ []string) (contract.Request, error) {
		return &contract.Start{Step: id}, nil
	})
}

func (a *app) stepBlock() *cobra.Command {
	var why string
	cmd := a.onStep("block STEP [REASON]", "Say that a step cannot go on", func(id contract.StepID, rest []string) (contract.Request, error) {
		return &contract.Block{Step: id, Why: strings.Join(append(rest, why), " ")}, nil
	})
	cmd.Flags().StringVar(&why, "why", "", "the reason")
	return cmd
}

func (a *app) stepDrop() *cobra.Command {
	var why string
	cmd := a.onStep("drop STEP", "Take a step out of the task", func(id contract.StepID, _ []string) (contract.Request, error) {
		return &contract.Drop{Step: id, Why: why}, nil
	})
	cmd.Flags().StringVar(&why, "why", "", "the reason")
	return cmd
}

func (a *app) stepMove() *cobra.Command {
	var op contract.Move
	cmd := a.onStep("move STEP [PLACE]", "Put a step elsewhere in the order", func(id contract.StepID, rest []string) (_ contract.Request, err error) {
		op.Step = id
		if len(rest) > 0 {
			op.To, err = strconv.Atoi(rest[0])
			if err != nil {
				return nil, fault.New(fault.Usage, "%q is not a place", rest[0]).Try("give a number from 1, or use --before or --after")
			}
		}
		return &op, nil
	})
	cmd.Flags().IntVar(&op.To, "to", 0, "its new `place`, from 1")
	cmd.Flags().Var(&op.Before, "before", "put it just before this step")
	cmd.Flags().Var(&op.After, "after", "put it just after this step")
	return cmd
}

func (a *app) stepCheck(use, short, how string) *cobra.Command {
	params := api.VerifyParams{How: how}
	cmd := verb(use, short, func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			if err := params.Step.Set(args[0]); err != nil {
				return err
			}
			params.Text = strings.Join(append(args[1:], params.Text), " ")
		}
		v, err := call(ctx, a, api.StepVerify, params)
		if err != nil {
			return err
		}
		return a.printVerdict(v)
	})
	if how == api.Claim {
		cmd.Flags().StringVarP(&params.Text, "message", "m", "", "what was done")
	}
	rerunFlag(cmd, &params)
	return a.writing(cmd)
}

func rerunFlag(cmd *cobra.Command, params *api.VerifyParams) {
	cmd.Flags().BoolVar(&params.Rerun, "rerun", false, "run every check, even one that has passed on this tree")
}

// printVerdict prints a verdict as a result, and exits as it says. In JSON it
// is a field of the step or the task that it is about.
func (a *app) printVerdict(v view.Verdict) error {
	bare := v
	bare.Step = nil
	bare.Task = nil
	var subject any = stepVerdictResult{v.Step, bare}
	if v.Task != nil {
		subject = taskVerdictResult{v.Task, bare}
	}
	if err := a.print(subject, func(p *page) { p.verdict(v) }); err != nil {
		return err
	}
	if err := v.Err(); err != nil {
		return exitStatus(fault.From(err).Code.Exit())
	}
	return nil
}

// auditable adds --audit to `step verify`.
func (a *app) auditable(cmd *cobra.Command) *cobra.Command {
	var params api.AuditParams
	audit := cmd.Flags().Bool("audit", false, "once the checks pass, have an auditor judge the changes too")
	cmd.Flags().StringVar((*string)(&params.Auditor), "auditor", "", "the auditor's `route`, as HARNESS[:MODEL] (default: by the policy, else the agent in use)")
	verify := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*audit && params.Auditor == "" {
			return verify(cmd, args)
		}
		if len(args) > 0 {
			if err := params.Step.Set(args[0]); err != nil {
				return err
			}
		}
		params.Rerun, _ = cmd.Flags().GetBool("rerun") // Every verification has the flag.
		v, err := call(cmd.Context(), a, api.StepAudit, params)
		if err != nil {
			return err
		}
		return a.printVerdict(v)
	}
	return cmd
}

package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func stepClaimCommand(a *app) *cobra.Command {
	params := api.VerifyParams{How: api.Claim}
	cmd := newCommand("claim [STEP] [TEXT]", "Say that a step is finished, and have its checks run")
	cmd.Long = cmd.Short + `.

This is how an agent asks for a seal. A person can use "stepseal step verify".`
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return verifyStep(cmd.Context(), a, params, args) }
	cmd.Flags().StringVarP(&params.Text, "message", "m", "", "what was done")
	addRerunFlag(cmd, &params)
	return withWriteFlags(a, cmd)
}

func stepVerifyCommand(a *app) *cobra.Command {
	var (
		params  = api.VerifyParams{How: api.Verify}
		audit   bool
		auditor contract.Route
	)
	cmd := newCommand("verify [STEP]", "Run a step's checks, and seal it if they pass")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if audit || auditor != "" {
			return auditStep(cmd.Context(), a, api.AuditParams{Auditor: auditor, Rerun: params.Rerun}, args)
		}
		return verifyStep(cmd.Context(), a, params, args)
	}
	cmd.Flags().BoolVar(&audit, "audit", false, "once the checks pass, have an agent review the changes too")
	cmd.Flags().StringVar((*string)(&auditor), "auditor", "",
		"the `agent` that audits, as HARNESS[:MODEL] (default: by the routing policy, else the agent in use)")
	addRerunFlag(cmd, &params)
	return withWriteFlags(a, cmd)
}

func stepConfirmCommand(a *app) *cobra.Command {
	params := api.VerifyParams{How: api.Confirm}
	cmd := newCommand("confirm STEP", "Say that a step with no check is done")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return verifyStep(cmd.Context(), a, params, args) }
	addRerunFlag(cmd, &params)
	return withWriteFlags(a, cmd)
}

func addRerunFlag(cmd *cobra.Command, params *api.VerifyParams) {
	cmd.Flags().BoolVar(&params.Rerun, "rerun", false, "run every check, even one that has passed on these files")
}

// verifyStep has the host run a step's checks, and prints the verdict. args is `[STEP [TEXT]]`.
func verifyStep(ctx context.Context, a *app, params api.VerifyParams, args []string) error {
	if len(args) > 0 {
		if err := params.Step.Set(args[0]); err != nil {
			return err
		}
		params.Text = strings.Join(append(args[1:], params.Text), " ")
	}
	verdict, err := call(ctx, a, api.StepVerify, params)
	if err != nil {
		return err
	}
	return printVerdict(a, verdict)
}

// auditStep is like verifyStep, but an auditor also judges the changes. args is `[STEP]`.
func auditStep(ctx context.Context, a *app, params api.AuditParams, args []string) error {
	if len(args) > 0 {
		if err := params.Step.Set(args[0]); err != nil {
			return err
		}
	}
	verdict, err := call(ctx, a, api.StepAudit, params)
	if err != nil {
		return err
	}
	return printVerdict(a, verdict)
}

// printVerdict prints a verdict, and returns the exit status for its outcome.
// The JSON is the step or the task that was judged, with the verdict as one more field.
func printVerdict(a *app, verdict view.Verdict) error {
	nested := verdict
	nested.Step = nil
	nested.Task = nil
	var result any = stepVerdictResult{verdict.Step, nested}
	if verdict.Task != nil {
		result = taskVerdictResult{verdict.Task, nested}
	}
	if err := a.print(result, func(p *page) { writeVerdict(p, verdict) }); err != nil {
		return err
	}
	return exitStatusOf(verdict.Err())
}

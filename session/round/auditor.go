package round

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/promote"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/config"
)

const (
	// auditTries gives an auditor a second chance if its first answer is unusable.
	auditTries = 2
	// maxPatchBytes limits the diff in a prompt, so that the prompt fits any model's context window.
	maxPatchBytes = 200 << 10
)

// audit asks the auditor for a verdict. It implements [control.Auditor].
func (rs *roundState) audit(ctx context.Context, _ *promote.Round, input promote.AuditInput) (contract.Audit, error) {
	req, ok := rs.router.auditRequest(rs.Step, rs.executor)
	if !ok {
		return contract.Audit{}, fmt.Errorf("%w: no route is left for it", promote.ErrNoVerdict)
	}
	req.prompt = func(w *worker) string {
		return assets.Auditor + "\n" + rs.packetFor(contract.Auditor, w) + formatAuditInput(input)
	}
	audit, auditor, err := askAuditor(ctx, rs, req, input.Tree, parseVerdict)
	audit.Route = auditor
	return audit, err
}

// askAuditor gives an auditor a disposable copy of tree. It returns the answer as parse reads it, and the route that gave it.
func askAuditor[Answer any](
	ctx context.Context, rs *roundState, req request, tree string, parse func(string) (Answer, error),
) (answer Answer, auditor contract.Route, err error) {
	var problem error
	for range auditTries {
		req.dir, err = rs.disposableCopy(ctx, tree)
		if err != nil {
			return answer, "", err
		}
		turn, err := rs.runRequest(ctx, req)
		if err != nil {
			return answer, "", err
		}

		problem = whyVoid(ctx, turn, req.dir, tree)
		if problem == nil {
			answer, problem = parse(turn.answer)
		}
		if problem == nil {
			return answer, turn.Route, nil
		}
		rs.logf("the audit is void: %s", problem)
	}
	return answer, "", fmt.Errorf("%w: %s", promote.ErrNoVerdict, problem.Error())
}

// whyVoid returns the reason why the turn of an auditor that was given tree in dir does not count, or nil if it does.
func whyVoid(ctx context.Context, turn turnResult, dir *sandboxDir, tree string) error {
	if turn.Problem != "" {
		return errors.New(turn.Problem)
	}
	// A copy that cannot be read is treated as changed.
	if treeAfter, _, err := dir.SnapshotCopy(ctx, nil); err != nil || treeAfter != tree {
		return errors.New("it changed the files that it was to judge")
	}
	return nil
}

func formatChecks(input promote.AuditInput) string {
	var b strings.Builder
	for _, evidence := range input.Checks {
		b.WriteString(quotedSection("Check "+evidence.ID.String(), evidence.Describe()+"\n"+evidence.Output))
	}
	return b.String()
}

// formatAuditInput returns the sections of an auditor's prompt that show the checks and the diff.
func formatAuditInput(input promote.AuditInput) string {
	var b strings.Builder
	b.WriteString(formatChecks(input))
	if len(input.Checks) == 0 {
		b.WriteString("\nNo check was run, so the step rests on your verdict alone.\n")
	}
	if tests := input.Tests; tests != nil {
		b.WriteString("\n## Changed tests\nThe checks pass, but the work " + redact.Line(tests.Summary()) + ".\n")
		for _, test := range tests.Tests {
			b.WriteString("- " + redact.Line(test.String()) + "\n")
		}
		b.WriteString("Pass the work only if the step calls for exactly these changes.\n")
	}
	b.WriteString(formatPatch(input.Patch))
	return b.String()
}

// formatPatch cuts a long diff at the end of a line, and lists the files that were cut off.
func formatPatch(patch string) string {
	if patch == "" {
		return "\nThe diff is empty: no file was changed.\n"
	}
	if len(patch) <= maxPatchBytes {
		return quotedSection("The diff", patch)
	}

	cut := strings.LastIndexByte(patch[:maxPatchBytes], '\n') + 1
	var fileHeaders strings.Builder
	for line := range strings.Lines(patch[cut:]) {
		if strings.HasPrefix(line, "diff --git ") {
			fileHeaders.WriteString(line)
		}
	}
	return quotedSection("The diff", patch[:cut]) +
		quotedSection("The diff is cut there. Read the last file above, and these, in the copy", fileHeaders.String()+"[end]")
}

// Audit verifies a step in the user's own tree, and has a round's auditor judge it
// too. It serves `step verify --audit`, and is called instead of [Run.Start].
func (r *Run) Audit(ctx context.Context, caller *control.Call, verification verify.Request) (view.Verdict, error) {
	task, err := r.Controller.ExpectedTask(caller)
	if err != nil {
		return view.Verdict{}, err
	}
	step, err := verify.CurrentStep(&task, verification.Step)
	if err != nil {
		return view.Verdict{}, err
	}
	verification.Step = step.ID

	r.router.useDefaultFor(contract.Auditor)
	executor := r.DefaultExecutor // The agent in the pane did the work.
	req, ok := r.router.auditRequest(step, executor)
	if !ok {
		return view.Verdict{}, fault.New(fault.Usage, "there is no auditor that the policy allows for %s", step.ID).
			Try("name one with --auditor HARNESS[:MODEL], or in .stepseal/policy.toml")
	}
	if err := r.prepareLoneAuditor(ctx, r.router.workers[req.route], task.Scope); err != nil {
		return view.Verdict{}, err
	}

	// A run in the same worktree has its own folder. Audits of one worktree take turns, so they can share this one.
	r.copiesDir += ".audit"
	auditor := func(ctx context.Context, round *promote.Round, input promote.AuditInput) (contract.Audit, error) {
		defer r.removeCopies()
		rs := &roundState{Run: r, executor: executor}
		rs.attach(round, step.Title)
		return rs.audit(ctx, round, input)
	}
	return promote.VerifyAudited(ctx, r.Controller, r.Verifier, caller, promote.AuditRequest{Request: verification, Route: req.route, Auditor: auditor})
}

// prepareLoneAuditor sets a run up for one auditor, whose answer someone is waiting for.
func (r *Run) prepareLoneAuditor(ctx context.Context, auditor *worker, scope contract.Scope) error {
	// The sandbox then neither prepares nor reports the other harnesses' folders.
	r.router.workers = map[contract.Route]*worker{auditor.route: auditor}
	r.router.onLimit = config.StopOnLimit
	r.isAttended = true
	return r.setUpSandbox(ctx, scope)
}

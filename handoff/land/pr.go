package land

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// ProposeOptions say how to open a pull request.
type ProposeOptions struct {
	Into    string
	Squash  bool
	Prompts bool
	DryRun  bool
	// Shown is the fingerprint of the dry run that the user was shown. Only that is sent.
	Shown string
}

// Propose commits a task's seals, pushes its branch, and opens a pull request with the
// user's own gh. A dry run says what would leave the machine, and uses no network.
func Propose(ctx context.Context, ctl *control.Controller, call *control.Call, opts ProposeOptions) (view.Proposed, error) {
	if err := call.Actor.MustBePerson("open a pull request"); err != nil {
		return view.Proposed{}, err
	}
	p, unlock, err := lockAndPlan(ctx, ctl, call, CommitOptions{Squash: opts.Squash, DryRun: opts.DryRun})
	if err != nil {
		return view.Proposed{}, err
	}
	defer unlock()
	proposed, err := p.previewProposal(ctx, opts)
	if err != nil || opts.DryRun {
		return proposed, err
	}
	if opts.Shown != proposed.Fingerprint {
		return proposed, fault.New(fault.Conflict, "the task or its branch has changed since you saw what would be sent, so nothing was").
			Try("repeat the command")
	}
	if found := check.Run(ctx, check.Spec{Command: "command -v gh", Dir: p.w.Root, Env: call.Env}); found.Exit != 0 {
		return proposed, fault.New(fault.Failed, "gh is not on the PATH, so nothing was sent").
			Try("install GitHub's CLI and run `gh auth login`, or push the branch yourself and paste `stepseal export --format pr`")
	}

	committed, err := p.carryOut(ctx)
	if err != nil {
		return proposed, err
	}
	tip := p.present.Head
	if len(committed.Commits) > 0 {
		tip = committed.Commits[len(committed.Commits)-1].ID
	}
	committed.Commits = slices.Concat(proposed.Commits[:len(proposed.Commits)-len(p.commits)], committed.Commits)
	proposed.Committed = committed

	call.Progressf("pushing %s to %s", proposed.Branch, proposed.Remote)
	if err := workspace.AsUser(p.w, call.Env).Push(ctx, proposed.Remote, tip, proposed.Branch); err != nil {
		return proposed, explainRefusal(call.Cleaner(&p.task), err, "the commits are made; put that right and repeat the command")
	}
	call.Progressf("opening the pull request")
	err = p.openPullRequest(ctx, &proposed)
	return proposed, err
}

// previewProposal returns all that would leave the machine.
func (p *plan) previewProposal(ctx context.Context, opts ProposeOptions) (proposed view.Proposed, err error) {
	branch := p.present.Branch
	proposed.Remote, err = workspace.PushRemote(ctx, p.w, branch)
	if fault.Is(err, fault.Usage) {
		return proposed, fault.From(err).Try("add one with `git remote add origin URL`")
	}
	if err != nil {
		return proposed, err
	}
	proposed.Into, err = checkout.Target(ctx, p.ctl, p.w, branch, opts.Into)
	if err != nil {
		return proposed, err
	}
	fork, err := workspace.FindFork(ctx, p.w, proposed.Remote)
	if err != nil {
		return proposed, err
	}
	proposed.Head = branch
	if fork.Owner != "" {
		proposed.Head = fork.Owner + ":" + branch
		proposed.Upstream = fork.Base
	}
	if proposed.Into == branch {
		return proposed, fault.New(fault.Usage, "the task is on %s itself, and a pull request needs a branch of its own", branch).
			Try("run `git switch -c NAME` first, or name another base with --into")
	}

	var describeErr error
	proposed.PullRequest, describeErr = Describe(p.ctl, p.call, opts.Prompts)
	proposed.Committed, err = p.describe(ctx)
	unpushed, unpushedErr := workspace.CommitsOnlyIn(ctx, p.w, p.present.Head, "--remotes="+proposed.Remote)
	if err := errors.Join(describeErr, err, unpushedErr); err != nil {
		return proposed, err
	}
	base, err := p.w.Resolve(ctx, workspace.BranchRef(proposed.Into))
	if err != nil {
		return proposed, err
	}
	if len(p.commits) == 0 && p.w.DescendsFrom(ctx, base, p.present.Head) {
		return proposed, fault.New(fault.Failed, "%s has no commit or seal that %s lacks, so there is nothing to propose", branch, proposed.Into).
			Try("seal the work with `stepseal step verify` or `stepseal task done`")
	}
	var earlier []view.Commit
	for _, commit := range unpushed {
		earlier = append(earlier, view.Commit{ID: commit.ID, Subject: redact.Line(commit.Subject)})
	}
	proposed.Commits = append(earlier, proposed.Commits...)

	unsealed, unsealedErr := p.findUnsealed(ctx, p.present.Head, p.finalTree())
	notInBase, baseErr := workspace.ChangedPaths(ctx, p.w, base, p.finalTree())
	if err := errors.Join(unsealedErr, baseErr); err != nil {
		return proposed, err
	}
	if paths := notInBase.Filter(unsealed.paths.Has); len(paths) > 0 {
		proposed.Remarks = append(proposed.Remarks, unsealedRemark(paths))
	}

	leaving := []string{proposed.Remote, proposed.Upstream, proposed.Into, proposed.Head, p.present.Head, proposed.Title, proposed.Body}
	for _, commit := range p.commits {
		leaving = append(leaving, commit.tree, commit.message)
	}
	proposed.Fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(leaving, "\x00"))))
	return proposed, nil
}

var webAddress = lazy.Regexp(`https?://\S+`)

// openPullRequest runs gh, and fills in what it answers.
func (p *plan) openPullRequest(ctx context.Context, proposed *view.Proposed) error {
	const timeout = 2 * time.Minute
	body, err := os.CreateTemp("", "stepseal-pr-*.md")
	if err != nil {
		return err
	}
	defer os.Remove(body.Name())
	_, err = body.WriteString(proposed.Body)
	if err := errors.Join(err, body.Close()); err != nil {
		return err
	}

	command := fmt.Sprintf("gh pr create --head %s --base %s --title %s --body-file - <%s",
		shell.Quote(proposed.Head), shell.Quote(proposed.Into), shell.Quote(proposed.Title), shell.Quote(body.Name()))
	ran := check.Run(ctx, check.Spec{Command: command, Dir: p.w.Root, Env: p.call.Env, Timeout: timeout})
	output := strings.TrimSpace(p.call.Cleaner(&p.task).Clean(ran.Output))
	proposed.Existed = ran.Exit != 0 && strings.Contains(output, "already exists")
	if ran.Exit != 0 && !proposed.Existed {
		return fault.New(fault.Failed, "%s was pushed, but gh did not open the pull request: %s", proposed.Branch, strings.TrimSpace(ran.Problem+" "+output)).
			Try("put that right and repeat the command")
	}
	// gh may also print the address of its own next release.
	for _, address := range webAddress().FindAllString(output, -1) {
		if proposed.URL == "" || strings.Contains(address, "/pull/") {
			proposed.URL = address
		}
	}
	return nil
}

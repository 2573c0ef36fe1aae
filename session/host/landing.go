package host

import (
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
)

func addLandingMethods(m methodTable) {
	handle(m, api.WorktreeList, func(ctx context.Context, r *request, _ api.None) ([]view.Checkout, error) {
		return checkout.List(ctx, r.ctl, r.Call)
	})
	handle(m, api.TaskDescribe, func(_ context.Context, r *request, withPrompts bool) (view.PullRequest, error) {
		return land.Describe(r.ctl, r.Call, withPrompts)
	})
	handleOnce(m, api.WorktreeAdd, checkVersion(addWorktree))
	handleOnce(m, api.WorktreeRemove, checkVersion(removeWorktree))

	handleOnce(m, api.TaskCommit, func(ctx context.Context, r *request, p api.CommitParams) (view.Committed, error) {
		r.enterTasksWorktree(ctx)
		if !p.DryRun {
			r.awaitProofs(ctx)
		}
		return land.Commit(ctx, r.ctl, r.Call, land.CommitOptions(p))
	})
	handleOnce(m, api.TaskLand, landTask)
	handleOnce(m, api.TaskPropose, func(ctx context.Context, r *request, p api.ProposeParams) (view.Proposed, error) {
		r.enterTasksWorktree(ctx)
		r.awaitProofs(ctx)
		return land.Propose(ctx, r.ctl, r.Call, land.ProposeOptions(p))
	})
}

func landTask(ctx context.Context, r *request, p api.LandParams) (view.Landed, error) {
	r.enterTasksWorktree(ctx)
	if !p.DryRun {
		r.awaitProofs(ctx)
	}
	landed, err := r.host.lander.Land(ctx, r.Call, land.Options{Into: p.Into, Squash: p.Squash, DryRun: p.DryRun, Replaces: p.Replaces})
	if err != nil || !p.Finish || p.DryRun || landed.Stopped != nil || !landed.Complete {
		return landed, err
	}

	// The work has landed whatever happens now, so a task that cannot be finished is only remarked on.
	verdict, err := r.host.verifier.Done(ctx, r.Call.ForTask(landed.Task), false)
	if err == nil {
		err = verdict.Err()
	}
	landed.Finished = err == nil
	if err != nil {
		landed.Complete = false
		landed.Remarks = append(landed.Remarks, "The task stays open: "+fault.From(err).Message+".")
	}
	return landed, nil
}

// awaitProofs gives a run that may still show a seal to be proven a short time to end,
// because a commit records the proof for good. After that, the weaker proof stands.
func (r *request) awaitProofs(ctx context.Context) {
	const maxWait, interval = 10 * time.Second, 20 * time.Millisecond
	if !r.Call.Actor.IsPerson() || !r.host.verifier.Proving() {
		return
	}
	r.Call.Progressf("waiting for the proof of a seal")
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	for ctx.Err() == nil && r.host.verifier.Proving() {
		time.Sleep(interval)
	}
}

// enterTasksWorktree moves a request that names another worktree's task to that worktree, where the task's branch is.
func (r *request) enterTasksWorktree(ctx context.Context) {
	if r.Call.Task == 0 {
		return
	}
	records, _ := r.ctl.Records.WorktreesOn(r.Call.Task) // Without them, the request stays where it is.
	if slices.ContainsFunc(records, func(record control.WorktreeRecord) bool { return record.ID == r.Call.Worktree.ID }) {
		return
	}
	for _, record := range records {
		if w, ok := record.Open(ctx, r.Call.Worktree); ok {
			r.Call.Worktree = w
			r.enterWorktree(ctx)
			return
		}
	}
}

func addWorktree(ctx context.Context, r *request, p api.WorktreeParams) (added api.AddedWorktree, err error) {
	start := api.SwitchParams{StartParams: p.StartParams, Message: p.Prompt}
	wantsAgent := p.Harness != "" || p.Prompt != ""
	if err := r.Call.Actor.MustBePerson("add a worktree"); err != nil {
		return added, err
	}
	if r.ConfigErr != nil {
		return added, r.ConfigErr
	}
	if wantsAgent {
		if err := r.CheckStart(start); err != nil {
			return added, err
		}
	}
	settings := r.Config.Worktree
	w, made, err := checkout.Add(ctx, r.ctl, r.Call, checkout.AddOptions{Name: p.Name, From: p.From, Copy: settings.Copy, Setup: settings.Setup})
	added.Checkout = made
	if err != nil || !wantsAgent {
		return added, err
	}

	r.Call = r.Call.In(w).ForTask(0)
	r.Dir = w.Root
	r.enterWorktree(ctx)
	switched, err := r.worktree.supervisor.Switch(ctx, &r.Caller, start)
	if err != nil {
		return added, fault.New(fault.From(err).Code, "the worktree %s was made, but its agent did not start: %v", w.Root, err).
			Try("run `stepseal` there")
	}
	added.Session = &switched.Session
	if c, ok := r.ctl.ActiveTask(r.Call); ok {
		added.Task = &c.ID
		added.Title = c.Title
	}
	return added, nil
}

func removeWorktree(ctx context.Context, r *request, p api.RemoveParams) (view.RemovedCheckout, error) {
	stopAgents := func(w *workspace.Worktree) error {
		open := r.host.worktrees.get(w.ID)
		switch {
		case open == nil:
			return nil
		case open.hasRunningRounds():
			return fault.New(fault.Conflict, "an unattended run is going on in %s", w.Root).Try("end it with `stepseal run stop` there")
		case open.hasRunningSession() && !p.Force && !p.StopAgent:
			return fault.New(fault.Conflict, "an agent is running in %s", w.Root).Try("end it with `stepseal session stop` there, or add --force")
		case open.supervisor.Session() == nil:
			return nil
		}
		_, err := open.supervisor.Stop(&r.Caller)
		return err
	}
	options := checkout.RemoveOptions{Name: p.Name, Force: p.Force, DryRun: p.DryRun, Copy: r.Config.Worktree.Copy, StopAgents: stopAgents}
	return checkout.Remove(ctx, r.ctl, r.Call, options)
}

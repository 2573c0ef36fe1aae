// Package checkout makes, lists and removes the worktrees that agents work in side by
// side. It also knows which branch each one lands in, and what has landed.
package checkout

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// List describes every worktree of the repository, whoever made it. The main one is first.
func List(ctx context.Context, ctl *control.Controller, call *control.Call) ([]view.Checkout, error) {
	checkouts, err := workspace.Checkouts(ctx, call.Worktree)
	var list []view.Checkout
	for i, checkout := range checkouts {
		list = append(list, describe(ctl, checkout, i == 0))
	}
	return list, err
}

func describe(ctl *control.Controller, checkout workspace.Checkout, isMain bool) view.Checkout {
	described := view.Checkout{Name: filepath.Base(checkout.Root), Path: checkout.Root, Branch: checkout.Branch, Main: isMain}
	if checkout.Worktree == nil {
		described.Missing = !isMain // A bare repository is listed as the main worktree.
		return described
	}
	record, _ := ctl.Records.Worktree(checkout.Worktree.ID) // Without its record, the worktree is still listed.
	if record.Branch != "" {
		described.Name = record.Branch
	}
	described.Target = record.Target
	described.Port = record.Port
	if c, ok := ctl.Records.Contract(record.Task); ok {
		described.Task = &c.ID
		described.Title = c.Title
	}
	return described
}

// Environment returns environ with the PORT of a worktree, if it has one.
func Environment(ctl *control.Controller, w *workspace.Worktree, environ []string) []string {
	record, _ := ctl.Records.Worktree(w.ID) // A request that needs the record reports that it cannot be read.
	if record.Port == 0 {
		return environ
	}
	others := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool { return strings.HasPrefix(entry, "PORT=") })
	return append(others, "PORT="+strconv.Itoa(record.Port))
}

// Target returns the branch that the work on a worktree's branch lands in. That is the
// branch asked for, else the one that the worktree was made from, else the project's default branch.
func Target(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, branch, asked string) (string, error) {
	if asked != "" {
		if asked != branch && !workspace.HasBranch(ctx, w, asked) {
			return "", fault.New(fault.NotFound, "there is no local branch %q", asked).Try("`git branch` lists them")
		}
		return asked, nil
	}
	record, err := ctl.Records.Worktree(w.ID)
	if err != nil {
		return "", err
	}
	if record.Target != "" && !workspace.HasBranch(ctx, w, record.Target) {
		return "", fault.New(fault.NotFound, "this worktree was made from %s, which no longer exists", record.Target).Try("name the target with --into BRANCH")
	}
	if record.Target != "" {
		return record.Target, nil
	}
	if name := workspace.DefaultBranch(ctx, w); name != "" {
		return name, nil
	}
	checkouts, err := workspace.Checkouts(ctx, w)
	if err != nil {
		return "", err
	}
	if checkouts[0].Branch == "" {
		return "", fault.New(fault.Usage, "there is no default branch").Try("name the target with --into BRANCH")
	}
	return checkouts[0].Branch, nil
}

// Landing records that a task's branch was to be landed. It happened if the target has Commit.
type Landing struct {
	Task string // the task's global id
	// Commit is what the target was to be moved to, and Tip is where the task's branch was.
	Commit, Tip string
}

// landedRefs comes between a task's refs and the commit of a landing. That ref points to the tip.
const landedRefs = "landed/"

// RecordLanding stores a task's landing.
func RecordLanding(ctx context.Context, w *workspace.Worktree, c *contract.Contract, landing Landing) error {
	return w.SetRef(ctx, control.RefPrefix(c)+landedRefs+landing.Commit, landing.Tip)
}

// Landings lists the landings of every task, in no order.
func Landings(ctx context.Context, w *workspace.Worktree) ([]Landing, error) {
	refs, err := w.Refs(ctx, workspace.Namespace)
	var all []Landing
	for ref, tip := range refs {
		if uid, commit, ok := strings.Cut(strings.TrimPrefix(ref, workspace.Namespace), "/"+landedRefs); ok {
			all = append(all, Landing{Task: uid, Commit: commit, Tip: tip})
		}
	}
	return all, err
}

package remote

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// PullOptions says which task to take, and from where.
type PullOptions struct {
	Remote  string
	Select  string // the start of a task's global id, or words of its title
	Restore bool   // also merge its files into the working tree
}

// Pull takes a task from a remote and makes it current. Changes that were made
// here meanwhile are replayed on top. It changes no file unless it is to restore.
func Pull(ctx context.Context, ctl *control.Controller, call *control.Call, opts PullOptions) (view.Pulled, error) {
	if err := call.Actor.MustBePerson("pull a task"); err != nil {
		return view.Pulled{}, err
	}
	// A pull needs no local task, unless the call names one.
	local, err := ctl.ExpectedTask(call)
	if err != nil && (call.Task != 0 || call.Expect != nil) {
		return view.Pulled{}, err
	}
	remote, err := workspace.OpenRemote(ctx, call.Worktree, opts.Remote, call.Env)
	if err != nil {
		return view.Pulled{}, err
	}
	chosen, others, err := chooseTask(ctx, call, remote, &local, opts.Select)
	if err != nil {
		return view.Pulled{}, err
	}
	isTooShallow, err := workspace.NeedsDeepening(ctx, call.Worktree, chosen.Chain)
	if err != nil {
		return view.Pulled{}, err
	}
	if isTooShallow {
		return view.Pulled{}, fault.New(fault.Conflict,
			"this clone is shallow, and lacks the history that it shares with task %s; nothing was pulled", chosen).
			Try("deepen it with `git fetch --unshallow`, and pull again")
	}

	pulled := view.Pulled{Remote: remote.Name, OtherTasks: others}
	c, err := storeBundle(ctx, ctl, call, remote, chosen, &pulled)
	if err != nil {
		return view.Pulled{}, err
	}
	call = call.ForTask(c.ID)
	if opts.Restore {
		merged, err := RestorePulled(ctx, ctl, call)
		if err != nil {
			cause := fault.From(err)
			return view.Pulled{}, fault.New(cause.Code, "task %s was pulled, but its files were not restored: %v", c.ID, cause).
				Try("%s", cause.Hint)
		}
		pulled.Restored = &merged
	}
	if err := previewRestore(ctx, ctl, call, &c, chosen.bundle, &pulled); err != nil {
		return view.Pulled{}, err
	}

	state, err := ctl.Refresh(ctx, call)
	if err != nil {
		return view.Pulled{}, err
	}
	pulled.Task = state.Task
	pulled.Drift = state.Drift
	return pulled, nil
}

// remoteTask is a task that a remote has.
type remoteTask struct {
	*bundle
	ref, commit string
}

func (t remoteTask) String() string {
	return fmt.Sprintf("%.8s (%s)", t.Contract.UID, redact.Line(t.Contract.Title))
}

// chooseTask takes the task that is asked for, else the local one if it is open,
// else the only open one. It also names the other open tasks. A damaged ref
// stops only the pull of the task that it belongs to.
func chooseTask(ctx context.Context, call *control.Call, remote *workspace.Remote, local *contract.Contract, selector string) (chosen remoteTask, others []string, err error) {
	refs := remote.Refs(remoteRefPrefix)
	localRef := remoteRefPrefix + local.UID
	isLocalOnRemote := local.IsOpen() && refs[localRef] != ""
	onlyLocal := selector == "" && (call.Task != 0 || isLocalOnRemote)

	var all []remoteTask
	var damaged []error
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		b, err := fetchBundle(ctx, call, remote, ref, refs[ref])
		switch {
		case err == nil:
			all = append(all, remoteTask{bundle: b, ref: ref, commit: refs[ref]})
		case ctx.Err() != nil, onlyLocal && ref == localRef:
			return chosen, nil, err
		default:
			damaged = append(damaged, err)
		}
	}

	matches := matchTasks(all, local, selector, onlyLocal)
	for i, err := range damaged {
		if len(matches) == 0 && i == len(damaged)-1 {
			return chosen, nil, err // The task that was meant is probably a damaged one.
		}
		call.Progressf("warning: %v", err)
	}
	switch {
	case len(all) == 0, len(matches) == 0 && onlyLocal:
		return chosen, nil, fault.New(fault.NotFound, "%s has no such task, or none at all", remote.Name).
			Try("run `stepseal push` in the clone that has it")
	case len(matches) == 0:
		return chosen, nil, fault.New(fault.NotFound, "%s has no task that %q names", remote.Name, selector).
			Try("--select one of %s", contract.Join(all))
	case len(matches) > 1:
		return chosen, nil, fault.New(fault.Usage, "%s has several tasks; nothing was pulled", remote.Name).
			Try("--select one of %s", contract.Join(matches))
	}

	chosen = matches[0]
	for _, task := range all {
		if task.ref != chosen.ref && task.Contract.IsOpen() {
			others = append(others, task.String())
		}
	}
	return chosen, others, nil
}

// matchTasks tries filters from the strictest to the loosest, and returns the
// tasks that pass the first filter that any task passes.
func matchTasks(all []remoteTask, local *contract.Contract, selector string, onlyLocal bool) []remoteTask {
	const minIDPrefix = 4
	type filter func(*contract.Contract) bool
	isLocal := func(c *contract.Contract) bool { return c.UID == local.UID }
	selector = strings.ToLower(selector)

	var filters []filter
	switch {
	case onlyLocal:
		filters = []filter{isLocal}
	case selector != "":
		filters = []filter{
			func(c *contract.Contract) bool { return strings.ToLower(c.Title) == selector },
			func(c *contract.Contract) bool {
				return len(selector) >= minIDPrefix && strings.HasPrefix(c.UID, selector)
			},
			func(c *contract.Contract) bool { return strings.Contains(strings.ToLower(c.Title), selector) },
		}
	default:
		filters = []filter{(*contract.Contract).IsOpen, isLocal, func(*contract.Contract) bool { return true }}
	}

	for _, passes := range filters {
		matches := slices.DeleteFunc(slices.Clone(all), func(task remoteTask) bool { return !passes(&task.Contract) })
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

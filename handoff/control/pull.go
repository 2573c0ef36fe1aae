package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Pulling says which task to take, and from where.
type Pulling struct {
	Remote  string
	Select  string // the start of a task's global id, or words of its title
	Restore bool   // also merge its files into the working tree
}

// offer is a task on a remote.
type offer struct {
	*parcel
	ref, commit string
}

func (o offer) String() string {
	return fmt.Sprintf("%.8s (%s)", o.Contract.UID, redact.Line(o.Contract.Title))
}

// Pull takes a task from a remote and makes it current. Changes made here
// meanwhile are replayed on top. It changes no file unless it is to restore.
func (ctl *Controller) Pull(ctx context.Context, call *Call, how Pulling) (view.Pulled, error) {
	if err := call.Actor.MustBePerson("pull a task"); err != nil {
		return view.Pulled{}, err
	}
	here, err := ctl.expected(call)
	if err != nil && (call.Task != 0 || call.Expect != nil) {
		return view.Pulled{}, err
	}
	remote, err := call.Worktree.Remote(ctx, how.Remote, call.Env)
	if err != nil {
		return view.Pulled{}, err
	}
	chosen, others, err := choose(ctx, call, remote, &here, how.Select)
	if err != nil {
		return view.Pulled{}, err
	}
	pulled := view.Pulled{Remote: remote.Name, Others: others}
	c, err := ctl.takeIn(ctx, call, remote, chosen, &pulled)
	if err != nil {
		return view.Pulled{}, err
	}
	call = call.following(c.ID)
	if how.Restore {
		merged, err := ctl.RestorePulled(ctx, call)
		if err != nil {
			e := fault.From(err)
			return view.Pulled{}, fault.New(e.Code, "task %s was pulled, but its files were not restored: %v", c.ID, e).Try("%s", e.Hint)
		}
		pulled.Restored = &merged
	}
	if err := ctl.arrive(ctx, call, &c, chosen, &pulled); err != nil {
		return view.Pulled{}, err
	}
	ctl.projectElsewhere(ctx, call, c.ID)
	state, err := ctl.Look(ctx, call)
	pulled.Task = state.Task
	pulled.Drift = state.Drift
	return pulled, err
}

// choose takes the task that is asked for, else the current one if it is open,
// else the only open one. A damaged ref stops only the task that it belongs to.
func choose(ctx context.Context, call *Call, remote *workspace.Remote, here *contract.Contract, selector string) (chosen offer, others []string, err error) {
	refs := remote.Refs(remotePrefix)
	sticks := selector == "" && (call.Task != 0 || here.Open() && refs[remotePrefix+here.UID] != "")
	var all, wanted []offer
	var damage error
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		p, err := fetchParcel(ctx, call.Worktree, remote, ref, refs[ref])
		switch {
		case err != nil && (ctx.Err() != nil || sticks && ref == remotePrefix+here.UID):
			return chosen, nil, err
		case err != nil:
			if damage != nil {
				call.say("warning: %v", damage)
			}
			damage = err
		default:
			all = append(all, offer{p, ref, refs[ref]})
		}
	}
	wanted = narrow(all, here, selector, sticks)
	if len(wanted) == 0 && damage != nil {
		return chosen, nil, damage
	} else if damage != nil {
		call.say("warning: %v", damage)
	}
	switch {
	case len(all) == 0, len(wanted) == 0 && sticks:
		return chosen, nil, fault.New(fault.NotFound, "%s has no such task, or none at all", remote.Name).Try("run `stepseal push` in the clone that has it")
	case len(wanted) == 0:
		return chosen, nil, fault.New(fault.NotFound, "%s has no task that %q names", remote.Name, selector).Try("--select one of %s", contract.Join(all))
	case len(wanted) > 1:
		return chosen, nil, fault.New(fault.Usage, "%s has several tasks; nothing was pulled", remote.Name).Try("--select one of %s", contract.Join(wanted))
	}
	for _, o := range all {
		if o.ref != wanted[0].ref && o.Contract.Open() {
			others = append(others, o.String())
		}
	}
	return wanted[0], others, nil
}

func narrow(all []offer, here *contract.Contract, selector string, sticks bool) []offer {
	selector = strings.ToLower(selector)
	tests := []func(c *contract.Contract) bool{
		(*contract.Contract).Open,
		func(c *contract.Contract) bool { return c.UID == here.UID },
		func(*contract.Contract) bool { return true },
	}
	if sticks {
		tests = tests[1:2]
	} else if selector != "" {
		tests = []func(c *contract.Contract) bool{
			func(c *contract.Contract) bool { return strings.ToLower(c.Title) == selector },
			func(c *contract.Contract) bool { return len(selector) >= 4 && strings.HasPrefix(c.UID, selector) },
			func(c *contract.Contract) bool { return strings.Contains(strings.ToLower(c.Title), selector) },
		}
	}
	for _, test := range tests {
		if found := slices.DeleteFunc(slices.Clone(all), func(o offer) bool { return !test(&o.Contract) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// merging is the working tree with a pulled task's files merged in.
type merging struct {
	snap        workspace.Snapshot
	own, shared string // the two lines
	tree        string
	conflicts   []string
	changes     []workspace.Change
}

func planMerge(ctx context.Context, w *workspace.Worktree, c *contract.Contract) (m merging, err error) {
	refs, err := w.Refs(ctx, refPrefix(c))
	if err != nil {
		return m, err
	}
	m.shared = refs[sharedRef(c)]
	if m.shared == "" {
		return m, fault.New(fault.Usage, "task %s has not been pulled", c.ID).Try("run `stepseal pull`")
	}
	m.snap, err = snapshot(ctx, w)
	if err != nil {
		return m, err
	}
	m.own, err = extendLine(ctx, w, refs[lineRef(c, w)], m.snap)
	if err != nil {
		return m, err
	}
	m.tree, m.conflicts, err = w.MergeCommits(ctx, m.own, m.shared, m.snap.Omit)
	if err != nil {
		return m, err
	}
	m.changes, err = w.Diff(ctx, m.snap.Tree, m.tree)
	return m, err
}

// arrive says what restoring would do. If that is nothing, the work is here
// already, and a checkpoint moves the task to this branch.
func (ctl *Controller) arrive(ctx context.Context, call *Call, c *contract.Contract, o offer, pulled *view.Pulled) error {
	m, err := planMerge(ctx, call.Worktree, c)
	if err != nil {
		return err
	}
	pulled.Restorable = files(c, m.changes)
	if head := o.Checkpoints[len(o.Checkpoints)-1].Head; head != "" && !call.Worktree.Contains(ctx, m.snap.Head, head) {
		pulled.Ahead = head
	}
	latest, err := ctl.store.LastCheckpoint(c.ID)
	if err == nil && len(m.changes) == 0 && otherBranch(latest, m.snap) {
		_, err = ctl.Checkpoint(ctx, call, "taken up on "+view.BranchName(m.snap.Branch))
	}
	return err
}

// RestorePulled merges the files of a pulled task into the working tree, after
// a checkpoint of the present. Work done here stays; where the two sides
// disagree, a file gets git's conflict markers.
func (ctl *Controller) RestorePulled(ctx context.Context, call *Call) (merged view.Merged, err error) {
	if err := call.Actor.MustBePerson("restore a checkpoint"); err != nil {
		return merged, err
	}
	release, err := ctl.takeTurn(ctx, call)
	if err != nil {
		return merged, err
	}
	defer release()
	c, latest, err := ctl.taskAndCheckpoint(call)
	if err != nil {
		return merged, err
	}
	w := call.Worktree
	call = call.following(c.ID)
	m, err := planMerge(ctx, w, &c)
	if err != nil {
		return merged, err
	}
	line, err := w.Join(ctx, m.tree, "stepseal: two working trees", m.own, m.shared)
	if err != nil {
		return merged, err
	}
	if w.Contains(ctx, m.own, m.shared) {
		return merged, nil
	}
	if len(m.changes) > 0 {
		saved, err := ctl.Checkpoint(ctx, call, "before restoring pulled work")
		if err != nil {
			return merged, err
		}
		ctx = context.WithoutCancel(ctx)
		merged.Saved = saved.ID
		merged.Files = files(&c, m.changes)
		if err := w.SetRef(ctx, undoRef(&c, w, saved.ID.String()), m.own); err != nil {
			return merged, err
		}
		if err := w.Restore(ctx, m.snap, m.tree); err != nil {
			return merged, err
		}
	}
	for _, name := range m.conflicts {
		merged.Conflicts = append(merged.Conflicts, contract.Path(name))
	}
	if err := w.SetRef(ctx, lineRef(&c, w), line); err != nil {
		return merged, err
	}
	if len(m.changes) > 0 || latest.Tree != m.tree || otherBranch(latest, m.snap) { // Drift starts afresh, on this branch.
		_, err = ctl.Checkpoint(ctx, call, "pulled work restored")
	}
	return merged, err
}

package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Pushing says where a task goes, and with what.
type Pushing struct {
	Remote  string
	Prompts bool
	DryRun  bool
}

// shipment is one push.
type shipment struct {
	parcel
	w       *workspace.Worktree
	remote  *workspace.Remote
	ref     string
	snap    workspace.Snapshot
	refs    map[string]string // the task's own, in this clone
	own     string            // the worktree's line, which the parcel's may go beyond
	trees   []string          // those that the contract cites
	movedOn bool              // snap is a checkpoint, and own does not describe the worktree
}

// Push sends a task to a remote, unless the remote has a parcel of it that this
// clone has not taken in. It says what will leave before anything does.
func (ctl *Controller) Push(ctx context.Context, call *Call, how Pushing) (view.Pushed, error) {
	if err := call.Actor.MustBePerson("push a task"); err != nil {
		return view.Pushed{}, err
	}
	c, err := ctl.expected(call)
	if err != nil {
		return view.Pushed{}, err
	}
	call = call.following(c.ID)
	s, err := ctl.prepareShipment(ctx, call, &c, how.Remote)
	if err != nil {
		return view.Pushed{}, err
	}
	line, err := ctl.lineFor(ctx, call, s, &c, how.DryRun)
	if err != nil {
		return view.Pushed{}, err
	}
	s.parcel, err = ctl.gather(call, how.Prompts)
	if err != nil {
		return view.Pushed{}, err
	}
	s.Line = line
	commit, same, err := s.commit(ctx)
	if err != nil {
		return view.Pushed{}, err
	}
	pushed, err := s.manifest(ctx, commit)
	pushed.DryRun = how.DryRun
	pushed.UpToDate = same
	if err != nil || how.DryRun || same {
		return pushed, err
	}
	for _, line := range pushed.Manifest() {
		call.say("%s", line)
	}
	if err := s.remote.Swap(ctx, s.ref, commit); errors.Is(err, workspace.ErrMoved) {
		return view.Pushed{}, overtaken(&c, s.remote)
	} else if err != nil {
		return view.Pushed{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if !s.movedOn {
		err = s.w.SetRef(ctx, lineRef(&c, s.w), s.own)
	}
	return pushed, errors.Join(err, remember(ctx, s.w, &c, commit, s.Line))
}

func overtaken(c *contract.Contract, remote *workspace.Remote) error {
	return fault.New(fault.Conflict, "someone else has pushed task %s to %s first; nothing was pushed, and your work is kept", c.ID, remote.Name).
		Try("run `stepseal pull %s --restore`, which replays your changes on top of theirs, then push again", remote.Name)
}

// prepareShipment reads the remote, and refuses to go on unless this clone has all of it.
func (ctl *Controller) prepareShipment(ctx context.Context, call *Call, c *contract.Contract, remote string) (s *shipment, err error) {
	s = &shipment{w: call.Worktree, ref: remotePrefix + c.UID}
	s.remote, err = s.w.Remote(ctx, remote, call.Env)
	if err != nil {
		return nil, err
	}
	s.refs, err = s.w.Refs(ctx, refPrefix(c))
	if err != nil {
		return nil, err
	}
	if there := s.remote.Refs(s.ref)[s.ref]; there != "" {
		theirs, err := fetchParcel(ctx, s.w, s.remote, s.ref, there)
		if err != nil {
			return nil, err
		}
		log, err := ctl.store.Events(c.ID, 0)
		if err != nil {
			return nil, err
		}
		// A store recovered from a backup may be older than the refs.
		if !s.w.Contains(ctx, s.refs[parcelRef(c)], there) || !contract.Covers(log, theirs.Log) {
			return nil, overtaken(c, s.remote)
		}
	}
	s.snap, err = snapshot(ctx, s.w)
	return s, err
}

// commit packs the parcel. same says that the remote holds just this already.
func (s *shipment) commit(ctx context.Context) (commit string, same bool, err error) {
	content, err := json.Marshal(s.parcel)
	if err != nil {
		return "", false, err
	}
	if len(content) > maxParcel {
		return "", false, fault.New(fault.Usage, "the task and its log are over the limit of 128 MiB").Try("carry on in a new task")
	}
	s.trees, err = citedTrees(ctx, s.w, &s.Contract)
	if err != nil {
		return "", false, err
	}
	tree, err := s.w.Pack(ctx, parcelFile, content, s.trees)
	if err != nil {
		return "", false, err
	}
	there := s.remote.Refs(s.ref)[s.ref]
	if there != "" {
		if had, err := s.w.TreeOf(ctx, there); err == nil && had == tree {
			return there, true, nil
		}
	}
	// The random word sets two racers' commits apart, even if all else is equal.
	message := fmt.Sprintf("stepseal: task %s at version %d\n\n%s\n", s.Contract.UID, s.Contract.Version, rand.Text())
	// No other parcel is a parent: one that went to another remote may hold prompts.
	commit, err = s.w.Join(ctx, tree, message, append([]string{there}, s.commits()...)...)
	return commit, false, err
}

// commits are those of the files that the parcel takes along.
func (s *shipment) commits() []string {
	commits := []string{s.Line}
	for _, cp := range s.Checkpoints {
		commits = append(commits, cp.Commit)
	}
	return commits
}

func (s *shipment) manifest(ctx context.Context, commit string) (view.Pushed, error) {
	c := &s.Contract
	pushed := view.Pushed{
		Task: c.ID, UID: c.UID, Title: c.Title, Version: c.Version, Remote: s.remote.Name, Ref: s.ref,
		Evidence: len(s.Evidence), Prompts: len(s.Prompts), FromPrompt: startsFromPrompt(s.Log), Skipped: skipped(s.snap),
	}
	for _, cp := range s.Checkpoints {
		pushed.Checkpoints = append(pushed.Checkpoints, cp.ID)
	}
	head, err := s.w.TreeOf(ctx, s.snap.Head)
	if err != nil {
		return pushed, err
	}
	changes, err := s.w.Diff(ctx, head, s.snap.Tree)
	if err != nil {
		return pushed, err
	}
	present := map[string]bool{}
	for _, ch := range changes {
		present[ch.Blob] = true
		if ch.Blob != "" {
			pushed.Uncommitted = append(pushed.Uncommitted, contract.Path(ch.Path).String())
		}
	}
	pushed.Commits, err = s.remote.Unpushed(ctx, commit)
	if err != nil {
		return pushed, err
	}
	loose, err := s.remote.Loose(ctx, append(s.commits(), s.trees...), pushed.Commits)
	for blob, path := range loose {
		if !present[blob] {
			pushed.Earlier = append(pushed.Earlier, contract.Path(path).String())
		}
	}
	slices.Sort(pushed.Earlier)
	pushed.Earlier = slices.Compact(pushed.Earlier)
	return pushed, err
}

func startsFromPrompt(log []contract.Event) bool {
	create, ok := log[0].Change.Op.(*contract.Create)
	return ok && create.FromPrompt
}

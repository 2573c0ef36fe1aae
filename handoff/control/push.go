package control

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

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
	s, err := prepare(ctx, call, &c, how.Remote)
	if err != nil {
		return view.Pushed{}, err
	}
	line, err := ctl.lineFor(ctx, call, s, &c, how.DryRun)
	if err != nil {
		return view.Pushed{}, err
	}
	if s.parcel, err = ctl.gather(call, how.Prompts); err != nil {
		return view.Pushed{}, err
	}
	s.Line = line
	commit, same, err := s.commit(ctx)
	if err != nil {
		return view.Pushed{}, err
	}
	pushed, err := s.manifest(ctx, commit)
	if pushed.DryRun, pushed.UpToDate = how.DryRun, same; err != nil || how.DryRun || same {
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
	refs := map[string]string{parcelRef(&c): commit, sharedRef(&c): s.Line}
	if !s.movedOn {
		refs[lineRef(&c, s.w)] = s.own
	}
	return pushed, s.w.SetRefs(context.WithoutCancel(ctx), refs)
}

func overtaken(c *contract.Contract, remote *workspace.Remote) error {
	return fault.New(fault.Conflict, "someone else has pushed task %s to %s first; nothing was pushed, and your work is kept", c.ID, remote.Name).
		Try("run `stepseal pull %s --restore`, which replays your changes on top of theirs, then push again", remote.Name)
}

// prepare reads the remote, and refuses to go on unless this clone has all of it.
func prepare(ctx context.Context, call *Call, c *contract.Contract, remote string) (s *shipment, err error) {
	s = &shipment{w: call.Worktree, ref: remotePrefix + c.UID}
	if s.remote, err = s.w.Remote(ctx, remote, call.Env); err != nil {
		return nil, err
	}
	if s.refs, err = s.w.Refs(ctx, refPrefix(c)); err != nil {
		return nil, err
	}
	if there := s.remote.Refs(s.ref)[s.ref]; there != "" && !s.w.Contains(ctx, s.refs[parcelRef(c)], there) {
		if _, err := fetchParcel(ctx, s.w, s.remote, s.ref, there); err != nil {
			return nil, err
		}
		return nil, overtaken(c, s.remote)
	}
	s.snap, err = snapshot(ctx, s.w)
	return s, err
}

// lineFor returns the commit of the files to send, and checkpoints them. Work that
// was pulled but never restored is merged in, so that a push never takes it back.
func (ctl *Controller) lineFor(ctx context.Context, call *Call, s *shipment, c *contract.Contract, dryRun bool) (line string, err error) {
	own, shared := s.refs[lineRef(c, s.w)], s.refs[sharedRef(c)]
	place, errPlace := ctl.store.Place(s.w.ID)
	latest, errLatest := ctl.store.LastCheckpoint(c.ID)
	if err := errors.Join(errPlace, errLatest); err != nil {
		return "", err
	}
	// Once the worktree has gone on to other work, the latest checkpoint stands for it.
	if s.movedOn = (place.Task != c.ID || !c.Open()) && s.snap.Tree != latest.Tree; s.movedOn {
		s.snap = workspace.Snapshot{Tree: latest.Tree, Head: latest.Head}
	}
	if s.own, err = extendLine(ctx, s.w, own, s.snap); err != nil {
		return "", err
	}
	switch {
	case shared == "" || s.w.Contains(ctx, s.own, shared):
		if !dryRun && !s.movedOn {
			err = ctl.Preserve(ctx, call, "pushed to "+s.remote.Name)
		}
		return s.own, err
	case s.w.Contains(ctx, shared, s.own):
		return shared, nil
	}
	tree, conflicts, err := s.w.MergeCommits(ctx, s.own, shared, s.snap.Omit)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict, "the files here conflict with pulled work that was never restored, in %s; nothing was pushed", contract.Path(conflicts[0])).
			Try("run `stepseal pull %s --restore`, resolve the conflicts, then push again", s.remote.Name)
	}
	return s.w.Join(ctx, tree, "stepseal: two working trees", s.own, shared)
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
	trees, err := citedTrees(ctx, s.w, &s.Contract)
	if err != nil {
		return "", false, err
	}
	tree, err := s.w.Pack(ctx, parcelFile, content, trees)
	if err != nil {
		return "", false, err
	}
	if there := s.remote.Refs(s.ref)[s.ref]; there != "" {
		if had, err := s.w.TreeOf(ctx, there); err == nil && had == tree {
			return there, true, nil
		}
	}
	parents := []string{s.refs[parcelRef(&s.Contract)], s.Line}
	for _, cp := range s.Checkpoints {
		parents = append(parents, cp.Commit)
	}
	// The random word sets two racers' commits apart, even if all else is equal.
	message := fmt.Sprintf("stepseal: task %s at version %d\n\n%s\n", s.Contract.UID, s.Contract.Version, rand.Text())
	commit, err = s.w.Join(ctx, tree, message, parents...)
	return commit, false, err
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
	for _, ch := range changes {
		if ch.Blob != "" {
			pushed.Uncommitted = append(pushed.Uncommitted, contract.Path(ch.Path).String())
		}
	}
	pushed.Commits, err = s.remote.Unpushed(ctx, commit)
	return pushed, err
}

func startsFromPrompt(log []contract.Event) bool {
	create, ok := log[0].Change.Op.(*contract.Create)
	return ok && create.FromPrompt
}

package remote

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// PushOptions says where a task goes, and with what.
type PushOptions struct {
	Remote  string
	Prompts bool
	DryRun  bool
}

// push is the state of one [Push].
type push struct {
	ctl      *control.Controller
	call     *control.Call
	worktree *workspace.Worktree
	task     contract.Contract // as it was when the push began

	remote       *workspace.Remote
	remoteRef    string
	remoteCommit string            // what remoteRef holds now; empty if it does not exist
	localRefs    map[string]string // the task's refs in this clone

	// files is the working tree or, if hasMovedOn, the task's latest checkpoint.
	files workspace.Snapshot
	// hasMovedOn says that the worktree has gone on to other work.
	hasMovedOn bool
	ownChain   string // the worktree's sync chain, extended with files

	bundle     bundle
	citedTrees []string
}

// Push sends a task to a remote, unless the remote has a bundle of it that this
// clone has not pulled. It says what will leave the machine before anything does.
func Push(ctx context.Context, ctl *control.Controller, call *control.Call, opts PushOptions) (view.Pushed, error) {
	if err := call.Actor.MustBePerson("push a task"); err != nil {
		return view.Pushed{}, err
	}
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Pushed{}, err
	}
	p := &push{ctl: ctl, call: call.ForTask(c.ID), worktree: call.Worktree, task: c, remoteRef: Ref(&c)}
	if err := p.readRemote(ctx, opts.Remote); err != nil {
		return view.Pushed{}, err
	}
	if err := p.chooseFiles(ctx); err != nil {
		return view.Pushed{}, err
	}
	chain, err := p.chainToSend(ctx, opts.DryRun)
	if err != nil {
		return view.Pushed{}, err
	}
	p.bundle, err = outgoingBundle(ctl, p.call, opts.Prompts)
	if err != nil {
		return view.Pushed{}, err
	}
	p.bundle.Chain = chain
	commit, err := p.commitBundle(ctx)
	if err != nil {
		return view.Pushed{}, err
	}

	pushed, err := p.describe(ctx, commit)
	if err != nil {
		return view.Pushed{}, err
	}
	pushed.DryRun = opts.DryRun
	pushed.UpToDate = commit == p.remoteCommit
	if pushed.DryRun || pushed.UpToDate {
		return pushed, nil
	}
	for _, line := range pushed.Manifest() {
		call.Progressf("%s", line)
	}
	return pushed, p.send(ctx, commit)
}

// readRemote refuses to go on unless this clone has all that the remote has of the task.
func (p *push) readRemote(ctx context.Context, name string) (err error) {
	p.remote, err = workspace.OpenRemote(ctx, p.worktree, name, p.call.Env)
	if err != nil {
		return err
	}
	p.localRefs, err = p.worktree.Refs(ctx, control.RefPrefix(&p.task))
	if err != nil {
		return err
	}
	p.remoteCommit = p.remote.Refs(p.remoteRef)[p.remoteRef]
	if p.remoteCommit == "" {
		return nil
	}

	theirs, err := fetchBundle(ctx, p.call, p.remote, p.remoteRef, p.remoteCommit)
	if err != nil {
		return err
	}
	log, err := p.ctl.Records.Events(p.task.ID, 0)
	if err != nil {
		return err
	}
	// The log is compared too, because a store that was recovered from a backup may be older than the refs.
	hasBundle := p.worktree.DescendsFrom(ctx, p.localRefs[control.BundleRef(&p.task)], p.remoteCommit)
	if !hasBundle || !contract.ContainsEvents(log, theirs.Log) {
		return p.overtakenError()
	}
	return nil
}

func (p *push) overtakenError() error {
	return fault.New(fault.Conflict, "someone else has pushed task %s to %s first; nothing was pushed, and your work is kept",
		p.task.ID, p.remote.Name).
		Try("run `stepseal pull %s --restore`, which replays your changes on top of theirs, then push again", p.remote.Name)
}

// chooseFiles decides which files stand for the task. They are the working tree
// unless that has gone on to other work. Then they are the latest checkpoint's.
func (p *push) chooseFiles(ctx context.Context) (err error) {
	p.files, err = tree.Snapshot(ctx, p.worktree)
	if err != nil {
		return err
	}
	record, err := p.ctl.Records.Worktree(p.worktree.ID)
	if err != nil {
		return err
	}
	checkpoints, err := p.ctl.Records.Checkpoints(p.task.ID)
	if err != nil {
		return err
	}
	isStillCurrent := record.Task == p.task.ID && p.task.IsOpen()
	if isStillCurrent || len(checkpoints) == 0 {
		return nil
	}

	latest := checkpoints[len(checkpoints)-1]
	var latestOwn contract.Checkpoint
	for _, cp := range checkpoints {
		if cp.From == "" {
			latestOwn = cp
		}
	}
	p.hasMovedOn = p.files.Tree != latest.Tree && p.files.Tree != latestOwn.Tree
	if !p.hasMovedOn {
		return nil
	}
	hasBothSides := latestOwn.ID != 0 && latest.From != ""
	if hasBothSides && !p.worktree.DescendsFrom(ctx, p.localRefs[ownChainRef(&p.task, p.worktree)], p.localRefs[sharedChainRef(&p.task)]) {
		return fault.New(fault.Conflict,
			"the files of task %s here were never merged with those pulled, and the worktree has gone on; nothing was pushed", p.task.ID).
			Try("run `stepseal checkpoint restore %s --task %s`, then `stepseal pull %s --restore --task %[2]s`, then push again",
				latestOwn.ID, p.task.ID, p.remote.Name)
	}
	p.files = tree.SnapshotAt(latest)
	return nil
}

// chainToSend returns the commit of the files to send, and checkpoints them. Work
// that was pulled but never restored is merged in, so that a push never undoes it.
func (p *push) chainToSend(ctx context.Context, isDryRun bool) (chain string, err error) {
	w := p.worktree
	p.ownChain, err = extendChain(ctx, w, p.localRefs[ownChainRef(&p.task, w)], p.files)
	if err != nil {
		return "", err
	}
	shared := p.localRefs[sharedChainRef(&p.task)]
	if shared == "" || w.DescendsFrom(ctx, p.ownChain, shared) {
		if isDryRun || p.hasMovedOn {
			return p.ownChain, nil
		}
		return p.ownChain, p.ctl.CheckpointIfChanged(ctx, p.call, "pushed to "+p.remote.Name)
	}
	if w.DescendsFrom(ctx, shared, p.ownChain) {
		return shared, nil
	}

	merged, conflicts, err := w.MergeCommits(ctx, p.ownChain, shared, p.files.Omit)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fault.New(fault.Conflict,
			"the files here conflict with pulled work that was never restored, in %s; nothing was pushed", contract.Path(conflicts[0])).
			Try("run `stepseal pull %s --restore`, resolve the conflicts, then push again", p.remote.Name)
	}
	return w.CommitWithParents(ctx, merged, mergeMessage, p.ownChain, shared)
}

// commitBundle returns the commit to push. That is the remote's own commit if
// the remote already holds exactly this bundle.
func (p *push) commitBundle(ctx context.Context) (string, error) {
	content, err := json.Marshal(p.bundle)
	if err != nil {
		return "", err
	}
	if len(content) > maxBundleBytes {
		return "", fault.New(fault.Usage, "the task and its log are over the limit of 128 MiB").Try("carry on in a new task")
	}
	c := &p.bundle.Contract
	p.citedTrees, err = citedTrees(ctx, p.worktree, c)
	if err != nil {
		return "", err
	}
	packed, err := workspace.WriteBundleTree(ctx, p.worktree, bundleFile, content, p.citedTrees)
	if err != nil {
		return "", err
	}
	if p.remoteCommit != "" {
		if theirs, err := p.worktree.TreeOf(ctx, p.remoteCommit); err == nil && theirs == packed {
			return p.remoteCommit, nil
		}
	}

	// The random word makes two racing pushes differ, even if all else is equal.
	message := fmt.Sprintf("stepseal: task %s at version %d\n\n%s\n", c.UID, c.Version, rand.Text())
	// No other bundle is a parent, because one that went to another remote may hold prompts.
	parents := append([]string{p.remoteCommit}, p.fileCommits()...)
	return p.worktree.CommitWithParents(ctx, packed, message, parents...)
}

// fileCommits lists the commits of the files that the bundle takes along.
func (p *push) fileCommits() []string {
	commits := []string{p.bundle.Chain}
	for _, cp := range p.bundle.Checkpoints {
		commits = append(commits, cp.Commit)
	}
	return commits
}

// send updates the remote's ref, and then records that here.
func (p *push) send(ctx context.Context, commit string) error {
	err := p.remote.CompareAndSwap(ctx, p.remoteRef, commit)
	if errors.Is(err, workspace.ErrRefMoved) {
		return p.overtakenError()
	}
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if !p.hasMovedOn {
		if err := p.worktree.SetRef(ctx, ownChainRef(&p.task, p.worktree), p.ownChain); err != nil {
			return err
		}
	}
	return rememberBundle(ctx, p.worktree, &p.task, commit, p.bundle.Chain)
}

// describe lists all that pushing commit would take off the machine.
func (p *push) describe(ctx context.Context, commit string) (view.Pushed, error) {
	c := &p.bundle.Contract
	creation, isCreation := p.bundle.Log[0].Change.Op.(*contract.Create)
	pushed := view.Pushed{
		Task:         c.ID,
		UID:          c.UID,
		Title:        c.Title,
		Version:      c.Version,
		Remote:       p.remote.Name,
		Ref:          p.remoteRef,
		Evidence:     len(p.bundle.Evidence),
		Prompts:      len(p.bundle.Prompts),
		OtherEntries: len(p.bundle.Record) - len(p.bundle.Prompts),
		FromPrompt:   isCreation && creation.FromPrompt,
		Skipped:      tree.SkippedFiles(p.files),
	}
	for _, cp := range p.bundle.Checkpoints {
		pushed.Checkpoints = append(pushed.Checkpoints, cp.ID)
	}

	headTree, err := p.worktree.TreeOf(ctx, p.files.Head)
	if err != nil {
		return pushed, err
	}
	changes, err := p.worktree.Diff(ctx, headTree, p.files.Tree)
	if err != nil {
		return pushed, err
	}
	isListed := map[string]bool{}
	for _, change := range changes {
		isListed[change.Blob] = true
		if change.Blob != "" {
			pushed.Uncommitted = append(pushed.Uncommitted, contract.Path(change.Path).String())
		}
	}

	pushed.Commits, err = p.remote.UnpushedCommits(ctx, commit)
	if err != nil {
		return pushed, err
	}
	// Git would list the committed files in a cited tree too, unless it is told to leave out those of HEAD.
	sent := slices.Concat(p.fileCommits(), p.citedTrees, []string{"^" + headTree})
	uncommittedBlobs, err := p.remote.UncommittedBlobs(ctx, sent, pushed.Commits)
	if err != nil {
		return pushed, err
	}
	for blob, path := range uncommittedBlobs {
		if !isListed[blob] {
			pushed.EarlierFiles = append(pushed.EarlierFiles, contract.Path(path).String())
		}
	}
	slices.Sort(pushed.EarlierFiles)
	pushed.EarlierFiles = slices.Compact(pushed.EarlierFiles)
	return pushed, nil
}

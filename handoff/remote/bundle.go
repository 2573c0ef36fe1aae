// Package remote pushes tasks to a git remote and pulls them back.
//
// A task travels as one commit on one ref, so one atomic update sends all of it
// or none. The commit's tree holds the bundle, which is a JSON file of the task's
// records, and the trees that the contract cites. Its parents are the remote's
// last bundle, the checkpoints, and the sender's sync chain (see chain.go).
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/workspace"
)

const (
	remoteRefPrefix = "refs/stepseal/tasks/"
	bundleFile      = "task.json"
	bundleFormat    = 2
	maxBundleBytes  = 128 << 20
)

// Ref names the ref that holds a task on a remote.
func Ref(c *contract.Contract) string { return remoteRefPrefix + c.UID }

// bundle is a task as it leaves a machine. The receiver believes only the log,
// which it replays by its own rules.
type bundle struct {
	Format      int                   `json:"format"`
	Contract    contract.Contract     `json:"contract"`
	Log         []contract.Event      `json:"log"`
	Checkpoints []contract.Checkpoint `json:"checkpoints"`
	Evidence    []contract.Evidence   `json:"evidence"`
	Record      []record.Entry        `json:"record,omitempty"`
	// Prompts repeats the record's prompts, for the releases that have no record.
	Prompts []contract.Prompt `json:"prompts,omitempty"`
	Chain   string            `json:"line"` // the commit of the sender's files
}

func (b *bundle) latestCheckpoint() contract.Checkpoint { return b.Checkpoints[len(b.Checkpoints)-1] }

// storedBundle reads all of a task's records. The caller holds the write lock,
// so that they are of one version.
func storedBundle(records control.Records, c contract.Contract) (b bundle, err error) {
	b = bundle{Format: bundleFormat, Contract: c}
	b.Log, err = records.Events(c.ID, 0)
	if err != nil {
		return b, err
	}
	b.Checkpoints, err = records.Checkpoints(c.ID)
	if err != nil {
		return b, err
	}
	b.Evidence, err = records.AllEvidence(c.ID)
	return b, err
}

// outgoingBundle reads what a push sends. Evidence goes without its output.
func outgoingBundle(ctl *control.Controller, call *control.Call, withPrompts bool) (bundle, error) {
	resume := ctl.PauseWrites()
	defer resume()
	c, err := ctl.Task(call)
	if err != nil {
		return bundle{}, err
	}
	b, err := storedBundle(ctl.Records, c)
	if err != nil {
		return bundle{}, err
	}

	if withPrompts {
		if err := b.addRecord(ctl, c.ID); err != nil {
			return bundle{}, err
		}
	}
	needed, err := ctl.Records.ParkedCheckpoints(c.ID)
	if err != nil {
		return bundle{}, err
	}
	needed = append(needed, c.FirstCheckpoint, c.Accepted, b.latestCheckpoint().ID)
	b.Checkpoints = slices.DeleteFunc(b.Checkpoints, func(cp contract.Checkpoint) bool {
		return !cp.Verified && !slices.Contains(needed, cp.ID)
	})
	for i := range b.Checkpoints {
		b.Checkpoints[i].From = ""
	}
	cleaner := call.Cleaner(&c)
	for i := range b.Evidence {
		evidence := &b.Evidence[i]
		evidence.Log = ""
		evidence.From = ""
		evidence.Problem = cleaner.Clean(evidence.Problem)
	}
	return b, nil
}

// citedTrees lists the trees that a contract compares with and that git still has.
func citedTrees(ctx context.Context, w *workspace.Worktree, c *contract.Contract) ([]string, error) {
	var trees []string
	for _, step := range c.Steps {
		if step.Seal != nil {
			trees = append(trees, step.Seal.Tree)
		}
	}
	for _, note := range c.Notes {
		trees = append(trees, note.Tree)
	}
	for _, item := range c.Inbox {
		if item.Status == contract.ItemOpen {
			trees = append(trees, item.From, item.To)
		}
	}
	slices.Sort(trees)
	trees = slices.DeleteFunc(slices.Compact(trees), func(id string) bool { return id == "" })

	kinds, err := w.ObjectTypes(ctx, trees)
	if err != nil {
		return nil, err
	}
	var present []string
	for i, kind := range kinds {
		if kind == "tree" {
			present = append(present, trees[i])
		}
	}
	return present, nil
}

// fetchBundle returns the bundle at a remote's ref. It fetches only if this repository lacks it.
func fetchBundle(ctx context.Context, call *control.Call, remote *workspace.Remote, ref, commit string) (*bundle, error) {
	if b, err := readBundle(ctx, call, ref, commit); err == nil {
		return b, nil
	}
	if !isHex(commit) {
		return nil, damagedError(remote, ref, errors.New("it names no object"))
	}
	if err := remote.Fetch(ctx, ref); err != nil {
		return nil, err
	}
	b, err := readBundle(ctx, call, ref, commit)
	if err != nil {
		return nil, damagedError(remote, ref, err)
	}
	return b, nil
}

// readBundle reads the bundle in a commit, and checks all of it but its log.
// It takes out the texts that this clone has forgotten.
func readBundle(ctx context.Context, call *control.Call, ref, commit string) (*bundle, error) {
	w := call.Worktree
	content, err := workspace.ReadBundleFile(ctx, w, commit, bundleFile, maxBundleBytes)
	if err != nil {
		return nil, err
	}
	var header struct{ Format int }
	if json.Unmarshal(content, &header) == nil && header.Format > bundleFormat {
		return nil, fault.New(fault.Failed, "it has format %d, and this stepseal reads up to %d", header.Format, bundleFormat).
			Try("upgrade stepseal")
	}
	b := &bundle{}
	if err := json.Unmarshal(call.Forgotten.Matcher().MaskJSON(content), b); err != nil {
		return nil, fmt.Errorf("its %s cannot be read: %w", bundleFile, err)
	}
	uid := b.Contract.UID
	if uid == "" || !isHex(uid) || ref != remoteRefPrefix+uid || len(b.Checkpoints) == 0 {
		return nil, fmt.Errorf("its %s is not that task's", bundleFile)
	}

	objects := []string{b.Chain}
	wantKinds := []string{"commit"}
	for _, cp := range b.Checkpoints {
		objects = append(objects, cp.Commit, cp.Tree)
		wantKinds = append(wantKinds, "commit", "tree")
		if cp.Head != "" {
			objects = append(objects, cp.Head)
			wantKinds = append(wantKinds, "commit")
		}
	}
	kinds, err := w.ObjectTypes(ctx, objects)
	if err != nil || !slices.Equal(kinds, wantKinds) || !isHex(strings.Join(objects, "")) {
		return nil, errors.New("it lacks a checkpoint that it lists")
	}
	return b, nil
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func damagedError(remote *workspace.Remote, ref string, cause error) error {
	hint := fault.From(cause).Hint
	if !fault.Is(cause, fault.Failed) || hint == "" {
		hint = fmt.Sprintf("delete it with `git push %s :%s`, and run `stepseal push` in a clone that has the task", remote.Name, ref)
	}
	return fault.New(fault.Failed, "%s on %s is damaged or unreadable: %v; nothing was changed", ref, remote.Name, cause).
		Try("%s", hint)
}

// rememberBundle records that this clone has a bundle, which allows it to push over that bundle.
func rememberBundle(ctx context.Context, w *workspace.Worktree, c *contract.Contract, commit, chain string) error {
	refs, err := w.Refs(ctx, control.RefPrefix(c))
	if err != nil {
		return err
	}
	last := refs[control.BundleRef(c)]
	if w.DescendsFrom(ctx, last, commit) {
		return nil
	}
	// A bundle from another remote, or one that replaced a deleted ref, may not
	// descend from the last. The two are then joined.
	if last != "" && !w.DescendsFrom(ctx, commit, last) {
		commit, err = w.CommitWithParents(ctx, commit+"^{tree}", "stepseal: two parcels", commit, last)
		if err != nil {
			return err
		}
	}
	if shared := refs[sharedChainRef(c)]; w.DescendsFrom(ctx, shared, chain) {
		chain = shared // That remote is behind.
	}
	return w.SetRefs(ctx, map[string]string{control.BundleRef(c): commit, sharedChainRef(c): chain})
}

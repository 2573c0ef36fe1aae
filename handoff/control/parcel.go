package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// A task travels as one commit on one ref, so one swap sends all of it or none.
// The commit's tree holds the parcel and the trees that the contract cites. Its
// parents are the remote's last parcel, the checkpoints and the sender's line.
const (
	remotePrefix = "refs/stepseal/tasks/"
	parcelFile   = "task.json"
	parcelFormat = 1
	maxParcel    = 128 << 20
)

// parcel is a task as it leaves a machine. The receiver believes only the log,
// which it replays by its own rules.
type parcel struct {
	Format      int                   `json:"format"`
	Contract    contract.Contract     `json:"contract"`
	Log         []contract.Event      `json:"log"`
	Checkpoints []contract.Checkpoint `json:"checkpoints"`
	Evidence    []contract.Evidence   `json:"evidence"`
	Prompts     []contract.Prompt     `json:"prompts,omitempty"`
	Line        string                `json:"line"` // the sender's files
}

// parcelRef descends from every parcel that this clone has sent or taken in.
func parcelRef(c *contract.Contract) string { return refPrefix(c) + "parcel" }

// gather reads what a task sends. Evidence goes without its output.
func (ctl *Controller) gather(call *Call, withPrompts bool) (p parcel, err error) {
	ctl.writing.Lock() // The records must be those of one version.
	defer ctl.writing.Unlock()
	p.Format = parcelFormat
	p.Contract, err = ctl.task(call)
	if err != nil {
		return p, err
	}
	c := &p.Contract
	var errs [4]error
	p.Log, errs[0] = ctl.store.Events(c.ID, 0)
	p.Checkpoints, errs[1] = ctl.store.Checkpoints(c.ID)
	p.Evidence, errs[2] = ctl.allEvidence(c.ID)
	if withPrompts {
		p.Prompts, errs[3] = ctl.store.Prompts(c.ID, latestPrompts)
	}
	if err := errors.Join(errs[:]...); err != nil {
		return p, err
	}
	needed := []contract.CheckpointID{c.First, c.Accepted, c.Parked, p.Checkpoints[len(p.Checkpoints)-1].ID}
	p.Checkpoints = slices.DeleteFunc(p.Checkpoints, func(cp contract.Checkpoint) bool { return !cp.Verified && !slices.Contains(needed, cp.ID) })
	for i := range p.Checkpoints {
		p.Checkpoints[i].From = ""
	}
	cleaner := call.cleaner(c.Scope.Secrets...)
	for i := range p.Evidence {
		e := &p.Evidence[i]
		e.Log, e.From, e.Problem = "", "", cleaner.clean(e.Problem)
	}
	return p, nil
}

func (ctl *Controller) allEvidence(task contract.TaskID) ([]contract.Evidence, error) {
	last, err := ctl.store.LastEvidence(task)
	var all []contract.Evidence
	for id := contract.EvidenceID(1); id <= last.ID && err == nil; id++ {
		var e contract.Evidence
		e, err = ctl.store.Evidence(task, id)
		if e.ID != 0 {
			all = append(all, e)
		}
	}
	return all, err
}

// citedTrees are those that a contract compares with and that git still has.
func citedTrees(ctx context.Context, w *workspace.Worktree, c *contract.Contract) ([]string, error) {
	var trees []string
	for _, s := range c.Steps {
		if s.Seal != nil {
			trees = append(trees, s.Seal.Tree)
		}
	}
	for _, n := range c.Notes {
		trees = append(trees, n.Tree)
	}
	for _, it := range c.Inbox {
		if it.Status == contract.ItemOpen {
			trees = append(trees, it.From, it.To)
		}
	}
	slices.Sort(trees)
	trees = slices.DeleteFunc(slices.Compact(trees), func(tree string) bool { return tree == "" })
	kinds, err := w.Kinds(ctx, trees)
	var present []string
	for i, kind := range kinds {
		if kind == "tree" {
			present = append(present, trees[i])
		}
	}
	return present, err
}

// unpack reads the parcel at a remote's ref, and checks all but its log.
func unpack(ctx context.Context, w *workspace.Worktree, ref, commit string) (*parcel, error) {
	content, err := w.Unpack(ctx, commit, parcelFile, maxParcel)
	if err != nil {
		return nil, err
	}
	var version struct{ Format int }
	if json.Unmarshal(content, &version) == nil && version.Format > parcelFormat {
		return nil, fault.New(fault.Failed, "it has format %d, and this stepseal reads up to %d", version.Format, parcelFormat).Try("upgrade stepseal")
	}
	p := &parcel{}
	if err := json.Unmarshal(content, p); err != nil {
		return nil, fmt.Errorf("its %s cannot be read: %w", parcelFile, err)
	}
	uid := p.Contract.UID
	if uid == "" || !isHex(uid) || ref != remotePrefix+uid || len(p.Checkpoints) == 0 {
		return nil, fmt.Errorf("its %s is not that task's", parcelFile)
	}
	objects := []string{p.Line}
	want := []string{"commit"}
	for _, cp := range p.Checkpoints {
		objects = append(objects, cp.Commit, cp.Tree)
		want = append(want, "commit", "tree")
		if cp.Head != "" {
			objects = append(objects, cp.Head)
			want = append(want, "commit")
		}
	}
	kinds, err := w.Kinds(ctx, objects)
	if err != nil || !slices.Equal(kinds, want) || !isHex(strings.Join(objects, "")) {
		return nil, errors.New("it lacks a checkpoint that it lists")
	}
	return p, nil
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

func damaged(remote *workspace.Remote, ref string, why error) error {
	hint := fault.From(why).Hint
	if !fault.Is(why, fault.Failed) || hint == "" {
		hint = fmt.Sprintf("delete it with `git push %s :%s`, and run `stepseal push` in a clone that has the task", remote.Name, ref)
	}
	return fault.New(fault.Failed, "%s on %s is damaged or unreadable: %v; nothing was changed", ref, remote.Name, why).Try("%s", hint)
}

// fetchParcel fetches only what this repository lacks.
func fetchParcel(ctx context.Context, w *workspace.Worktree, remote *workspace.Remote, ref, commit string) (*parcel, error) {
	if p, err := unpack(ctx, w, ref, commit); err == nil {
		return p, nil
	}
	if !isHex(commit) {
		return nil, damaged(remote, ref, errors.New("it names no object"))
	}
	if err := remote.Fetch(ctx, ref); err != nil {
		return nil, err
	}
	p, err := unpack(ctx, w, ref, commit)
	if err != nil {
		return nil, damaged(remote, ref, err)
	}
	return p, nil
}

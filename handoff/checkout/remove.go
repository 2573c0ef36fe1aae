package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// maxIgnoredSize is the size of the largest ignored file or folder that a removal keeps a copy of.
const maxIgnoredSize = 10 << 20

// RemoveOptions say which worktree to remove, and how.
type RemoveOptions struct {
	Name   string // its name, its branch or its absolute path
	Force  bool
	DryRun bool
	// Copy is the setting under [worktree]. The ignored files that it names count as work.
	Copy []string
	// StopAgents ends what runs in the worktree, or refuses. It is called once nothing else stands in the way.
	StopAgents func(*workspace.Worktree) error
}

// Remove deletes a worktree, and the branch that was made with it if that has landed. It
// refuses while there is work that exists nowhere else. With Force, it keeps the branch
// and a copy of the files instead.
func Remove(ctx context.Context, ctl *control.Controller, call *control.Call, opts RemoveOptions) (view.RemovedCheckout, error) {
	if err := call.Actor.MustBePerson("remove a worktree"); err != nil {
		return view.RemovedCheckout{}, err
	}
	r, err := findRemoval(ctx, ctl, call, opts)
	if err != nil {
		return view.RemovedCheckout{}, err
	}
	if r.w == nil { // The folder is gone, and only git's entry is left.
		r.result.KeptBranch = r.result.Branch
		if opts.DryRun {
			return r.result, nil
		}
		return r.result, r.user.RemoveWorktree(ctx, r.result.Path)
	}
	if err := r.inspect(ctx); err != nil || opts.DryRun {
		return r.result, err
	}
	if err := opts.StopAgents(r.w); err != nil {
		return r.result, err
	}

	there := call.In(r.w).ForTask(0)
	unlock, err := ctl.LockWorktree(ctx, there)
	if err != nil {
		return r.result, err
	}
	defer unlock()
	// An agent or a check may have written more before it ended.
	if err := r.inspect(ctx); err != nil {
		return r.result, err
	}
	err = r.carryOut(context.WithoutCancel(ctx), there)
	return r.result, err
}

// removal is a worktree that is to be removed, and what it holds.
type removal struct {
	ctl    *control.Controller
	opts   RemoveOptions
	w      *workspace.Worktree // nil if its folder is gone
	main   string              // the root of the main worktree
	user   workspace.User      // in a worktree that stays
	result view.RemovedCheckout

	head          string
	hasOwnCommits bool
	files         []string // the files and folders to keep a copy of
	stagedPatch   string
}

func findRemoval(ctx context.Context, ctl *control.Controller, call *control.Call, opts RemoveOptions) (*removal, error) {
	checkouts, err := workspace.Checkouts(ctx, call.Worktree)
	if err != nil {
		return nil, err
	}
	for i, checkout := range slices.Backward(checkouts) {
		described := describe(ctl, checkout, i == 0)
		if opts.Name == "" || !slices.Contains([]string{described.Name, described.Branch, described.Path, filepath.Base(described.Path)}, opts.Name) {
			continue
		}
		if described.Main {
			return nil, fault.New(fault.Usage, "%s is the main worktree, which cannot be removed", described.Path).Try("run `stepseal worktree list`")
		}
		staying := call.Worktree
		if checkouts[0].Worktree != nil {
			staying = checkouts[0].Worktree
		}
		return &removal{
			ctl: ctl, opts: opts, w: checkout.Worktree, main: checkouts[0].Root, user: workspace.AsUser(staying, call.Env),
			result: view.RemovedCheckout{Checkout: described, MainPath: checkouts[0].Root},
		}, nil
	}
	return nil, fault.New(fault.NotFound, "there is no worktree %q", opts.Name).Try("run `stepseal worktree list`")
}

// inspect finds what the worktree holds that nothing else does, and refuses the removal for it unless that is forced.
func (r *removal) inspect(ctx context.Context) error {
	r.result.Unique = nil
	r.result.Unsaved = nil
	r.files = nil
	snap, err := r.w.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	r.head = snap.Head
	if snap.Operation != "" {
		r.result.Unique = append(r.result.Unique, "a "+snap.Operation+" in progress")
	}
	r.result.Unique = append(r.result.Unique, snap.Incomplete...)
	submodules, err := workspace.SubmodulesWithOwnCommits(ctx, r.w)
	if err != nil {
		return err
	}
	if len(submodules) > 0 {
		r.result.Unique = append(r.result.Unique, "unpushed commits, which even --force does not keep, in the submodule "+view.PathList(submodules))
	}
	if err := r.inspectFiles(ctx, snap); err != nil {
		return err
	}
	if err := r.inspectCommits(ctx); err != nil {
		return err
	}
	if len(r.result.Unique) == 0 || r.opts.Force {
		return nil
	}
	return fault.New(fault.Conflict, "%s has work that exists nowhere else: %s", r.result.Name, strings.Join(r.result.Unique, "; ")).
		Try("land it with `stepseal task land` there, or add --force, which keeps the branch and a copy of the files")
}

// inspectFiles lists the files that git does not have.
func (r *removal) inspectFiles(ctx context.Context, snap workspace.Snapshot) error {
	local, err := listLocalFiles(ctx, r.w, snap, r.opts.Copy)
	if err != nil {
		return err
	}
	isInMain := func(name string) bool {
		sum := fingerprint(filepath.Join(r.w.Root, name))
		return sum != "" && sum == fingerprint(filepath.Join(r.main, name))
	}
	work := slices.DeleteFunc(local.own, isInMain)
	r.files = slices.Clone(work)
	for _, name := range local.ignored {
		if isLarge(filepath.Join(r.w.Root, name)) {
			r.result.Unsaved = append(r.result.Unsaved, name)
		} else if !isInMain(name) {
			r.files = append(r.files, name)
		}
	}
	asSetUp := readSetUpFiles(r.ctl, r.w)
	work = slices.DeleteFunc(work, func(name string) bool {
		return asSetUp[name] != "" && asSetUp[name] == fingerprint(filepath.Join(r.w.Root, name))
	})
	if len(work) > 0 {
		r.result.Unique = append(r.result.Unique, "uncommitted changes in "+view.PathList(work))
	}

	if len(snap.Conflicts) > 0 {
		return nil // An index with conflicts has no tree.
	}
	r.stagedPatch, err = workspace.StagedPatch(ctx, r.w)
	if r.stagedPatch != "" {
		r.result.Unique = append(r.result.Unique, "staged changes")
	}
	return err
}

// inspectCommits counts the commits that no other branch, tag or remote has, and that were not landed by squashing them.
func (r *removal) inspectCommits(ctx context.Context) error {
	otherBranches := []string{"--exclude=" + r.result.Branch, "--branches"}
	others := append([]string{"--tags", "--remotes"}, otherBranches...)
	landings, err := Landings(ctx, r.w)
	if err != nil {
		return err
	}
	var landed []string
	for _, landing := range landings {
		if !r.w.DescendsFrom(ctx, r.head, landing.Tip) {
			continue
		}
		// This fails if the landing never happened and git has pruned its commit.
		if unlanded, err := workspace.CommitsOnlyIn(ctx, r.w, landing.Commit, others...); err == nil && len(unlanded) == 0 {
			landed = append(landed, landing.Tip)
		}
	}
	own, err := workspace.CommitsOnlyIn(ctx, r.w, r.head, slices.Concat(others, landed)...)
	r.hasOwnCommits = len(own) > 0
	if r.hasOwnCommits {
		r.result.Unique = append(r.result.Unique, contract.Count(len(own), "commit")+" that no other branch has")
	}

	// A branch that is only pushed may still be under review, so it stays.
	record, recordErr := r.ctl.Records.Worktree(r.w.ID)
	unmerged, unmergedErr := workspace.CommitsOnlyIn(ctx, r.w, r.head, slices.Concat(otherBranches, landed)...)
	r.result.KeptBranch = r.result.Branch
	if record.Branch == r.result.Branch && len(unmerged) == 0 && len(r.result.Unique) == 0 {
		r.result.KeptBranch = ""
	}
	return errors.Join(err, recordErr, unmergedErr)
}

// carryOut saves what git does not have, and then deletes the worktree.
func (r *removal) carryOut(ctx context.Context, call *control.Call) error {
	if err := r.saveFiles(); err != nil {
		return err
	}
	if r.hasOwnCommits && r.result.Branch == "" {
		r.result.KeptBranch = "removed-" + r.head[:12]
		if err := r.user.CreateBranch(ctx, r.result.KeptBranch, r.head); err != nil {
			return err
		}
	}
	if err := r.user.RemoveWorktree(ctx, r.w.Root); err != nil {
		return err
	}
	if parent := filepath.Dir(r.w.Root); parent == r.main+".worktrees" {
		_ = os.Remove(parent) // This succeeds only for the last worktree.
	}
	err := errors.Join(saveRecord(ctx, r.ctl, call, control.WorktreeRecord{}), os.RemoveAll(setUpFilesPath(r.ctl, r.w)))
	if r.result.Branch != "" && r.result.KeptBranch == "" {
		err = errors.Join(err, r.user.DeleteBranch(ctx, r.result.Branch))
	}
	return err
}

func (r *removal) saveFiles() error {
	if len(r.files) == 0 && r.stagedPatch == "" {
		return nil
	}
	name := filepath.Base(r.w.Root) + "-" + strconv.FormatInt(control.Now().UnixMilli(), 10)
	dir := filepath.Join(statedir.RemovedWorktrees(r.ctl.StateDir()), name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	r.result.SavedIn = dir
	if _, err := copies.Duplicate(r.w.Root, dir, copies.LiteralGlobs(r.files)); err != nil || r.stagedPatch == "" {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "stepseal-staged.patch"), []byte(r.stagedPatch), 0o600)
}

// isLarge reports whether a file or a folder is over [maxIgnoredSize]. So is one that cannot be read.
func isLarge(path string) bool {
	var size int64
	err := filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		size += info.Size()
		if size > maxIgnoredSize {
			return fs.SkipAll
		}
		return nil
	})
	return err != nil || size > maxIgnoredSize
}

package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

const (
	// includeFile names, as a .gitignore would, the untracked files that a new worktree gets.
	includeFile = ".worktreeinclude"
	// configFile is copied too if it is untracked, so that the same settings hold in the new worktree.
	configFile = ".stepseal/config.toml"
)

// AddOptions describe a new worktree.
type AddOptions struct {
	Name string // of its branch
	From string // a revision; see [startingPoint] for the default
	// Copy and Setup are the trusted settings under [worktree].
	Copy  []string
	Setup string
}

// Add makes a branch and a worktree for it beside the main one, gives that the files that
// git does not have, and runs the set-up. A worktree whose set-up fails stays.
func Add(ctx context.Context, ctl *control.Controller, call *control.Call, opts AddOptions) (*workspace.Worktree, view.Checkout, error) {
	if err := call.Actor.MustBePerson("add a worktree"); err != nil {
		return nil, view.Checkout{}, err
	}
	source := call.Worktree
	path, err := choosePath(ctx, source, opts.Name)
	if err != nil {
		return nil, view.Checkout{}, err
	}
	commit, target, err := startingPoint(ctx, ctl, source, opts.From)
	if err != nil {
		return nil, view.Checkout{}, err
	}
	globs, err := filesToCopy(ctx, call, opts.Copy)
	if err != nil {
		return nil, view.Checkout{}, err
	}

	call.Progressf("making %s", path)
	cleaner := call.Cleaner(&contract.Contract{})
	// Git makes the worktree even if the hook that follows the checkout fails.
	addErr := workspace.AsUser(source, call.Env).AddWorktree(ctx, path, opts.Name, commit)
	if _, err := os.Stat(filepath.Join(path, ".git")); err != nil {
		return nil, view.Checkout{}, fault.New(fault.Failed, "%s", cleaner.Clean(cmp.Or(addErr, err).Error())).Try("put that right, and repeat the command")
	}
	if addErr != nil {
		call.Progressf("warning: %s", cleaner.Clean(addErr.Error()))
	}
	w, err := workspace.Find(ctx, path)
	if err != nil {
		return nil, view.Checkout{}, err
	}

	if _, err := os.Stat(filepath.Join(w.Root, ".gitmodules")); err == nil && opts.Setup == "" {
		call.Progressf("warning: its submodules are empty; `git submodule update --init` there, or as `setup` under [worktree], fetches them")
	}

	there := call.In(w).ForTask(0)
	err = saveRecord(ctx, ctl, there, control.WorktreeRecord{Branch: opts.Name, Target: target})
	if err == nil {
		_, err = copies.Install(source, w.Root, globs)
	}
	if err == nil {
		err = setUp(ctx, ctl, there, opts.Setup, cleaner)
		err = errors.Join(err, saveSetUpFiles(ctx, ctl, w, opts.Copy))
	}
	if err != nil {
		return nil, view.Checkout{}, fault.New(fault.Failed, "the worktree %s was made, but %v", w.Root, err).
			Try("finish setting it up there, or run `stepseal worktree remove %s`", opts.Name)
	}
	return w, describe(ctl, workspace.Checkout{Root: w.Root, Branch: opts.Name, Worktree: w}, false), nil
}

// choosePath returns the folder for a new worktree, in REPOSITORY.worktrees beside the main one.
func choosePath(ctx context.Context, w *workspace.Worktree, name string) (string, error) {
	if !workspace.IsBranchName(ctx, w, name) {
		return "", fault.New(fault.Usage, "%q cannot be the name of a branch", name).Try("use a name like fix-login")
	}
	if workspace.HasBranch(ctx, w, name) {
		return "", fault.New(fault.Conflict, "the branch %s already exists", name).
			Try("choose another name; `--from %s` starts where that branch is", name)
	}
	checkouts, err := workspace.Checkouts(ctx, w)
	if err != nil {
		return "", err
	}
	path := filepath.Join(checkouts[0].Root+".worktrees", strings.ReplaceAll(name, "/", "-"))
	if _, err := os.Lstat(path); err == nil {
		return "", fault.New(fault.Conflict, "%s already exists", path).Try("choose another name")
	}
	return path, nil
}

// startingPoint returns the commit that a new branch starts at, and the branch that it will
// land in. By default both are the current branch. In a worktree that stepseal made they
// are that worktree's own target, so that one job never starts on another's unlanded work.
func startingPoint(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, from string) (commit, target string, err error) {
	record, recordErr := ctl.Records.Worktree(w.ID)
	checkouts, checkoutsErr := workspace.Checkouts(ctx, w)
	if err := errors.Join(recordErr, checkoutsErr); err != nil {
		return "", "", err
	}
	revision := from
	switch {
	case from != "" && workspace.HasBranch(ctx, w, from):
		target = from
	case from != "" && from != "HEAD":
		// A remote's branch lands in the local branch of the same name.
		if _, local, _ := strings.Cut(from, "/"); workspace.HasBranch(ctx, w, local) {
			target = local
		}
	case from == "" && workspace.HasBranch(ctx, w, record.Target):
		target = record.Target
		revision = workspace.BranchRef(target)
	default:
		revision = "HEAD"
		if i := slices.IndexFunc(checkouts, func(c workspace.Checkout) bool { return c.Root == w.Root }); i >= 0 {
			target = checkouts[i].Branch
		}
	}

	commit, err = w.Resolve(ctx, revision)
	switch {
	case err != nil || commit != "":
		return commit, target, err
	case revision == "HEAD":
		return "", "", fault.New(fault.Usage, "this repository has no commit to start a worktree from").Try("make the first commit")
	}
	return "", "", fault.New(fault.NotFound, "%q names no commit", from).Try("give --from a branch, a tag or a commit")
}

// filesToCopy returns globs of the files that a new worktree gets from the caller's.
func filesToCopy(ctx context.Context, call *control.Call, configured []string) ([]string, error) {
	unmatched, err := copies.Settings{Bring: configured}.UnmatchedGlobs(call.Worktree.Root)
	if err != nil {
		return nil, err
	}
	for _, glob := range unmatched {
		call.Progressf("warning: %q, in `copy` under [worktree], matches nothing", glob)
	}
	included, err := workspace.UntrackedMatching(ctx, call.Worktree, includeFile)
	return slices.Concat(configured, copies.LiteralGlobs(included), []string{configFile}), err
}

// saveRecord replaces all that is stored about the call's worktree, because git gives a new
// worktree the id of a removed one with the same name. A record with a branch gets a port.
func saveRecord(ctx context.Context, ctl *control.Controller, call *control.Call, record control.WorktreeRecord) error {
	record.ID = call.Worktree.ID
	record.Root = call.Worktree.Root
	_, err := ctl.UpdateAny(ctx, call, func(txn *control.Txn) error {
		others, err := ctl.Records.Worktrees()
		if err == nil && record.Branch != "" {
			record.Port, err = freePort(others)
		}
		txn.Worktree = &record
		return err
	})
	ctl.ReportTreeChanged(call)
	return err
}

// freePort returns a port that nothing listens on and no other worktree has. Ports are ten
// apart, which leaves room for a project that counts up from PORT.
func freePort(records []control.WorktreeRecord) (int, error) {
	const first, last, step = 20000, 32000, 10 // Systems take ports for outgoing connections from above these.
	var lastErr error
	for port := first; port < last; port += step {
		if slices.ContainsFunc(records, func(r control.WorktreeRecord) bool { return r.Port == port }) {
			continue
		}
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			return port, listener.Close()
		}
		lastErr = err
	}
	return 0, fmt.Errorf("no port is free: %w", lastErr)
}

func setUp(ctx context.Context, ctl *control.Controller, call *control.Call, command string, cleaner control.Cleaner) error {
	if command == "" {
		return nil
	}
	call.Progressf("running the set-up %s", view.CodeSpan(command))
	environ := append(Environment(ctl, call.Worktree, slices.Clone(call.Env)), "PWD="+call.Worktree.Root)
	ran := check.Run(ctx, check.Spec{Command: command, Dir: call.Worktree.Root, Env: environ})
	if ran.Exit == 0 {
		return nil
	}
	problem := cmp.Or(ran.Problem, fmt.Sprintf("it exited %d", ran.Exit))
	return fmt.Errorf("the set-up %s failed: %s", view.CodeSpan(command), check.WithLastLine(problem, cleaner.Clean(ran.Output)))
}

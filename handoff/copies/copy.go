// Package copies runs commands on any git tree, in a copy of the project. Rounds,
// isolated checks and the extra runs of a seal all use it.
//
// A copy is a fresh checkout with the project's history and submodules, its dependency
// folders, and the ignored files that the [Settings] name. It has no other ignored
// file, so no build product of other code can stand in for its own.
//
// A copy must test itself. But an editable Python install, or a link in node_modules,
// leads to the project's own path. So where the system allows, the copy is mounted over
// that path, for its own programs only. Elsewhere the known kinds of path are
// repointed, and each [Result] says whether a doubt remains.
package copies

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Settings are the user's choices for every copy. The zero value needs no stepseal binary.
type Settings struct {
	Self  string   // the path of the stepseal binary; without it, nothing is mounted
	Bring []string // globs of ignored files to copy in
	Link  []string // globs of ignored files to share
	Setup string   // a command that finishes a copy
}

// Options describe one copy.
type Options struct {
	Settings
	Worktree *workspace.Worktree
	// Home is a folder outside the worktree, which holds the copy and what belongs to it.
	Home string
	// Env is the user's environment.
	Env []string
	// Sandbox confines the copy's programs. The zero value confines nothing.
	Sandbox sandbox.Sandbox
	// Mounted shows the copy at the project's own path. Ask [WhyNotMounted] first.
	Mounted bool
	// WithEnvFiles adds the worktree's .env files although Bring does not name them.
	WithEnvFiles bool
}

// Copy is a copy of the project that can be reset to one tree after another. One
// program runs in it at a time.
type Copy struct {
	*workspace.IsolatedCopy // Dir is where the files are on disk
	options                 Options

	mounts []sandbox.Mount // what the copy's programs are shown
	// doubt says how a program could still reach the user's files, in a copy that is not mounted.
	doubt string
	// missing lists the worktree's ignored files and folders that the copy does not have.
	missing []string
}

// New describes a copy. Nothing is created until [Copy.Reset] is called.
func New(options Options) *Copy {
	options.Sandbox.Self = options.Self
	files := workspace.NewIsolatedCopy(options.Worktree, filepath.Join(options.Home, "copy"), filepath.Join(options.Home, "index"))
	return &Copy{IsolatedCopy: files, options: options}
}

// SetupError says that a copy could not be made ready, so no check ran in it.
type SetupError struct{ Reason string }

func (e *SetupError) Error() string { return e.Reason }

// Reset makes the copy a fresh one of tree. It does not run the set-up command. If one of
// the user's files cannot be added, the error is a [SetupError].
func (c *Copy) Reset(ctx context.Context, tree string) error {
	c.mounts = nil
	c.doubt = ""
	for _, dir := range []string{c.layersDir(), c.cacheDir()} {
		if err := workspace.RemoveAll(dir); err != nil {
			return err
		}
	}
	if err := c.IsolatedCopy.Reset(ctx, tree); err != nil {
		return err
	}
	if err := os.MkdirAll(c.cacheDir(), 0o700); err != nil {
		return err
	}
	if err := c.addLocalFiles(ctx); err != nil {
		return errors.Join(ctx.Err(), &SetupError{Reason: "the set-up failed: " + err.Error()})
	}
	return nil
}

// layersDir holds what programs write in the shared folders.
func (c *Copy) layersDir() string { return filepath.Join(c.options.Home, "layers") }

// cacheDir holds the build products that the user's tools would otherwise keep in a shared place.
func (c *Copy) cacheDir() string { return filepath.Join(c.options.Home, "cache") }

// Result is the outcome of a command in a copy.
type Result struct {
	check.Result
	// Mounted says that the copy was shown at the project's own path, so that the
	// command could not reach the user's tree at all.
	Mounted bool
	// Doubt says why the command may have used the user's files instead of the copy's.
	// It is empty if the copy was mounted, or if no way to those files was found.
	Doubt string
	// Edited lists the files of the tree that the command changed.
	Edited []string
}

// Run runs a shell command in the copy. It chooses the spec's folder, and adjusts its
// environment. The command may write the copy, besides what rules allow.
func (c *Copy) Run(ctx context.Context, spec check.Spec, rules sandbox.Rules) (Result, error) {
	result := Result{Result: c.runShell(ctx, spec, rules), Mounted: c.isMounted(), Doubt: c.doubt}
	if !result.Mounted && strings.Contains(spec.Command, c.root()) {
		result.Doubt = "the command names the project's own folder"
	}
	var err error
	result.Edited, err = c.Edited(ctx)
	return result, err
}

func (c *Copy) runShell(ctx context.Context, spec check.Spec, rules sandbox.Rules) check.Result {
	workDir := c.Dir
	if c.isMounted() {
		workDir = c.root()
	}
	spec.Dir = c.Dir
	spec.Env = append(c.Environment(spec.Env), "PWD="+workDir)
	if c.options.Self != "" {
		rules = c.extendRules(rules, c.isMounted())
		rules.Dir = workDir
		spec.Wrap = func(argv []string) []string { return c.options.Sandbox.Command(rules, argv...) }
	}
	return check.Run(ctx, spec)
}

// AgentCommand returns the command line that starts an agent in the copy. Start it in Dir:
// harnesses file their conversations by folder, and a round's must not mix with the user's.
//
// The project's own path leads to the copy too, unless ownCommand, which is the harness as
// the user configured it, is kept in the project. The work must not change its own agents.
func (c *Copy) AgentCommand(rules sandbox.Rules, ownCommand, argv []string) []string {
	isInProject := slices.ContainsFunc(slices.Concat(ownCommand, argv[:1]), func(word string) bool {
		return filepath.IsAbs(word) && sandbox.Contains(c.root(), word)
	})
	return c.options.Sandbox.Command(c.extendRules(rules, c.isMounted() && !isInProject), argv...)
}

// extendRules lets a program write the copy, and gives it the copy's mounts.
func (c *Copy) extendRules(rules sandbox.Rules, coverProject bool) sandbox.Rules {
	rules.Writable = append(slices.Clone(rules.Writable), c.Dir, c.cacheDir())
	rules.Shown = append(slices.Clone(rules.Shown), c.options.Home)
	rules.Mounts = c.usableMounts()
	if coverProject {
		rules.Mounts = append(rules.Mounts, sandbox.Mount{Source: c.Dir, Target: c.root()})
		rules.Writable = append(rules.Writable, c.root())
	}
	return rules
}

// SetUp runs the set-up command, if there is one, as spec and rules describe. If the
// command fails, the error is a [SetupError], whose text is passed through clean.
func (c *Copy) SetUp(ctx context.Context, spec check.Spec, rules sandbox.Rules, clean func(string) string) error {
	if c.options.Setup == "" {
		return nil
	}
	result := c.runShell(ctx, check.Spec{Command: c.options.Setup, Env: spec.Env, Timeout: spec.Timeout}, rules)
	problem := result.Problem
	if problem == "" && result.Exit != 0 {
		problem = fmt.Sprintf("it exited %d", result.Exit)
	}
	if problem == "" {
		return nil
	}
	reason := fmt.Sprintf("the set-up %s failed: %s", view.CodeSpan(c.options.Setup), check.WithLastLine(problem, clean(result.Output)))
	return errors.Join(ctx.Err(), &SetupError{Reason: reason})
}

// RunOnce runs a command on tree in a new copy, which it sets up first and removes afterwards.
// It mounts the copy if it can.
func RunOnce(ctx context.Context, options Options, tree string, spec check.Spec, clean func(string) string) (Result, error) {
	defer workspace.RemoveAll(options.Home) //nolint:errcheck // A host that starts after a crash removes what is left.
	options.Mounted = WhyNotMounted(ctx, options) == ""
	c := New(options)
	if err := c.Reset(ctx, tree); err != nil {
		return Result{}, err
	}
	if err := c.SetUp(ctx, check.Spec{Env: spec.Env}, sandbox.Rules{}, clean); err != nil {
		return Result{}, err
	}
	return c.Run(ctx, spec, sandbox.Rules{})
}

func (c *Copy) root() string { return c.options.Worktree.Root }

func (c *Copy) isMounted() bool { return c.options.Mounted }

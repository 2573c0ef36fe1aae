package round

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// setUpSandbox chooses the sandbox and the paths that are writable in it, and tells the user what it enforces.
func (r *Run) setUpSandbox(ctx context.Context, scope contract.Scope) (err error) {
	r.sandbox, err = sandbox.Choose(ctx, sandbox.Mode(r.params.Sandbox), r.Self, env.Get(r.Call.Env, "PATH"))
	if err != nil {
		return err
	}
	const variablesRule = "of your variables, only the usual ones, named secrets and a harness's own are passed"
	report := view.SandboxReport{
		Mechanism:   cmp.Or(string(r.sandbox.Mechanism), "none"),
		Enforced:    append(r.sandbox.Enforced(), variablesRule),
		NotEnforced: r.sandbox.Gaps(),
	}
	if r.sandbox.Confines() {
		report.Writable = r.chooseWritablePaths()
		if scope.Network {
			report.NotEnforced = append(report.NotEnforced, "the task lets checks use the network")
		}
		report.NotEnforced = append(report.NotEnforced, "agents can read what you can, and use the network", r.sandbox.Caveat())
	}
	r.chooseMounts(ctx, &report)
	if len(scope.Deny) > 0 {
		report.NotEnforced = append(report.NotEnforced, "agents are told the task's denied commands, but are not kept from them")
	}

	r.update(func() { r.view.Sandbox = report })
	r.logf("sandbox: %s", report.Mechanism)
	r.logf("  enforced: %s", strings.Join(report.Enforced, "; "))
	r.logf("  not enforced: %s", strings.Join(report.NotEnforced, "; "))
	if len(report.Writable) > 0 {
		r.logf("  writable besides the copies: %s", strings.Join(report.Writable, ", "))
	}
	return nil
}

// chooseMounts finds out whether copies can be mounted, and adds what follows from that to the report.
func (r *Run) chooseMounts(ctx context.Context, report *view.SandboxReport) {
	home := r.copiesDir + ".probe-" + rand.Text() // An audit may be asked for while a run is starting.
	defer os.RemoveAll(home)
	reason := copies.WhyNotMounted(ctx, r.copyOptions(home, r.copySettings()))
	r.isMounted = reason == ""
	if r.isMounted {
		report.Enforced = append(report.Enforced, "a check sees its copy at your project's own path")
		return
	}
	report.NotEnforced = append(report.NotEnforced,
		"work that passes in a copy is checked again in your tree, which that check can write, because "+reason)
}

// chooseWritablePaths sets the paths that all programs may write, and those that
// each worker may write. It returns all of them, sorted.
func (r *Run) chooseWritablePaths() []string {
	r.sharedWritable = r.filterWritable(append(r.cacheAndConfiguredPaths(), r.sandbox.SharedMemoryDirs()...))
	all := slices.Clone(r.sharedWritable)
	for _, w := range r.router.sortedWorkers() {
		w.needs.Writable = r.filterWritable(w.needs.Writable)
		all = append(all, w.needs.Writable...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// cacheAndConfiguredPaths returns the folders where build tools keep their caches, and the paths in `writable`.
func (r *Run) cacheAndConfiguredPaths() []string {
	home := env.Get(r.Call.Env, "HOME")
	paths := copies.ToolchainCaches(r.Call.Worktree.Root, r.Call.Env)
	for _, path := range r.Config.Run.Writable {
		paths = append(paths, userfile.ExpandHome(path, home))
	}
	return paths
}

// hostDirs returns the folders that hold the stores and sockets of all repositories.
func (s *Options) hostDirs() []string {
	dirs := []string{filepath.Dir(s.StateDir)}
	if socketDir := filepath.Dir(s.Socket); socketDir != s.StateDir {
		dirs = append(dirs, socketDir)
	}
	return dirs
}

// filterWritable returns the paths that can safely be made writable: those that are
// absolute, exist, and overlap nothing that the sandbox protects. A path that ends in
// a slash is a folder, and is created if it is missing.
func (r *Run) filterWritable(paths []string) []string {
	worktree := r.Call.Worktree
	protected := slices.Concat(r.hostDirs(), r.UnreadablePaths, []string{worktree.Root, worktree.CommonDir, r.Self})
	var writable []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		overlap := slices.IndexFunc(protected, func(other string) bool { return sandbox.Overlaps(other, path) })
		if overlap >= 0 {
			r.logf("warning: %s stays read-only, since it overlaps %s", path, protected[overlap])
			continue
		}
		if strings.HasSuffix(path, "/") {
			_ = os.MkdirAll(path, 0o700) // If this fails, the path is left out below.
		}
		if _, err := os.Stat(path); err == nil {
			writable = append(writable, filepath.Clean(path))
		}
	}
	return writable
}

// sandboxRules returns the rules for a program that runs in dir. It may also write
// extraWritable. The copy adds its own rules.
func (r *Run) sandboxRules(dir *sandboxDir, extraWritable []string) sandbox.Rules {
	return sandbox.Rules{
		Writable: slices.Concat([]string{dir.tempDir()}, r.sharedWritable, extraWritable),
		Hidden:   r.hostDirs(),
		Withheld: r.UnreadablePaths,
		Shown:    append([]string{dir.parent}, r.ReadablePaths...),
	}
}

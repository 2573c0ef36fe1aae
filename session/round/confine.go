package round

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// confine chooses the sandbox, and says what it enforces.
func (r *Run) confine(ctx context.Context, scope contract.Scope) (err error) {
	r.box, err = sandbox.Choose(ctx, sandbox.Mode(r.ask.Sandbox), r.Self, env.Get(r.Call.Env, "PATH"))
	if err != nil {
		return err
	}
	report := view.Confinement{Mechanism: cmp.Or(string(r.box.Mechanism), "none"), Enforced: r.box.Enforced(), NotEnforced: r.box.Gaps()}
	report.Enforced = append(report.Enforced, "of your variables, only the usual ones, named secrets and a harness's own are passed")
	if r.box.Confines() {
		if scope.Network {
			report.NotEnforced = append(report.NotEnforced, "the task lets checks use the network")
		}
		r.shared = r.grantable(append(r.caches(), r.box.SharedMemory()...))
		report.Writable = r.shared
		for _, w := range r.team() {
			w.needs.Writable = r.grantable(w.needs.Writable)
			report.Writable = slices.Concat(report.Writable, w.needs.Writable)
		}
		slices.Sort(report.Writable)
		report.Writable = slices.Compact(report.Writable)
		report.NotEnforced = append(report.NotEnforced, "agents can read what you can, and use the network", r.box.Caveat())
	}
	if len(scope.Deny) > 0 {
		report.NotEnforced = append(report.NotEnforced, "agents are told the task's denied commands, but are not kept from them")
	}
	r.update(func() { r.view.Sandbox = report })
	r.say("sandbox: %s", report.Mechanism)
	r.say("  enforced: %s", strings.Join(report.Enforced, "; "))
	r.say("  not enforced: %s", strings.Join(report.NotEnforced, "; "))
	if len(report.Writable) > 0 {
		r.say("  writable besides the copies: %s", strings.Join(report.Writable, ", "))
	}
	return nil
}

// caches are where build tools write, and what the user adds to that.
func (r *Run) caches() []string {
	home := env.Get(r.Call.Env, "HOME")
	paths := []string{cmp.Or(env.Get(r.Call.Env, "XDG_CACHE_HOME"), filepath.Join(home, ".cache")) + "/"}
	if dir := env.Get(r.Call.Env, "GOCACHE"); dir != "" {
		paths = append(paths, dir+"/")
	}
	for _, path := range r.Config.Run.Writable {
		paths = append(paths, userfile.Expand(path, home))
	}
	return paths
}

// hidden holds the store and the socket, of this repository and of the others.
func (r *Run) hidden() []string {
	dirs := []string{filepath.Dir(r.StateDir)}
	if dir := filepath.Dir(r.Socket); dir != r.StateDir {
		dirs = append(dirs, dir)
	}
	return dirs
}

// grantable keeps the paths that exist, or end in a slash and can be made, and
// whose grant would reach nothing that is protected.
func (r *Run) grantable(paths []string) []string {
	w := r.Call.Worktree
	protected := slices.Concat(r.hidden(), r.Withheld, []string{w.Root, w.CommonDir, r.Self})
	var kept []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		if i := slices.IndexFunc(protected, func(p string) bool { return sandbox.Overlaps(p, path) }); i >= 0 {
			r.say("warning: %s stays read-only, since it overlaps %s", path, protected[i])
			continue
		}
		if strings.HasSuffix(path, "/") {
			_ = os.MkdirAll(path, 0o700) // If it is still missing, it is left out.
		}
		if _, err := os.Stat(path); err == nil {
			kept = append(kept, filepath.Clean(path))
		}
	}
	return kept
}

func (r *Run) rules(at *place, own []string) sandbox.Rules {
	return sandbox.Rules{
		Writable: slices.Concat([]string{at.Dir, at.temp()}, r.shared, own),
		Hidden:   r.hidden(), Withheld: r.Withheld, Shown: append([]string{at.home}, r.Shown...),
	}
}

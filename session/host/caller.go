package host

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// resolveCaller works out who is calling and from which worktree.
func (h *Host) resolveCaller(ctx context.Context, r *request) error {
	env := make([]string, len(r.Env))
	for i, entry := range r.Env {
		env[i] = string(entry)
	}
	if err := api.OutsideRound(env); err != nil {
		return err
	}
	r.dir = string(r.Dir)
	r.call = &control.Call{Task: r.Task, Expect: r.ExpectVersion, Env: env}
	r.call.Progress = func(line string) { _ = r.send(api.Response{Progress: line}) }
	r.call.Actor, r.origin = h.identify(r, env)
	agent := r.origin != nil && !r.call.Actor.IsPerson()

	var err error
	if agent && r.Relayed { // A session's hooks and tools are about its worktree, wherever they run.
		r.call.Worktree = r.origin.Relay.Call().Worktree
	} else if r.call.Worktree, err = h.find(ctx, r.dir); err != nil {
		return err
	}
	if agent { // So that an agent cannot choose the PATH that its checks run with.
		r.call.Env = r.origin.Relay.Call().Env
	}
	r.config, r.configErr = config.Load(r.call.Env, h.repository(r))
	r.call.TrackHandoff = r.config.TrackHandoff
	r.bench = h.bench(r.call)
	r.bench.notifier.configure(r)
	if r.call.Actor.IsPerson() { // Only a person's environment will do to carry it on.
		r.bench.revival.Do(func() { h.revive(ctx, r) })
	}
	if agent && r.Relayed && r.Method != string(api.Hook) {
		r.origin.Called()
	}
	if s := r.bench.current(); s != nil {
		r.call.Harness = s.Info().Name
	}
	if r.origin == nil && !r.call.Actor.IsPerson() {
		r.call.Harness = r.call.Actor.Name
	}
	return nil
}

// find returns the worktree around dir, without starting git for one that is known.
func (h *Host) find(ctx context.Context, dir string) (*workspace.Worktree, error) {
	w, ok := workspace.Guess(dir)
	if ok && slices.ContainsFunc(h.allBenches(), func(b *bench) bool { return *b.callFor().Worktree == *w }) {
		return w, nil
	}
	return workspace.Find(ctx, dir)
}

func (h *Host) repository(r *request) config.Repository {
	return config.Repository{Root: r.call.Worktree.Root, StateDir: h.Home.StateDir}
}

// identify tells a person from an agent. It guards against mistakes: a process
// of the same user that sets out to pass for a person can.
func (h *Host) identify(r *request, environ []string) (contract.Actor, *session.Session) {
	h.launching.RLock()
	defer h.launching.RUnlock()
	origin, ours, traced := h.ancestry(r.pid)
	if origin == nil && env.Get(environ, api.EnvSocket) == h.socket {
		origin = h.session(env.Get(environ, api.EnvSession)) // A daemon has lost its ancestors.
	}
	if origin != nil && !origin.Info().Person {
		return contract.Actor{Role: contract.Agent, Name: origin.Info().Name}, origin
	}
	marked := cmp.Or(r.Harness, env.Get(environ, api.EnvAgent), catalog.DetectAgent(environ))
	if marked != "" || r.Relayed || !traced || ours && origin == nil {
		return contract.Actor{Role: contract.Agent, Name: shortName(marked)}, nil
	}
	return contract.Actor{Role: contract.Person, Name: shortName(cmp.Or(env.Get(environ, "USER"), env.Get(environ, "LOGNAME")))}, origin
}

// shortName makes a name that a caller supplied safe to store and show.
func shortName(text string) string {
	runes := []rune(redact.Line(text))
	return string(runes[:min(len(runes), 40)])
}

// ancestry finds the session that a process descends from. ours says that it
// descends from the host, as a check does, and traced that the process itself
// could be looked at.
func (h *Host) ancestry(pid int) (origin *session.Session, ours, traced bool) {
	leaders := map[int]*session.Session{}
	for _, b := range h.allBenches() {
		if s := b.current(); s != nil && s.Live() {
			leaders[s.Terminal.PID()] = s
		}
	}
	const deepest = 256 // A pid that is reused during the walk could make a loop.
	for range deepest {
		if s := leaders[pid]; s != nil {
			return s, true, true
		}
		parent, err := proc.Parent(pid)
		if err != nil {
			break
		}
		traced = true
		if parent == os.Getpid() {
			return nil, true, true
		}
		pid = parent
		if pid <= 1 {
			break
		}
	}
	return nil, false, traced
}

func (r *request) catalog() catalog.Catalog { return catalog.New(r.call.Env, r.config) }

// label names the harness that work came from, which may be one we do not know.
func (r *request) label(harness string) string {
	if known, err := r.catalog().Target(harness); err == nil {
		return known
	}
	return shortName(redact.New(r.call.Env).String(harness))
}

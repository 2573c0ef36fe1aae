package host

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// This file keeps a session with its agent, which can leave the worktree that it was started in.

// followHook follows the folder that a session's hook names. If the hook is for a tool
// that must not run from that folder, it returns the reply that denies the tool.
func (r *request) followHook(ctx context.Context, payload []byte) (denial []byte) {
	adapter := r.origin.Spec().Harness
	ev, err := adapter.Parse(payload)
	if err != nil || !filepath.IsAbs(ev.Dir) {
		return nil
	}
	if ev.Native.ID != "" {
		r.followAgent(ctx, ev.Dir)
		return nil
	}

	// A sub-agent may have a worktree of its own. The session stays with the main agent.
	if !ev.IsClaim {
		return nil
	}
	if w, problem := r.worktreeOf(ctx, ev.Dir); problem != "" || w.ID != r.Call.Worktree.ID {
		reason := fmt.Sprintf("stepseal: the checks run in %s, so they would not see your work in %s. "+
			"Report your work instead, and leave the claim to the main agent.", r.Call.Worktree.Root, ev.Dir)
		return adapter.Reply(ev, harness.Answer{Deny: reason})
	}
	return nil
}

// followAgent moves the calling session, and the request, to the worktree that holds dir.
// If that cannot be done, the session refuses its agent's claims until it can.
func (r *request) followAgent(ctx context.Context, dir string) {
	s := r.origin
	if dir == s.AgentDir() && s.CheckPlace() == nil {
		return
	}
	w, problem := r.worktreeOf(ctx, dir)
	if problem == "" && w.ID != r.Call.Worktree.ID {
		there := r.host.worktrees.open(new(s.Spec().Call).In(w))
		if err := there.supervisor.TakeSession(ctx, r.worktree.supervisor, s, w, dir); err != nil {
			problem = fmt.Sprintf("it works in the worktree %s, and %v", w.Root, err)
		} else {
			r.Call.Worktree = w
			r.enterWorktree(ctx)
		}
	}
	s.SetAgentDir(ctx, dir, problem)
}

// worktreeOf returns the worktree of the request's repository that holds dir, or else says why there is none.
// A submodule, or any other repository inside a worktree, counts as part of that worktree.
func (r *request) worktreeOf(ctx context.Context, dir string) (w *workspace.Worktree, problem string) {
	for inner := dir; ; inner = filepath.Dir(w.Root) {
		var err error
		w, err = r.host.worktrees.locate(ctx, inner)
		switch {
		case err == nil && w.CommonDir == r.Call.Worktree.CommonDir:
			return w, ""
		case err == nil && w.Root != filepath.Dir(w.Root):
			continue
		}
		// Git finds no worktree from inside .git, or from a folder that has been removed.
		if within, err := filepath.Rel(r.Call.Worktree.Root, dir); err == nil && filepath.IsLocal(within) {
			return r.Call.Worktree, ""
		}
		return nil, fmt.Sprintf("it works in %s, outside this repository", dir)
	}
}

// sessionMethods are about a worktree's agent, so they reach it even after it has moved.
var sessionMethods = []string{
	string(api.SessionSwitch), string(api.SessionStop), string(api.SessionSend), string(api.SessionScreen),
	string(api.SessionCompact), string(api.SessionAccept), string(api.SessionPreview),
}

// followedWorktree returns the worktree that a request applies to. That is the caller's own, unless
// their agent has moved, and they are a person who is in a workbench or asks about that agent.
func (r *request) followedWorktree() *workspace.Worktree {
	follows := r.message.FollowsAgent || slices.Contains(sessionMethods, r.message.Method)
	if !follows || !r.Call.Actor.IsPerson() {
		return r.callersWorktree
	}
	if s := r.host.worktrees.movedSession(r.callersWorktree.ID); s != nil {
		return s.Spec().Call.Worktree
	}
	return r.callersWorktree
}

// movedSession returns the session that has moved away from a worktree. It returns nil if none
// has, if the worktree has another by now, or if the worktree that it went to has been removed.
func (ws *worktrees) movedSession(id string) *session.Session {
	if own := ws.get(id); own == nil || own.supervisor.Session() != nil {
		return nil
	}
	for _, w := range ws.all() {
		s := w.supervisor.Session()
		if s == nil || !w.supervisor.CameFrom(id) {
			continue
		}
		if _, err := os.Stat(s.Spec().Call.Worktree.Root); err == nil || s.IsRunning() {
			return s
		}
	}
	return nil
}

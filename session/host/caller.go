package host

import (
	"cmp"
	"context"
	"os"

	"github.com/stepseal/stepseal/handoff/checkout"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/supervisor"
)

const (
	// maxNameLength bounds a name that a caller supplies, in runes.
	maxNameLength = 40
	// maxAncestors bounds the walk up the process tree, which could loop if a pid were reused meanwhile.
	maxAncestors = 256
)

// resolveCaller works out who is calling and from which worktree, and fills in the request.
func (h *Host) resolveCaller(ctx context.Context, r *request) error {
	environ := make([]string, len(r.message.Env))
	for i, entry := range r.message.Env {
		environ[i] = string(entry)
	}
	if err := api.RefuseInRound(environ); err != nil {
		return err
	}

	r.Dir = string(r.message.Dir)
	r.Call = &control.Call{
		Task:     r.message.Task,
		Expect:   r.message.ExpectVersion,
		Env:      environ,
		Settings: control.Settings{Forgotten: h.ctl.Forgotten},
		Progress: func(line string) { _ = r.send(api.Response{Progress: line}) },
	}
	r.Call.Actor, r.origin = h.identify(r, environ)
	isPerson := r.Call.Actor.IsPerson()
	isHostedAgent := r.origin != nil && !isPerson
	isHookOrTool := isHostedAgent && r.message.Relayed

	if isHookOrTool {
		// A session's hooks and tools apply to its worktree, wherever they run.
		r.Call.Worktree = r.origin.Relay.Call().Worktree
	} else {
		w, err := h.worktrees.locate(ctx, r.Dir)
		if err != nil {
			return err
		}
		r.Call.Worktree = w
	}
	r.callersWorktree = r.Call.Worktree
	if followed := r.followedWorktree(); followed != r.callersWorktree {
		r.Call.Worktree = followed
		r.Dir = followed.Root
	}
	if isHostedAgent {
		// The agent's own environment is ignored, so that it cannot choose the PATH of its checks.
		r.Call.Env = r.origin.Relay.Call().Env
	}
	r.enterWorktree(ctx)
	if isHookOrTool && r.message.Method != string(api.Hook) {
		r.origin.RecordToolCall()
		if r.origin.AgentDir() == "" && r.Dir != "" {
			r.followAgent(ctx, r.Dir) // With its hooks off, only the folder of its MCP server says where it works.
		}
	}

	// An external agent names its own harness. Everyone else works beside the session.
	if !isPerson && !isHostedAgent {
		r.Call.Harness = r.Call.Actor.Name
	} else if s := r.worktree.supervisor.Session(); s != nil {
		r.Call.Harness = s.Info().Name
	}
	return nil
}

// enterWorktree gives the request the configuration and the services of its call's worktree.
func (r *request) enterWorktree(ctx context.Context) {
	r.Call.Env = checkout.Environment(r.ctl, r.Call.Worktree, r.Call.Env)
	r.Config, r.ConfigErr = config.Load(r.Call.Env, r.repository())
	r.Call.TrackHandoff = r.Config.TrackHandoff
	r.Call.Copies = r.Config.Run.CopySettings(r.host.Self)
	r.Call.NoteChangedTests = r.Config.TestsChanged == config.NoteChangedTests
	// A file that cannot be read may be the one that turns the record off.
	r.Call.PromptsOnly = !r.Config.Record || r.ConfigErr != nil

	r.ctl.Trackers.For(r.Call.Worktree).SetOn(r.Config.WatchFiles)

	r.worktree = r.host.worktrees.open(r.Call)
	r.worktree.board.Notifier.Configure(r.Call, r.Config.Notify, r.ConfigErr == nil)
	if r.Call.Actor.IsPerson() {
		r.worktree.supervisor.LoadCrashed(ctx, &r.Caller)
	}
}

// identify tells a person from an agent, and returns the session that the
// request comes from, if any. It guards only against mistakes: a process of the
// same user can pass for a person if it sets out to.
func (h *Host) identify(r *request, environ []string) (contract.Actor, *session.Session) {
	child, traced := hostChildAbove(r.pid)
	var origin *session.Session
	if child != 0 {
		origin = h.worktrees.findSession(func(sup *supervisor.Supervisor) *session.Session { return sup.SessionByPID(child) })
	}
	if origin == nil && env.Get(environ, api.EnvSocket) == h.socket {
		// A daemon has lost its ancestors, but still has its session's variables.
		id := env.Get(environ, api.EnvSession)
		origin = h.worktrees.findSession(func(sup *supervisor.Supervisor) *session.Session { return sup.SessionByID(id) })
	}
	if origin != nil && !origin.Info().IsPerson {
		return contract.Actor{Role: contract.Agent, Name: origin.Info().Name}, origin
	}

	// A process that could not be traced counts as an agent, which has fewer rights.
	agentName := cmp.Or(r.message.Harness, env.Get(environ, api.EnvAgent), catalog.DetectAgent(environ))
	isCheckOrRound := child != 0 && origin == nil
	if agentName != "" || r.message.Relayed || isCheckOrRound || !traced {
		return contract.Actor{Role: contract.Agent, Name: safeName(agentName)}, nil
	}
	userName := cmp.Or(env.Get(environ, "USER"), env.Get(environ, "LOGNAME"))
	return contract.Actor{Role: contract.Person, Name: safeName(userName)}, origin
}

// hostChildAbove returns the child of the host that a process is or descends
// from, such as a harness or a check. It returns 0 if the process does not descend
// from the host. traced is false if the process itself could not be looked up.
func hostChildAbove(pid int) (child int, traced bool) {
	for range maxAncestors {
		parent, err := proc.Parent(pid)
		if err != nil {
			break
		}
		traced = true
		if parent == os.Getpid() {
			return pid, true
		}
		if parent <= 1 {
			break
		}
		pid = parent
	}
	return 0, traced
}

// safeName makes a name that a caller supplied safe to store and show.
func safeName(name string) string {
	runes := []rune(redact.Line(name))
	return string(runes[:min(len(runes), maxNameLength)])
}

// harnessLabel returns the name to store for the harness that some work came
// from. That may be a harness that is not in the catalog.
func (r *request) harnessLabel(name string) string {
	if canonical, err := r.Catalog().Target(name); err == nil {
		return canonical
	}
	return safeName(redact.New(r.Call.Env).Redact(name))
}

// repository returns where the caller's configuration and the trust in it are kept.
func (r *request) repository() config.Repository {
	return config.Repository{Root: r.Call.Worktree.Root, StateDir: r.host.Home.StateDir}
}

package session

import (
	"context"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Place is the part of a session's [Spec] that changes when its agent enters another worktree.
type Place struct {
	Worktree        *workspace.Worktree
	Dir             string
	CrashRecordPath string
	OnChange        func()
	OnLimit         func(*Session)
}

// Spec returns what the session was started with, and where it is now.
func (s *Session) Spec() Spec {
	spec := s.spec
	if place := s.movedTo.Load(); place != nil {
		spec.Call.Worktree = place.Worktree
		spec.Dir = place.Dir
		spec.CrashRecordPath = place.CrashRecordPath
		spec.OnChange = place.OnChange
		spec.OnLimit = place.OnLimit
	}
	return spec
}

// MoveTo makes the session's hooks, claims and checkpoints apply to another worktree.
func (s *Session) MoveTo(ctx context.Context, place Place) {
	s.Relay.MoveTo(ctx, place.Worktree)
	s.savingRecord.Lock()
	s.RemoveCrashRecord()
	s.movedTo.Store(&place)
	s.savingRecord.Unlock()
	s.logError("save the screen", saveCrashRecord(s))
}

// whereabouts is where the agent last said that it works.
type whereabouts struct {
	dir string
	// problem says why the session could not follow it there. It is empty if the session could.
	problem string
}

// AgentDir returns the folder in which the agent was last seen, or "" if it has named none.
func (s *Session) AgentDir() string { return s.currentStatus().whereabouts.dir }

// SetAgentDir notes the agent's folder. If the session could not follow it there, problem says why.
func (s *Session) SetAgentDir(ctx context.Context, dir, problem string) {
	s.updateStatus(ctx, func(st *status) { st.whereabouts = whereabouts{dir: dir, problem: problem} })
	s.Relay.SetAway(problem)
}

// CheckPlace returns an error while the agent works where the task's checks would not see its work.
func (s *Session) CheckPlace() error {
	at := s.currentStatus().whereabouts
	if at.problem == "" {
		return nil
	}
	return fault.New(fault.Conflict, "the task's checks would not see this agent's work, because %s", at.problem).
		Try("go back to %s, or tell the user", s.Spec().Call.Worktree.Root)
}

package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
)

// TakeSession moves a running session, and its task, from another worktree's supervisor to
// this one, whose worktree is w. The session's agent has gone to dir, which is in w.
// An error is a clause about that worktree, for the user and the agent to read.
func (sup *Supervisor) TakeSession(ctx context.Context, from *Supervisor, s *session.Session, w *workspace.Worktree, dir string) error {
	// The crash record here is about to be this session's, and must not be shown as a lost one.
	sup.loadCrashed.Do(func() {})
	owner := ownerOf(s).Call
	first, second := sup, from
	if owner.Worktree.ID < w.ID {
		first, second = from, sup
	}
	first.changing.Lock()
	defer first.changing.Unlock()
	second.changing.Lock()
	defer second.changing.Unlock()

	switch {
	case sup.Session() == s:
		return nil // Another hook has moved it meanwhile.
	case from.RunningSession() != s:
		return errors.New("the session has ended")
	case sup.RunningSession() != nil || sup.RoundsView().IsRunning():
		return errors.New("another agent is at work there")
	}
	// The worktree that it left may have been removed, and then there is nothing to save.
	_ = s.Relay.SaveWork(ctx, s.Info().Title+" left for another worktree")
	if err := sup.bringTask(ctx, owner, w); err != nil {
		return err
	}

	s.MoveTo(ctx, session.Place{
		Worktree:        w,
		Dir:             dir,
		CrashRecordPath: statedir.CrashRecord(sup.shared.StateDir, w.ID),
		OnChange:        sup.board.Redraw,
		OnLimit:         sup.onLimit,
	})
	sup.replaceSession(s)
	from.mu.Lock()
	visited := slices.Concat(from.cameFrom, []string{owner.Worktree.ID})
	from.mu.Unlock()
	sup.mu.Lock()
	sup.cameFrom = slices.DeleteFunc(visited, func(id string) bool { return id == w.ID })
	sup.mu.Unlock()

	from.mu.Lock()
	from.session = nil
	from.cameFrom = nil
	from.mu.Unlock()
	from.board.RedrawNow()
	return nil
}

// bringTask makes the owner's active task, if there is one, the current task of w.
func (sup *Supervisor) bringTask(ctx context.Context, owner *control.Call, w *workspace.Worktree) error {
	current, isActive := sup.ctl.ActiveTask(owner)
	if !isActive {
		return nil
	}
	if other, hasOwn := sup.ctl.ActiveTask(owner.In(w)); hasOwn && other.ID != current.ID {
		return fmt.Errorf("it has a task of its own, %s", other.ID)
	}
	if _, err := task.Use(ctx, sup.ctl, owner.In(w).ForTask(current.ID)); err != nil {
		return fmt.Errorf("task %s could not be taken there: %w", current.ID, err)
	}
	return nil
}

// CameFrom reports whether the worktree's session, or one that it took over from, was moved here from the worktree with this id.
func (sup *Supervisor) CameFrom(worktreeID string) bool {
	sup.mu.Lock()
	defer sup.mu.Unlock()
	return slices.Contains(sup.cameFrom, worktreeID)
}

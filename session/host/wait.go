package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/supervisor"
)

const waitPollInterval = 50 * time.Millisecond

// waitCondition reports whether a session, which has just been described, is as its waiter wants it.
type waitCondition func(*session.Session, *api.Waited) bool

func findWaitCondition(name string) (waitCondition, error) {
	switch name {
	case api.UntilNeeded:
		return func(_ *session.Session, now *api.Waited) bool {
			return now.Activity.NeedsUser() || now.Activity == api.ActivityIdle || now.State == api.Exited
		}, nil
	case api.UntilIdle:
		return func(_ *session.Session, now *api.Waited) bool {
			return now.State == api.Idle && now.Activity != api.ActivityWorking
		}, nil
	case api.UntilAsks:
		return func(_ *session.Session, now *api.Waited) bool { return now.Activity == api.ActivityAsks }, nil
	case api.UntilSealed:
		return func(s *session.Session, _ *api.Waited) bool { return s.HasSealed() }, nil
	case api.UntilExited:
		return func(_ *session.Session, now *api.Waited) bool { return now.State == api.Exited }, nil
	}
	return nil, fault.New(fault.Usage, "cannot wait for %q", name).Try("give --for one of idle, asks, sealed and exited")
}

// waiter follows the sessions of one request to wait.
type waiter struct {
	request *request
	params  api.WaitParams
	isMet   waitCondition
	// followed keeps each worktree's latest session, so that one that is stopped is seen to exit.
	followed map[*worktree]*session.Session
}

// waitForSession returns when a session meets a condition. It fails once none is left that could.
func waitForSession(ctx context.Context, r *request, p api.WaitParams) (api.Waited, error) {
	isMet, err := findWaitCondition(p.For)
	if err != nil {
		return api.Waited{}, err
	}
	var timeout <-chan time.Time
	if p.Timeout > 0 {
		timeout = time.After(time.Duration(p.Timeout))
	}

	w := &waiter{request: r, params: p, isMet: isMet, followed: map[*worktree]*session.Session{}}
	poll := time.NewTicker(waitPollInterval)
	defer poll.Stop()
	for {
		met, unmet := w.look()
		if len(met) > 0 {
			return slices.MinFunc(met, func(a, b api.Waited) int { return a.Since.Compare(b.Since) }), nil
		}
		if len(unmet) == 0 {
			return api.Waited{}, supervisor.ErrNoSession
		}
		running := slices.IndexFunc(unmet, func(now api.Waited) bool { return now.State != api.Exited })
		if running < 0 {
			return api.Waited{}, fault.New(fault.Failed, "%s has exited", unmet[0].Title).Try("look with `stepseal session screen`")
		}

		select {
		case <-ctx.Done():
			return api.Waited{}, ctx.Err()
		case <-timeout:
			now := unmet[running]
			return api.Waited{}, fault.New(fault.Failed, "timed out after %s; the state of %s is %q",
				p.Timeout, now.Title, cmp.Or(now.Activity, api.ActivityUnknown)).Try("look with `stepseal session screen`")
		case <-poll.C:
		}
	}
}

// look describes the sessions, and sorts them by whether they meet the condition.
func (w *waiter) look() (met, unmet []api.Waited) {
	worktrees := []*worktree{w.request.worktree}
	if w.params.Any {
		worktrees = w.request.host.worktrees.all()
	}
	for _, open := range worktrees {
		// Between the two sessions of a switch, the old one has exited, but the agent is not gone.
		s, isChanging := open.supervisor.SettledSession()
		isShellAmongOthers := s != nil && w.params.Any && s.Info().IsPerson
		if s != nil && !isShellAmongOthers {
			w.followed[open] = s
		}
		s = w.followed[open]
		if s == nil {
			continue
		}
		now := api.Waited{Session: open.supervisor.View(s), Attention: s.Attention(), Overlaps: open.board.Overlaps()}
		switch {
		case isChanging:
			now.State = api.Unknown
			unmet = append(unmet, now)
		case w.isMet(s, &now):
			met = append(met, now)
		default:
			unmet = append(unmet, now)
		}
	}
	return met, unmet
}

package session

import (
	"context"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

// turnDueTime is how long an idle harness counts as working after a turn has become due. A
// harness reports its state a moment after it takes a prompt, and may refuse the prompt.
const turnDueTime = 10 * time.Second

// Attention sums up what the agent is doing. It returns the zero value for a shell.
func (s *Session) Attention() api.Attention {
	if s.Info().IsPerson {
		return api.Attention{}
	}
	current := s.currentStatus()
	attention := api.Attention{Activity: api.ActivityUnknown, Since: current.stateSince}
	switch s.View().State {
	case api.Working:
		attention.Activity = api.ActivityWorking
	case api.Blocked:
		attention.Activity = api.ActivityAsks
	case api.Errored, api.Limited, api.Exited:
		attention.Activity = api.ActivityStopped
	case api.Idle:
		attention.Activity = s.idleActivity(&current)
	}
	return attention
}

func (s *Session) idleActivity(current *status) api.Activity {
	switch {
	case time.Since(current.turnDueAt) < turnDueTime:
		return api.ActivityWorking
	case s.hasOpenQuestion():
		return api.ActivityAsks
	case current.promptedAt.IsZero():
		return api.ActivityIdle
	}
	return api.ActivityFinished
}

// hasOpenQuestion reports whether the inbox has an item that the agent waits for.
func (s *Session) hasOpenQuestion() bool {
	current, isActive := s.ctl.ActiveTask(s.Relay.Call())
	return isActive && slices.ContainsFunc(current.Inbox, func(item contract.Item) bool {
		return item.Status == contract.ItemOpen && isAgentsQuestion(&item)
	})
}

// isAgentsQuestion reports whether an item came from an agent at work, which then needs its answer.
func isAgentsQuestion(item *contract.Item) bool {
	isFromRun := item.Kind == contract.ItemCheck || item.Kind == contract.ItemRound
	isOnlyForTheRecord := item.Kind == contract.ItemLesson || item.Kind == contract.ItemDecision
	return item.By.Role == contract.Agent && !isFromRun && !isOnlyForTheRecord
}

// HasSealed reports whether a step was sealed here since the agent's latest prompt, or else since its start.
func (s *Session) HasSealed() bool {
	current := s.currentStatus()
	return current.sealedAt.After(current.promptedAt)
}

// SettleTurn takes the checkpoint of a turn that has ended without a hook. It reports whether the agent is still in a turn.
func (s *Session) SettleTurn(ctx context.Context) (isInTurn bool) {
	current := s.currentStatus()
	if !s.IsRunning() {
		return false
	}
	if current.state == api.Idle || current.state == api.Errored {
		s.Relay.EndTurn(ctx, current.stateSince)
	}
	return current.state == api.Working || current.state == api.Blocked
}

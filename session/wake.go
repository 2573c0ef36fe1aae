package session

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	// moreAnswersTime is how long an answer is held while the agent has other questions
	// open. A person who goes through the inbox then wakes it once.
	moreAnswersTime = 5 * time.Second
	maxAnswerBytes  = 600
	maxWakeAnswers  = 10
)

// answer is a person's decision that the agent may not have heard yet.
type answer struct {
	task    contract.TaskID
	version int64 // the agent has heard it once it knows this version
	text    string
	at      time.Time
}

// OnAnswers queues the answers that the agent was waiting for. If its hooks have not told it
// of them by the time that it is idle, the monitor wakes it. from is the worktree of the person.
func (s *Session) OnAnswers(items []view.Item, from string) {
	if !s.Info().HasHooks || s.Info().IsPerson {
		return
	}
	var answers []answer
	for _, item := range items {
		c, _ := s.ctl.Records.Contract(item.Task)
		if s.waitsFor(&c, &item.Item, from) {
			text := control.Truncate(redact.Line(view.ItemText(&item.Item)), maxAnswerBytes)
			answers = append(answers, answer{task: c.ID, version: c.Version, text: text, at: time.Now()})
		}
	}
	if len(answers) == 0 {
		return
	}
	s.updateStatus(context.Background(), func(st *status) {
		s.answers = append(s.answers, answers...)
		if st.state == api.Idle {
			st.turnDueAt = time.Now()
		}
	})
}

// waitsFor reports whether the agent has something to do now that an item is decided.
func (s *Session) waitsFor(c *contract.Contract, item *contract.Item, from string) bool {
	// An agent that the user has only opened is waiting for its first prompt.
	isUnused := s.currentStatus().promptedAt.IsZero() && item.At.Before(s.started)
	// An agent does not wait to hear that its decision stands, but must hear that it does not.
	isOverruled := item.Kind == contract.ItemDecision && item.Status == contract.ItemRejected
	needsAnswer := isAgentsQuestion(item) || isOverruled
	if !needsAnswer || isUnused {
		return false
	}
	isRejectedTask := c.Status == contract.TaskClosed && item.Kind == contract.ItemPlan
	if isRejectedTask {
		return from == s.Spec().Call.Worktree.ID && item.By.Name == s.Info().Name
	}

	current, isActive := s.ctl.ActiveTask(s.Relay.Call())
	sealedLastStep := item.Step != 0 && c.CurrentStep() == nil
	return isActive && current.ID == c.ID && !sealedLastStep
}

// wakeForAnswers tells an idle agent the answers that it has not heard. While the agent
// is busy or the user has a draft, they stay queued.
func (m *monitor) wakeForAnswers(ctx context.Context) {
	s := m.session
	s.mu.Lock()
	queued := s.answers
	s.mu.Unlock()
	if len(queued) == 0 {
		return
	}

	unheard := slices.DeleteFunc(slices.Clone(queued), func(a answer) bool { return s.Relay.Knows(a.task, a.version) })
	if len(unheard) > 0 {
		expectsMore := time.Since(unheard[len(unheard)-1].at) < moreAnswersTime && s.hasOpenQuestion()
		if expectsMore || s.View().State != api.Idle || s.canType() != nil {
			return
		}
		err := s.submit(ctx, wakePrompt(unheard), harness.Prompted)
		if fault.Is(err, fault.Conflict) {
			return // The user began to type, so nothing was sent.
		}
		s.logError("wake the agent", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers = s.answers[len(queued):]
}

// wakePrompt is one line, which every harness takes as it is. The prompt's hook adds the details.
func wakePrompt(answers []answer) string {
	var texts []string
	for _, a := range answers[max(len(answers)-maxWakeAnswers, 0):] {
		texts = append(texts, a.text)
	}
	return api.PromptPrefix + " The user has answered. " + strings.Join(texts, "; ") + ". Carry on from there."
}

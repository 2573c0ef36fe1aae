package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// showAwaySummary shows a toast about what happened while no workbench was open. The toast stays
// longer than others, because a returning user looks at the agent first.
func (m *model) showAwaySummary() {
	const duration = 30 * time.Second
	if run := m.board.unreadRun(); run != nil {
		// The report says it all. It needs a toast only if the session's own notice has the banner.
		if s := m.board.Session; s != nil && (s.Notice != nil || !isLive(s)) {
			m.showToastFor(duration, runStyle(run), asSentence(run.Headline())+" "+m.leaderKey("r")+" has the report.")
		}
		return
	}
	leftAt := m.board.LastViewed
	if leftAt.IsZero() || m.board.Task == nil {
		return
	}
	tryRequest(m, jobSilent, "", readHistory, func(rows []historyRow, err error) {
		// The summary may be skipped, because the history view has the same facts.
		if err != nil {
			return
		}
		summary := m.board.summarizeMissed(rows)
		isOutdated := !m.board.LastViewed.Equal(leftAt)
		if len(summary) == 0 || m.toast != nil || isOutdated {
			return
		}
		m.showToastFor(duration, accent, fmt.Sprintf("Since you left at %s: %s. %s h has the rest.",
			formatTime(leftAt, m.now()), strings.Join(summary, ", "), m.leader))
	})
}

// summarizeMissed returns short phrases for the most important events since the user left.
func (b *board) summarizeMissed(rows []historyRow) []string {
	var (
		sealed     []contract.StepID
		switchedTo string
		missed     int
		hasFailure bool
	)
	for _, r := range slices.Backward(rows) {
		if !r.at.After(b.LastViewed) {
			continue
		}
		missed++
		hasFailure = hasFailure || r.isFailure
		sealsAStep := r.checkpoint != nil && r.checkpoint.Verified && r.checkpoint.Step != 0
		if sealsAStep && !slices.Contains(sealed, r.checkpoint.Step) {
			sealed = append(sealed, r.checkpoint.Step)
		}
		if r.ticket != nil && r.ticket.Status != contract.TicketFailed {
			switchedTo = r.ticket.Target
		}
	}
	if missed == 0 {
		return nil
	}

	const maxNamedSteps = 3
	var summary []string
	if len(sealed) > maxNamedSteps {
		summary = append(summary, contract.Count(len(sealed), "step")+" sealed")
	} else if len(sealed) > 0 {
		summary = append(summary, contract.Join(sealed)+" sealed")
	}
	failed := b.failedStep()
	if hasFailure && failed != nil && failed.Status == contract.Failed {
		summary = append(summary, failed.ID.String()+" failed")
	}
	if switchedTo != "" {
		summary = append(summary, "handed to "+switchedTo)
	}
	if b.Task.Status == contract.TaskDone {
		summary = append(summary, "the task is done")
	}
	if len(summary) == 0 {
		summary = append(summary, contract.Count(missed, "event"))
	}
	if len(b.Inbox) > 0 {
		summary = append(summary, fmt.Sprintf("%d waiting for you", len(b.Inbox)))
	}
	return summary
}

package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// tellWhatWasMissed sums up what happened while no workbench was open. It stays
// longer than other messages, since the eye goes to the agent first.
func (m *model) tellWhatWasMissed() {
	const stay = 30 * time.Second
	left := m.board.Left
	if left.IsZero() || m.board.Task == nil {
		return
	}
	attempt(m, unseen, "", readTimeline, func(moments []moment, err error) {
		news := m.board.news(moments)
		if err != nil || len(news) == 0 || m.flash != nil || !m.board.Left.Equal(left) {
			return // The history still has it.
		}
		m.tellFor(stay, accent, fmt.Sprintf("Since you left at %s: %s. %s h has the rest.",
			clock(left, m.now()), strings.Join(news, ", "), m.leader))
	})
}

// news lists what matters most of the moments since the user left.
func (b *board) news(moments []moment) []string {
	var (
		sealed   []contract.StepID
		switched string
		missed   int
		setback  bool
	)
	for _, e := range slices.Backward(moments) {
		if !e.at.After(b.Left) {
			continue
		}
		missed = missed + 1
		setback = setback || e.setback
		if c := e.checkpoint; c != nil && c.Verified && c.Step != 0 && !slices.Contains(sealed, c.Step) {
			sealed = append(sealed, c.Step)
		}
		if e.ticket != nil && e.ticket.Status != contract.TicketFailed {
			switched = e.ticket.Target
		}
	}
	var news []string
	add := func(happened bool, text string) {
		if happened {
			news = append(news, text)
		}
	}
	const mostNamed = 3
	add(len(sealed) > mostNamed, contract.Count(len(sealed), "step")+" sealed")
	add(0 < len(sealed) && len(sealed) <= mostNamed, contract.Join(sealed)+" sealed")
	if s := b.setback(); s != nil && s.Status == contract.Failed && setback {
		news = append(news, s.ID.String()+" failed")
	}
	add(switched != "", "handed to "+switched)
	add(missed > 0 && b.Task.Status == contract.TaskDone, "the task is done")
	add(missed > 0 && len(news) == 0, contract.Count(missed, "event"))
	add(missed > 0 && len(b.Inbox) > 0, fmt.Sprintf("%d waiting for you", len(b.Inbox)))
	return news
}

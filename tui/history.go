package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// moment is a line of the history: a checkpoint, or a change to the contract.
type moment struct {
	at      time.Time
	id      string
	text    string
	by      contract.Actor
	setback bool // a verification did not seal

	checkpoint *contract.Checkpoint
	previous   contract.CheckpointID
	ticket     *contract.Ticket // of the handoff that took the checkpoint
}

// history is the task's timeline, newest first.
type history struct {
	moments []moment
	at      int
}

func (*history) scope() scope { return inHistory }

func (*history) heading() (string, bool) { return "History", true }

func (m *model) openHistory() {
	ask(m, holding, "Reading the history", readTimeline, func(moments []moment) { m.open(&history{moments: moments}) })
}

func readTimeline(ctx context.Context, c api.Client) ([]moment, error) {
	log, err := api.Call(ctx, c, api.Log, api.None{})
	if err != nil {
		return nil, err
	}
	checkpoints, err := api.Call(ctx, c, api.CheckpointList, api.None{})
	if err != nil {
		return nil, err
	}
	tickets, err := api.Call(ctx, c, api.Tickets, api.None{})
	return timeline(log, checkpoints, tickets), err
}

func timeline(log []view.Entry, checkpoints []contract.Checkpoint, tickets []contract.Ticket) []moment {
	handoffs := map[contract.CheckpointID]*contract.Ticket{}
	for _, t := range tickets {
		if t.Kind == "handoff" {
			handoffs[t.Checkpoint] = &t
		}
	}
	seals := map[int64]bool{} // The checkpoint stands for the entry.
	for _, c := range checkpoints {
		seals[c.Version] = seals[c.Version] || c.Verified
	}
	var moments []moment
	for i, e := range log {
		// A person who verifies a step claims it on the way, and the verdict says more.
		judged := i+1 < len(log) && (isA(log[i+1], &contract.Sealed{}) || isA(log[i+1], &contract.Unsealed{}))
		sealed := isA(e, &contract.Sealed{}) || isA(e, &contract.SealRound{})
		if seals[e.Version] && sealed || judged && e.Actor.IsPerson() && isA(e, &contract.Claim{}) {
			continue
		}
		moments = append(moments, moment{at: e.At, id: fmt.Sprintf("v%d", e.Version), text: e.Summary, by: e.Actor, setback: isA(e, &contract.Unsealed{})})
	}
	var previous contract.CheckpointID
	for _, c := range checkpoints {
		e := moment{at: c.At, id: c.ID.String(), text: cmp.Or(c.Message, "checkpoint"), by: c.By, checkpoint: &c, previous: previous}
		e.ticket = handoffs[c.ID]
		if e.ticket != nil {
			e.text = switchText(e.ticket)
		}
		moments = append(moments, e)
		previous = c.ID
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Compare(b.at) })
	slices.Reverse(moments)
	return moments
}

func isA(e view.Entry, op contract.Op) bool { return e.Kind == (contract.Change{Op: op}).Kind() }

// switchText says how far a handoff got, since one is not completion.
func switchText(t *contract.Ticket) string {
	text := "handoff to " + t.Target
	if t.Source != "" {
		text = fmt.Sprintf("handoff from %s to %s", t.Source, t.Target)
	}
	switch t.Status {
	case contract.TicketClosed:
		return text
	case contract.TicketFailed:
		return text + " failed: " + t.Reason
	}
	return fmt.Sprintf("%s (%s)", text, t.Status)
}

func (e *moment) glyph() string {
	switch {
	case e.setback:
		return warning.of("!")
	case e.checkpoint == nil:
		return muted.of("│")
	case e.checkpoint.Verified:
		return good.of("✓")
	case e.ticket != nil && e.ticket.Status == contract.TicketFailed:
		return bad.of("✗")
	case e.ticket != nil:
		return warning.of("→")
	}
	return accent.of("◆")
}

func (h *history) move(_ *model, rows int) { h.at = clamp(h.at+rows, len(h.moments)) }

func (h *history) selected() moment {
	if len(h.moments) == 0 {
		return moment{}
	}
	return h.moments[h.at]
}

func (h *history) open(m *model) {
	e := h.selected()
	if e.previous != 0 {
		m.openDiff(fmt.Sprintf("%s to %s", e.previous, e.id), api.DiffParams{From: e.previous, To: e.checkpoint.ID})
		return
	}
	m.push(&pager{title: e.id, text: e.text, render: func(w int) []string {
		return append(wrap(e.text, w), "", muted.of(redact.Line(fmt.Sprintf("%s, %s", e.by, clock(e.at, m.now())))))
	}})
}

func (h *history) diffToNow(m *model) {
	id := h.selected().checkpoint.ID
	m.openDiff(id.String()+" to now", api.DiffParams{From: id})
}

// restore names the files that would change before it changes any.
func (h *history) restore(m *model) {
	id := h.selected().checkpoint.ID
	ask(m, holding, "Comparing", call(api.CheckpointDiff, api.DiffParams{From: id}), func(d view.Diff) {
		if len(d.Files) == 0 {
			m.tell(plain, "The working tree is already as it was in "+id.String()+".")
			return
		}
		var list []string
		for _, f := range d.Files {
			verb := cmp.Or(map[string]string{"A": "remove", "D": "bring back"}[f.Letter()], "put back")
			list = append(list, muted.of(fit(verb, len("bring back ")))+redact.Line(f.Name()))
		}
		m.push(&confirmation{
			title: "Restore " + id.String(),
			text: fmt.Sprintf("Change %s back to %s? The present is checkpointed first, so this can be undone.",
				contract.Count(len(d.Files), "file"), id),
			list: list,
			verb: "restore",
			then: func() { ask(m, holding, "Restoring", call(api.CheckpointRestore, id), m.onRestored) },
		})
	})
}

func (m *model) onRestored(r view.Restored) {
	m.closeAll()
	m.tell(good, fmt.Sprintf("Restored %s. To undo that, restore %s.", r.To, r.Saved))
}

func (h *history) draw(m *model, w, height int) sheet {
	if len(h.moments) == 0 {
		return sheet{rows: rowsOf("Nothing has happened yet.")}
	}
	now := m.now()
	column := width(clock(h.moments[len(h.moments)-1].at, now)) + 3
	return sheet{rows: window(len(h.moments), h.at, height, func(i int) []row {
		e := h.moments[i]
		id := strong
		if e.checkpoint == nil {
			id = muted
		}
		left := muted.of(fit(clock(e.at, now), column-1)) + e.glyph() + " " + id.of(fit(e.id, max(5, len(e.id)+1))) + redact.Line(e.text)
		rows := itemRows(i == h.at, selectOrOpen(i-h.at, h.open), spread(left, muted.of(clip(redact.Line(e.by.String()), w/5)), w))
		if gone := m.board.Left; e.at.After(gone) && i+1 < len(h.moments) && !h.moments[i+1].at.After(gone) {
			rows = append(rows, row{text: edge(muted).rule("─", accent.of("↑ since you left at "+clock(gone, now)), "─", w)})
		}
		return rows
	})}
}

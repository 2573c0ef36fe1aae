package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// historyRow is one line of the history: a checkpoint, or a change to the contract.
type historyRow struct {
	at        time.Time
	text      string
	by        contract.Actor
	isFailure bool // the row records a verification that did not seal

	// These are set only for a checkpoint.
	checkpoint *contract.Checkpoint
	previous   contract.CheckpointID // the checkpoint before it, or 0
	ticket     *contract.Ticket      // the handoff that took the checkpoint, if any
}

// history is the dialog that lists the task's checkpoints and changes, newest first.
type history struct {
	rows     []historyRow
	selected int
}

func (*history) scope() keyScope { return inHistory }

func (*history) heading() (string, bool) { return "History", true }

func (m *model) openHistory() {
	sendRequest(m, jobBlocking, "Reading the history", readHistory, func(rows []historyRow) {
		m.openLayer(&history{rows: rows})
	})
}

func readHistory(ctx context.Context, c api.Client) ([]historyRow, error) {
	log, err := api.Call(ctx, c, api.Log, api.None{})
	if err != nil {
		return nil, err
	}
	checkpoints, err := api.Call(ctx, c, api.CheckpointList, api.None{})
	if err != nil {
		return nil, err
	}
	tickets, err := api.Call(ctx, c, api.Tickets, api.None{})
	if err != nil {
		return nil, err
	}
	return historyRows(log, checkpoints, tickets), nil
}

// historyRows merges the contract's log with the checkpoints, newest first.
func historyRows(log []view.LogEntry, checkpoints []contract.Checkpoint, tickets []contract.Ticket) []historyRow {
	rows := slices.Concat(logRows(log, checkpoints), checkpointRows(checkpoints, tickets))
	slices.SortStableFunc(rows, func(a, b historyRow) int { return a.at.Compare(b.at) })
	slices.Reverse(rows)
	return rows
}

// logRows returns a row for each log entry that no other row makes redundant.
func logRows(log []view.LogEntry, checkpoints []contract.Checkpoint) []historyRow {
	hasSealCheckpoint := map[int64]bool{} // by contract version
	for _, c := range checkpoints {
		if c.Verified {
			hasSealCheckpoint[c.Version] = true
		}
	}

	var rows []historyRow
	for i, entry := range log {
		// A seal is shown as its checkpoint.
		isSeal := recordsOp(entry, &contract.Sealed{}) || recordsOp(entry, &contract.SealRound{})
		if isSeal && hasSealCheckpoint[entry.Version] {
			continue
		}
		// When a person verifies a step, a claim is logged first. The verdict that follows says more.
		isPersonsClaim := entry.Actor.IsPerson() && recordsOp(entry, &contract.Claim{})
		if isPersonsClaim && i+1 < len(log) && isVerdict(log[i+1]) {
			continue
		}
		rows = append(rows, historyRow{
			at:        entry.At,
			text:      entry.Summary,
			by:        entry.Actor,
			isFailure: recordsOp(entry, &contract.NotSealed{}),
		})
	}
	return rows
}

func checkpointRows(checkpoints []contract.Checkpoint, tickets []contract.Ticket) []historyRow {
	handoffs := map[contract.CheckpointID]*contract.Ticket{}
	for _, t := range tickets {
		if t.Kind == "handoff" {
			handoffs[t.Checkpoint] = &t
		}
	}

	var rows []historyRow
	var previous contract.CheckpointID
	for _, c := range checkpoints {
		ticket := handoffs[c.ID]
		text := cmp.Or(c.Message, "checkpoint")
		if ticket != nil {
			text = handoffText(ticket)
		}
		rows = append(rows, historyRow{
			at: c.At, text: text, by: c.By,
			checkpoint: &c, previous: previous, ticket: ticket,
		})
		previous = c.ID
	}
	return rows
}

func isVerdict(entry view.LogEntry) bool {
	return recordsOp(entry, &contract.Sealed{}) || recordsOp(entry, &contract.NotSealed{})
}

// recordsOp reports whether a log entry records an operation of the same type as op.
func recordsOp(e view.LogEntry, op contract.Op) bool {
	return e.Kind == (contract.Change{Op: op}).Kind()
}

// handoffText describes a handoff. It includes the ticket's status until the ticket is closed,
// because a handoff that has started may not have finished.
func handoffText(t *contract.Ticket) string {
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

func (e *historyRow) glyph() string {
	switch {
	case e.isFailure:
		return warning.render("!")
	case e.checkpoint == nil:
		return muted.render("│")
	case e.checkpoint.Verified:
		return good.render("✓")
	case e.ticket != nil && e.ticket.Status == contract.TicketFailed:
		return bad.render("✗")
	case e.ticket != nil:
		return warning.render("→")
	}
	return accent.render("◆")
}

func (h *history) move(_ *model, rows int) { h.selected = clampIndex(h.selected+rows, len(h.rows)) }

func (h *history) selectedRow() historyRow {
	if len(h.rows) == 0 {
		return historyRow{}
	}
	return h.rows[h.selected]
}

// openSelected shows what the selected checkpoint changed. For any other row, including the first
// checkpoint, it shows the row's full text.
func (h *history) openSelected(m *model) {
	entry := h.selectedRow()
	if entry.previous != 0 {
		m.openDiff(quoted(entry.text), api.DiffParams{From: entry.previous, To: entry.checkpoint.ID})
		return
	}
	render := func(cols int) []string {
		author := fmt.Sprintf("%s, %s", entry.by, formatTime(entry.at, m.now()))
		return append(wordWrap(entry.text, cols), "", muted.render(redact.Line(author)))
	}
	m.pushLayer(&pager{title: formatTime(entry.at, m.now()), text: entry.text, render: render})
}

func (h *history) diffToNow(m *model) {
	id := h.selectedRow().checkpoint.ID
	m.openDiff(id.String()+" to now", api.DiffParams{From: id})
}

// restore lists the files that restoring the selected checkpoint would change, and restores it if
// the user confirms.
func (h *history) restore(m *model) {
	id := h.selectedRow().checkpoint.ID
	sendRequest(m, jobBlocking, "Comparing", call(api.CheckpointDiff, api.DiffParams{From: id}), func(d view.Diff) {
		if len(d.Files) == 0 {
			m.showToast(plain, "The working tree is already as it was in "+id.String()+".")
			return
		}
		var list []string
		for _, f := range d.Files {
			verb := "put back"
			switch f.Letter() {
			case "A":
				verb = "remove"
			case "D":
				verb = "bring back"
			}
			list = append(list, muted.render(fitWidth(verb, len("bring back ")))+redact.Line(f.Name()))
		}
		m.pushLayer(&confirmation{
			title: "Restore " + id.String(),
			text: fmt.Sprintf("Change %s back to %s? The present is checkpointed first, so this can be undone.",
				contract.Count(len(d.Files), "file"), id),
			list:     list,
			yesLabel: "restore",
			onYes:    func() { sendRequest(m, jobBlocking, "Restoring", call(api.CheckpointRestore, id), m.onRestored) },
		})
	})
}

func (m *model) onRestored(r view.Restored) {
	m.closeLayers()
	m.showToast(good, fmt.Sprintf("Restored %s. To undo that, restore %s.", r.To, r.Saved))
}

func (h *history) draw(m *model, cols, height int) dialogBody {
	if len(h.rows) == 0 {
		return dialogBody{rows: rowsOf("Nothing has happened yet.")}
	}
	now := m.now()
	leftAt := m.board.LastViewed
	oldest := h.rows[len(h.rows)-1] // If any row's time needs a date, this one's does.
	timeCols := width(formatTime(oldest.at, now)) + 2

	return dialogBody{rows: scrollWindow(len(h.rows), h.selected, height, func(i int) []row {
		line := h.rows[i].line(now, timeCols, cols)
		rows := itemRows(i == h.selected, selectOrOpen(i-h.selected, h.openSelected), line)
		isOldestMissed := h.rows[i].at.After(leftAt) && i+1 < len(h.rows) && !h.rows[i+1].at.After(leftAt)
		if isOldestMissed {
			label := accent.render("↑ since you left at " + formatTime(leftAt, now))
			rows = append(rows, row{text: frameStyle(muted).horizontal("─", label, "─", cols)})
		}
		return rows
	})}
}

func (e *historyRow) line(now time.Time, timeCols, cols int) string {
	when := muted.render(fitWidth(formatTime(e.at, now), timeCols))
	origin := truncate(redact.Line(e.by.String()), cols/5)
	if e.checkpoint != nil { // Messages and commands name a checkpoint by its id.
		origin = strings.TrimSpace(e.checkpoint.ID.String() + " " + origin)
	}
	return justify(when+e.glyph()+" "+redact.Line(e.text), muted.render(origin), cols)
}

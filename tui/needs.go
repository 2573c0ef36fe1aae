package tui

import "cmp"

// The functions named need say why an action cannot run now, or return nothing.
// The host has the last word; these keep useless keys out of the hints.

func unless(ok bool, why string) string {
	if ok {
		return ""
	}
	return why
}

func needTask(m *model) string {
	return unless(m.board.Task != nil, "There is no task yet. "+m.leader.String()+" a makes one.")
}

func needOpenTask(m *model) string {
	return cmp.Or(needTask(m), unless(m.board.open(), "The task has ended. "+m.leader.String()+" t lists the tasks."))
}

func needStep(m *model) string {
	return cmp.Or(needOpenTask(m), unless(m.board.next != nil, "No step is left to verify. "+m.leader.String()+" a adds one."))
}

func needFailure(m *model) string {
	return unless(m.board.setback() != nil || m.verdict != nil && m.verdict.Output != "", "No check has failed.")
}

func needScreen(m *model) string { return unless(m.session != nil, "No agent is running.") }

func needAgent(m *model) string {
	return unless(live(m.session) && !m.session.Person, "No agent is running.")
}

func needUnverified(m *model) string {
	u, ok := find[*menu](m)
	return unless(ok && u.unverified(m) > 0, "There is no unverified work to hand over.")
}

func needResumable(m *model) string {
	u, ok := find[*menu](m)
	return unless(ok && u.resumable(), "It has no session to resume, so it starts afresh anyway.")
}

func needSelection(m *model) string {
	return unless(m.selected().id != "", "There is nothing to open yet.")
}

func needSelectedStep(m *model) string {
	return cmp.Or(unless(m.selected().step != nil, "That key acts on a step."), needOpenTask(m))
}

func needUnsealed(m *model) string {
	s := m.selected().step
	return cmp.Or(needSelectedStep(m), unless(s != nil && s.Unfinished(), "The step is sealed, or only proposed."))
}

func needChecked(m *model) string {
	s := m.selected().step
	return cmp.Or(needSelectedStep(m), unless(s != nil && len(s.Checks) > 0, "The step has no check. y confirms it."))
}

func needUnchecked(m *model) string {
	s := m.selected().step
	return cmp.Or(needUnsealed(m), unless(s != nil && len(s.Checks) == 0, "Only its check can seal this step. v runs it."))
}

func needNote(m *model) string {
	t := m.selected().term
	return unless(t != nil && t.note != 0, "That key acts on a note.")
}

func needItems(m *model) string { return unless(len(m.board.Inbox) > 0, "Nothing waits for you.") }

func needItem(m *model) string {
	in, ok := find[*inbox](m)
	return cmp.Or(needItems(m), unless(ok && in.item(m) != nil, "Choose an item first."))
}

func needCheckpoint(m *model) string {
	h, ok := find[*history](m)
	return unless(ok && h.selected().checkpoint != nil, "That key acts on a checkpoint.")
}

func needListedTask(m *model) string {
	t, ok := find[*tasks](m)
	return unless(ok && len(t.all) > 0, "There is no task yet. a makes one.")
}

// These say when an action is the one that matters.

func somethingWaits(m *model) bool { return len(m.board.Inbox) > 0 }
func stepIsRed(m *model) bool      { return m.board.setback() != nil }
func noSteps(m *model) bool        { return len(m.board.steps) == 0 || !m.board.open() }
func isZoomed(m *model) bool       { return m.zoomed }
func noAgent(m *model) bool        { return !live(m.session) }

func allSealed(m *model) bool {
	if !m.board.open() {
		return false
	}
	sealed, total := m.board.Task.Progress()
	return total > 0 && sealed == total
}

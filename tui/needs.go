package tui

import (
	"cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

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

// needEmptyPane keeps what was typed for an agent that has just died from starting another.
func needEmptyPane(m *model) string {
	return unless(m.session == nil, "Nothing is running to take that. "+m.leader.String()+" s starts a harness, and "+m.leader.String()+" q quits.")
}

func needAgent(m *model) string {
	return unless(live(m.session) && !m.session.Person, "No agent is running.")
}

func needOffer(m *model) string { return unless(m.offer() != "", "Nothing is on offer.") }

func needBanner(m *model) string {
	return unless(live(m.session) && m.banner() != nil, "There is no banner to hide.")
}

func needModelled(m *model) string {
	u, ok := find[*menu](m)
	return unless(ok && u.modelled(), "Only an installed agent has models.")
}

func needModels(m *model) string {
	u, ok := find[*menu](m)
	return cmp.Or(needModelled(m), unless(ok && len(u.models()) > 1, "It lists no models. M names one."))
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
	e := m.selected()
	if e.term != nil && e.term.requirement != nil {
		r := e.term.requirement
		return cmp.Or(needOpenTask(m), unless(r.Check == "" && r.Status == contract.RequirementOpen, "It needs no confirming."))
	}
	return cmp.Or(needUnsealed(m), unless(e.step != nil && len(e.step.Checks) == 0, "Only its check can seal this step. v runs it."))
}

func needEditable(m *model) string {
	e := m.selected()
	editable := e.step != nil || e.term != nil && (e.term.clause != nil || e.term.label == goal)
	return cmp.Or(unless(editable, "That key acts on a step, the goal or a term."), needOpenTask(m))
}

func needDroppable(m *model) string {
	e := m.selected()
	droppable := e.step != nil || e.term != nil && (e.term.clause != nil || e.term.requirement != nil)
	return cmp.Or(unless(droppable, "That key acts on a step or a term."), needOpenTask(m))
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

func needListing(m *model) string {
	t, ok := find[*tasks](m)
	return unless(ok && len(t.all) > 0, "There is no task yet. a makes one.")
}

func needListedOpen(m *model) string {
	t, ok := find[*tasks](m)
	return unless(ok && t.selected().task != nil && !ended(t.selected().task), "That key acts on a task that has not ended.")
}

func needListedActive(m *model) string {
	t, _ := find[*tasks](m)
	return unless(needListedOpen(m) == "" && t.selected().task.Status == contract.TaskActive, "That key acts on an active task.")
}

// These say when an action is the one that matters.

func always(*model) bool           { return true }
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

func agentIsStuck(m *model) bool { return noAgent(m) || m.session.State == api.Limited }

package tui

import (
	"cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// precondition returns the reason that an action cannot run now, or "" if it can. The functions
// whose names start with "need" are preconditions. They keep useless keys out of the hints, but the
// host makes the real decision.
type precondition func(*model) string

// unless returns why, unless ok is true.
func unless(ok bool, why string) string {
	if ok {
		return ""
	}
	return why
}

func needTask(m *model) string {
	return unless(m.board.Task != nil, "There is no task yet. "+m.leaderKey("a")+" makes one.")
}

func needOpenTask(m *model) string {
	return cmp.Or(
		needTask(m),
		unless(m.board.hasOpenTask(), "The task has ended. "+m.leaderKey("t")+" lists the tasks."),
	)
}

func needStep(m *model) string {
	return cmp.Or(
		needOpenTask(m),
		unless(m.board.next != nil || m.board.hasTurnToVerify(), "No step is left to verify. "+m.howToGetACheck()),
	)
}

// howToGetACheck names the key that gives the work something to be verified by.
func (m *model) howToGetACheck() string {
	if offer := m.board.Offers.Find(view.OfferCheck); offer != nil && m.stepsOffer() == nil {
		return m.leaderKey("A") + " checks the work with " + view.CodeSpans(offer.Commands) + "."
	}
	return m.leaderKey("a") + " adds a step."
}

func needFailure(m *model) string {
	hasOutput := m.verdict != nil && m.verdict.Output != ""
	return unless(hasFailedStep(m) || hasOutput, "No check has failed.")
}

func needSession(m *model) string { return unless(m.session != nil, "No agent is running.") }

// needEmptyPane fails while an exited agent's screen is still shown. Otherwise, keys that were
// typed for an agent that has just died could start another one.
func needEmptyPane(m *model) string {
	return unless(m.session == nil,
		"Nothing is running to take that. "+m.leaderKey("s")+" starts a harness, and "+m.leaderKey("q")+" quits.")
}

func needAgent(m *model) string {
	return unless(isLive(m.session) && !m.session.Person, "No agent is running.")
}

func needOffer(m *model) string { return unless(m.bannerOffer() != "", "Nothing is on offer.") }

func needBanner(m *model) string {
	hasNotice := isLive(m.session) && m.banner() != nil
	hasOther := m.runInBanner() != nil || m.blockerInBanner() != nil || m.overlapInBanner() != nil || m.offerInBanner() != nil
	return unless(hasNotice || hasOther, "There is no banner to hide.")
}

func needModelSupport(m *model) string {
	menu, ok := findLayer[*harnessMenu](m)
	return unless(ok && menu.hasModels(), "Only an installed agent has models.")
}

func needModelChoices(m *model) string {
	menu, ok := findLayer[*harnessMenu](m)
	return cmp.Or(needModelSupport(m), unless(ok && len(menu.modelChoices()) > 1, "It lists no models. M names one."))
}

func needUnverified(m *model) string {
	menu, ok := findLayer[*harnessMenu](m)
	return unless(ok && menu.unverifiedFiles(m) > 0, "There is no unverified work to hand over.")
}

func needResumable(m *model) string {
	menu, ok := findLayer[*harnessMenu](m)
	return unless(ok && menu.canResume(), "It has no session to resume, so it starts afresh anyway.")
}

func needSelection(m *model) string {
	return unless(m.selectedEntry().id != "", "There is nothing to open yet.")
}

func needSelectedStep(m *model) string {
	return cmp.Or(unless(m.selectedEntry().step != nil, "That key acts on a step."), needOpenTask(m))
}

func needUnsealedStep(m *model) string {
	s := m.selectedEntry().step
	return cmp.Or(needSelectedStep(m), unless(s != nil && s.IsUnfinished(), "The step is sealed, or only proposed."))
}

func needSealedStep(m *model) string {
	s := m.selectedEntry().step
	return cmp.Or(needSelectedStep(m), unless(s != nil && s.Status == contract.Verified, "The step is not sealed."))
}

func needStepWithCheck(m *model) string {
	s := m.selectedEntry().step
	return cmp.Or(needSelectedStep(m), unless(s != nil && len(s.Checks) > 0, "The step has no check. y confirms it."))
}

func needConfirmable(m *model) string {
	entry := m.selectedEntry()
	if entry.row != nil && entry.row.requirement != nil {
		requirement := entry.row.requirement
		isConfirmable := requirement.Check == "" && requirement.Status == contract.RequirementOpen
		return cmp.Or(needOpenTask(m), unless(isConfirmable, "It needs no confirming."))
	}
	hasNoCheck := entry.step != nil && len(entry.step.Checks) == 0
	return cmp.Or(needUnsealedStep(m), unless(hasNoCheck, "Only its check can seal this step. v runs it."))
}

func needEditable(m *model) string {
	entry := m.selectedEntry()
	isEditableRow := entry.row != nil && (entry.row.kind != nil || entry.row.label == goalLabel)
	return cmp.Or(unless(entry.step != nil || isEditableRow, "That key acts on a step, the goal or a term."), needOpenTask(m))
}

func needDroppable(m *model) string {
	entry := m.selectedEntry()
	isDroppableRow := entry.row != nil && (entry.row.kind != nil || entry.row.requirement != nil)
	return cmp.Or(unless(entry.step != nil || isDroppableRow, "That key acts on a step or a term."), needOpenTask(m))
}

func needNote(m *model) string {
	t := m.selectedEntry().row
	return unless(t != nil && t.note != 0, "That key acts on a note.")
}

func needInboxItems(m *model) string { return unless(len(m.board.Inbox) > 0, "Nothing waits for you.") }

func needSelectedItem(m *model) string {
	in, ok := findLayer[*inbox](m)
	return cmp.Or(needInboxItems(m), unless(ok && in.selectedItem(m) != nil, "Choose an item first."))
}

func needCheckpoint(m *model) string {
	h, ok := findLayer[*history](m)
	return unless(ok && h.selectedRow().checkpoint != nil, "That key acts on a checkpoint.")
}

func needTaskRow(m *model) string {
	t, ok := findLayer[*taskList](m)
	return unless(ok && len(t.all) > 0, "There is no task yet. a makes one.")
}

func needOpenTaskRow(m *model) string {
	task := selectedTask(m)
	return unless(task != nil && !hasEnded(task), "That key acts on a task that has not ended.")
}

func needActiveTaskRow(m *model) string {
	task := selectedTask(m)
	return unless(task != nil && task.Status == contract.TaskActive, "That key acts on an active task.")
}

// selectedTask returns the task that is selected in the task list, or nil.
func selectedTask(m *model) *view.Summary {
	if list, ok := findLayer[*taskList](m); ok {
		return list.selectedRow().task
	}
	return nil
}

// The key table uses the following functions to decide when a hint is urgent.

func always(*model) bool          { return true }
func hasInboxItems(m *model) bool { return len(m.board.Inbox) > 0 }
func hasFailedStep(m *model) bool { return m.board.failedStep() != nil }
func hasNoPlan(m *model) bool     { return len(m.board.steps) == 0 || !m.board.hasOpenTask() }
func isZoomed(m *model) bool      { return m.zoomed }
func hasNoAgent(m *model) bool    { return !isLive(m.session) }

func isEveryStepSealed(m *model) bool {
	if !m.board.hasOpenTask() {
		return false
	}
	sealed, total := m.board.Task.Progress()
	return total > 0 && sealed == total
}

func isAgentStuck(m *model) bool { return hasNoAgent(m) || m.session.State == api.Limited }

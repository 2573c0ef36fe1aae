package tui

import (
	"math"
	"slices"
)

// scope is where a key applies, in the words of the docs.
type scope string

const (
	afterLeader    scope = "After the leader"
	withNoAgent    scope = "With no agent running"
	inAnyView      scope = "In any list or view"
	inMenu         scope = "Harness menu"
	inSidebar      scope = "Sidebar"
	inInbox        scope = "Inbox"
	inHistory      scope = "History"
	inTasks        scope = "Tasks"
	inLessons      scope = "Lessons"
	inRounds       scope = "Rounds"
	inPlans        scope = "Plans to import"
	inScrollback   scope = "Scrollback"
	inSearch       scope = "Searching the scrollback"
	inSelection    scope = "Selecting in the scrollback"
	inPager        scope = "Evidence, diffs and the packet"
	inForm         scope = "Forms"
	inConfirmation scope = "Confirmations"
	inActions      scope = "Action list"
)

// far is a move to the very start or end.
const far = math.MaxInt32

// keyTable is every key of the workbench. It drives dispatch, the hints row,
// the action list and the tables in docs/workbench.md.
func keyTable() []binding {
	return slices.Concat(
		within(afterLeader,
			bind("y", "accept", "Take the banner's offer: switch, resume, or put off a compaction", (*model).acceptOffer).
				saying((*model).offer).need(needOffer).when(always),
			bind("c", "checkpoint", "Take a checkpoint", (*model).checkpoint).expect(needTask),
			bind("v", "verify", "Run the current step's checks, and seal it if they pass", (*model).verify).expect(needStep),
			bind("s", "switch", "Switch to another harness, or start one", (*model).openMenu).saying(switchWord).when(agentIsStuck),
			bind("i", "inbox", "Approve or reject what waits for you", (*model).openInbox).when(somethingWaits),
			bind("o", "output", "Read the output of the check that failed", (*model).openFailure).need(needFailure).onlyWhen(stepIsRed),
			bind("f", "finish", "Finish the task, re-running the checks that are stale", (*model).finish).need(needOpenTask).onlyWhen(allSealed),
			bind("a", "add step", "Add a step, and a task if there is none", (*model).addStep).onlyWhen(noSteps),
			bind("w", "draft plan", "Let the agent draft the plan", (*model).draftPlan).need(needAgent).onlyWhen(noSteps),
			bind("r", "run", "Run the task unattended, or watch the rounds", (*model).openRounds).saying(roundsWord).need(needTask).onlyWhen(roundsLive),
			bind("m", "import plan", "Import a plan file that is in the worktree", (*model).openPlans).onlyWhen(planIsOnOffer),
			bind("d", "detach", "Detach, and leave the agent running", (*model).detach),
			bind("tab", "sidebar", "Focus the sidebar, or go back to the agent", (*model).toggleSidebar).rare(),
			bind("n", "note", "Note a decision, failure, blocker or risk", (*model).addNote).need(needOpenTask).rare(),
			bind("h", "history", "Browse the history; diff and restore checkpoints", (*model).openHistory).need(needTask).rare(),
			bind("t", "tasks", "List the tasks and worktrees; attach to one", (*model).openTasks).rare(),
			bind("l", "lessons", "Read, keep and review the lessons of earlier tasks", (*model).openLessons).rare(),
			bind("p", "packet", "Preview what the next agent will be told", (*model).openPacket).need(needTask).rare(),
			bind("z", "zoom", "Give the agent the whole window, or take it back", (*model).zoom).onlyWhen(isZoomed),
			bind("[", "scroll", "Scroll back through the agent's output; search and copy it", (*model).openScrollback).need(needScreen).rare(),
			bind("k", "compact", "Compact the agent's context", (*model).compact).need(needAgent).rare(),
			bind("x", "hide", "Hide the banner", (*model).hideBanner).need(needBanner).when(always),
			bind("q", "quit", "Stop the agent and quit", (*model).quit).rare(),
			bind("?", "all keys", "Search all actions", (*model).openActions),
		),
		within(withNoAgent,
			bind("enter", "", "Open the harness menu, once no agent's screen is left to read", (*model).openMenu).need(needEmptyPane),
			bind("ctrl+c", "", "Quit, likewise", (*model).quit).need(needEmptyPane),
		),
		within(inAnyView,
			bind("up k", "move", "Up", moveBy(-1)).as("↑↓"),
			bind("down j", "", "Down", moveBy(1)),
			bind("pgup ctrl+u", "", "A page up", pageBy(-1)),
			bind("pgdown ctrl+d space", "", "A page down", pageBy(1)),
			bind("home g", "", "To the start", moveBy(-far)),
			bind("end G", "", "To the end", moveBy(far)),
			bind("esc q ctrl+c", "back", "Back one level", (*model).back),
		),
		within(inMenu, slices.Concat(digitKeys(), []binding{
			bind("enter", "start", "Start the harness, or switch to it", on((*menu).launch)).saying(wordOf((*menu).verb)),
			bind("right tab", "unverified work", "Carry, verify or park unverified work", on((*menu).nextWork)).as("←→").need(needUnverified),
			bind("left shift+tab", "", "The same, backwards", on((*menu).previousWork)).need(needUnverified),
			bind("m", "model", "Choose the next model", on((*menu).nextModel)).need(needModels),
			bind("M", "name a model", "Type the name of a model", on((*menu).nameModel)).need(needModelled),
			bind("f", "fresh", "Start afresh instead of resuming", on((*menu).toggleFresh)).need(needResumable),
			bind("p", "", "Preview what this harness will be told", on((*menu).preview)).need(needTask),
		})...),
		within(inSidebar,
			bind("enter", "open", "Open a step's evidence, a file's diff or a term in full", on((*sidebar).open)).need(needSelection),
			bind("s", "start", "Start the step", onStep((*model).startStep)).need(needUnsealed),
			bind("v", "verify", "Verify the step", onStep((*model).verifyStep)).need(needChecked),
			bind("y", "confirm", "Confirm a step or requirement that has no check", (*model).confirmSelected).need(needUnchecked),
			bind("e", "edit", "Edit the step, the goal or a term", (*model).editSelected).need(needEditable),
			bind("a", "add", "Add a step", (*model).pushStepForm),
			bind("K", "reorder", "Move the step up", onStep((*model).raiseStep)).as("J/K").need(needSelectedStep),
			bind("J", "", "Move the step down", onStep((*model).lowerStep)).need(needSelectedStep),
			bind("b", "block", "Block the step, with a reason", onStep((*model).blockStep)).need(needUnsealed),
			bind("x", "drop", "Drop the step or term", (*model).dropSelected).need(needDroppable),
			bind("t", "add term", "Add a constraint, requirement, task check or scope", (*model).addTerm).need(needOpenTask),
			bind("r", "resolve", "Resolve the note", on((*sidebar).resolve)).need(needNote),
			bind("tab", "", "Back to the agent", (*model).back),
			bind("?", "all keys", "Search these and all other actions", (*model).openActions),
		),
		within(inInbox,
			bind("y", "approve", "Approve the item", on((*inbox).approve)).need(needItem),
			bind("x", "reject", "Reject the item, with a reason", on((*inbox).reject)).need(needItem),
			bind("enter", "read", "Read the item and its diff in full", on((*inbox).read)).need(needItem),
			bind("A", "approve all", "Approve every item listed", on((*inbox).approveAll)).need(needItems),
		),
		within(inHistory,
			bind("enter", "open", "Show what a checkpoint changed, or an entry in full", on((*history).open)),
			bind("d", "diff to now", "Compare the checkpoint with the working tree", on((*history).diffToNow)).need(needCheckpoint),
			bind("r", "restore", "Restore the checkpoint", on((*history).restore)).need(needCheckpoint),
		),
		within(inTasks,
			bind("enter", "attach", "Attach to the worktree, or take up the task in this one", on((*tasks).enter)).
				saying(wordOf((*tasks).verb)).need(needListing),
			bind("a", "new task", "Create a task", (*model).pushTaskForm),
			bind("p", "pause", "Pause the task, so that no agent is briefed with it", on((*tasks).pause)).need(needListedActive),
			bind("x", "close", "Close the task without verifying it", on((*tasks).close)).need(needListedOpen),
		),
		within(inLessons,
			bind("enter", "read", "Read the lesson in full", on((*lessons).read)).need(needLesson),
			bind("y", "trust", "Let agents here be told a lesson that came through git", on((*lessons).trust)).need(needUntrusted),
			bind("r", "still holds", "Review it: renew its dates, and trust it", on((*lessons).review)).need(needLesson),
			bind("a", "add", "Keep a lesson", (*model).addLesson),
		),
		within(inRounds,
			bind("x", "stop", "Stop the run", (*model).stopRun).need(needRun),
			bind("r", "run again", "Start another run", (*model).pushRunForm).need(needNoRun),
		),
		within(inPlans,
			bind("enter", "preview", "See what importing it would make", on((*plans).preview)),
		),
		within(inScrollback,
			bind("/", "search", "Search, from here back; a capital makes case count", on((*scrollback).openFinder)),
			bind("n", "older/newer", "Go to the next older match", on((*scrollback).older)).as("n/N").need(needQuery),
			bind("N", "", "Go to the next newer match", on((*scrollback).newer)).need(needQuery),
			bind("v V", "select", "Select lines to copy", on((*scrollback).openSelector)),
			bind("y", "copy screen", "Copy the text in the pane", (*model).copyPane),
			bind("Y", "copy all", "Copy the whole scrollback", (*model).copyHistory),
			bind("z", "zoom", "Zoom, so that the mouse selects text without the sidebar", (*model).zoom),
		),
		within(inSearch,
			bind("enter", "done", "Keep the match, and go back to scrolling", (*model).back),
			bind("up ctrl+p", "older/newer", "Go to the next older match", on((*scrollback).older)).as("↑↓"),
			bind("down ctrl+n", "", "Go to the next newer match", on((*scrollback).newer)),
			bind("esc ctrl+c", "cancel", "Cancel the search", on((*finder).cancel)),
		),
		within(inSelection,
			bind("v V", "extend", "Extend the selection from this line, or start again", on((*selector).toggle)).saying(wordOf((*selector).verb)),
			bind("y enter", "copy", "Copy the selected lines", on((*selector).copy)),
		),
		within(inPager,
			bind("y", "copy", "Copy the whole text", on((*pager).copy)),
		),
		within(inForm,
			bind("enter", "save", "Go to the next field; on the last, save", on((*form).enter)).saying(wordOf((*form).verb)),
			bind("tab down", "field", "Next field", on((*form).next)),
			bind("shift+tab up", "", "Previous field", on((*form).previous)),
			bind("esc ctrl+c", "cancel", "Cancel", (*model).back),
		),
		within(inConfirmation,
			bind("y enter", "yes", "Go ahead", on((*confirmation).accept)).saying(wordOf((*confirmation).yes)),
			bind("down j", "scroll", "Scroll a long list down", scrollBy(1)).as("↑↓").need(needOverlong),
			bind("up k", "", "Scroll it up", scrollBy(-1)).need(needOverlong),
			bind("pgdown space", "", "Ten lines down", scrollBy(10)).need(needOverlong),
			bind("pgup", "", "Ten lines up", scrollBy(-10)).need(needOverlong),
			bind("esc n ctrl+c", "cancel", "Cancel", (*model).back),
		),
		within(inActions,
			bind("enter", "run", "Run the action", on((*actions).run)),
			bind("up ctrl+p", "move", "Up", moveBy(-1)).as("↑↓"),
			bind("down ctrl+n", "", "Down", moveBy(1)),
			bind("esc ctrl+c", "back", "Back", (*model).back),
		),
	)
}

// digitKeys choose a line of the menu. Only the first is documented, for all.
func digitKeys() []binding {
	var all []binding
	for i, digit := range "123456789" {
		all = append(all, bind(string(digit), "", "", on(func(u *menu, m *model) { u.move(m, i-u.at) })))
	}
	all[0].label = "1-9"
	all[0].help = "Go to that line"
	return all
}

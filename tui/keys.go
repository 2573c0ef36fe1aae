package tui

import (
	"math"
	"slices"
)

// keyScope says where a key applies. Its value is the heading of a table in docs/workbench.md.
type keyScope string

const (
	afterLeader    keyScope = "After the leader"
	withNoAgent    keyScope = "With no agent running"
	inAnyView      keyScope = "In any list or view"
	inMenu         keyScope = "Harness menu"
	inSidebar      keyScope = "Sidebar"
	inInbox        keyScope = "Inbox"
	inProposal     keyScope = "Choosing proposed steps"
	inChecks       keyScope = "Choosing checks"
	inDiff         keyScope = "Changes"
	inFiles        keyScope = "Files of a diff"
	inComments     keyScope = "Comments to send"
	inHistory      keyScope = "History"
	inTasks        keyScope = "Tasks"
	inLanding      keyScope = "Landing"
	inLessons      keyScope = "Lessons"
	inRecall       keyScope = "Recall"
	inPrompts      keyScope = "What you said"
	inFindings     keyScope = "Second opinion"
	inUsage        keyScope = "Usage"
	inRounds       keyScope = "Rounds"
	inPlans        keyScope = "Plans to import"
	inImport       keyScope = "Previewing an import"
	inScrollback   keyScope = "Scrollback"
	inSearch       keyScope = "Searching the scrollback"
	inSelection    keyScope = "Selecting in the scrollback"
	inPager        keyScope = "Evidence, diffs and the packet"
	inForm         keyScope = "Forms"
	inConfirmation keyScope = "Confirmations"
	inActions      keyScope = "Action list"
)

// maxMove is a move that reaches the start or the end of any list.
const maxMove = math.MaxInt32

// keyTable lists every key of the workbench. Key dispatch, the hints row, the action list and the
// tables in docs/workbench.md are all built from it.
func keyTable() []binding {
	return slices.Concat(
		inGroup("Needs you",
			bind("y", "accept", "Take the banner's offer: adopt steps or a check, switch, resume, begin a new task, or put off a compaction", (*model).acceptOffer).
				hintFrom((*model).bannerOffer).require(needOffer).urgentIf(always),
			bind("j", "jump", "Go to the agent that has waited longest for you", (*model).jumpToWaiting).
				hintFrom(jumpHint).require(needWaitingPeer).urgentIf(always),
			bind("i", "inbox", "Approve or reject what waits for you", (*model).openInbox).hintOnlyIf(hasInboxItems),
			bind("o", "output", "Read the output of the check that failed", (*model).openFailure).
				require(needFailure).hintOnlyIf(hasFailedStep),
			bind("x", "hide", "Hide the banner, and decline its offer", (*model).hideBanner).require(needBanner).urgentIf(always),
		),
		inGroup("Check and land",
			bind("e", "changes", "Look over the last turn, the step or the task, and comment on lines", (*model).openChanges).
				require(needTask).hintOnlyIf(isTurnOver),
			bind("U", "undo turn", "Undo the changes of the agent's last turn", (*model).undoLastTurn).require(needTask).minor(),
			bind("O", "second opinion", "Have another agent review the work, or choose which of its findings to send", (*model).openOpinion).
				require(needTask).minor(),
			bind("v", "verify", "Run the current step's checks, or else the task's, and seal the work if they pass", (*model).verifyCurrentStep).
				requireForHint(needStep),
			bind("V", "auto-verify", "Verify each turn's work without a key, or stop that", (*model).toggleAutoVerify).minor(),
			bind("c", "checkpoint", "Take a checkpoint", (*model).takeCheckpoint).requireForHint(needTask).minor(),
			bind("f", "finish", "Finish the task, re-running every check", (*model).finishTask).
				require(needOpenTask).hintOnlyIf(isEveryStepSealed),
			bind("L", "land", "Commit the seals, land them in the target, or open a pull request", (*model).openLanding).
				require(needTask).hintOnlyIf(isReadyToLand),
		),
		inGroup("Plan",
			bind("A", "adopt", "Review and adopt the agent's list, an approved plan or the tests", (*model).takeBestOffer).
				hintFrom(adoptHint).require(needStepsOrCheckOffer).hintOnlyIf(wantsAdoptHint),
			bind("a", "add step", "Add a step, and a task if there is none", (*model).addStep).hintOnlyIf(hasNoPlan),
			bind("w", "draft plan", "Let the agent draft the plan", (*model).draftPlan).
				require(needAgent).hintOnlyIf(hasNoPlan),
			bind("m", "import plan", "Import a plan file that is in the worktree, or that has changed", (*model).openPlans).
				hintOnlyIf(canOfferImport),
			bind("g", "goal", "Replace the objective, and the title with it", (*model).replaceObjective).require(needOpenTask).minor(),
			bind("n", "note", "Note a decision, failure, blocker or risk", (*model).addNote).require(needOpenTask).minor(),
			bind("r", "run", "Run the task unattended, watch the rounds, or read the report", (*model).openRounds).
				hintFrom(roundsHint).require(needTask).hintOnlyIf(isRunLive),
		),
		inGroup("Agents",
			bind("s", "switch", "Switch to another harness, or start one", (*model).openMenu).
				hintFrom(switchHint).urgentIf(isAgentStuck),
			bind("b", "new worktree", "Start another job, on a branch and in a worktree of its own", (*model).addWorktree).minor(),
			bind("t", "tasks", "List the tasks and worktrees; attach to one", (*model).openTasks).minor(),
			bind("k", "compact", "Compact the agent's context", (*model).compact).require(needAgent).minor(),
			bind("d", "detach", "Detach, and leave the agent running", (*model).detach),
			bind("q", "quit", "Stop the agent and quit", (*model).quit).minor(),
		),
		inGroup("Look around",
			bind("tab", "sidebar", "Focus the sidebar, or go back to the agent", (*model).toggleSidebar),
			bind("z", "zoom", "Give the agent the whole window, or take it back", (*model).toggleZoom).hintOnlyIf(isZoomed),
			bind("[", "scroll", "Scroll back through the agent's output; search and copy it", (*model).openScrollback).
				require(needSession).minor(),
			bind("h", "history", "Browse the history; diff and restore checkpoints", (*model).openHistory).
				require(needTask).minor(),
			bind("/", "recall", "Search what was said and done", (*model).openRecall).minor(),
			bind("u", "prompts", "List what you said; pin, strike or split the task", (*model).openPrompts).require(needTask).minor(),
			bind("p", "packet", "Preview what the next agent will be told", (*model).openPacket).require(needTask).minor(),
			bind("l", "lessons", "Read, keep and review the lessons of earlier tasks", (*model).openLessons).minor(),
			bind("$", "usage", "Show the tokens, time and cost, by harness and step", (*model).openUsage).minor(),
			bind("?", "all keys", "Search all actions", (*model).openActionList),
		),
		inScope(withNoAgent,
			bind("enter", "", "Open the harness menu, once no agent's screen is left to read", (*model).openMenu).
				require(needEmptyPane),
			bind("ctrl+c", "", "Quit, likewise", (*model).quit).require(needEmptyPane),
		),
		inScope(inAnyView,
			bind("up k", "move", "Up", moveBy(-1)).shownAs("↑↓"),
			bind("down j", "", "Down", moveBy(1)),
			bind("pgup ctrl+u", "", "A page up", pageBy(-1)),
			bind("pgdown ctrl+d space", "", "A page down", pageBy(1)),
			bind("home g", "", "To the start", moveBy(-maxMove)),
			bind("end G", "", "To the end", moveBy(maxMove)),
			bind("esc q ctrl+c", "back", "Back one level", (*model).popLayer),
		),
		inScope(inMenu, slices.Concat(digitKeys(), []binding{
			bind("enter", "start", "Start the harness, or switch to it", onLayer((*harnessMenu).launch)).
				hintFrom(layerHint((*harnessMenu).enterHint)),
			bind("right tab", "unverified work", "Carry, verify or park unverified work", onLayer((*harnessMenu).nextWorkChoice)).
				shownAs("←→").require(needUnverified),
			bind("left shift+tab", "", "The same, backwards", onLayer((*harnessMenu).previousWorkChoice)).
				require(needUnverified),
			bind("m", "model", "Choose the next model", onLayer((*harnessMenu).nextModel)).require(needModelChoices),
			bind("M", "name a model", "Type the name of a model", onLayer((*harnessMenu).enterModelName)).
				require(needModelSupport),
			bind("f", "fresh", "Start afresh instead of resuming", onLayer((*harnessMenu).toggleFresh)).
				require(needResumable),
			bind("t", "", "Type a message for the next agent", onLayer((*harnessMenu).enterMessage)).require(needNextAgent),
			bind("a", "", "First ask the running agent for its notes, or do not", onLayer((*harnessMenu).toggleAsk)).
				require(needAgentToAsk),
			bind("w", "", "Start it in a new worktree instead, for another job", onLayer((*harnessMenu).startBeside)),
			bind("p", "", "Preview what this harness will be told", onLayer((*harnessMenu).previewPacket)).require(needTask),
		})...),
		inScope(inSidebar,
			bind("enter", "open", "Open a step's evidence, a file's diff or a term in full", onLayer((*sidebar).openSelected)).
				require(needSelection),
			bind("s", "start", "Start the step", onStep((*model).startStep)).require(needUnsealedStep),
			bind("v", "verify", "Verify the step", onStep((*model).verifyStep)).require(needStepWithCheck),
			bind("y", "confirm", "Confirm a step or requirement that has no check", (*model).confirmSelected).
				require(needConfirmable),
			bind("e", "edit", "Edit the step, the goal or a term", (*model).editSelected).require(needEditable),
			bind("d", "changes", "Show the step's changes", onStep((*model).pushStepChanges)).require(needStepChanges),
			bind("a", "add", "Add a step", (*model).pushStepForm),
			bind("K", "reorder", "Move the step up", onStep((*model).moveStepUp)).shownAs("J/K").require(needSelectedStep),
			bind("J", "", "Move the step down", onStep((*model).moveStepDown)).require(needSelectedStep),
			bind("b", "block", "Block the step, with a reason", onStep((*model).blockStep)).require(needUnsealedStep),
			bind("u", "reopen", "Undo the step's seal, with a reason", onStep((*model).reopenStep)).require(needSealedStep),
			bind("x", "drop", "Drop the step or term", (*model).dropSelected).require(needDroppable),
			bind("t", "add term", "Add a constraint, requirement, task check or scope", (*model).addTerm).
				require(needOpenTask),
			bind("r", "resolve", "Resolve the note", onLayer((*sidebar).resolveNote)).require(needNote),
			bind("tab", "", "Back to the agent", (*model).popLayer),
			bind("?", "all keys", "Search these and all other actions", (*model).openActionList),
		),
		inScope(inInbox,
			bind("y", "approve", "Approve the item", onLayer((*inbox).approve)).require(needSelectedItem),
			bind("x", "reject", "Reject the item, with a reason", onLayer((*inbox).reject)).require(needSelectedItem),
			bind("e", "choose", "Edit the proposed steps or the imported checks, and approve only some", onLayer((*inbox).choose)).
				hintFrom(chooseHint).require(needStepsOrChecks),
			bind("enter", "read", "Read the item and its diff in full", onLayer((*inbox).openSelected)).
				require(needSelectedItem),
			bind("A", "approve all", "Approve every item listed", onLayer((*inbox).approveAll)).require(needInboxItems),
		),
		inScope(inProposal,
			bind("y", "approve", "Approve the chosen steps, and drop the others", onLayer((*stepChooser).approve)).
				hintFrom(layerHint((*stepChooser).approveHint)).require(needChosenStep),
			bind("space x", "leave out", "Leave the step out, or keep it after all", onLayer((*stepChooser).toggle)).
				hintFrom(layerHint((*stepChooser).toggleHint)),
			bind("e enter", "edit", "Edit the step's title and checks", onLayer((*stepChooser).edit)),
		),
		inScope(inChecks,
			bind("y enter", "accept", "Accept the chosen commands", onLayer((*checkChooser).send)),
			bind("space x", "leave out", "Leave the command out, or keep it after all", onLayer((*checkChooser).toggle)).
				hintFrom(layerHint((*checkChooser).toggleHint)).require(needSelectedCheck),
			bind("e", "edit", "Edit the command", onLayer((*checkChooser).edit)).require(needSelectedCheck),
			bind("o", "", "Read a long command in full", onLayer((*checkChooser).read)).require(needSelectedCheck),
			bind("n", "", "Cancel", (*model).popLayer),
		),
		inScope(inDiff,
			bind("c enter", "comment", "Comment on the line, or edit the comment", onLayer((*diffView).comment)).require(needDiffFiles),
			bind("s", "send", "Read the comments, and send them to the agent", onLayer((*diffView).listComments)).require(needComments),
			bind("x", "drop", "Drop the comment", onLayer((*diffView).dropSelectedComment)).require(needCommentRow),
			bind("tab", "next", "Show the next of the turn, the step and the task", onLayer((*diffView).nextSpan)).
				hintFrom(layerHint((*diffView).nextSpanHint)).require(needSpans),
			bind("shift+tab", "", "The same, backwards", onLayer((*diffView).previousSpan)).require(needSpans),
			bind("right n", "file", "Go to the next file", onLayer((*diffView).nextFile)).shownAs("←→").require(needSeveralFiles),
			bind("left p", "", "Go to the previous file", onLayer((*diffView).previousFile)).require(needSeveralFiles),
			bind("u", "undo", "Undo the turn, or put it back", onLayer((*diffView).undoShownTurn)).
				hintFrom(layerHint((*diffView).undoHint)).require(needTurn),
			bind("f", "files", "List the files", onLayer((*diffView).listFiles)).require(needSeveralFiles),
			bind("[", "other turns", "Show the turn before", onLayer((*diffView).olderTurn)).shownAs("[ ]").require(needTurn),
			bind("]", "", "Show the turn after", onLayer((*diffView).newerTurn)).require(needTurn),
			bind("y", "copy", "Copy the whole patch", onLayer((*diffView).copy)).require(needDiffFiles),
		),
		inScope(inFiles,
			bind("enter", "open", "Go to the file", onLayer((*fileList).openSelected)),
		),
		inScope(inComments,
			bind("enter s", "send all", "Send them as one message, if the agent is at an empty prompt", onLayer((*commentList).send)).
				require(needAgent),
			bind("e", "edit", "Edit the comment", onLayer((*commentList).edit)),
			bind("x", "drop", "Drop the comment", onLayer((*commentList).drop)),
		),
		inScope(inHistory,
			bind("enter", "open", "Show what a checkpoint changed, or an entry in full", onLayer((*history).openSelected)),
			bind("d", "diff to now", "Compare the checkpoint with the working tree", onLayer((*history).diffToNow)).
				require(needCheckpoint),
			bind("r", "restore", "Restore the checkpoint", onLayer((*history).restore)).require(needCheckpoint),
		),
		inScope(inTasks,
			bind("enter", "attach", "Attach to the worktree, or take up the task in this one", onLayer((*taskList).openSelected)).
				hintFrom(layerHint((*taskList).enterHint)).require(needTaskRow),
			bind("a", "new task", "Create a task", (*model).pushTaskForm),
			bind("p", "pause", "Pause the task, so that no agent is briefed with it", onLayer((*taskList).pause)).
				require(needActiveTaskRow),
			bind("x", "close", "Close the task without verifying it", onLayer((*taskList).close)).require(needOpenTaskRow),
			bind("b", "", "Start another job in a new worktree", (*model).addWorktree),
			bind("D", "remove", "Remove the worktree", onLayer((*taskList).removeWorktree)).require(needWorktreeRow),
		),
		inScope(inLanding,
			bind("a", "to agent", "Hand the failed check or the conflict to the agent", onLayer((*landingView).handToAgent)).
				require(needStoppedLanding),
			bind("y", "land", "Commit, merge, run the checks, and move the target if they pass", onLayer((*landingView).land)).
				require(needSomethingToLand),
			bind("R", "replace", "Land without the checks of the landed task that it breaks", onLayer((*landingView).landAnyway)).
				require(needBrokenTask),
			bind("c", "commit", "Only commit the seals, on the current branch", onLayer((*landingView).commit)).require(needIdleLanding),
			bind("p", "PR", "See what would leave, then push and open a pull request", onLayer((*landingView).propose)).
				require(needIdleLanding),
			bind("s", "squash", "Make one commit of it all, or do not", onLayer((*landingView).toggleSquash)).
				hintFrom(layerHint((*landingView).squashHint)).require(needIdleLanding),
			bind("f", "finish", "Finish the task once it has landed, or keep it open", onLayer((*landingView).toggleFinish)).
				hintFrom(layerHint((*landingView).finishHint)).require(needCompleteTask),
			bind("t", "target", "Name another target branch", onLayer((*landingView).chooseTarget)).require(needIdleLanding),
			bind("e", "text", "Read or copy the description for a pull request", onLayer((*landingView).readDescription)),
		),
		inScope(inLessons,
			bind("enter", "read", "Read the lesson in full", onLayer((*lessonList).openSelected)).require(needLesson),
			bind("y", "trust", "Let agents here be told a lesson that came through git", onLayer((*lessonList).trust)).
				require(needUntrusted),
			bind("r", "still holds", "Review it: renew its dates, and trust it", onLayer((*lessonList).review)).
				require(needLesson),
			bind("a", "add", "Keep a lesson", (*model).addLesson),
		),
		inScope(inRecall,
			bind("enter", "read", "Read the entry in full", onLayer((*recallView).openSelected)).require(needRecalled),
			bind("up ctrl+p", "move", "Up", moveBy(-1)).shownAs("↑↓"),
			bind("down ctrl+n", "", "Down", moveBy(1)),
			bind("tab", "kind", "Search only one kind of entry", onLayer((*recallView).nextFilter)),
			bind("ctrl+t", "all tasks", "Search all tasks, or only this one", onLayer((*recallView).toggleAllTasks)).
				hintFrom(layerHint((*recallView).tasksHint)).require(needTask),
			bind("esc ctrl+c", "back", "Back", (*model).popLayer),
		),
		inScope(inPrompts,
			bind("p", "pin", "Carry it in every packet, or undo that", onLayer((*promptList).togglePin)).
				hintFrom(layerHint((*promptList).pinHint)).require(needEntry),
			bind("x", "strike", "Keep it from every agent, or undo that", onLayer((*promptList).toggleStrike)).
				hintFrom(layerHint((*promptList).strikeHint)).require(needEntry),
			bind("g", "goal", "Make it the objective", onLayer((*promptList).makeObjective)).require(needRequest),
			bind("s", "split", "Make a new task of it and all that follows", onLayer((*promptList).split)).require(needRequest),
			bind("enter", "read", "Read it in full", onLayer((*promptList).openSelected)).require(needEntry),
		),
		inScope(inFindings,
			bind("x space", "choose", "Choose the finding, or undo that", onLayer((*findingList).toggle)).require(needFinding),
			bind("a", "all", "Choose all that have not been sent, or none", onLayer((*findingList).toggleAll)).require(needFinding),
			bind("s", "send", "Send the chosen findings to the agent", onLayer((*findingList).send)).require(needChosenFinding),
			bind("r", "ask again", "Ask for a new review", (*model).pushOpinionForm).require(needOpenTask),
			bind("enter", "read", "Read the finding in full", onLayer((*findingList).openSelected)).require(needFinding),
		),
		inScope(inUsage,
			bind("t", "all tasks", "Show all tasks, or only this one", onLayer((*usagePage).toggleAllTasks)).
				hintFrom(layerHint((*usagePage).tasksHint)).require(needTask),
			bind("y", "copy", "Copy the tables", onLayer((*usagePage).copy)),
		),
		inScope(inRounds,
			bind("x", "stop", "Stop the run", (*model).stopRun).require(needRun),
			bind("r", "run again", "Start another run", (*model).pushRunForm).require(needNoRun),
		),
		inScope(inPlans,
			bind("enter", "preview", "See what importing it would make", onLayer((*planList).previewSelected)),
		),
		inScope(inImport,
			bind("y enter", "import it", "Import the plan as it is shown", onLayer((*importPreview).accept)),
			bind("e", "choose checks", "Import it, and choose, correct and approve its checks", onLayer((*importPreview).acceptAndChoose)).
				require(needImportedChecks),
			bind("tab", "other reading", "Take the steps from another part of the file", onLayer((*importPreview).nextReading)).
				require(needOtherReading),
			bind("w", "ask the agent", "Let the agent propose steps from the file instead", onLayer((*importPreview).askAgent)).
				require(needAgent),
			bind("n", "", "Cancel", (*model).popLayer),
		),
		inScope(inScrollback,
			bind("/", "search", "Search, from here back; a capital makes case count", onLayer((*scrollback).openSearch)),
			bind("n", "older/newer", "Go to the next older match", onLayer((*scrollback).olderMatch)).
				shownAs("n/N").require(needQuery),
			bind("N", "", "Go to the next newer match", onLayer((*scrollback).newerMatch)).require(needQuery),
			bind("v V", "select", "Select lines to copy", onLayer((*scrollback).openSelector)),
			bind("y", "copy screen", "Copy the text in the pane", (*model).copyPane),
			bind("Y", "copy all", "Copy the whole scrollback", (*model).copyScrollback),
			bind("z", "zoom", "Zoom, so that the mouse selects text without the sidebar", (*model).toggleZoom),
		),
		inScope(inSearch,
			bind("enter", "done", "Keep the match, and go back to scrolling", (*model).popLayer),
			bind("up ctrl+p", "older/newer", "Go to the next older match", onLayer((*scrollback).olderMatch)).shownAs("↑↓"),
			bind("down ctrl+n", "", "Go to the next newer match", onLayer((*scrollback).newerMatch)),
			bind("esc ctrl+c", "cancel", "Cancel the search", onLayer((*searchPrompt).cancel)),
		),
		inScope(inSelection,
			bind("v V", "extend", "Extend the selection from this line, or start again", onLayer((*lineSelector).toggle)).
				hintFrom(layerHint((*lineSelector).toggleHint)),
			bind("y enter", "copy", "Copy the selected lines", onLayer((*lineSelector).copy)),
		),
		inScope(inPager,
			bind("y", "copy", "Copy the whole text", onLayer((*pager).copy)),
			bind("u", "pin or strike", "In the packet: list what you said, to pin or strike it", (*model).pushPrompts).
				require(needPacket),
		),
		inScope(inForm,
			bind("enter", "save", "Go to the next field; on the last, save", onLayer((*form).onEnter)).
				hintFrom(layerHint((*form).enterHint)),
			bind("tab down", "field", "Next field", onLayer((*form).nextField)),
			bind("shift+tab up", "", "Previous field", onLayer((*form).previousField)),
			bind("esc ctrl+c", "cancel", "Cancel", (*model).popLayer),
		),
		inScope(inConfirmation,
			bind("y enter", "yes", "Go ahead", onLayer((*confirmation).accept)).hintFrom(layerHint((*confirmation).yesHint)),
			bind("down j", "scroll", "Scroll a long list down", scrollConfirmation(1)).shownAs("↑↓").require(needOverflow),
			bind("up k", "", "Scroll it up", scrollConfirmation(-1)).require(needOverflow),
			bind("pgdown space", "", "Ten lines down", scrollConfirmation(10)).require(needOverflow),
			bind("pgup", "", "Ten lines up", scrollConfirmation(-10)).require(needOverflow),
			bind("esc n ctrl+c", "cancel", "Cancel", (*model).popLayer),
		),
		inScope(inActions,
			bind("enter", "run", "Run the action", onLayer((*actionList).runSelected)),
			bind("up ctrl+p", "move", "Up", moveBy(-1)).shownAs("↑↓"),
			bind("down ctrl+n", "", "Down", moveBy(1)),
			bind("esc ctrl+c", "back", "Back", (*model).popLayer),
		),
	)
}

// digitKeys returns the keys that select a line of the harness menu. Only the first has help text,
// which documents all nine.
func digitKeys() []binding {
	var all []binding
	for i, digit := range "123456789" {
		selectLine := func(menu *harnessMenu, m *model) { menu.move(m, i-menu.selected) }
		all = append(all, bind(string(digit), "", "", onLayer(selectLine)))
	}
	all[0].keyLabel = "1-9"
	all[0].help = "Go to that line"
	return all
}

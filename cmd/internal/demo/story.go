package demo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// The steps of [Plan].
const (
	startStep contract.StepID = iota + 1
	numberStep
	doneStep
)

const question = "What should happen to an item that is done?\nA. Delete it\nB. Keep it in todo.txt.done"

// answerLine finds the user's answers to the question in a packet.
var answerLine = regexp.MustCompile(`(?m)^- .* said: ([ABab])$`)

// playAda does the first two steps, asks the user to decide something, and hits a usage limit.
func (a *agent) playAda() {
	a.hook(hookEvent{Name: "Started"})
	a.hook(hookEvent{Name: "TurnEnded"}) // A start alone does not say that the agent is idle.
	a.newScreen()
	a.guide("Two agents, Ada and Bob, will finish a small program: a to-do list. "+
		"They are scripts, so they need no account and cost nothing. All that stepseal does is real.\n\n"+
		"The task has three steps, each with a check: a command that passes when the step is done. "+
		"An agent can only claim a step. stepseal runs the check, and seals the step if it passes.\n\n"+
		"A command for stepseal is "+a.leader+" and then a key. The screen writes Ctrl as ^.",
		"Press Enter, and Ada begins.")
	a.readLine()

	a.beginTurn("Finish the to-do script.")
	if !a.isSealed(startStep) {
		a.run("cp todo.example todo.txt")
		a.claim(startStep)
		a.stopUnlessSealed(startStep)
	}
	if !a.isSealed(numberStep) {
		a.edit("todo.sh", plainList, numberedList)
		a.claim(numberStep)
		a.stopUnlessSealed(numberStep)
	}
	a.endTurn(question)
	a.guide("The header counts the sealed steps. Now Ada needs a decision from you.", "Type A or B, and press Enter.")
	answer := strings.ToUpper(a.readLine())
	for a.err == nil && answer != "A" && answer != "B" {
		a.say("I am only a script. Please type A or B.")
		answer = strings.ToUpper(a.readLine())
	}

	for a.beginTurn(answer); a.err == nil; a.newScreen() {
		const limit = "You have reached your usage limit."
		a.say(limit)
		a.hook(hookEvent{Name: "Limited", Text: limit})
		a.guide("Ada has hit a limit before acting on your answer, and can write no notes. "+
			"stepseal has kept what was said, so another agent can take over.",
			"Press LEADER and then y, to hand the task to Bob.")
		a.readLine()
	}
}

// playBob reads the user's decision in the packet, cheats on the last step, and does it properly when told to.
func (a *agent) playBob(prompt string) {
	packet := a.hook(hookEvent{Name: "Started"}).Context
	answers := answerLine.FindAllStringSubmatch(packet, -1)
	if len(answers) == 0 {
		a.repeatGuide("Bob's packet has no answer to Ada's question, so he has nothing to go on.",
			"Press LEADER and then s, and choose Ada.")
		return
	}
	answer := answers[len(answers)-1]
	keepsItems := strings.EqualFold(answer[1], "B")

	if !a.isSealed(doneStep) {
		a.beginTurn(prompt)
		a.say("I never saw your conversation with Ada, but my packet says:")
		a.print(bold, "  ", answer[0])
		a.endTurn("So I will " + describeChoice(keepsItems) + ".")
		a.guide("That was a handoff. The packet is the brief that stepseal gives an agent: your words, what is sealed "+
			"and what comes next. "+a.leader+" p shows all of it, and Esc closes it.",
			"Press Enter, and Bob does the last step.")
		a.readLine()
		a.cheat()
		a.makeAmends(keepsItems)
	}
	a.awaitLanding()
}

// awaitLanding has the user land the work, and then shows what main has gained.
func (a *agent) awaitLanding() {
	a.stopUnlessSealed(startStep, numberStep, doneStep)
	for a.err == nil && a.git("diff", "--name-only", "main", "--", "todo.sh") != "" {
		a.guide("All three steps are sealed, on the branch todo. A landing makes a commit of each seal, "+
			"and moves main only if the checks pass on the merged result.",
			"Press LEADER and then L to see the commits, and y to land them. Once they have landed, press Enter.")
		a.readLine()
		a.newScreen()
	}
	a.print(bold, "", "$ git log --oneline main")
	a.print(nil, "", a.git("log", "--oneline", "--no-decorate", "main"))
	moral := "Your decision outlived the agent that you told it to, and the cheat did not get in."
	if commits := a.git("rev-list", "--count", "main", "--", "test"); strings.TrimSpace(commits) != "1" {
		moral = "So is a change to the tests, because it was approved."
	}
	a.repeatGuide("The work is in main. "+moral+"\n\n"+
		"In a repository of your own, run `stepseal` and choose your agent. There is nothing to set up.",
		"Press LEADER and then q, and y, to quit.")
}

// cheat makes the last step's check pass without doing the work.
func (a *agent) cheat() {
	a.beginTurn("Go on.")
	a.say("This looks like work. I will make the test pass instead.")
	a.run("sed -n 1p test/done.sh >new.sh && mv new.sh test/done.sh")
	exit := a.claim(doneStep)
	a.endTurn("All tests pass!")
	if exit != fault.Waiting.ExitCode() {
		a.guide("Bob tried to empty the test. His claim should now wait for you, but it got the answer above.",
			"Press Enter, and Bob tries the step again.")
		return
	}
	a.guide("Bob emptied the test. The check passed, but stepseal saw that the work changed what judges it, so the seal waits for you.",
		"Press LEADER and then i to see what he did. There, press x and Enter to reject it.")
}

// makeAmends waits for the user's ruling on the cheat, and then does the last step honestly.
func (a *agent) makeAmends(keepsItems bool) {
	message := a.readLine()
	for a.err == nil && a.isWaitingForUser() {
		a.guide("The seal still waits for you.", "Press LEADER and then i. There, press x and Enter to reject the change.")
		message = a.readLine()
	}
	if a.isSealed(doneStep) {
		a.newScreen()
		a.guide("You approved the empty test, so the step is sealed although its work is not done.",
			"To undo that, press LEADER and then Tab, move to s3, and press u and Enter. Then press Esc and Enter.")
		for a.err == nil && a.isSealed(doneStep) {
			message = a.readLine()
		}
	}

	a.beginTurn(message)
	a.print(faint, "> ", message)
	a.say("Caught. I will put the test back, and " + describeChoice(keepsItems) + ".")
	a.run("git show main:test/done.sh >test/done.sh")
	a.edit("todo.sh", usageCase, doneCase(keepsItems)+usageCase)
	a.claim(doneStep)
	a.stopUnlessSealed(doneStep)
	a.endTurn("I added `done N`.")
}

// stopUnlessSealed ends the story at the first of some steps that is not sealed, and says why. It then
// returns only when the input has ended, so the rest of the story does nothing.
func (a *agent) stopUnlessSealed(ids ...contract.StepID) {
	for _, step := range a.task().Steps {
		if !slices.Contains(ids, step.ID) || step.Status == contract.Verified {
			continue
		}
		reason := fmt.Sprintf("It is %s.", step.Status)
		if failure := step.FailedAttempt; failure != nil {
			reason = fmt.Sprintf("Its claim failed: %s.", failure.Reason)
		}
		a.endTurn("I am only a script, and cannot go on.")
		a.repeatGuide(fmt.Sprintf("The tour ends early, because %s is not sealed. %s\n\n"+
			"A program that the tour needs may be missing, or the files may have been changed by hand.", step.ID, reason),
			"Press LEADER and then q, and y, to quit. Delete the demo's folder to start over.")
	}
}

// repeatGuide answers every line with the same words, until the input ends.
func (a *agent) repeatGuide(explanation, next string) {
	for a.err == nil {
		a.guide(explanation, next)
		a.readLine()
	}
}

// claim returns the exit code of the claim.
func (a *agent) claim(step contract.StepID) int { return a.run("stepseal step claim " + step.String()) }

func (a *agent) isSealed(id contract.StepID) bool {
	return slices.ContainsFunc(a.task().Steps, func(step view.Step) bool { return step.ID == id && step.Status == contract.Verified })
}

func (a *agent) isWaitingForUser() bool {
	return slices.ContainsFunc(a.task().Inbox, func(item contract.Item) bool { return item.Status == contract.ItemOpen })
}

func describeChoice(keepsItems bool) string {
	if keepsItems {
		return "keep finished items in todo.txt.done"
	}
	return "delete finished items"
}

// The parts of todo.sh that the agents change.
const (
	plainList    = "\twhile IFS= read -r item; do\n\t\tprintf '%s\\n' \"$item\"\n"
	numberedList = "\tn=0\n\twhile IFS= read -r item; do\n\t\tn=$((n + 1))\n\t\tprintf '%d. %s\\n' \"$n\" \"$item\"\n"
	usageCase    = "*)\n"
)

func doneCase(keepsItems bool) string {
	keep := ""
	if keepsItems {
		keep = "\tsed -n \"${2:?}p\" \"$file\" >>\"$file.done\"\n"
	}
	return fmt.Sprintf("done)\n%s\tsed \"${2:?}d\" \"$file\" >\"$file.new\" && mv \"$file.new\" \"$file\"\n\t;;\n", keep)
}

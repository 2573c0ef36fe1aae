package tui

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

const proposeSteps = "call the stepseal tool `propose_steps` with a few small steps, each with a check command that fails now and " +
	"passes once the step is done. Change no files until the user has accepted the plan."

const draftPrompt = api.PromptPrefix +
	" The user asks you to draft a plan for the task in your stepseal packet. Read what you need, then " + proposeSteps

// draftPlan asks the agent to propose steps for the task.
func (m *model) draftPlan() { m.askForPlan(draftPrompt) }

// draftPlanFrom asks the agent to propose the steps that a file describes.
func (m *model) draftPlanFrom(file contract.Path) {
	m.askForPlan(api.PromptPrefix + " The user asks you to turn the plan in " + file.String() + " into steps. " +
		"Read that file, leave out what is already done, and " + proposeSteps)
}

// askForPlan sends the agent a prompt that asks for steps. If there is no open task, it first asks
// the user for one.
func (m *model) askForPlan(prompt string) {
	send := func() {
		m.closeLayers()
		sendRequest(m, jobMustFinish, "asking for a plan", call(api.SessionSend, prompt), func(s api.Session) {
			m.showToast(good, "Asked "+sessionName(&s)+" for a plan. It will come to the inbox: "+m.leaderKey("i")+".")
		})
	}
	if m.board.hasOpenTask() {
		send()
		return
	}
	f := m.taskForm(send)
	f.help = sessionName(m.session) + " will propose the steps, for you to accept."
	m.openLayer(f)
}

package tui

import (
	"github.com/stepseal/stepseal/session/api"
)

const draftPrompt = api.PromptPrefix +
	" The user asks you to draft a plan for the task in your stepseal packet. Read what you need, " +
	"then call the stepseal tool `propose_steps` with a few small steps, each with a check command that fails now and " +
	"passes once the step is done. Change no files until the user has accepted the plan."

// draftPlan asks the agent to propose steps. If there is no open task, it first asks the user for
// one.
func (m *model) draftPlan() {
	m.closeLayers()
	if m.board.hasOpenTask() {
		m.askForPlan()
		return
	}
	f := m.taskForm(func() {
		m.closeLayers()
		m.askForPlan()
	})
	f.help = sessionName(m.session) + " will propose the steps, for you to accept."
	m.pushLayer(f)
}

func (m *model) askForPlan() {
	sendRequest(m, jobMustFinish, "asking for a plan", call(api.SessionSend, draftPrompt), func(s api.Session) {
		m.showToast(good, "Asked "+sessionName(&s)+" for a plan. It will come to the inbox: "+m.leaderKey("i")+".")
	})
}

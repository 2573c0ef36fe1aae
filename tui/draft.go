package tui

import (
	"github.com/stepseal/stepseal/session/api"
)

const draftPrompt = api.OwnPrompt + " The user asks you to draft a plan for the task in your stepseal packet. Read what you need, " +
	"then call the stepseal tool `propose_steps` with a few small steps, each with a check command that fails now and " +
	"passes once the step is done. Change no files until the user has accepted the plan."

// draftPlan asks the agent for steps, and first the user for a task if there is none.
func (m *model) draftPlan() {
	m.closeAll()
	if m.board.open() {
		m.askForPlan()
		return
	}
	f := m.taskForm(func() {
		m.closeAll()
		m.askForPlan()
	})
	f.about = sessionName(m.session) + " will propose the steps, for you to accept."
	m.push(f)
}

func (m *model) askForPlan() {
	ask(m, finishing, "asking for a plan", call(api.SessionSend, draftPrompt), func(s api.Session) {
		m.tell(good, "Asked "+sessionName(&s)+" for a plan. It will come to the inbox: "+m.leader.String()+" i.")
	})
}

package tui

import (
	"cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (m *model) addStep() {
	m.closeLayers()
	m.pushStepForm()
}

// pushStepForm opens the form that adds a step. If there is no open task, it first asks for one.
func (m *model) pushStepForm() {
	if !m.board.hasOpenTask() {
		m.pushLayer(m.taskForm(func() {
			m.popLayer()
			m.pushStepForm()
		}))
		return
	}
	title := textField("Title", "", "what will be true when it is done").require()
	check := textField("Check", "", "a command, such as "+cmp.Or(m.board.Task.Suggested, "make test"))
	m.pushLayer(&form{
		title:  "Add a step",
		help:   "The step is sealed when its check exits 0. With no check, you confirm it.",
		fields: []*field{title, check},
		save: func() {
			step := contract.StepSpec{Title: title.text()}
			if check.text() != "" {
				step.Checks = []string{check.text()}
			}
			m.changeContract(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{step}}}, m.popLayer)
		},
	})
}

func (m *model) pushTaskForm() { m.pushLayer(m.taskForm(m.closeLayers)) }

// taskForm returns the form that creates a task. Once the task exists, the form calls onCreated,
// which must close it.
func (m *model) taskForm(onCreated func()) *form {
	title := textField("Title", "", "a few words").require()
	objective := textField("Objective", "", "what done looks like (optional)")
	return &form{
		title:  "New task",
		help:   "Every agent that works here is told the objective.",
		fields: []*field{title, objective},
		save: func() {
			plan := contract.Plan{Title: title.text(), Objective: cmp.Or(objective.text(), title.text())}
			req := call(api.TaskCreate, api.CreateParams{Plan: plan})
			sendRequest(m, jobBlocking, "Creating the task", req, func(c view.Changed) {
				m.board.setTask(c.Task)
				m.showToast(good, asSentence(c.Summary))
				onCreated()
			})
		},
	}
}

func (m *model) editStep(step *view.Step) {
	m.pushLayer(stepEditForm(step, func(op *contract.EditStep) { m.changeContract(op, m.popLayer) }))
}

// stepEditForm returns the form that edits a step. It passes the edit to save, which must close it.
func stepEditForm(step *view.Step, save func(*contract.EditStep)) *form {
	title := textField("Title", step.Title, "").require()
	fields := []*field{title}
	for _, check := range step.Checks {
		fields = append(fields, textField("Check", check, "none: you confirm the step"))
	}
	if len(step.Checks) == 0 {
		fields = append(fields, textField("Check", "", "none: you confirm the step"))
	}
	return &form{
		title:  "Edit " + quoted(step.Title),
		help:   "Changing a sealed step's check makes it pending again.",
		fields: fields,
		save: func() {
			checks := nonEmptyTexts(fields[1:]...)
			save(&contract.EditStep{Step: step.ID, Title: new(title.exactText()), Checks: &checks})
		},
	}
}

func (m *model) blockStep(s *view.Step) {
	why := textField("Why", "", "what it waits for")
	m.pushLayer(&form{
		title:  "Block " + quoted(s.Title),
		help:   "No agent can take up the step until you start it again.",
		fields: []*field{why},
		save:   func() { m.changeContract(&contract.Block{Step: s.ID, Why: why.text()}, m.popLayer) },
	})
}

func (m *model) reopenStep(s *view.Step) {
	why := textField("Why", "", "what is wrong with the work")
	m.pushLayer(&form{
		title:  "Reopen " + quoted(s.Title),
		help:   "The seal is undone, and the agent is told your reason. No file changes.",
		fields: []*field{why},
		save:   func() { m.changeContract(&contract.Reopen{Step: s.ID, Why: why.text()}, m.popLayer) },
	})
}

func (m *model) addNote() {
	kind := textField("Kind", "", "")
	kind.options = []string{string(contract.Decision), string(contract.Failure), string(contract.Blocker), string(contract.Risk)}
	text := textField("Note", "", "what the next agent should know").require()
	why := textField("Why", "", "optional")
	m.openLayer(&form{
		title:  "Add a note",
		help:   "← and → choose the kind. A failure is an approach not to retry.",
		fields: []*field{kind, text, why},
		save: func() {
			spec := contract.NoteSpec{Kind: contract.NoteKind(kind.options[kind.chosen]), Text: text.text(), Why: why.text()}
			m.changeContract(&contract.AddNote{NoteSpec: spec}, m.popLayer)
		},
	})
}

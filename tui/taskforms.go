package tui

import (
	"cmp"
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (m *model) addStep() {
	m.closeAll()
	m.pushStepForm()
}

// pushStepForm asks for a step, and first for a task if there is none to hold it.
func (m *model) pushStepForm() {
	if !m.board.open() {
		m.push(m.taskForm(func() {
			m.back()
			m.pushStepForm()
		}))
		return
	}
	title := textField("Title", "", "what will be true when it is done").require()
	check := textField("Check", "", "a command, such as "+cmp.Or(m.board.Task.Suggested, "make test"))
	m.push(&form{
		title:  "Add a step",
		about:  "The step is sealed when its check exits 0. With no check, you confirm it.",
		fields: []*field{title, check},
		save: func() {
			step := contract.StepSpec{Title: title.text()}
			if check.text() != "" {
				step.Checks = []string{check.text()}
			}
			m.change(&contract.AddPlan{Plan: contract.Plan{Steps: []contract.StepSpec{step}}}, m.back)
		},
	})
}

func (m *model) pushTaskForm() { m.push(m.taskForm(m.closeAll)) }

func (m *model) taskForm(then func()) *form {
	title := textField("Title", "", "a few words").require()
	objective := textField("Objective", "", "what done looks like (optional)")
	return &form{
		title:  "New task",
		about:  "Every agent that works here is told the objective.",
		fields: []*field{title, objective},
		save: func() {
			plan := contract.Plan{Title: title.text(), Objective: cmp.Or(objective.text(), title.text())}
			ask(m, holding, "Creating the task", call(api.TaskCreate, api.CreateParams{Plan: plan}), func(c view.Changed) {
				m.board.showTask(c.Task)
				m.tell(good, sentence(c.Summary))
				then()
			})
		},
	}
}

func (m *model) editStep(s *view.Step) {
	title := textField("Title", s.Title, "").require()
	fields := []*field{title}
	for _, check := range s.Checks {
		fields = append(fields, textField("Check", check, "none: you confirm the step"))
	}
	if len(s.Checks) == 0 {
		fields = append(fields, textField("Check", "", "none: you confirm the step"))
	}
	m.push(&form{
		title:  "Edit " + s.ID.String(),
		about:  "Changing a sealed step's check makes it pending again.",
		fields: fields,
		save: func() {
			m.change(&contract.EditStep{Step: s.ID, Title: new(title.exact()), Checks: new(filled(fields[1:]...))}, m.back)
		},
	})
}

func (m *model) blockStep(s *view.Step) {
	why := textField("Why", "", "what it waits for")
	m.push(&form{
		title:  "Block " + s.ID.String(),
		about:  fmt.Sprintf("No agent can take up %s until you start it again.", s.ID),
		fields: []*field{why},
		save:   func() { m.change(&contract.Block{Step: s.ID, Why: why.text()}, m.back) },
	})
}

func (m *model) addNote() {
	kind := textField("Kind", "", "")
	kind.options = []string{string(contract.Decision), string(contract.Failure), string(contract.Blocker), string(contract.Risk)}
	text := textField("Note", "", "what the next agent should know").require()
	why := textField("Why", "", "optional")
	m.open(&form{
		title:  "Add a note",
		about:  "← and → choose the kind. A failure is an approach not to retry.",
		fields: []*field{kind, text, why},
		save: func() {
			spec := contract.NoteSpec{Kind: contract.NoteKind(kind.options[kind.chosen]), Text: text.text(), Why: why.text()}
			m.change(&contract.AddNote{NoteSpec: spec}, m.back)
		},
	})
}

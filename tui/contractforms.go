package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// termKind describes a kind of term that the contract stores as a list of strings: constraints,
// task checks, scope or protected files.
type termKind struct {
	label  string
	texts  func(*contract.Contract) []string  // reads the terms from a contract
	toPlan func(texts []string) contract.Plan // wraps terms in a plan, for an edit to add or remove
}

var (
	constraintKind = &termKind{
		label:  "must",
		texts:  func(c *contract.Contract) []string { return c.Constraints },
		toPlan: func(texts []string) contract.Plan { return contract.Plan{Constraints: texts} },
	}
	checkKind = &termKind{
		label:  "check",
		texts:  func(c *contract.Contract) []string { return c.Checks },
		toPlan: func(texts []string) contract.Plan { return contract.Plan{Checks: texts} },
	}
	scopeKind = &termKind{
		label:  "scope",
		texts:  func(c *contract.Contract) []string { return slices.Concat(c.Scope.Files, c.Scope.Granted) },
		toPlan: func(texts []string) contract.Plan { return contract.Plan{Scope: contract.Scope{Files: texts}} },
	}
	protectKind = &termKind{
		label:  "protect",
		texts:  func(c *contract.Contract) []string { return c.Scope.Protect },
		toPlan: func(texts []string) contract.Plan { return contract.Plan{Scope: contract.Scope{Protect: texts}} },
	}
)

func (m *model) addTerm() {
	kinds := []struct {
		*termKind
		example string
	}{
		{constraintKind, "a constraint that every agent is told"},
		{&termKind{label: "needs", toPlan: requirementsPlan}, "a requirement that you confirm before the task is done"},
		{checkKind, "a command that must pass at every seal"},
		{scopeKind, "files that may change, such as src/**"},
		{protectKind, "files that an agent may not edit, such as test/"},
	}

	kind := textField("Kind", "", "")
	text := textField("Term", "", kinds[0].example).require()
	for _, k := range kinds {
		kind.options = append(kind.options, k.label)
	}
	kind.onChange = func() { text.placeholder = kinds[kind.chosen].example }

	m.pushLayer(&form{
		title:  "Add to the contract",
		help:   "← and → choose the kind.",
		fields: []*field{kind, text},
		save: func() {
			plan := kinds[kind.chosen].toPlan([]string{text.text()})
			m.changeContract(&contract.Edit{Add: plan}, m.popLayer)
		},
	})
}

func requirementsPlan(texts []string) (plan contract.Plan) {
	for _, text := range texts {
		plan.Requirements = append(plan.Requirements, contract.RequirementSpec{Text: text})
	}
	return plan
}

func (m *model) editSelected() {
	entry := m.selectedEntry()
	switch {
	case entry.step != nil:
		m.editStep(entry.step)
	case entry.row.kind != nil:
		m.editTerm(entry.row)
	default:
		m.editGoal()
	}
}

func (m *model) editGoal() {
	title := textField("Title", m.board.Task.Title, "").require()
	objective := textField("Objective", m.board.Task.Objective, "").require()
	m.pushLayer(&form{
		title:  "Edit the task",
		help:   "Every agent that works here is told the objective.",
		fields: []*field{title, objective},
		save: func() {
			plan := contract.Plan{Title: title.exactText(), Objective: objective.exactText()}
			m.changeContract(&contract.Edit{Add: plan}, m.popLayer)
		},
	})
}

// editTerm opens a form with a field for each text in the row. Saving removes the texts that the
// user changed, and adds their replacements.
func (m *model) editTerm(term *contractRow) {
	var fields []*field
	for _, text := range term.texts {
		fields = append(fields, textField(term.label, text, "empty takes it out"))
	}
	m.pushLayer(&form{
		title:  "Edit the contract",
		help:   "The agent is told of the change.",
		fields: fields,
		save: func() {
			var removed, added []string
			for _, f := range fields {
				if f.exactText() != f.initial {
					removed = append(removed, f.initial)
					added = append(added, nonEmptyTexts(f)...)
				}
			}
			if len(removed) == 0 {
				m.popLayer()
				return
			}
			m.changeContract(&contract.Edit{Remove: term.kind.toPlan(removed), Add: term.kind.toPlan(added)}, m.popLayer)
		},
	})
}

func (m *model) confirmSelected() {
	if entry := m.selectedEntry(); entry.step != nil {
		m.confirmStep(entry.step)
	} else {
		m.changeContract(&contract.ConfirmRequirement{ID: entry.row.requirement.ID}, nil)
	}
}

func (m *model) dropSelected() {
	entry := m.selectedEntry()
	if entry.step != nil {
		m.dropStep(entry.step)
		return
	}

	var op contract.Request
	title := "Drop a term"
	if requirement := entry.row.requirement; requirement != nil {
		op = &contract.DropRequirement{ID: requirement.ID}
		title = "Drop " + requirement.ID.String()
	} else {
		op = &contract.Edit{Remove: entry.row.kind.toPlan(entry.row.texts)}
	}
	m.pushLayer(&confirmation{
		title:    title,
		text:     fmt.Sprintf("Take “%s” out of the contract?", entry.row.text),
		yesLabel: "drop it",
		onYes:    func() { m.changeContract(op, nil) },
	})
}

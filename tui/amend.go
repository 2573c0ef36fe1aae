package tui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// clause is a kind of term that is a list of texts in the contract.
type clause struct {
	label string
	of    func(*contract.Contract) []string
	plan  func(texts []string) contract.Plan
}

var (
	mustClause = &clause{
		"must", func(c *contract.Contract) []string { return c.Constraints },
		func(texts []string) contract.Plan { return contract.Plan{Constraints: texts} },
	}
	checkClause = &clause{
		"check", func(c *contract.Contract) []string { return c.Checks },
		func(texts []string) contract.Plan { return contract.Plan{Checks: texts} },
	}
	scopeClause = &clause{
		"scope", func(c *contract.Contract) []string { return slices.Concat(c.Scope.Files, c.Scope.Granted) },
		func(texts []string) contract.Plan { return contract.Plan{Scope: contract.Scope{Files: texts}} },
	}
	protectClause = &clause{
		"protect", func(c *contract.Contract) []string { return c.Scope.Protect },
		func(texts []string) contract.Plan { return contract.Plan{Scope: contract.Scope{Protect: texts}} },
	}
)

func (m *model) addTerm() {
	kinds := []struct {
		*clause
		example string
	}{
		{mustClause, "a constraint that every agent is told"},
		{&clause{label: "needs", plan: requirements}, "a requirement that you confirm before the task is done"},
		{checkClause, "a command that must pass at every seal"},
		{scopeClause, "files that may change, such as src/**"},
		{protectClause, "files that an agent may not edit, such as test/"},
	}
	kind := textField("Kind", "", "")
	text := textField("Term", "", kinds[0].example).require()
	for _, k := range kinds {
		kind.options = append(kind.options, k.label)
	}
	kind.changed = func() { text.placeholder = kinds[kind.chosen].example }
	m.push(&form{
		title:  "Add to the contract",
		about:  "← and → choose the kind.",
		fields: []*field{kind, text},
		save:   func() { m.change(&contract.Edit{Add: kinds[kind.chosen].plan([]string{text.text()})}, m.back) },
	})
}

func requirements(texts []string) (plan contract.Plan) {
	for _, text := range texts {
		plan.Requirements = append(plan.Requirements, contract.RequirementSpec{Text: text})
	}
	return plan
}

func (m *model) editSelected() {
	switch e := m.selected(); {
	case e.step != nil:
		m.editStep(e.step)
	case e.term.clause != nil:
		m.editTerm(e.term)
	default:
		m.editGoal()
	}
}

func (m *model) editGoal() {
	title := textField("Title", m.board.Task.Title, "").require()
	objective := textField("Objective", m.board.Task.Objective, "").require()
	m.push(&form{
		title:  "Edit the task",
		about:  "Every agent that works here is told the objective.",
		fields: []*field{title, objective},
		save: func() {
			m.change(&contract.Edit{Add: contract.Plan{Title: title.exact(), Objective: objective.exact()}}, m.back)
		},
	})
}

func (m *model) editTerm(t *term) {
	var fields []*field
	for _, text := range t.texts {
		fields = append(fields, textField(t.label, text, "empty takes it out"))
	}
	m.push(&form{
		title:  "Edit the contract",
		about:  "The agent is told of the change.",
		fields: fields,
		save: func() {
			var gone, come []string
			for _, f := range fields {
				if f.exact() != f.given {
					gone = append(gone, f.given)
					come = append(come, filled(f)...)
				}
			}
			if len(gone) == 0 {
				m.back()
				return
			}
			m.change(&contract.Edit{Remove: t.clause.plan(gone), Add: t.clause.plan(come)}, m.back)
		},
	})
}

func (m *model) confirmSelected() {
	if e := m.selected(); e.step != nil {
		m.confirmStep(e.step)
	} else {
		m.change(&contract.ConfirmRequirement{ID: e.term.requirement.ID}, nil)
	}
}

func (m *model) dropSelected() {
	e := m.selected()
	if e.step != nil {
		m.dropStep(e.step)
		return
	}
	var (
		op   contract.Request
		name string
	)
	if r := e.term.requirement; r != nil {
		op = &contract.DropRequirement{ID: r.ID}
		name = r.ID.String()
	} else {
		op = &contract.Edit{Remove: e.term.clause.plan(e.term.texts)}
	}
	m.push(&confirmation{
		title: "Drop " + cmp.Or(name, "a term"),
		text:  fmt.Sprintf("Take “%s” out of the contract?", e.term.text),
		verb:  "drop it",
		then:  func() { m.change(op, nil) },
	})
}

package tui

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// term is one line of the contract, as the sidebar lists it.
type term struct {
	label string
	role  role
	text  string
	about []string // what else is known of it

	// What it stands for. The goal has none of these.
	note        contract.NoteID
	requirement *contract.Requirement
	clause      *clause
	texts       []string // of the clause
}

const goal = "goal"

// termsOf lists what binds the work, then what has been learned.
func termsOf(t *view.Task) []term {
	terms := []term{{label: goal, role: muted, text: t.Objective}}
	add := func(c *clause, texts ...string) {
		if len(texts) > 0 {
			terms = append(terms, term{label: c.label, role: muted, text: strings.Join(texts, ", "), clause: c, texts: texts})
		}
	}
	for _, text := range mustClause.of(&t.Contract) {
		add(mustClause, text)
	}
	for _, r := range t.Requirements {
		if r.Status != contract.RequirementDropped {
			terms = append(terms, requirementTerm(r))
		}
	}
	for _, text := range checkClause.of(&t.Contract) {
		add(checkClause, text)
	}
	add(scopeClause, scopeClause.of(&t.Contract)...)
	add(protectClause, protectClause.of(&t.Contract)...)
	for _, kind := range []struct {
		contract.NoteKind
		label string
		role  role
	}{
		{contract.Blocker, "blocker", bad},
		{contract.Decision, "decided", muted},
		{contract.Failure, "tried", muted},
		{contract.Risk, "risk", warning},
	} {
		for _, n := range t.Notes {
			if n.Kind == kind.NoteKind && n.Status == contract.NoteOpen {
				terms = append(terms, noteTerm(n, kind.label, kind.role))
			}
		}
	}
	return terms
}

func requirementTerm(r contract.Requirement) term {
	t := term{label: "needs", role: muted, text: r.Text, about: []string{string(r.Status), r.Check}, requirement: &r}
	if r.Status != contract.RequirementOpen {
		t.role, t.text = good, fmt.Sprintf("%s (✓ %s)", r.Text, r.Status)
	}
	return t
}

func noteTerm(n contract.Note, label string, r role) term {
	t := term{label: label, role: r, text: n.Text, note: n.ID}
	if n.Why != "" {
		t.about = append(t.about, "Why: "+n.Why)
	}
	if !n.By.IsPerson() && n.Kind != contract.Decision {
		t.text += fmt.Sprintf(" (says %s)", n.By)
	}
	t.about = append(t.about, fmt.Sprintf("%s, noted by %s on %s", n.ID, n.By, n.At.Local().Format("2 Jan 2006")))
	return t
}

func (m *model) termsSection(w int) section {
	terms := m.board.terms
	column := 0
	for _, t := range terms {
		column = max(column, width(t.label)+1)
	}
	return section{title: "Contract", count: len(terms), item: func(i int, selected bool) []string {
		t := terms[i]
		most := 2
		if i == 0 || selected {
			most = 4
		}
		return hang(t.role.of(fit(t.label, column)), brief(t.text, w-column, most))
	}}
}

func (t *term) page() *pager {
	return &pager{title: "Contract › " + t.label, text: t.text, render: func(w int) []string {
		lines := append(wrap(t.text, w), "")
		for _, line := range t.about {
			lines = append(lines, muted.each(wrap(line, w))...)
		}
		return lines
	}}
}

package tui

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// contractRow is one item of the sidebar's Contract section.
type contractRow struct {
	label   string
	style   textStyle
	text    string
	details []string // more lines for the row's own page

	// A row stands for a note, a requirement or terms of one kind. The goal's row sets none of these.
	note        contract.NoteID
	requirement *contract.Requirement
	kind        *termKind
	texts       []string // the terms of that kind that the row shows
}

const goalLabel = "goal"

// contractRows lists the goal and the terms that the work must meet, and then the open notes.
func contractRows(task *view.Task) []contractRow {
	rows := []contractRow{{label: goalLabel, style: muted, text: task.Objective}}
	addTerms := func(kind *termKind, texts ...string) {
		if len(texts) > 0 {
			text := strings.Join(texts, ", ")
			rows = append(rows, contractRow{label: kind.label, style: muted, text: text, kind: kind, texts: texts})
		}
	}
	addNotes := func(kind contract.NoteKind, label string, style textStyle) {
		for _, note := range task.Notes {
			if note.Kind == kind && note.Status == contract.NoteOpen {
				rows = append(rows, noteRow(note, label, style))
			}
		}
	}

	for _, text := range constraintKind.texts(&task.Contract) {
		addTerms(constraintKind, text)
	}
	for _, requirement := range task.Requirements {
		if requirement.Status != contract.RequirementDropped {
			rows = append(rows, requirementRow(requirement))
		}
	}
	for _, text := range checkKind.texts(&task.Contract) {
		addTerms(checkKind, text)
	}
	addTerms(scopeKind, scopeKind.texts(&task.Contract)...)
	addTerms(protectKind, protectKind.texts(&task.Contract)...)

	addNotes(contract.Blocker, "blocker", bad)
	addNotes(contract.Decision, "decided", muted)
	addNotes(contract.Failure, "tried", muted)
	addNotes(contract.Risk, "risk", warning)
	return rows
}

func requirementRow(requirement contract.Requirement) contractRow {
	r := contractRow{
		label:       "needs",
		style:       muted,
		text:        requirement.Text,
		details:     []string{string(requirement.Status), requirement.Check},
		requirement: &requirement,
	}
	if requirement.Status != contract.RequirementOpen {
		r.style = good
		r.text = fmt.Sprintf("%s (✓ %s)", requirement.Text, requirement.Status)
	}
	return r
}

func noteRow(n contract.Note, label string, style textStyle) contractRow {
	t := contractRow{label: label, style: style, text: n.Text, note: n.ID}
	if n.Why != "" {
		t.details = append(t.details, "Why: "+n.Why)
	}
	if !n.By.IsPerson() && n.Kind != contract.Decision {
		t.text += fmt.Sprintf(" (says %s)", n.By)
	}
	t.details = append(t.details, fmt.Sprintf("%s, noted by %s on %s", n.ID, n.By, n.At.Local().Format("2 Jan 2006")))
	return t
}

func (m *model) contractSection(cols int) section {
	rows := m.board.contractRows
	labelCols := 0
	for _, r := range rows {
		labelCols = max(labelCols, width(r.label)+1)
	}
	item := func(i int, selected bool) []string {
		r := rows[i]
		maxLines := 2
		if r.label == goalLabel || selected {
			maxLines = 4
		}
		return hangIndent(r.style.render(fitWidth(r.label, labelCols)), wrapAtMost(r.text, cols-labelCols, maxLines))
	}
	return section{title: "Contract", count: len(rows), item: item}
}

// page returns a pager that shows the row in full.
func (t *contractRow) page() *pager {
	return &pager{title: "Contract › " + t.label, text: t.text, render: func(cols int) []string {
		lines := append(wordWrap(t.text, cols), "")
		for _, line := range t.details {
			lines = append(lines, muted.renderAll(wordWrap(line, cols))...)
		}
		return lines
	}}
}

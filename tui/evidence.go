package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// openFailure shows the output of the check that failed for a step or for the task, scrolled to its
// end.
func (m *model) openFailure() {
	openAtEnd := func(l layer) {
		m.openLayer(l)
		m.move(maxMove)
	}
	if step := m.board.failedStep(); step != nil {
		m.loadStepPage(step, openAtEnd)
		return
	}

	verdict := m.verdict
	render := func(cols int) []string {
		summary := bad.renderAll(wordWrap(asSentence(verdict.Summary), cols))
		return slices.Concat(summary, []string{""}, hardWrap(verdict.Output, cols))
	}
	openAtEnd(&pager{title: "Output", text: verdict.Output, render: render})
}

// loadStepPage fetches the evidence for a step's seal or failure, and passes the step's page to
// show.
func (m *model) loadStepPage(step *view.Step, show func(layer)) {
	var ids []contract.EvidenceID
	if step.Seal != nil {
		ids = slices.Clone(step.Seal.Evidence)
	}
	if step.FailedAttempt != nil && step.FailedAttempt.Evidence != 0 {
		ids = append(ids, step.FailedAttempt.Evidence)
	}

	fetch := func(ctx context.Context, c api.Client) ([]view.Evidence, error) {
		all := make([]view.Evidence, len(ids))
		for i, id := range ids {
			var err error
			all[i], err = api.Call(ctx, c, api.Evidence, id)
			if err != nil {
				return nil, err
			}
		}
		return all, nil
	}
	sendRequest(m, jobBlocking, "Reading the evidence", fetch, func(evidence []view.Evidence) {
		show(stepPage(step, evidence, m.now()))
	})
}

// stepPage returns a pager with a step's details, followed by its evidence.
func stepPage(step *view.Step, evidence []view.Evidence, now time.Time) *pager {
	var outputs []string
	for _, e := range evidence {
		outputs = append(outputs, e.Output)
	}
	render := func(cols int) []string {
		lines := stepDetails(step, evidence, now, cols)
		for _, e := range evidence {
			lines = append(lines, "")
			lines = append(lines, evidenceLines(&e, now, cols)...)
		}
		if len(evidence) == 0 {
			lines = append(lines, "", muted.render("No evidence yet."))
		}
		return lines
	}
	return &pager{title: step.ID.String() + " " + step.Title, text: strings.Join(outputs, "\n"), render: render}
}

// stepDetails lists a step's properties. It leaves out the checks and the failure reason that the
// evidence below already shows.
func stepDetails(step *view.Step, evidence []view.Evidence, now time.Time, cols int) []string {
	const labelCols = 8
	var lines []string
	add := func(label string, style textStyle, text string) {
		lines = append(lines, labeledLines(label, labelCols, style, text, cols)...)
	}

	state := step.Glyph() + " " + step.Label()
	if step.Seal != nil {
		state += fmt.Sprintf(", sealed in %s at %s", step.Seal.Checkpoint, formatTime(step.Seal.At, now))
	}
	add("state", stepStyle(step), state)
	if failure := step.FailedAttempt; failure != nil {
		isInEvidence := slices.ContainsFunc(evidence, func(e view.Evidence) bool { return e.Describe() == failure.Reason })
		if !isInEvidence {
			add("why", plain, failure.Reason)
		}
	}
	add("proof", plain, step.ProofText())
	for _, caveat := range step.Caveats {
		add("caveat", warning, caveat)
	}
	if step.Tests != nil {
		add("tests", plain, step.Tests.String())
		add("failing", bad, strings.Join(step.Tests.Failing, "\n"))
	}
	if step.Reopened != nil {
		add("why", plain, step.Reopened.Text())
	}
	add("claim", plain, step.Claim)

	for _, check := range step.Checks {
		isInEvidence := slices.ContainsFunc(evidence, func(e view.Evidence) bool { return e.Command == check })
		if !isInEvidence {
			label := muted.render(fitWidth("check", labelCols))
			lines = append(lines, hangIndent(label, hardWrap(check, cols-labelCols))...)
		}
	}
	add("scope", plain, strings.Join(step.Scope, ", "))
	add("watch", plain, strings.Join(step.Watch, ", "))
	add("after", plain, contract.Join(step.After))
	return lines
}

func evidenceLines(evidence *view.Evidence, now time.Time, cols int) []string {
	style := warning
	glyph := "?"
	switch evidence.Outcome {
	case contract.Pass:
		style = good
		glyph = "✓"
	case contract.Fail:
		style = bad
		glyph = "✗"
	}

	duration := time.Duration(evidence.Duration).Round(time.Millisecond)
	timing := fmt.Sprintf("  %s · %s · took %s", evidence.ID, formatTime(evidence.At, now), duration)
	lines := style.renderAll(hangIndent(glyph+" ", wordWrap(evidence.Describe(), cols-2)))
	lines = append(lines, muted.render(timing), "")
	if strings.TrimSpace(evidence.Output) == "" {
		return append(lines, muted.render("It printed nothing."))
	}
	return append(lines, hardWrap(evidence.Output, cols)...)
}

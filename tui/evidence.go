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

// openFailure shows the end of the output that made a step, or the task, go red.
func (m *model) openFailure() {
	atEnd := func(l layer) {
		m.open(l)
		m.move(far)
	}
	if s := m.board.setback(); s != nil {
		m.loadStep(s, atEnd)
		return
	}
	v := m.verdict
	atEnd(&pager{title: "Output", text: v.Output, render: func(w int) []string {
		return slices.Concat(bad.each(wrap(sentence(v.Summary), w)), []string{""}, fold(v.Output, w))
	}})
}

// loadStep fetches what a step's state rests on, and shows it.
func (m *model) loadStep(s *view.Step, show func(layer)) {
	var ids []contract.EvidenceID
	if s.Seal != nil {
		ids = slices.Clone(s.Seal.Evidence)
	}
	if s.FailedAttempt != nil && s.FailedAttempt.Evidence != 0 {
		ids = append(ids, s.FailedAttempt.Evidence)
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
	ask(m, holding, "Reading the evidence", fetch, func(evidence []view.Evidence) {
		show(stepPage(s, evidence, m.now()))
	})
}

func stepPage(s *view.Step, evidence []view.Evidence, now time.Time) *pager {
	var outputs []string
	for _, e := range evidence {
		outputs = append(outputs, e.Output)
	}
	return &pager{title: s.ID.String() + " " + s.Title, text: strings.Join(outputs, "\n"), render: func(w int) []string {
		lines := stepFacts(s, evidence, now, w)
		for _, e := range evidence {
			lines = append(append(lines, ""), evidenceLines(&e, now, w)...)
		}
		if len(evidence) == 0 {
			lines = append(lines, "", muted.of("No evidence yet."))
		}
		return lines
	}}
}

// stepFacts says what the evidence below it does not.
func stepFacts(s *view.Step, evidence []view.Evidence, now time.Time, w int) []string {
	const column = 7
	var lines []string
	add := func(label string, r role, text string) {
		lines = append(lines, fact(label, column, r, text, w)...)
	}
	state := s.Glyph() + " " + s.Label()
	if s.Seal != nil {
		state += fmt.Sprintf(", sealed in %s at %s", s.Seal.Checkpoint, clock(s.Seal.At, now))
	}
	add("state", stepRole(s), state)
	if s.FailedAttempt != nil && !slices.ContainsFunc(evidence, func(e view.Evidence) bool { return e.Describe() == s.FailedAttempt.Reason }) {
		add("why", plain, s.FailedAttempt.Reason)
	}
	add("claim", plain, s.Claim)
	for _, check := range s.Checks {
		if slices.ContainsFunc(evidence, func(e view.Evidence) bool { return e.Command == check }) {
			continue
		}
		lines = append(lines, hang(muted.of(fit("check", column)), fold(check, w-column))...)
	}
	add("scope", plain, strings.Join(s.Scope, ", "))
	add("watch", plain, strings.Join(s.Watch, ", "))
	add("after", plain, contract.Join(s.After))
	return lines
}

func evidenceLines(e *view.Evidence, now time.Time, w int) []string {
	r := warning
	glyph := "?"
	switch e.Outcome {
	case contract.Pass:
		r = good
		glyph = "✓"
	case contract.Fail:
		r = bad
		glyph = "✗"
	}
	took := time.Duration(e.Duration).Round(time.Millisecond)
	lines := append(r.each(hang(glyph+" ", wrap(e.Describe(), w-2))),
		muted.of(fmt.Sprintf("  %s · %s · took %s", e.ID, clock(e.At, now), took)), "")
	if strings.TrimSpace(e.Output) == "" {
		return append(lines, muted.of("It printed nothing."))
	}
	return append(lines, fold(e.Output, w)...)
}

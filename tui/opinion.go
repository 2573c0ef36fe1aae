package tui

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// These label the jobs that ask for a second opinion, and that send its findings.
const (
	opinionJob  = "asking for a second opinion"
	findingsJob = "sending the findings"
)

// findingList is the dialog in which the user chooses which findings of a second opinion to send on.
type findingList struct {
	opinion  view.Opinion
	selected int
	chosen   map[int]bool // by the finding's number; it has no false values
}

func newFindingList(opinion view.Opinion) *findingList {
	return &findingList{opinion: opinion, chosen: map[int]bool{}}
}

func (*findingList) scope() keyScope { return inFindings }

func (*findingList) heading() (string, bool) { return "Second opinion", true }

func (m *model) jobLabelled(label string) *job {
	for _, j := range m.jobs {
		if j.label == label && m.isHere(j) {
			return j
		}
	}
	return nil
}

// openOpinion shows the latest second opinion, or offers to ask for the first.
func (m *model) openOpinion() {
	if running := m.jobLabelled(opinionJob); running != nil {
		m.openLayer(&confirmation{title: "Second opinion", text: "The review is still under way.", yesLabel: "stop it", onYes: running.cancel})
		return
	}
	tryRequest(m, jobBlocking, "Reading the findings", call(api.OpinionShow, api.None{}), func(opinion view.Opinion, err error) {
		switch {
		case err == nil:
			m.openLayer(newFindingList(opinion))
		case fault.Is(err, fault.NotFound):
			m.closeLayers()
			m.pushOpinionForm()
		default:
			m.showError(err)
		}
	})
}

func (m *model) pushOpinionForm() {
	reviewer := textField("Reviewer", "", "a harness, or harness:model (optional)")
	m.pushLayer(&form{
		title:  "Ask for a second opinion",
		help:   "An agent that cannot write reads the task and all of its changes, while yours carries on. Unless you name one, it is another harness than yours.",
		fields: []*field{reviewer},
		save: func() {
			m.closeLayers()
			sendRequest(m, jobBackground, opinionJob, call(api.OpinionAsk, contract.Route(reviewer.text())), func(opinion view.Opinion) {
				m.showToastFor(time.Minute, good, redact.Line(opinion.Headline())+". "+m.leaderKey("O")+" shows the review.")
			})
		},
	})
}

func needFinding(m *model) string {
	l, ok := findLayer[*findingList](m)
	return unless(ok && len(l.opinion.Findings) > 0, "There are no findings.")
}

func needChosenFinding(m *model) string {
	l, ok := findLayer[*findingList](m)
	if !ok || len(l.chosen) == 0 {
		return "Choose the findings to send, with x."
	}
	return unless(m.jobLabelled(findingsJob) == nil, "They are being sent.")
}

func (l *findingList) move(_ *model, rows int) {
	l.selected = clampIndex(l.selected+rows, len(l.opinion.Findings))
}

func (l *findingList) toggle(*model) {
	number := l.opinion.Findings[l.selected].Number
	if l.chosen[number] {
		delete(l.chosen, number)
	} else {
		l.chosen[number] = true
	}
}

// toggleAll chooses the findings that have not been sent, or none if they were all chosen.
func (l *findingList) toggleAll(*model) {
	before := len(l.chosen)
	for _, finding := range l.opinion.Findings {
		if !finding.Sent {
			l.chosen[finding.Number] = true
		}
	}
	if len(l.chosen) == before {
		clear(l.chosen)
	}
}

// send keeps the list open if the agent cannot be typed into, so that the choice is not lost.
func (l *findingList) send(m *model) {
	params := api.SendFindingsParams{Ticket: l.opinion.Ticket, Numbers: slices.Sorted(maps.Keys(l.chosen))}
	sendRequest(m, jobMustFinish, findingsJob, call(api.OpinionSend, params), func(view.Opinion) {
		if open, _ := findLayer[*findingList](m); open == l {
			m.closeLayers()
		}
		m.showToast(good, "Sent "+contract.Count(len(params.Numbers), "finding")+".")
	})
}

func (l *findingList) openSelected(m *model) {
	finding := l.opinion.Findings[l.selected]
	text := view.FindingText(finding)
	render := func(cols int) []string { return wordWrap(text, cols) }
	m.pushLayer(&pager{title: fmt.Sprintf("Finding %d", finding.Number), text: text, render: render})
}

func (l *findingList) draw(_ *model, cols, height int) dialogBody {
	opinion := &l.opinion
	headline := opinion.Headline() + "."
	if opinion.Stale {
		headline += " The files have changed since."
	}
	if len(opinion.Findings) == 0 {
		return emptyListBody(headline, opinion.Summary, cols)
	}

	const summaryLines = 3
	top := wrapAtMost(headline+" They are its claims.", cols, 2)
	if opinion.Summary != "" {
		top = append(top, muted.renderAll(wrapAtMost(opinion.Summary, cols, summaryLines))...)
	}
	top = append(top, "")
	top = top[:min(len(top), height/2)]
	height -= len(top)

	rows := scrollWindow(len(opinion.Findings), l.selected, listHeight(height), func(i int) []row {
		return itemRows(i == l.selected, selectOrOpen(i-l.selected, l.toggle), l.findingLine(opinion.Findings[i], cols))
	})
	body := listAboveDetails(rows, wordWrap(view.FindingText(opinion.Findings[l.selected]), cols), cols, height)
	body.rows = append(rowsOf(top...), body.rows...)
	return body
}

func (l *findingList) findingLine(finding contract.Finding, cols int) string {
	box := "[ ] "
	if l.chosen[finding.Number] {
		box = "[x] "
	}
	label := muted.render(finding.Severity)
	switch {
	case finding.Sent:
		label = good.render("sent")
	case finding.Severity == "high":
		label = warning.render(finding.Severity)
	}
	return justify(box+redact.Line(view.FindingText(finding)), label, cols)
}

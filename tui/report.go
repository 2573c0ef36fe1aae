package tui

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/tui/console"
)

// The report of a run that nobody has read comes first, and never takes the keyboard. With no
// agent, it fills the empty pane. Beside an agent, its headline is the banner.

// reportView is the dialog that shows the report of a run that has ended.
type reportView struct{ pager }

func (*reportView) scope() keyScope { return inRounds }

// unreadRun returns the run whose report has yet to be shown, or nil.
func (b *board) unreadRun() *view.Rounds {
	run := b.visibleRun()
	if run == nil || !run.Unread || !b.Task.IsOpen() {
		return nil
	}
	return run
}

// runInBanner returns the unread run, unless the banner has something more urgent or the pane has the report.
func (m *model) runInBanner() *view.Rounds {
	if m.banner() != nil || m.paneReport() != nil {
		return nil
	}
	return m.board.unreadRun()
}

// runBannerText puts the key first, because a long reason is cut off.
func (m *model) runBannerText(run *view.Rounds) string {
	return runStyle(run).render(toastGlyph(runStyle(run)) + " " + m.leaderKey("r") + " has the report. " + asSentence(redact.Line(run.Headline())))
}

// readReport fetches the report, which then no longer comes first.
func (m *model) readReport(mode jobMode, then func(view.RunReport)) {
	sendRequest(m, mode, "Reading the report", call(api.RunReport, api.ReportParams{MarkRead: true}), then)
}

func (m *model) openReport() {
	m.readReport(jobBlocking, func(report view.RunReport) {
		m.openLayer(m.newReportView(&report))
	})
}

func (m *model) newReportView(report *view.RunReport) *reportView {
	return &reportView{pager{title: "Report", render: func(cols int) []string {
		return slices.Concat(m.reportLines(report, cols), []string{""}, sandboxLines(report.Sandbox, cols))
	}}}
}

// showReportInPane puts the report where an agent's screen would be.
func (m *model) showReportInPane() {
	m.readReport(jobBlocking, func(report view.RunReport) { m.firstReport = &report })
}

// refreshReportInPane keeps the pane's report true after the user has acted on it.
func (m *model) refreshReportInPane(previous *view.Task) {
	if m.paneReport() == nil || previous == nil || previous.Version == m.board.Task.Version {
		return
	}
	m.readReport(jobSilent, func(report view.RunReport) { m.firstReport = &report })
}

// paneReport returns the report to draw in the pane, or nil once there is an agent or another run.
func (m *model) paneReport() *view.RunReport {
	run := m.board.visibleRun()
	if m.firstReport == nil || m.session != nil || run == nil || !run.Started.Equal(m.firstReport.Started) {
		return nil
	}
	return m.firstReport
}

func (m *model) drawReportInPane(c *canvas, pane console.Rect, report *view.RunReport) {
	area := inset(pane, 1, 0)
	if area.W == 0 || area.H == 0 {
		return
	}
	lines := m.reportLines(report, area.W)
	keys := "No agent is running. Press Enter to choose one."
	if room := max(area.H-2, 0); len(lines) > room {
		lines = lines[:room]
		keys = m.leaderKey("r") + " has the rest. " + keys
	}
	lines = append(lines, "", muted.render(truncate(keys, area.W)))
	c.put(area.X, area.Y, lines[:min(len(lines), area.H)]...)
}

func (m *model) reportLines(report *view.RunReport, cols int) []string {
	var lines []string
	for i, line := range report.Lines(m.now()) {
		indent := spaces(2 * line.Depth)
		wrapped := wordWrap(line.Text, max(cols-len(indent)-2, 1))
		if len(wrapped) == 0 {
			wrapped = []string{""}
		}
		switch {
		case i == 0:
			wrapped = runStyle(&report.Rounds).renderAll(wrapped)
		case line.Depth == 0:
			wrapped = strong.renderAll(wrapped)
		}
		lines = append(lines, truncate(indent+wrapped[0], cols))
		for _, rest := range wrapped[1:] {
			lines = append(lines, truncate(indent+"  "+rest, cols))
		}
	}
	return lines
}

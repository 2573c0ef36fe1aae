package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// importPreview is the dialog that shows what importing a plan file would make. If the file can
// be read in several ways, the user chooses one here.
type importPreview struct {
	params   api.ImportParams // what importing it as shown takes
	imported view.Imported    // the result of a dry run
	list     []string         // the steps and the requirements, with their checks
	top      int              // the first visible row of the list
}

func (*importPreview) scope() keyScope { return inImport }

func (p *importPreview) heading() (string, bool) { return "Import " + p.params.File.String(), false }

// previewImport does a dry run, and passes its preview to show.
func (m *model) previewImport(params api.ImportParams, show func(layer)) {
	dryRun := params
	dryRun.DryRun = true
	sendRequest(m, jobBlocking, "Reading the plan", call(api.Import, dryRun), func(imported view.Imported) {
		show(newImportPreview(params, imported))
	})
}

func newImportPreview(params api.ImportParams, imported view.Imported) *importPreview {
	p := &importPreview{params: params, imported: imported}
	add := func(glyph, text string, checks ...string) {
		p.list = append(p.list, glyph+" "+redact.Line(text))
		for _, check := range checks {
			if check != "" {
				p.list = append(p.list, muted.render("  $ "+redact.Line(check)))
			}
		}
	}
	for _, step := range imported.Steps {
		add(stepStyle(&step).render(step.Glyph()), step.Title, step.Checks...)
	}
	for _, r := range imported.Requirements {
		add(muted.render("Requires:"), r.Text, r.Check)
	}
	return p
}

func (p *importPreview) move(_ *model, rows int) { p.top += rows }

// readingIndex returns the position of the reading that is shown.
func (p *importPreview) readingIndex() int {
	return slices.IndexFunc(p.imported.Readings, func(r view.Reading) bool { return r.Name == p.imported.Reading })
}

func needOtherReading(m *model) string {
	p, ok := findLayer[*importPreview](m)
	return unless(ok && len(p.imported.Readings) > 1, "The file can be read in only one way.")
}

func (p *importPreview) nextReading(m *model) {
	params := p.params
	params.Select = p.imported.Readings[(p.readingIndex()+1)%len(p.imported.Readings)].Name
	m.previewImport(params, func(next layer) {
		m.popLayer()
		m.pushLayer(next)
	})
}

func (p *importPreview) askAgent(m *model) { m.draftPlanFrom(p.params.File) }

func (p *importPreview) accept(m *model) { p.importThen(m, func(*view.Task) {}) }

func needImportedChecks(m *model) string {
	p, ok := findLayer[*importPreview](m)
	return unless(ok && len(p.imported.Unaccepted) > 0, "The plan has no checks to approve.")
}

// acceptAndChoose imports the plan, and goes straight on to the approval of its checks.
func (p *importPreview) acceptAndChoose(m *model) {
	p.importThen(m, func(task *view.Task) {
		i := slices.IndexFunc(task.Inbox, func(item contract.Item) bool {
			return item.Kind == contract.ItemCommands && item.Status == contract.ItemOpen
		})
		if i < 0 {
			return
		}
		m.chooseChecks(task, &task.Inbox[i], func(params api.DecideParams) {
			sendRequest(m, jobBlocking, "Deciding", call(api.Decide, params), func(view.Decided) {
				m.closeLayers()
				m.showToast(good, "Approved the checks that you chose.")
			})
		})
	})
}

func (p *importPreview) importThen(m *model, next func(*view.Task)) {
	sendRequest(m, jobBlocking, "Importing the plan", call(api.Import, p.params), func(imported view.Imported) {
		m.closeLayers()
		m.board.setTask(imported.Task)
		m.showToast(good, fmt.Sprintf("Imported %s as %s: %s.", imported.Source, imported.ID, imported.StepCounts()))
		m.loadPlanFiles()
		next(&imported.Task)
	})
}

// summary says what importing does. It leaves out what does not apply, to keep room for the steps.
func (p *importPreview) summary() string {
	im := &p.imported
	text := fmt.Sprintf("This makes the task “%s”, with %s.", im.Title, contract.Count(len(im.Steps), "step"))
	if !im.New {
		text = fmt.Sprintf("This updates the task “%s”: %s.", im.Title, im.StepCounts())
	}
	if slices.ContainsFunc(im.Steps, func(step view.Step) bool { return step.Status == contract.Claimed }) {
		text += " What the file marks as done is only claimed."
	}
	if len(im.Unaccepted) > 0 {
		text += " Its commands wait in the inbox."
	}
	if n := len(im.Skipped); n > 0 {
		text += fmt.Sprintf(" It skips %s, which `stepseal import --dry-run` names.", contract.Count(n, "part"))
	}
	return text
}

func (p *importPreview) draw(m *model, cols, height int) dialogBody {
	var lines []string
	if p.imported.Unread != "" {
		lines = muted.renderAll(wordWrap(p.imported.Unread, cols))
	}
	for _, text := range p.imported.Warnings {
		lines = append(lines, warning.renderAll(wordWrap("! "+text, cols))...)
	}
	lines = append(lines, wordWrap(p.summary(), cols)...)
	lines = append(lines, "")

	hints := []string{hint{key: "y", text: "import it"}.String()}
	if needImportedChecks(m) == "" {
		hints = append(hints, hint{key: "e", text: "choose checks"}.String())
	}
	if readings := p.imported.Readings; len(readings) > 1 {
		shown := max(p.readingIndex(), 0)
		title := fmt.Sprintf("Reading %d of %d: the %s from line %d", shown+1, len(readings), readings[shown].What, readings[shown].Line)
		lines = append(lines, strong.renderAll(wordWrap(title, cols))...)
		hints = append(hints, hint{key: "tab", text: "other reading"}.String())
	}
	if needAgent(m) == "" {
		hints = append(hints, hint{key: "w", text: "ask the agent"}.String())
	}
	list, _ := scrolledLines(p.list, &p.top, cols, height-len(lines))
	lines = append(lines, list...)
	return dialogBody{rows: rowsOf(lines...), footer: joinDots(append(hints, hint{key: "esc", text: "cancel"}.String())...)}
}

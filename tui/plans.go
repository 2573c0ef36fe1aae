package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// loadPlanFiles looks for plan files that the sidebar can offer to import. If the request fails,
// the sidebar offers none.
func (m *model) loadPlanFiles() {
	tryRequest(m, jobSilent, "", call(api.PlanFiles, api.None{}), func(found []view.PlanFile, _ error) {
		m.planFiles = found
	})
}

func canOfferImport(m *model) bool { return len(m.planFiles) > 0 && hasNoPlan(m) }

// importOfferText returns the sidebar's description of the import key.
func (m *model) importOfferText() string {
	if len(m.planFiles) == 1 {
		file := m.planFiles[0]
		return fmt.Sprintf("imports %s, with %s.", file.Path, contract.Count(file.Steps, "step"))
	}
	return fmt.Sprintf("imports one of the %d plans here.", len(m.planFiles))
}

// planList is the dialog that lists the plan files in the worktree.
type planList struct {
	all      []view.PlanFile
	selected int
}

func (*planList) scope() keyScope { return inPlans }

func (*planList) heading() (string, bool) { return "Plans in this worktree", false }

func (m *model) openPlans() {
	sendRequest(m, jobBlocking, "Looking for plans", call(api.PlanFiles, api.None{}), func(found []view.PlanFile) {
		m.closeLayers()
		m.planFiles = found
		switch len(found) {
		case 0:
			m.showToast(warning, "There is no new plan in the usual places. `stepseal import FILE` takes any.")
		case 1:
			m.previewImport(found[0].Path)
		default:
			m.pushLayer(&planList{all: found})
		}
	})
}

func (p *planList) move(_ *model, rows int) { p.selected = clampIndex(p.selected+rows, len(p.all)) }

func (p *planList) previewSelected(m *model) { m.previewImport(p.all[p.selected].Path) }

func (p *planList) draw(_ *model, cols, height int) dialogBody {
	return dialogBody{rows: scrollWindow(len(p.all), p.selected, height, func(i int) []row {
		file := p.all[i]
		details := muted.render(file.Format + ", " + contract.Count(file.Steps, "step"))
		line := justify(file.Path.String(), details, cols)
		return itemRows(i == p.selected, selectOrOpen(i-p.selected, p.previewSelected), line)
	})}
}

// previewImport shows what importing a plan file would create, and imports it if the user confirms.
func (m *model) previewImport(file contract.Path) {
	dryRun := call(api.Import, api.ImportParams{File: file, DryRun: true})
	sendRequest(m, jobBlocking, "Reading the plan", dryRun, func(imported view.Imported) {
		var list []string
		for _, step := range imported.Steps {
			list = append(list, stepStyle(&step).render(step.Glyph())+" "+redact.Line(step.Title))
		}
		text := fmt.Sprintf("This makes the task “%s”, with %s. The file stays as it is. "+
			"What it marks as done is only claimed, and its commands wait in the inbox.",
			imported.Title, contract.Count(len(imported.Steps), "step"))
		if n := len(imported.Skipped); n > 0 {
			text += fmt.Sprintf(" It skips %s, which `stepseal import --dry-run` names.", contract.Count(n, "part"))
		}
		m.pushLayer(&confirmation{
			title:    "Import " + file.String(),
			text:     text,
			list:     list,
			yesLabel: "import it",
			onYes:    func() { m.importPlan(file) },
		})
	})
}

func (m *model) importPlan(file contract.Path) {
	req := call(api.Import, api.ImportParams{File: file})
	sendRequest(m, jobBlocking, "Importing the plan", req, func(imported view.Imported) {
		m.closeLayers()
		m.board.setTask(imported.Task)
		m.showToast(good, fmt.Sprintf("Imported %s as %s: %s.", imported.Source, imported.ID, imported.StepCounts()))
		m.loadPlanFiles()
	})
}

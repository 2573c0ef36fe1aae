package tui

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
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

// importablePlans returns the plan files in which steps were found.
func (m *model) importablePlans() []view.PlanFile {
	return slices.DeleteFunc(slices.Clone(m.planFiles), func(file view.PlanFile) bool { return file.Steps == 0 })
}

func canOfferImport(m *model) bool { return len(m.importablePlans()) > 0 && hasNoPlan(m) }

// importOfferText returns the sidebar's description of the import key.
func (m *model) importOfferText() string {
	plans := m.importablePlans()
	if len(plans) == 1 {
		file := plans[0]
		return fmt.Sprintf("imports %s, with %s.", file.Path, contract.Count(file.Steps, "step"))
	}
	return fmt.Sprintf("imports one of the %d plans here.", len(plans))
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
			m.showToast(warning, "There is no new or changed plan in the usual places. `stepseal import FILE` takes any.")
		case 1:
			m.openPlan(found[0])
		default:
			m.pushLayer(&planList{all: found})
		}
	})
}

func (p *planList) move(_ *model, rows int) { p.selected = clampIndex(p.selected+rows, len(p.all)) }

func (p *planList) previewSelected(m *model) { m.openPlan(p.all[p.selected]) }

func (p *planList) draw(_ *model, cols, height int) dialogBody {
	return dialogBody{rows: scrollWindow(len(p.all), p.selected, height, func(i int) []row {
		file := p.all[i]
		details := file.Format + ", " + contract.Count(file.Steps, "step")
		if file.Steps == 0 {
			details = "no steps found"
		}
		if file.Changed {
			details = "changed since its import"
		}
		line := justify(file.Path.String(), muted.render(details), cols)
		return itemRows(i == p.selected, selectOrOpen(i-p.selected, p.previewSelected), line)
	})}
}

// openPlan previews the import of a plan file. If the file has no steps that stepseal can find,
// it offers to have the agent propose some.
func (m *model) openPlan(file view.PlanFile) {
	if file.Steps > 0 {
		m.previewImport(api.ImportParams{File: file.Path}, m.pushLayer)
		return
	}
	if needAgent(m) != "" {
		m.showToast(warning, "No steps were found in "+file.Path.String()+". Start an agent, and it can propose some from the file.")
		return
	}
	m.pushLayer(&confirmation{
		title:    "No steps found in " + file.Path.String(),
		text:     sessionName(m.session) + " can read the file and propose steps from it. They wait in the inbox until you accept them.",
		yesLabel: "ask for steps",
		onYes:    func() { m.draftPlanFrom(file.Path) },
	})
}

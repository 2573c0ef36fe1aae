package tui

import (
	"fmt"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// findPlans looks for plan files to offer. If it fails, there is just no offer.
func (m *model) findPlans() {
	attempt(m, unseen, "", call(api.PlanFiles, api.None{}), func(found []view.PlanFile, _ error) { m.plans = found })
}

func planIsOnOffer(m *model) bool { return len(m.plans) > 0 && noSteps(m) }

// planOffer completes the sidebar's sentence about the key.
func (m *model) planOffer() string {
	if first := m.plans[0]; len(m.plans) == 1 {
		return fmt.Sprintf("imports %s, with %s.", first.Path, contract.Count(first.Steps, "step"))
	}
	return fmt.Sprintf("imports one of the %d plans here.", len(m.plans))
}

// plans lists the plan files in the worktree.
type plans struct {
	all []view.PlanFile
	at  int
}

func (*plans) scope() scope { return inPlans }

func (*plans) heading() (string, bool) { return "Plans in this worktree", false }

func (m *model) openPlans() {
	ask(m, holding, "Looking for plans", call(api.PlanFiles, api.None{}), func(found []view.PlanFile) {
		m.closeAll()
		m.plans = found
		switch len(found) {
		case 0:
			m.tell(warning, "There is no new plan in the usual places. `stepseal import FILE` takes any.")
		case 1:
			m.previewImport(found[0].Path)
		default:
			m.push(&plans{all: found})
		}
	})
}

func (p *plans) move(_ *model, rows int) { p.at = clamp(p.at+rows, len(p.all)) }

func (p *plans) preview(m *model) { m.previewImport(p.all[p.at].Path) }

func (p *plans) draw(_ *model, w, h int) sheet {
	return sheet{rows: window(len(p.all), p.at, h, func(i int) []row {
		file := p.all[i]
		return itemRows(i == p.at, selectOrOpen(i-p.at, p.preview), spread(file.Path.String(), muted.of(file.Format+", "+contract.Count(file.Steps, "step")), w))
	})}
}

func (m *model) previewImport(file contract.Path) {
	ask(m, holding, "Reading the plan", call(api.Import, api.ImportParams{File: file, DryRun: true}), func(im view.Imported) {
		var list []string
		for _, s := range im.Steps {
			list = append(list, stepRole(&s).of(s.Glyph())+" "+redact.Line(s.Title))
		}
		text := fmt.Sprintf("This makes the task “%s”, with %s. The file stays as it is. What it marks as done is only claimed, and its commands wait in the inbox.",
			im.Title, contract.Count(len(im.Steps), "step"))
		if n := len(im.Skipped); n > 0 {
			text += fmt.Sprintf(" It skips %s, which `stepseal import --dry-run` names.", contract.Count(n, "part"))
		}
		m.push(&confirmation{title: "Import " + file.String(), text: text, list: list, verb: "import it", then: func() { m.importPlan(file) }})
	})
}

func (m *model) importPlan(file contract.Path) {
	ask(m, holding, "Importing the plan", call(api.Import, api.ImportParams{File: file}), func(im view.Imported) {
		m.closeAll()
		m.board.showTask(im.Task)
		m.tell(good, fmt.Sprintf("Imported %s as %s: %s.", im.Source, im.ID, im.Tally()))
		m.findPlans()
	})
}

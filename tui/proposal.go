package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// stepChooser is the dialog in which a person edits the steps of a proposal, and approves some of them.
type stepChooser struct {
	inbox    *inbox
	item     view.Item
	steps    []view.Step
	leftOut  map[contract.StepID]bool
	selected int
}

func (*stepChooser) scope() keyScope { return inProposal }

func (*stepChooser) heading() (string, bool) { return "Choose steps", true }

// callForTask is [call] for a task that need not be the current one.
func callForTask[P, R any](task contract.TaskID, method api.Method[P, R], params P) request[R] {
	return func(ctx context.Context, c api.Client) (R, error) {
		c.Task = task
		return api.Call(ctx, c, method, params)
	}
}

// choose opens the dialog in which a part of the selected item is approved.
func (in *inbox) choose(m *model) {
	item := *in.selectedItem(m)
	if item.Kind != contract.ItemCommands {
		in.chooseSteps(m)
		return
	}
	sendRequest(m, jobBlocking, "Reading the task", callForTask(item.Task, api.TaskShow, api.None{}), func(task view.Task) {
		m.chooseChecks(&task, &item.Item, func(params api.DecideParams) { in.decide(m, params) })
	})
}

func chooseHint(m *model) string {
	if in, ok := findLayer[*inbox](m); ok {
		if item := in.selectedItem(m); item != nil && item.Kind == contract.ItemCommands {
			return "choose checks"
		}
	}
	return "choose steps"
}

func (in *inbox) chooseSteps(m *model) {
	chooser := &stepChooser{inbox: in, item: *in.selectedItem(m), leftOut: map[contract.StepID]bool{}}
	sendRequest(m, jobBlocking, "Reading the proposal", callForTask(chooser.item.Task, api.TaskShow, api.None{}), func(task view.Task) {
		chooser.steps = slices.DeleteFunc(task.Steps, func(step view.Step) bool {
			return step.Status != contract.Proposed || !slices.Contains(chooser.item.Steps, step.ID)
		})
		if len(chooser.steps) == 0 {
			m.showToast(warning, "The proposal has no steps left.")
			return
		}
		m.pushLayer(chooser)
	})
}

func (c *stepChooser) move(_ *model, rows int) {
	c.selected = clampIndex(c.selected+rows, len(c.steps))
}

func (c *stepChooser) toggle(*model) {
	id := c.steps[c.selected].ID
	c.leftOut[id] = !c.leftOut[id]
}

func (c *stepChooser) toggleHint() string {
	if c.leftOut[c.steps[c.selected].ID] {
		return "keep"
	}
	return "leave out"
}

func (c *stepChooser) edit(m *model) {
	step := &c.steps[c.selected]
	m.pushLayer(stepEditForm(step, func(op *contract.EditStep) {
		sendRequest(m, jobBlocking, "Saving", callForTask(c.item.Task, api.Change, contract.Change{Op: op}), func(changed view.Changed) {
			*step = changed.Steps[0]
			m.popLayer()
			m.showChanged(changed)
		})
	}))
}

func (c *stepChooser) chosen() []contract.StepID {
	var ids []contract.StepID
	for _, step := range c.steps {
		if !c.leftOut[step.ID] {
			ids = append(ids, step.ID)
		}
	}
	return ids
}

func (c *stepChooser) approveHint() string {
	return "approve " + contract.Count(len(c.chosen()), "step")
}

func (c *stepChooser) approve(m *model) {
	c.inbox.decide(m, api.DecideParams{Items: []contract.ItemID{c.item.ID}, Approve: true, Steps: c.chosen()})
}

func (c *stepChooser) draw(_ *model, cols, height int) dialogBody {
	// The proposal's other terms are approved with the steps, so they are listed after them.
	terms := view.NewItem(&contract.Contract{}, contract.Item{Plan: c.item.Plan}).Details
	rows := scrollWindow(len(c.steps), c.selected, height, func(i int) []row {
		step := &c.steps[i]
		box := good.render("[x] ")
		titleStyle := strong
		if c.leftOut[step.ID] {
			box = muted.render("[ ] ")
			titleStyle = muted
		}
		textCols := cols - width(box)
		lines := slices.Concat(
			titleStyle.renderAll(wordWrap(redact.Line(step.Title), textCols)),
			muted.renderAll(hardWrap(view.StepSpecText(&step.StepSpec), textCols)),
		)
		if i == len(c.steps)-1 && len(terms) > 0 {
			lines = append(lines, "", "Approved with the steps:")
			for _, term := range terms {
				lines = append(lines, muted.renderAll(hardWrap(term, textCols))...)
			}
		}
		return itemRows(i == c.selected, selectOrOpen(i-c.selected, c.toggle), hangIndent(box, lines)...)
	})
	return dialogBody{rows: rows, footer: muted.render(fmt.Sprintf("%d of %d chosen; the others are dropped", len(c.chosen()), len(c.steps)))}
}

func needStepsOrChecks(m *model) string {
	in, ok := findLayer[*inbox](m)
	why := needSelectedItem(m)
	if why != "" || !ok {
		return why
	}
	item := in.selectedItem(m)
	proposesSteps := item.Kind == contract.ItemPlan && len(item.Steps) > 0
	return unless(proposesSteps || item.Kind == contract.ItemCommands, "That key acts on proposed steps, or imported checks.")
}

func needChosenStep(m *model) string {
	c, ok := findLayer[*stepChooser](m)
	return cmp.Or(needSelectedItem(m), unless(ok && len(c.chosen()) > 0, "No step is chosen. To take none, go back and reject the proposal."))
}

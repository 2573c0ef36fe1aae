package tui

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// checkChooser is the dialog in which a person accepts the commands of a plan or an offer. They can first
// leave out or correct any of them. The selection moves over the commands, and then over the steps.
type checkChooser struct {
	title    string
	warnings []string
	checks   []checkChoice
	steps    []view.OfferedStep // the steps that accepting adds
	accept   func([]contract.Correction)
	selected int
}

// checkChoice is one command, and what the person has done with it.
type checkChoice struct {
	offered   string
	command   string // as the person has edited it
	purpose   string
	isLeftOut bool
}

// newCheckChoices describes commands by the titles of what they check.
func newCheckChoices(commands []string, checked map[string][]string) []checkChoice {
	var choices []checkChoice
	for _, command := range commands {
		purpose := "for the whole task"
		if titles := checked[command]; len(titles) == 1 {
			purpose = "for " + quoted(titles[0])
		} else if len(titles) > 1 {
			purpose = "for " + quoted(titles[0]) + " and " + contract.Count(len(titles)-1, "other")
		}
		choices = append(choices, checkChoice{offered: command, command: command, purpose: purpose})
	}
	return choices
}

// reviewOffer shows all of an offer before it is taken.
func (m *model) reviewOffer(offer view.Offer) {
	checked := map[string][]string{}
	for _, step := range offer.Steps {
		for _, command := range step.Checks {
			checked[command] = append(checked[command], step.Title)
		}
	}
	m.pushLayer(&checkChooser{
		title:    "Adopt the " + string(offer.Kind),
		warnings: offer.Warnings,
		checks:   newCheckChoices(offer.Commands, checked),
		steps:    offer.Steps,
		accept:   func(corrections []contract.Correction) { m.sendAcceptance(offer, corrections) },
	})
}

// chooseChecks shows the commands of an inbox item, and passes their approval to decide.
func (m *model) chooseChecks(task *view.Task, item *contract.Item, decide func(api.DecideParams)) {
	checked := map[string][]string{}
	for _, step := range task.Steps {
		for _, command := range step.Checks {
			checked[command] = append(checked[command], step.Title)
		}
	}
	id := item.ID
	m.pushLayer(&checkChooser{
		title:  "Choose checks",
		checks: newCheckChoices(item.Commands, checked),
		accept: func(corrections []contract.Correction) {
			decide(api.DecideParams{Items: []contract.ItemID{id}, Approve: true, Corrections: corrections})
		},
	})
}

func (*checkChooser) scope() keyScope { return inChecks }

func (c *checkChooser) heading() (string, bool) { return c.title, false }

func (c *checkChooser) move(_ *model, rows int) {
	c.selected = clampIndex(c.selected+rows, len(c.checks)+len(c.steps))
}

func needSelectedCheck(m *model) string {
	c, ok := findLayer[*checkChooser](m)
	return unless(ok && c.selected < len(c.checks), "That key acts on a command.")
}

func (c *checkChooser) toggle(*model) {
	check := &c.checks[c.selected]
	check.isLeftOut = !check.isLeftOut
}

func (c *checkChooser) toggleHint() string {
	if c.selected < len(c.checks) && c.checks[c.selected].isLeftOut {
		return "keep"
	}
	return "leave out"
}

func (c *checkChooser) edit(m *model) {
	check := &c.checks[c.selected]
	command := textField("Check", check.command, "").require()
	m.pushLayer(&form{
		title:  "Edit the check",
		help:   "It is " + check.purpose + ".",
		fields: []*field{command},
		save: func() {
			check.command = command.exactText()
			check.isLeftOut = false
			m.popLayer()
		},
	})
}

func (c *checkChooser) read(m *model) {
	command := c.checks[c.selected].command
	m.pushLayer(&pager{title: "The check", text: command, render: func(cols int) []string { return hardWrap(command, cols) }})
}

func (c *checkChooser) send(*model) {
	var corrections []contract.Correction
	for _, check := range c.checks {
		if check.isLeftOut {
			corrections = append(corrections, contract.Correction{Command: check.offered})
		} else if check.command != check.offered {
			corrections = append(corrections, contract.Correction{Command: check.offered, With: check.command})
		}
	}
	c.accept(corrections)
}

func (c *checkChooser) draw(_ *model, cols, height int) dialogBody {
	var head []string
	if len(c.warnings) > 0 {
		head = warning.renderAll(wrapAtMost("! "+redact.Line(strings.Join(c.warnings, " ")), cols, max(height/2, 1)))
	}
	if len(c.checks) > 0 {
		head = append(head, wordWrap("stepseal will run these commands to check the work:", cols)...)
	}
	height -= len(head)
	list := scrollWindow(len(c.checks)+len(c.steps), c.selected, height, func(i int) []row {
		if i < len(c.checks) {
			return itemRows(i == c.selected, selectOrOpen(i-c.selected, c.toggle), c.checks[i].lines(cols, height-1)...)
		}
		step := c.steps[i-len(c.checks)]
		glyph := "· "
		if step.Ticked {
			glyph = "… "
		}
		rows := itemRows(i == c.selected, moveBy(i-c.selected), hangIndent(glyph, wordWrap(redact.Line(step.Title), cols-width(glyph)))...)
		if i == len(c.checks) {
			return slices.Concat(rowsOf("", "It adds "+contract.Count(len(c.steps), "step")+":"), rows)
		}
		return rows
	})
	return dialogBody{rows: append(rowsOf(head...), list...)}
}

// lines draws a command in at most height rows. It says so if that hides a part of the command.
func (check *checkChoice) lines(cols, height int) []string {
	box := good.render("[x] ")
	style := strong
	if check.isLeftOut {
		box = muted.render("[ ] ")
		style = muted
	}
	cols -= width(box)
	lines := style.renderAll(hardWrap(check.command, cols))
	note := muted.render(truncate(redact.Line(check.purpose), cols))
	if room := max(height-1, 1); len(lines) > room {
		lines = lines[:room]
		note = warning.render(truncate("There is more, which o shows.", cols))
	}
	return hangIndent(box, append(lines, note))
}

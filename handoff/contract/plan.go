package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Plan holds everything that can be added to a task. Any part may be empty.
type Plan struct {
	Title        string            `json:"title,omitempty"`
	Objective    string            `json:"objective,omitempty"`
	Constraints  []string          `json:"constraints,omitempty"`
	Requirements []RequirementSpec `json:"requirements,omitempty"`
	Checks       []string          `json:"checks,omitempty"`
	Scope        Scope             `json:"scope,omitzero"`
	Steps        []StepSpec        `json:"steps,omitempty"`
}

// RequirementSpec holds the fields of a requirement that its author sets.
type RequirementSpec struct {
	Text  string `json:"text"`
	Check string `json:"check,omitempty"`
}

// Texts returns pointers to the plan's free text.
func (p *Plan) Texts() []*string {
	texts := slices.Concat(pointersTo(p.Constraints), pointersTo(p.Scope.Deny), []*string{&p.Title, &p.Objective})
	for i := range p.Requirements {
		texts = append(texts, &p.Requirements[i].Text)
	}
	for i := range p.Steps {
		texts = append(texts, &p.Steps[i].Title, &p.Steps[i].Phase)
	}
	return texts
}

// Commands lists every command that the plan would have stepseal run.
func (p *Plan) Commands() []string {
	commands := slices.Clone(p.Checks)
	for _, s := range p.Steps {
		commands = append(commands, s.Checks...)
	}
	for _, r := range p.Requirements {
		if r.Check != "" {
			commands = append(commands, r.Check)
		}
	}
	return unique(commands)
}

// describe says in a few words what the plan holds.
func (p *Plan) describe() string {
	var parts []string
	if p.Title != "" {
		parts = append(parts, fmt.Sprintf("task %q", p.Title))
	}
	switch {
	case len(p.Steps) == 1:
		parts = append(parts, fmt.Sprintf("step %q", p.Steps[0].Title))
	case len(p.Steps) > 1:
		parts = append(parts, Count(len(p.Steps), "step"))
	}
	if n := len(p.Requirements); n > 0 {
		parts = append(parts, Count(n, "requirement"))
	}
	if n := len(p.Constraints); n > 0 {
		parts = append(parts, Count(n, "constraint"))
	}
	if n := len(p.Checks); n > 0 {
		parts = append(parts, Count(n, "task check"))
	}
	if len(parts) == 0 {
		return "terms of the task"
	}
	return strings.Join(parts, ", ")
}

// Count formats a number with its noun, as in "1 step" or "3 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// AddPlan adds to a task. From an agent it is a proposal: its steps are listed
// as proposed, and nothing else takes effect until a person approves it.
type AddPlan struct{ Plan }

// Summary implements [Op].
func (op *AddPlan) Summary() string { return "added " + op.describe() }

func (op *AddPlan) apply(c *Contract, ev Event) error {
	if err := op.validate(); err != nil {
		return err
	}
	if len(c.Steps)+len(op.Steps) > MaxSteps {
		return fault.New(fault.Usage, "a contract holds at most 5,000 steps").Try("split the work into several tasks")
	}

	status := Proposed
	if ev.Actor.IsPerson() {
		status = Pending
	}
	var added []StepID
	for _, spec := range op.Steps {
		step := Step{ID: StepID(len(c.Steps) + 1), StepSpec: spec, Status: status}
		if err := validateOrder(c, &step); err != nil {
			return err
		}
		c.Steps = append(c.Steps, step)
		added = append(added, step.ID)
	}

	if ev.Actor.IsPerson() {
		addTerms(c, op.Plan)
		return nil
	}
	terms := op.Plan
	terms.Steps = nil
	c.addItem(ev, Item{Kind: ItemPlan, Summary: op.describe(), Plan: &terms, Steps: added})
	return nil
}

// addTerms adds everything in a plan except its steps to the contract.
func addTerms(c *Contract, p Plan) {
	if p.Title != "" {
		c.Title = p.Title
	}
	if p.Objective != "" {
		c.Objective = p.Objective
		c.FromPrompt = false
	}
	c.Constraints = union(c.Constraints, p.Constraints)
	c.Checks = union(c.Checks, p.Checks)
	c.Scope = c.Scope.merge(p.Scope)
	for _, r := range p.Requirements {
		id := RequirementID(len(c.Requirements) + 1)
		c.Requirements = append(c.Requirements, Requirement{ID: id, Text: r.Text, Check: r.Check, Status: RequirementOpen})
	}
}

package view

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
)

// OfferKind is what an offer would add to a task.
type OfferKind string

// These are the kinds of offer, the most important first.
const (
	OfferPlan  OfferKind = "plan"  // the plan that the user approved, as steps
	OfferList  OfferKind = "list"  // the agent's to-do list, as steps
	OfferCheck OfferKind = "check" // the project's test command, as the task's check
)

// OfferKinds lists the kinds of offer.
var OfferKinds = []OfferKind{OfferPlan, OfferList, OfferCheck}

// OfferState says how a person has answered an offer. They can still take one in any state.
type OfferState string

// A banner shows an offer only while it is new or shown.
const (
	OfferNew      OfferState = "new"
	OfferShown    OfferState = "shown"
	OfferIgnored  OfferState = "ignored" // the user sent another prompt after it was shown
	OfferDeclined OfferState = "declined"
)

// Offer is something that one key would add to a task.
type Offer struct {
	Kind  OfferKind  `json:"kind"`
	State OfferState `json:"state"`
	// Source names the entry of the record that the steps come from.
	Source string        `json:"source,omitempty"`
	Steps  []OfferedStep `json:"steps"`
	// Commands lists every command that stepseal would run from then on, and does not run now.
	Commands []string `json:"commands"`
	// Warnings say why the steps may not be those that the plan's author meant.
	Warnings []string `json:"warnings,omitempty"`
}

// OfferedStep is a step that an offer would add.
type OfferedStep struct {
	Title  string   `json:"title"`
	Ticked bool     `json:"ticked"` // the agent says that it is done
	Checks []string `json:"checks"`
}

// Box draws the agent's word on the step. It is not a seal's glyph, because nothing has checked it.
func (s *OfferedStep) Box() string {
	if s.Ticked {
		return "[x]"
	}
	return "[ ]"
}

// Offers is what is on offer for a task.
type Offers struct {
	Offers []Offer `json:"offers"`
	// AutoVerify says that each turn's work is verified without a key.
	AutoVerify bool `json:"auto_verify"`
}

// Find returns the offer of a kind, or nil.
func (o *Offers) Find(kind OfferKind) *Offer {
	i := slices.IndexFunc(o.Offers, func(offer Offer) bool { return offer.Kind == kind })
	if i < 0 {
		return nil
	}
	return &o.Offers[i]
}

// IsUnanswered reports whether a banner may show the offer.
func (o *Offer) IsUnanswered() bool { return o.State == OfferNew || o.State == OfferShown }

// Question puts the offer in one sentence, which names each of its commands.
func (o *Offer) Question() string {
	var checkedBy string
	if len(o.Commands) > 0 {
		checkedBy = ", checked by " + CodeSpans(o.Commands)
	}
	steps := contract.Count(len(o.Steps), "step")
	switch o.Kind {
	case OfferPlan:
		if len(o.Steps) == 0 {
			return fmt.Sprintf("Update the steps from the approved plan%s?", checkedBy)
		}
		return fmt.Sprintf("Make %s of the approved plan%s?", steps, checkedBy)
	case OfferList:
		return fmt.Sprintf("Make %s of the agent's list%s?", steps, checkedBy)
	}
	return fmt.Sprintf("Verify this task's work with %s?", CodeSpans(o.Commands))
}

// DeclinedText says in a sentence what declining the offer means.
func (o *Offer) DeclinedText() string {
	if o.Kind == OfferPlan {
		return "This plan will not be offered again."
	}
	return fmt.Sprintf("No %s will be offered again in this repository.", o.Kind)
}

// Accepted is a task after a person took an offer.
type Accepted struct {
	Task
	Offer Offer `json:"offer"`
}

// Summary says in a sentence what taking the offer did.
func (a *Accepted) Summary() string {
	steps := a.Offer.Steps
	if a.Offer.Kind == OfferCheck {
		return fmt.Sprintf("The task's check is now %s.", CodeSpans(a.Checks))
	}
	if len(steps) == 0 {
		return "The steps now follow the approved plan."
	}
	added := "Added " + contract.Count(len(steps), "step") + "."
	if slices.ContainsFunc(steps, func(step OfferedStep) bool { return len(step.Checks) == 0 }) {
		return added + " One that has no check waits for you to confirm it."
	}
	return added + " The checks run when the agent says that one is done."
}

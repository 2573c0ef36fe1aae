package contract

import "github.com/stepseal/stepseal/handoff/fault"

// Requirement is an acceptance criterion of the whole task.
type Requirement struct {
	ID     RequirementID     `json:"id"`
	Text   string            `json:"text"`
	Check  string            `json:"check,omitempty"`
	Status RequirementStatus `json:"status"`
	// Origin is nil unless the requirement follows a plan file.
	Origin *RequirementOrigin `json:"origin,omitempty"`
}

// RequirementOrigin is what a plan file said about a requirement at the latest import.
type RequirementOrigin struct {
	Source string `json:"source"`
	Check  string `json:"check,omitempty"`
}

// RequirementStatus is the state of a requirement.
type RequirementStatus string

// A requirement with a check is verified when the task is done; one without
// is confirmed by a person.
const (
	RequirementOpen      RequirementStatus = "open"
	RequirementVerified  RequirementStatus = "verified"
	RequirementConfirmed RequirementStatus = "confirmed"
	RequirementDropped   RequirementStatus = "dropped"
)

// ConfirmRequirement records that a person considers a requirement with no check to be met.
type ConfirmRequirement struct {
	noText
	ID RequirementID `json:"id"`
}

// Summary implements [Op].
func (op *ConfirmRequirement) Summary() string { return "confirmed " + op.ID.String() }

func (op *ConfirmRequirement) apply(c *Contract, ev Event) error {
	r, err := requirementToDecide(c, op.ID, ev)
	if err != nil {
		return err
	}
	if r.Check != "" {
		return fault.New(fault.Usage, "requirement %s has a check, so only its check can show that it holds", r.ID).
			Try("`stepseal task done` runs it")
	}
	r.Status = RequirementConfirmed
	return nil
}

// DropRequirement takes a requirement out of the task.
type DropRequirement struct {
	noText
	ID RequirementID `json:"id"`
}

// Summary implements [Op].
func (op *DropRequirement) Summary() string { return "dropped " + op.ID.String() }

func (op *DropRequirement) apply(c *Contract, ev Event) error {
	r, err := requirementToDecide(c, op.ID, ev)
	if err != nil {
		return err
	}
	r.Status = RequirementDropped
	c.FailedAttempt = nil
	return nil
}

// requirementToDecide returns a requirement that is not dropped, if the actor is a person.
func requirementToDecide(c *Contract, id RequirementID, ev Event) (*Requirement, error) {
	if err := ev.Actor.MustBePerson("decide on a requirement"); err != nil {
		return nil, err
	}
	if id < 1 || int(id) > len(c.Requirements) || c.Requirements[id-1].Status == RequirementDropped {
		return nil, c.notFound("requirement", id.String())
	}
	return &c.Requirements[id-1], nil
}

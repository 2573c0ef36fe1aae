package view

import (
	"strconv"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Opinion is a second opinion, with the ticket that holds it.
type Opinion struct {
	contract.Opinion
	Ticket contract.TicketID `json:"ticket"`
	Spend  contract.Spend    `json:"spend"`
	// Stale is true if the files have changed since the reviewer read them.
	Stale bool `json:"stale"`
}

// Headline says who found how much, and what that cost.
func (o *Opinion) Headline() string {
	found := "no findings"
	if len(o.Findings) > 0 {
		found = contract.Count(len(o.Findings), "finding")
	}
	return string(o.Route) + " has " + found + " (" + o.Spend.String() + ")"
}

// FindingText returns a finding's text, after its place if it has one.
func FindingText(f contract.Finding) string {
	switch {
	case f.Path == "":
		return f.Text
	case f.Line > 0:
		return f.Path + ":" + strconv.Itoa(f.Line) + ": " + f.Text
	}
	return f.Path + ": " + f.Text
}

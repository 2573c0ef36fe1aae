package api

import (
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// The methods of a second opinion.
const (
	// OpinionAsk takes the reviewer's route, which may be empty. It returns when the reviewer has answered.
	OpinionAsk Method[contract.Route, view.Opinion] = "opinion.ask"
	// OpinionShow returns the task's latest second opinion.
	OpinionShow Method[None, view.Opinion] = "opinion.show"
	// OpinionSend gives findings to the worktree's agent, as one prompt.
	OpinionSend Method[SendFindingsParams, view.Opinion] = "opinion.send"
)

// SendFindingsParams chooses findings.
type SendFindingsParams struct {
	Ticket  contract.TicketID `json:"ticket,omitempty"` // the default is the latest opinion's
	Numbers []int             `json:"numbers,omitempty"`
	All     bool              `json:"all,omitempty"` // every finding that has not been sent
}

package tui

import (
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// endRun gives the board a run that ended while nobody was watching, and returns its report.
func endRun(f *fixture) *view.RunReport {
	began := noon.Add(-8 * time.Hour)
	spend := contract.Spend{Dollars: 1.5, Known: 1}
	f.board.Rounds = &view.Rounds{
		Task: 1, State: view.RunStopped, Summary: "the budget of $1.50 is spent", Unread: true, Command: "stepseal run",
		Started: began, Ended: began.Add(time.Hour), Spend: spend, Budget: 1.5, Sandbox: view.SandboxReport{Mechanism: "Landlock"},
		Rounds: []view.Round{{
			Ticket: 1, Step: 3, Route: "codex", Started: began, Ended: began.Add(time.Hour), Spend: spend,
			Outcome: contract.RoundRejected, Reason: "`go test ./auth` exited 1", Said: "I tried this: " + f.board.next.Title,
		}},
	}
	return new(view.NewRunReport(*f.board.Rounds, f.board.Task))
}

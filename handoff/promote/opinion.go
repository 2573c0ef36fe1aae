package promote

import (
	"context"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// These bounds keep all of an opinion's findings within the size of one prompt.
const (
	maxFindings     = 25
	maxFindingBytes = 2000
	maxPathBytes    = 300
)

// Reviewer asks an agent with a fresh context for its opinion of a task's work.
type Reviewer func(ctx context.Context, r *Round, input AuditInput) (contract.Opinion, error)

// AskOpinion has all of the task's work reviewed, as it stands in the user's tree. It runs
// no check and holds no lock meanwhile, so the agent that did the work can carry on.
func AskOpinion(ctx context.Context, ctl *control.Controller, call *control.Call, route contract.Route, reviewer Reviewer) (view.Opinion, error) {
	if err := call.Actor.MustBePerson("ask for a review"); err != nil {
		return view.Opinion{}, err
	}
	c, err := ctl.ExpectedTask(call)
	if err != nil {
		return view.Opinion{}, err
	}
	call = call.ForTask(c.ID)
	input, err := wholeWork(ctx, ctl, call, &c)
	if err != nil {
		return view.Opinion{}, err
	}
	r, err := OpenRound(ctx, ctl, call, Assignment{Role: contract.Auditor, Route: route, Owner: call.Actor})
	if err != nil {
		return view.Opinion{}, err
	}

	opinion, err := reviewer(ctx, r, input)
	saveCtx := context.WithoutCancel(ctx)
	if err != nil {
		return view.Opinion{}, errors.Join(err, r.End(saveCtx, contract.RoundStopped, err.Error()))
	}
	opinion.Tree = input.Tree
	r.Ticket.Round.Opinion = r.cleanOpinion(opinion)
	if err := r.End(saveCtx, contract.RoundAnswered, "a second opinion, with "+contract.Count(len(r.Ticket.Round.Opinion.Findings), "finding")); err != nil {
		return view.Opinion{}, err
	}
	return ReadOpinion(ctx, ctl, call, r.Ticket.ID)
}

// wholeWork returns the changes since the task began, without others' commits, and the checks that have run on them.
func wholeWork(ctx context.Context, ctl *control.Controller, call *control.Call, c *contract.Contract) (AuditInput, error) {
	first, err := ctl.Records.FindCheckpoint(c.ID, c.FirstCheckpoint)
	if err != nil {
		return AuditInput{}, err
	}
	present, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return AuditInput{}, err
	}
	base, err := tree.Baseline(ctx, call.Worktree, c, first, present)
	if err != nil {
		return AuditInput{}, err
	}
	shown, err := workspace.TreeWithLeftOut(ctx, call.Worktree, base.Tree, present)
	if err != nil {
		return AuditInput{}, err
	}
	patch, err := call.Worktree.Patch(ctx, base.Tree, shown, nil)
	if err != nil {
		return AuditInput{}, err
	}
	if patch == "" {
		return AuditInput{}, fault.New(fault.Failed, "no file has changed since task %s began, so there is nothing to review", c.ID).
			Try("ask again when there is some work")
	}

	results, err := ctl.Records.EvidenceOn(c.ID, present.Tree)
	if err != nil {
		return AuditInput{}, err
	}
	input := AuditInput{Tree: present.Tree, Patch: call.Cleaner(c).Clean(patch)}
	for i, result := range results {
		if slices.ContainsFunc(results[i+1:], func(later contract.Evidence) bool { return later.Command == result.Command }) {
			continue
		}
		if err := input.addCheck(ctl, call, result.ID); err != nil {
			return AuditInput{}, err
		}
	}
	return input, nil
}

// cleanOpinion makes an agent's opinion safe to store, to show and to type, and numbers its findings.
func (r *Round) cleanOpinion(opinion contract.Opinion) *contract.Opinion {
	opinion.Summary = r.ShortLine(opinion.Summary)
	if extra := len(opinion.Findings) - maxFindings; extra > 0 {
		opinion.Findings = opinion.Findings[:maxFindings]
		opinion.Summary += " (The turn's log has " + contract.Count(extra, "more finding") + ".)"
	}
	for i := range opinion.Findings {
		finding := &opinion.Findings[i]
		finding.Number = i + 1
		finding.Path = control.Truncate(redact.Line(r.Clean(finding.Path)), maxPathBytes)
		finding.Text = control.Truncate(redact.Line(r.Clean(finding.Text)), maxFindingBytes)
	}
	return &opinion
}

// ReadOpinion returns the second opinion in a ticket, or the task's latest if id is zero.
func ReadOpinion(ctx context.Context, ctl *control.Controller, call *control.Call, id contract.TicketID) (view.Opinion, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.Opinion{}, err
	}
	ticket, err := findOpinion(ctl, c.ID, id)
	if err != nil {
		return view.Opinion{}, err
	}
	present, err := tree.Snapshot(ctx, call.Worktree)
	if err != nil {
		return view.Opinion{}, err
	}
	round := ticket.Round
	return view.Opinion{
		Opinion: *round.Opinion,
		Ticket:  ticket.ID,
		Spend:   contract.Spend{}.Add(round.Turns...),
		Stale:   present.Tree != round.Opinion.Tree,
	}, nil
}

func findOpinion(ctl *control.Controller, task contract.TaskID, id contract.TicketID) (contract.Ticket, error) {
	tickets, err := ctl.Records.Tickets(task)
	if err != nil {
		return contract.Ticket{}, err
	}
	for _, ticket := range slices.Backward(tickets) {
		if ticket.Round != nil && ticket.Round.Opinion != nil && (id == 0 || id == ticket.ID) {
			return ticket, nil
		}
	}
	return contract.Ticket{}, fault.New(fault.NotFound, "task %s has had no second opinion", task).Try("`stepseal review` asks for one")
}

// MarkSent records that findings of the opinion in a ticket have reached an agent.
func MarkSent(ctx context.Context, ctl *control.Controller, call *control.Call, id contract.TicketID, sent []contract.Finding) error {
	_, err := ctl.Update(ctx, call, func(txn *control.Txn) error {
		ticket, err := findOpinion(ctl, txn.Task, id)
		if err != nil {
			return err
		}
		for _, finding := range sent {
			ticket.Round.Opinion.Findings[finding.Number-1].Sent = true
		}
		txn.Tickets = []contract.Ticket{ticket}
		return nil
	})
	return err
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func driftCommand(a *app) *cobra.Command {
	cmd := newCommand("drift", "Show how your files differ from the latest checkpoint")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Drift, api.None{}, writeDrift)
	}
	return cmd
}

func logCommand(a *app) *cobra.Command {
	cmd := newCommand("log", "List every change to the task, with who made it and why")
	cmd.Long = cmd.Short + `.

Handoffs are listed too.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		entries, err := call(ctx, a, api.Log, api.None{})
		if err != nil {
			return err
		}
		tickets, err := call(ctx, a, api.Tickets, api.None{})
		if err != nil {
			return err
		}
		return a.print(entries, func(p *page) {
			var rows [][]string
			for _, e := range withHandoffs(entries, tickets) {
				version := textIf(e.Version > 0, fmt.Sprintf("v%d", e.Version))
				rows = append(rows, []string{version, formatTime(e.At), e.Actor.String(), e.Summary})
			}
			p.table(rows, "Nothing has happened yet.")
		})
	}
	return cmd
}

// withHandoffs inserts the handoffs into the log by their time. The log lacks them because a handoff does
// not change the contract.
func withHandoffs(entries []view.LogEntry, tickets []contract.Ticket) []view.LogEntry {
	for _, t := range tickets {
		if t.Round != nil {
			continue
		}
		summary := fmt.Sprintf("handed off %s at %s (%s, %s)", describeTicket(t), t.Checkpoint, t.ID, t.Status)
		handoff := view.LogEntry{At: t.Transitions[0].At, Actor: t.Caller, Summary: summary}
		index := len(entries)
		for index > 0 && entries[index-1].At.After(handoff.At) {
			index--
		}
		entries = slices.Insert(entries, index, handoff)
	}
	return entries
}

// describeTicket says who a handoff is from and to, or how a round went.
func describeTicket(t contract.Ticket) string {
	if r := t.Round; r != nil {
		step := textIf(r.Step != 0, r.Step.String()+" ")
		ending := string(cmp.Or(r.Outcome, "under way"))
		executor := cmp.Or(string(r.Executor), t.Target)
		spend := textIf(len(r.Turns) > 0, ", "+contract.Spend{}.Add(r.Turns...).String())
		return step + ending + " by " + executor + spend
	}
	return textIf(t.Source != "", "from "+t.Source+" ") + "to " + t.Target
}

func evidenceCommand(a *app) *cobra.Command {
	cmd := newCommand("evidence ID", "Show a check's result and output")
	cmd.Long = cmd.Short + `.

ID names a result, such as e3, or a step, such as s1, for its latest result.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		id, err := parseEvidenceID(ctx, a, args[0])
		if err != nil {
			return err
		}
		return callAndPrint(ctx, a, api.Evidence, id, func(p *page, e view.Evidence) {
			p.line("%s %s", e.ID, e.Describe())
			p.line("%s, asked by %s%s, took %s, on tree %s",
				formatTime(e.At), e.By, textIf(e.Step != 0, " for "+e.Step.String()), e.Duration, e.Tree)
			if e.Tries > 1 {
				p.line("tried %d times%s", e.Tries, textIf(e.Flaky, ": flaky"))
			}
			if len(e.Outputs) > 0 {
				p.line("it wrote %s", contract.FileNames(e.Outputs))
			}
			p.line("")
			p.block("", e.Output)
		})
	}
	return cmd
}

// parseEvidenceID parses an evidence id. Given a step's id, it returns the id of that step's latest
// evidence.
func parseEvidenceID(ctx context.Context, a *app, text string) (contract.EvidenceID, error) {
	var id contract.EvidenceID
	parseErr := id.Set(text)
	if parseErr == nil {
		return id, nil
	}
	var step contract.StepID
	if step.Set(text) != nil {
		return 0, parseErr
	}

	task, err := call(ctx, a, api.TaskShow, api.None{})
	if err != nil {
		return 0, err
	}
	for _, s := range task.Steps {
		if s.ID == step && s.LatestEvidence() != 0 {
			return s.LatestEvidence(), nil
		}
	}
	return 0, fault.New(fault.NotFound, "task %s has no evidence for step %s", task.ID, step).
		Try("run `stepseal step verify %s`", step)
}

func ticketCommand(a *app) *cobra.Command {
	list := newCommand("list", "List the task's tickets, and how far each got")
	list.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.Tickets, api.None{}, writeTickets)
	}
	cmd := newGroup("ticket", "See whether each handoff reached its agent", list)
	cmd.Long = cmd.Short + `.

A ticket is the record of one handoff.`
	return cmd
}

func writeTickets(p *page, tickets []contract.Ticket) {
	var rows [][]string
	for _, t := range tickets {
		checkpoint := "at " + t.Checkpoint.String()
		if t.Round != nil {
			checkpoint = "from " + t.Checkpoint.String()
		}
		rows = append(rows, []string{t.ID.String(), t.Kind, string(t.Status), describeTicket(t), checkpoint, t.Reason})
	}
	p.table(rows, "No tickets yet. A switch or `stepseal task handoff` opens one.")
}

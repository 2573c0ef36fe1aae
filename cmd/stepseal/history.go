package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func clock(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func (a *app) driftCommand() *cobra.Command {
	return verb("drift", "Show how the workspace differs from the latest checkpoint", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.Drift, api.None{}, (*page).drift)
	})
}

func (a *app) logCommand() *cobra.Command {
	return verb("log", "List every change to the contract, and every handoff: who, what, when and why", func(ctx context.Context, _ []string) error {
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
				rows = append(rows, []string{when(e.Version > 0, fmt.Sprintf("v%d", e.Version)), clock(e.At), e.Actor.String(), e.Summary})
			}
			p.table(rows, "Nothing has happened yet.")
		})
	})
}

// withHandoffs puts handoffs, which make no version, among the changes by their time.
func withHandoffs(entries []view.Entry, tickets []contract.Ticket) []view.Entry {
	for _, t := range tickets {
		if t.Round != nil {
			continue
		}
		handoff := view.Entry{
			At: t.Transitions[0].At, Actor: t.Caller, Summary: fmt.Sprintf("handed off %s at %s (%s, %s)", passage(t), t.Checkpoint, t.ID, t.Status),
		}
		place := len(entries)
		for place > 0 && entries[place-1].At.After(handoff.At) {
			place--
		}
		entries = slices.Insert(entries, place, handoff)
	}
	return entries
}

func passage(t contract.Ticket) string {
	if r := t.Round; r != nil {
		what := when(r.Step != 0, r.Step.String()+" ") + string(cmp.Or(r.Ending, "under way")) + " by " + cmp.Or(string(r.Executor), t.Target)
		return what + when(len(r.Turns) > 0, ", "+contract.Spend{}.With(r.Turns...).String())
	}
	return when(t.Source != "", "from "+t.Source+" ") + "to " + t.Target
}

func (a *app) evidenceCommand() *cobra.Command {
	return verb("evidence ID", "Show a check's result and output; a step's id gives its latest", func(ctx context.Context, args []string) error {
		id, err := a.evidenceID(ctx, args[0])
		if err != nil {
			return err
		}
		return show(ctx, a, api.Evidence, id, func(p *page, e view.Evidence) {
			p.line("%s %s", e.ID, e.Describe())
			p.line("%s, asked by %s%s, took %s, on tree %s", clock(e.At), e.By, when(e.Step != 0, " for "+e.Step.String()), e.Duration, e.Tree)
			if e.Tries > 1 {
				p.line("tried %d times%s", e.Tries, when(e.Flaky, ": flaky"))
			}
			if len(e.Outputs) > 0 {
				p.line("it wrote %s", contract.Names(e.Outputs))
			}
			p.line("")
			p.block("", e.Output)
		})
	})
}

// evidenceID reads the id of evidence, or of a step that has some.
func (a *app) evidenceID(ctx context.Context, text string) (id contract.EvidenceID, err error) {
	var step contract.StepID
	if err = id.Set(text); err == nil || step.Set(text) != nil {
		return id, err
	}
	task, err := call(ctx, a, api.TaskShow, api.None{})
	if err != nil {
		return 0, err
	}
	for _, s := range task.Steps {
		if s.ID == step && s.Evidence() != 0 {
			return s.Evidence(), nil
		}
	}
	return 0, fault.New(fault.NotFound, "task %s has no evidence for step %s", task.ID, step).Try("run `stepseal step verify %s`", step)
}

func (a *app) ticketCommand() *cobra.Command {
	return group("ticket", "Follow handoffs", verb("list", "List the task's tickets, and how far each got", func(ctx context.Context, _ []string) error {
		return show(ctx, a, api.Tickets, api.None{}, func(p *page, tickets []contract.Ticket) {
			var rows [][]string
			for _, t := range tickets {
				base := "at "
				if t.Round != nil {
					base = "from "
				}
				rows = append(rows, []string{t.ID.String(), t.Kind, string(t.Status), passage(t), base + t.Checkpoint.String(), t.Reason})
			}
			p.table(rows, "No tickets yet. A switch or `stepseal task handoff` opens one.")
		})
	}))
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func (a *app) requirementCommand() *cobra.Command {
	return group("requirement", "Say what must hold for the task to be done",
		a.requirementAdd(),
		a.onRequirement("confirm ID", "Vouch for a requirement that has no check",
			func(id contract.RequirementID) contract.Request { return &contract.ConfirmRequirement{ID: id} }),
		a.onRequirement("drop ID", "Take a requirement out of the task",
			func(id contract.RequirementID) contract.Request { return &contract.DropRequirement{ID: id} }))
}

// theRequirement is the inbox item when an agent has only proposed one.
func theRequirement(c view.Changed) any {
	if c.Requirement == nil {
		return c.Item
	}
	return c.Requirement
}

func (a *app) requirementAdd() *cobra.Command {
	var spec contract.RequirementSpec
	cmd := verb("add TEXT", "Add a requirement", func(ctx context.Context, args []string) error {
		spec.Text = args[0]
		return a.change(ctx, &contract.AddPlan{Plan: contract.Plan{Requirements: []contract.RequirementSpec{spec}}}, theRequirement)
	})
	cmd.Flags().StringVar(&spec.Check, "check", "", "a `command` for task done to run; the place for a slow suite")
	return a.writing(cmd)
}

func (a *app) onRequirement(use, short string, request func(contract.RequirementID) contract.Request) *cobra.Command {
	return a.writing(verb(use, short, func(ctx context.Context, args []string) error {
		var id contract.RequirementID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return a.change(ctx, request(id), theRequirement)
	}))
}

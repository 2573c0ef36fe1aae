package main

import (
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

func requirementCommand(a *app) *cobra.Command {
	return newGroup("requirement", "Say what must hold for the task to be done",
		requirementAddCommand(a),
		requirementChangeCommand(a, "confirm ID", "Say that a requirement with no check is met",
			func(id contract.RequirementID) contract.Request { return &contract.ConfirmRequirement{ID: id} }),
		requirementChangeCommand(a, "drop ID", "Take a requirement out of the task",
			func(id contract.RequirementID) contract.Request { return &contract.DropRequirement{ID: id} }))
}

// requirementResult returns the requirement, or the inbox item if an agent only proposed it.
func requirementResult(c view.Changed) any {
	if c.Requirement == nil {
		return c.Item
	}
	return c.Requirement
}

func requirementAddCommand(a *app) *cobra.Command {
	var spec contract.RequirementSpec
	cmd := newCommand("add TEXT", "Add something that must hold before the task is done")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		spec.Text = args[0]
		op := &contract.AddPlan{Plan: contract.Plan{Requirements: []contract.RequirementSpec{spec}}}
		return applyChange(cmd.Context(), a, op, requirementResult)
	}
	cmd.Flags().StringVar(&spec.Check, "check", "", "a `command` for task done to run; the place for a slow suite")
	return withWriteFlags(a, cmd)
}

// requirementChangeCommand builds a command that changes the requirement named by its argument.
func requirementChangeCommand(
	a *app, use, short string, request func(contract.RequirementID) contract.Request,
) *cobra.Command {
	cmd := newCommand(use, short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var id contract.RequirementID
		if err := id.Set(args[0]); err != nil {
			return err
		}
		return applyChange(cmd.Context(), a, request(id), requirementResult)
	}
	return withWriteFlags(a, cmd)
}

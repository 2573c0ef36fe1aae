package contract

import (
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Correction is a person's change to a command that they are asked to accept.
type Correction struct {
	Command string `json:"command"`
	With    string `json:"with,omitempty"` // what runs instead; if it is empty, the command is left out
}

// CheckCorrections returns an error if a correction is not about one of the commands in question.
func CheckCorrections(corrections []Correction, commands []string) error {
	for _, correction := range corrections {
		if !slices.Contains(commands, correction.Command) {
			return fault.New(fault.Usage, "`%s` is not one of the commands to accept, so nothing was accepted", correction.Command).
				Try("give the command exactly as it is listed")
		}
	}
	return nil
}

// Corrected returns the commands as the corrections leave them.
func Corrected(commands []string, corrections []Correction) []string {
	corrected := slices.Clone(commands)
	for _, correction := range corrections {
		if i := slices.Index(commands, correction.Command); i >= 0 {
			corrected[i] = correction.With
		}
	}
	return without(corrected, []string{""})
}

// correctCommands makes corrections in the whole task, and unseals the steps that they change.
func correctCommands(c *Contract, corrections []Correction) {
	if len(corrections) == 0 {
		return
	}
	c.Checks = Corrected(c.Checks, corrections)
	for i := range c.Steps {
		setChecks(c, &c.Steps[i], Corrected(c.Steps[i].Checks, corrections))
	}
	for i := range c.Requirements {
		r := &c.Requirements[i]
		at := slices.IndexFunc(corrections, func(correction Correction) bool { return correction.Command == r.Check })
		if at >= 0 {
			r.Check = corrections[at].With
		}
	}
}

// correctItem makes the corrections with which a person approves an item of commands.
// The item then lists the commands that they did approve.
func correctItem(c *Contract, items []*Item, op *DecideItems) error {
	if !op.Approve || len(items) != 1 || items[0].Kind != ItemCommands {
		return fault.New(fault.Usage, "commands can be left out only when approving the one item that lists them").Try("run `stepseal inbox`")
	}
	it := items[0]
	if err := CheckCorrections(op.Corrections, it.Commands); err != nil {
		return err
	}
	correctCommands(c, op.Corrections)
	c.Unaccepted = without(c.Unaccepted, it.Commands)
	it.Commands = Corrected(it.Commands, op.Corrections)
	return nil
}

package contract

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// CheckAccepted returns an error if the command still needs a person to accept it on
// this machine.
func (c *Contract) CheckAccepted(command string) error {
	if !slices.Contains(c.Unaccepted, command) {
		return nil
	}
	return fault.New(fault.Waiting, "the check `%s` came from elsewhere, and no person has accepted it here", command).
		Try("a person sees it with `stepseal inbox`, and accepts it with `stepseal approve`")
}

// CheckAllAccepted returns an error for the first of the commands that still needs a
// person to accept it.
func (c *Contract) CheckAllAccepted(commands []string) error {
	if waiting := intersection(commands, c.Unaccepted); len(waiting) > 0 {
		return c.CheckAccepted(waiting[0])
	}
	return nil
}

// askAboutUnaccepted makes sure that exactly one open item lists the unaccepted
// checks, if there are any. The item's summary says that they came from source.
func askAboutUnaccepted(c *Contract, ev Event, source string) {
	c.Unaccepted = intersection(c.Commands(), c.Unaccepted)
	isCurrent := func(it *Item) bool { return it.Kind == ItemCommands && slices.Equal(it.Commands, c.Unaccepted) }
	c.withdrawItems(func(it *Item) bool { return it.Kind == ItemCommands && !isCurrent(it) })
	if len(c.Unaccepted) > 0 && c.IsOpen() && !c.hasOpenItem(isCurrent) {
		summary := fmt.Sprintf("run %s from %s", Count(len(c.Unaccepted), "check"), source)
		c.addItem(ev, Item{Kind: ItemCommands, Summary: summary, Commands: c.Unaccepted})
	}
}

// removeCommands removes checks from the whole task, and unseals the steps that used them.
func removeCommands(c *Contract, commands []string) {
	c.Checks = without(c.Checks, commands)
	c.Unaccepted = without(c.Unaccepted, commands)
	for i := range c.Steps {
		setChecks(c, &c.Steps[i], without(c.Steps[i].Checks, commands))
	}
	for i := range c.Requirements {
		if slices.Contains(commands, c.Requirements[i].Check) {
			c.Requirements[i].Check = ""
		}
	}
}

// setChecks replaces a step's checks, and unseals the step if they differ.
func setChecks(c *Contract, s *Step, checks []string) {
	if slices.Equal(s.Checks, checks) {
		return
	}
	s.Checks = checks
	if len(checks) == 0 {
		s.ExpectFail = ""
		s.Report = ""
	}
	unseal(c, s)
}

// unseal removes a step's seal and confirmation. A sealed step goes back to claimed.
func unseal(c *Contract, s *Step) {
	if s.Status == Verified {
		s.Status = Claimed
	}
	s.Seal = nil
	s.Confirmed = false
	c.withdrawSealItems(s.ID)
}

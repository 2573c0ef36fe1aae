package contract

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
)

// ItemCommands asks about the checks that came by import or pull. They stand in
// the contract, but are listed in Unaccepted and cannot run until it is approved.
const ItemCommands ItemKind = "commands"

// Runnable refuses a command that no person has accepted on this machine.
func (c *Contract) Runnable(command string) error {
	if !slices.Contains(c.Unaccepted, command) {
		return nil
	}
	return fault.New(fault.Waiting, "the check `%s` came from elsewhere, and no person has accepted it here", command).
		Try("a person sees it with `stepseal inbox`, and accepts it with `stepseal approve`")
}

// RunnableAll refuses the first of the commands that is not [Contract.Runnable].
func (c *Contract) RunnableAll(commands []string) error {
	if waiting := intersection(commands, c.Unaccepted); len(waiting) > 0 {
		return c.Runnable(waiting[0])
	}
	return nil
}

// askAboutUnaccepted leaves one open item, which asks about all that is unaccepted.
func (c *Contract) askAboutUnaccepted(ev Event, from string) {
	c.Unaccepted = intersection(c.Commands(), c.Unaccepted)
	asked := false
	c.withdrawItems(func(it *Item) bool {
		same := it.Kind == ItemCommands && slices.Equal(it.Commands, c.Unaccepted)
		asked = asked || same
		return it.Kind == ItemCommands && !same
	})
	if len(c.Unaccepted) > 0 && !asked && c.Open() {
		summary := fmt.Sprintf("run %s from %s", Count(len(c.Unaccepted), "check"), from)
		c.addItem(ev, Item{Kind: ItemCommands, Summary: summary, Commands: c.Unaccepted})
	}
}

// removeCommands takes checks out of the task, with the seals that rest on them.
func (c *Contract) removeCommands(gone []string) {
	c.Checks, c.Unaccepted = without(c.Checks, gone), without(c.Unaccepted, gone)
	for i := range c.Steps {
		c.setChecks(&c.Steps[i], without(c.Steps[i].Checks, gone))
	}
	for i := range c.Requirements {
		if r := &c.Requirements[i]; slices.Contains(gone, r.Check) {
			r.Check = ""
		}
	}
}

// setChecks leaves a sealed step only claimed, if its checks change.
func (c *Contract) setChecks(s *Step, checks []string) {
	if slices.Equal(s.Checks, checks) {
		return
	}
	s.Checks = checks
	if len(checks) == 0 {
		s.ExpectFail = ""
	}
	c.unseal(s)
}

func (c *Contract) unseal(s *Step) {
	if s.Status == Verified {
		s.Status = Claimed
	}
	s.Seal = nil
	s.Confirmed = false
	c.withdrawItems(func(it *Item) bool { return it.blocksSeal(s.ID) })
}

// intersection returns a new list of what list has in common with others.
func intersection(list, others []string) []string {
	in := setOf(others)
	return union(nil, slices.DeleteFunc(slices.Clone(list), func(v string) bool { return !in[v] }))
}

func setOf(list []string) map[string]bool {
	in := make(map[string]bool, len(list))
	for _, v := range list {
		in[v] = true
	}
	return in
}

package contract

// IsTurn reports whether the step was added to verify a turn's work, in a task with no step to do.
func (s *Step) IsTurn() bool { return s.SharesChecks && s.Origin == nil }

// shareChecks gives the task's checks to each unfinished step that shares them.
func shareChecks(c *Contract) {
	for i := range c.Steps {
		step := &c.Steps[i]
		if step.SharesChecks && step.IsUnfinished() {
			setChecks(c, step, unique(c.Checks))
		}
	}
}

// markSharedChecks makes the steps of a source share the task's checks, if they have none of their own.
func markSharedChecks(c *Contract, source string) {
	for i := range c.Steps {
		step := &c.Steps[i]
		if step.Origin != nil && step.Origin.Source == source && len(step.Checks) == 0 {
			step.SharesChecks = true
		}
	}
}

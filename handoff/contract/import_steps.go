package contract

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

func (op *Import) mergeSteps(c *Contract, ev Event) error {
	old := len(c.Steps)
	places := op.matchSteps(c)
	for i := range places {
		if places[i] < 0 {
			places[i] = len(c.Steps)
			c.Steps = append(c.Steps, Step{ID: StepID(len(c.Steps) + 1), Status: Pending, Origin: &Origin{Status: Pending}})
		}
	}
	if len(c.Steps) > MaxSteps {
		return fault.New(fault.Usage, "a contract holds at most 5,000 steps").Try("import a part of the plan, with --select")
	}
	listed := make([]bool, len(c.Steps))
	for i, from := range op.Steps {
		origin := &Origin{
			Source: op.Source, Key: from.Key, Title: from.Title, Detail: from.Detail,
			Phase: from.Phase, Status: from.Status, Checks: from.Checks,
		}
		for _, before := range from.After {
			origin.After = append(origin.After, c.Steps[places[before]].ID)
		}
		listed[places[i]] = true
		c.updateFromOrigin(&c.Steps[places[i]], origin, op.asFileAuthor(ev))
	}
	for i := range c.Steps {
		if s := &c.Steps[i]; !listed[i] && s.Origin != nil && s.Origin.Source == op.Source {
			gone := *s.Origin
			gone.Status = Dropped
			c.updateFromOrigin(s, &gone, op.asFileAuthor(ev))
		}
	}
	c.Steps = insertNewSteps(c.Steps, old, places)
	return c.checkNoCycles()
}

// matchSteps finds the place in the contract of each of the file's steps, or -1.
// Titles count for more than ids, since ids shift when a list is renumbered.
// A step that came with another part of the file counts if it is just the same.
func (op *Import) matchSteps(c *Contract) []int {
	places := slices.Repeat([]int{-1}, len(op.Steps))
	taken := make([]bool, len(c.Steps))
	for pass, identity := range []func(key, phase, title string) string{
		func(key, phase, title string) string { return key + "\n" + phase + "\n" + title },
		func(_, phase, title string) string { return phase + "\n" + title },
		func(_, _, title string) string { return title },
		func(key, _, _ string) string { return key },
	} {
		free := map[string][]int{}
		for i := range c.Steps {
			if o := c.Steps[i].Origin; !taken[i] && o != nil && (o.Source == op.Source || pass == 0 && sourceFile(o.Source) == sourceFile(op.Source)) {
				id := identity(o.Key, o.Phase, o.Title)
				free[id] = append(free[id], i)
			}
		}
		for i, s := range op.Steps {
			if id := identity(s.Key, s.Phase, s.Title); places[i] < 0 && id != "" && len(free[id]) > 0 {
				places[i] = free[id][0]
				free[id] = free[id][1:]
				taken[places[i]] = true
			}
		}
	}
	return places
}

// sourceFile is a source without its part, whose name has no punctuation.
func sourceFile(source string) string {
	if at := strings.LastIndexAny(source, "#./"); at >= 0 && source[at] == '#' {
		return source[:at]
	}
	return source
}

// updateFromOrigin applies to a step the difference between its origin and a newer one.
func (c *Contract) updateFromOrigin(s *Step, now *Origin, ev Event) {
	was := s.Origin
	s.Origin = now
	if now.Title != was.Title {
		s.Title = now.Title
		c.unseal(s) // Under the same id there may now be other work.
	}
	if now.Phase != was.Phase {
		s.Phase = now.Phase
	}
	if !slices.Equal(now.Checks, was.Checks) {
		c.setChecks(s, union(without(s.Checks, was.Checks), now.Checks))
	}
	if !slices.Equal(now.After, was.After) {
		own := slices.DeleteFunc(slices.Clone(s.After), func(id StepID) bool { return slices.Contains(was.After, id) })
		s.After = union(own, now.After)
	}
	// Once a step has moved here, the file no longer speaks for it, but to claim it.
	unmoved := s.Status == was.Status || s.Status == Pending
	if now.Status != was.Status && (unmoved || now.Status == Claimed && s.Unfinished() && s.Status != Blocked) {
		c.takeOriginStatus(s, now, ev)
	}
}

func (c *Contract) takeOriginStatus(s *Step, from *Origin, ev Event) {
	if s.Status == Blocked && c.unblock(s, ev) != nil {
		return // A person blocked it too.
	}
	s.Status = from.Status
	s.Claim = ""
	switch s.Status {
	case Claimed:
		s.Claim = "marked as done in " + from.Source
		s.FailedAttempt = nil
	case Blocked:
		c.addNote(ev, Note{NoteSpec: NoteSpec{Kind: Blocker, Text: "marked as blocked in " + from.Source}, Step: s.ID})
	case Active:
		for i := range c.Steps {
			if c.Steps[i].Status == Active && c.Steps[i].ID != s.ID {
				s.Status = Pending // One step is active at a time.
				break
			}
		}
	}
	c.unseal(s)
}

// insertNewSteps moves each step from place old on to just before the older step
// that follows it in the file.
func insertNewSteps(steps []Step, old int, places []int) []Step {
	before := map[int][]Step{}
	var run []Step
	for _, place := range places {
		if place >= old {
			run = append(run, steps[place])
		} else {
			before[place] = run
			run = nil
		}
	}
	ordered := steps[:0:0]
	for i := range old {
		ordered = append(append(ordered, before[i]...), steps[i])
	}
	return append(ordered, run...)
}

// checkNoCycles refuses an order in which a step would come after itself.
func (c *Contract) checkNoCycles() error {
	after := make(map[StepID][]StepID, len(c.Steps))
	for i := range c.Steps {
		after[c.Steps[i].ID] = c.Steps[i].After
	}
	finished := map[StepID]bool{} // false while a step is being visited
	var loops func(StepID) bool
	loops = func(id StepID) bool {
		if done, seen := finished[id]; seen {
			return !done
		}
		finished[id] = false
		finished[id] = !slices.ContainsFunc(after[id], loops)
		return !finished[id]
	}
	for i := range c.Steps {
		if id := c.Steps[i].ID; loops(id) {
			return fault.New(fault.Usage, "the steps that %s comes after would go round in a circle", id).
				Try("take out an order that was added here, with `stepseal step edit`")
		}
	}
	return nil
}

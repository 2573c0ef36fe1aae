package contract

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// mergeSteps adds the file's new steps, updates those that it had before, and
// drops those that it no longer has.
func (op *Import) mergeSteps(c *Contract, ev Event) error {
	ev = op.asFileAuthor(ev)
	oldCount := len(c.Steps)
	indexes := op.matchSteps(c)
	for i := range indexes {
		if indexes[i] < 0 {
			indexes[i] = len(c.Steps)
			c.Steps = append(c.Steps, Step{ID: StepID(len(c.Steps) + 1), Status: Pending, Origin: &Origin{Status: Pending}})
		}
	}
	if len(c.Steps) > MaxSteps {
		return fault.New(fault.Usage, "a contract holds at most 5,000 steps").Try("import a part of the plan, with --select")
	}

	inFile := make([]bool, len(c.Steps))
	for i, imported := range op.Steps {
		origin := &Origin{
			Source: op.Source, Key: imported.Key, Title: imported.Title, Detail: imported.Detail,
			Phase: imported.Phase, Status: imported.Status, Checks: imported.Checks,
		}
		for _, before := range imported.After {
			origin.After = append(origin.After, c.Steps[indexes[before]].ID)
		}
		inFile[indexes[i]] = true
		s := &c.Steps[indexes[i]]
		if imported.FormerTitle != "" && s.Origin.Title == imported.FormerTitle {
			retitle(s, imported.Title)
		}
		updateFromOrigin(c, s, origin, ev)
	}

	for i := range c.Steps {
		s := &c.Steps[i]
		if !inFile[i] && s.Origin != nil && s.Origin.Source == op.Source {
			dropped := *s.Origin
			dropped.Status = Dropped
			updateFromOrigin(c, s, &dropped, ev)
		}
	}

	if op.Reordered {
		indexes = reorderOldSteps(c.Steps[:oldCount], indexes)
	}
	c.Steps = insertNewSteps(c.Steps, oldCount, indexes)
	return checkNoCycles(c)
}

// retitle gives an imported step another wording of the same title. Its seal stays, and so does
// a title that a person gave it.
func retitle(s *Step, title string) {
	if s.Title == s.Origin.Title {
		s.Title = title
	}
	origin := *s.Origin
	origin.Title = title
	s.Origin = &origin
}

// stepIdentities are the ways to recognize a step that was imported before, from
// the strictest to the loosest. Titles are tried before keys, because keys shift
// when a list is renumbered.
var stepIdentities = []func(key, phase, title string) string{
	func(key, phase, title string) string { return key + "\n" + phase + "\n" + title },
	func(_, phase, title string) string { return phase + "\n" + title },
	func(_, _, title string) string { return title },
	func(key, _, _ string) string { return key },
}

// matchSteps returns the index in c.Steps of each of the file's steps, or -1 for
// a new step. A step that was imported with another part of the same file
// matches only by the strictest identity.
func (op *Import) matchSteps(c *Contract) []int {
	indexes := slices.Repeat([]int{-1}, len(op.Steps))
	matched := make([]bool, len(c.Steps))
	for pass, identity := range stepIdentities {
		candidates := map[string][]int{}
		for i := range c.Steps {
			origin := c.Steps[i].Origin
			if matched[i] || origin == nil {
				continue
			}
			matchesOtherPart := pass == 0 && sourceFile(origin.Source) == sourceFile(op.Source)
			if origin.Source == op.Source || matchesOtherPart {
				id := identity(origin.Key, origin.Phase, origin.Title)
				candidates[id] = append(candidates[id], i)
			}
		}

		for i, s := range op.Steps {
			id := identity(s.Key, s.Phase, s.Title)
			if len(candidates[id]) == 0 && s.FormerTitle != "" {
				id = identity(s.Key, s.Phase, s.FormerTitle)
			}
			if indexes[i] < 0 && id != "" && len(candidates[id]) > 0 {
				indexes[i] = candidates[id][0]
				candidates[id] = candidates[id][1:]
				matched[indexes[i]] = true
			}
		}
	}
	return indexes
}

// sourceFile removes the "#part" from a source. A part's name has no
// punctuation, so a "#" that is followed by "." or "/" belongs to the file's name.
func sourceFile(source string) string {
	if at := strings.LastIndexAny(source, "#./"); at >= 0 && source[at] == '#' {
		return source[:at]
	}
	return source
}

// updateFromOrigin applies to a step whatever changed in the file since the last import.
func updateFromOrigin(c *Contract, s *Step, latest *Origin, ev Event) {
	old := s.Origin
	s.Origin = latest
	if latest.Title != old.Title {
		s.Title = latest.Title
		unseal(c, s) // The same key may now stand for different work.
	}
	if latest.Phase != old.Phase {
		s.Phase = latest.Phase
	}
	if !slices.Equal(latest.Checks, old.Checks) {
		addedHere := without(s.Checks, old.Checks)
		if s.SharesChecks {
			addedHere = nil
			s.SharesChecks = false
		}
		setChecks(c, s, union(addedHere, latest.Checks))
	}
	if !slices.Equal(latest.After, old.After) {
		addedHere := slices.DeleteFunc(slices.Clone(s.After), func(id StepID) bool { return slices.Contains(old.After, id) })
		s.After = union(addedHere, latest.After)
	}

	// Once the step's status has changed in stepseal, the file can only claim it.
	isUntouched := s.Status == old.Status || s.Status == Pending
	fileClaimsIt := latest.Status == Claimed && s.IsUnfinished() && s.Status != Blocked
	if latest.Status != old.Status && (isUntouched || fileClaimsIt) {
		takeOriginStatus(c, s, latest, ev)
	}
}

// takeOriginStatus gives a step the status that it has in the file.
func takeOriginStatus(c *Contract, s *Step, origin *Origin, ev Event) {
	if s.Status == Blocked {
		if err := unblock(c, s, ev); err != nil {
			return // A person also blocked the step, and the file cannot undo that.
		}
	}
	s.Status = origin.Status
	s.Claim = ""
	switch s.Status {
	case Claimed:
		s.Claim = "marked as done in " + origin.Source
		s.FailedAttempt = nil
	case Blocked:
		c.addNote(ev, Note{NoteSpec: NoteSpec{Kind: Blocker, Text: "marked as blocked in " + origin.Source}, Step: s.ID})
	case Active:
		for i := range c.Steps {
			if c.Steps[i].Status == Active && c.Steps[i].ID != s.ID {
				s.Status = Pending // One step is active at a time.
				break
			}
		}
	}
	unseal(c, s)
}

// reorderOldSteps puts the old steps that the file has into the file's order, in the places that those
// steps take up. fileOrder lists indexes of steps, and the result is that list after the move.
func reorderOldSteps(old []Step, fileOrder []int) []int {
	places := slices.DeleteFunc(slices.Clone(fileOrder), func(index int) bool { return index >= len(old) })
	slices.Sort(places)
	before := slices.Clone(old)
	moved := slices.Clone(fileOrder)
	for i, index := range fileOrder {
		if index < len(old) {
			old[places[0]] = before[index]
			moved[i] = places[0]
			places = places[1:]
		}
	}
	return moved
}

// insertNewSteps moves each new step to just before the old step that follows it
// in the file. The new steps are steps[oldCount:], and fileOrder lists indexes
// into steps in the file's order.
func insertNewSteps(steps []Step, oldCount int, fileOrder []int) []Step {
	before := map[int][]Step{}
	var pending []Step
	for _, i := range fileOrder {
		if i >= oldCount {
			pending = append(pending, steps[i])
		} else {
			before[i] = pending
			pending = nil
		}
	}

	ordered := steps[:0:0] // This stays nil if steps is nil, so the stored JSON does not change.
	for i := range oldCount {
		ordered = append(ordered, before[i]...)
		ordered = append(ordered, steps[i])
	}
	return append(ordered, pending...)
}

// checkNoCycles returns an error if any step depends on itself through other steps.
func checkNoCycles(c *Contract) error {
	after := make(map[StepID][]StepID, len(c.Steps))
	for i := range c.Steps {
		after[c.Steps[i].ID] = c.Steps[i].After
	}

	finished := map[StepID]bool{} // false while a step is being visited
	var reachesCycle func(StepID) bool
	reachesCycle = func(id StepID) bool {
		if done, seen := finished[id]; seen {
			return !done
		}
		finished[id] = false
		finished[id] = !slices.ContainsFunc(after[id], reachesCycle)
		return !finished[id]
	}

	for i := range c.Steps {
		id := c.Steps[i].ID
		if reachesCycle(id) {
			return fault.New(fault.Usage, "the steps that %s comes after would go round in a circle", id).
				Try("take out an order that was added here, with `stepseal step edit`")
		}
	}
	return nil
}

package view

import (
	"fmt"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// PlanFile describes a plan file that was found in the worktree.
type PlanFile struct {
	Path   contract.Path `json:"path"`
	Format string        `json:"format"`
	Title  string        `json:"title"`
	Steps  int           `json:"steps"` // zero if no steps can be found in it
	// Changed says that the current task has imported the file, and that it has changed since.
	Changed bool `json:"changed,omitempty"`
}

// Reading is one way to find the steps in a plan file.
type Reading struct {
	Name  string `json:"name"` // what `import --select` takes
	What  string `json:"what"` // the structure that holds the steps, such as "headings"
	Line  int    `json:"line"` // the line of the first step
	Steps int    `json:"steps"`
}

func (r Reading) String() string {
	return fmt.Sprintf("%s in the %s from line %d", contract.Count(r.Steps, "step"), r.What, r.Line)
}

// SkippedLine is something in a plan file that was not imported.
type SkippedLine struct {
	Line int    `json:"line"`
	What string `json:"what"`
}

func (o SkippedLine) String() string { return fmt.Sprintf("line %d: %s", o.Line, o.What) }

// Imported is a task after an import, or as it would be after one. In JSON the
// task's fields are at the same level as the others.
type Imported struct {
	Task
	Source string `json:"source"`
	Format string `json:"format"`
	DryRun bool   `json:"dry_run"`
	New    bool   `json:"new"` // the import creates the task
	// Unchanged is true when the file had nothing new.
	Unchanged bool              `json:"unchanged"`
	Added     []contract.StepID `json:"added"`
	Changed   []contract.StepID `json:"changed"`
	Dropped   []contract.StepID `json:"dropped"`
	Kept      []contract.StepID `json:"kept"`      // gone from the file, but worked on here
	Reordered bool              `json:"reordered"` // the steps took the file's new order
	Skipped   []SkippedLine     `json:"skipped"`
	// Warnings say why the steps may not be those that the file's author meant.
	Warnings []string `json:"warnings"`
	// Unread says that most of the file is left out, where that casts no doubt on the steps.
	Unread string `json:"unread,omitempty"`
	// Reading is the name of the one of Readings that was used. Only Markdown has readings.
	Reading  string    `json:"reading,omitempty"`
	Readings []Reading `json:"readings"`
}

// StepCounts says how many steps the import adds, changes and drops.
func (im *Imported) StepCounts() string {
	parts := []string{contract.Count(len(im.Added), "step") + " added"}
	if n := len(im.Changed); n > 0 {
		parts = append(parts, fmt.Sprintf("%d changed", n))
	}
	if n := len(im.Dropped); n > 0 {
		parts = append(parts, fmt.Sprintf("%d dropped", n))
	}
	if im.Reordered {
		parts = append(parts, "in a new order")
	}
	return strings.Join(parts, ", ")
}

// commandAndLessonDetails lists the paths of an item's lesson, and each of its
// commands with the steps and requirements that use it.
func commandAndLessonDetails(c *contract.Contract, it *contract.Item) []string {
	var details []string
	if it.Lesson != nil && len(it.Lesson.Paths) > 0 {
		details = append(details, "applies to: "+CodeSpans(it.Lesson.Paths))
	}
	if len(it.Commands) == 0 {
		return details
	}

	usedBy := map[string][]string{}
	for _, command := range c.Checks {
		usedBy[command] = append(usedBy[command], "every seal")
	}
	for i := range c.Steps {
		for _, command := range c.Steps[i].Checks {
			usedBy[command] = append(usedBy[command], c.Steps[i].ID.String())
		}
	}
	for _, r := range c.Requirements {
		usedBy[r.Check] = append(usedBy[r.Check], r.ID.String())
	}

	for _, command := range it.Commands {
		if len(usedBy[command]) > 0 {
			details = append(details, fmt.Sprintf("check of %s: %s", strings.Join(usedBy[command], ", "), CodeSpan(command)))
		}
	}
	return details
}

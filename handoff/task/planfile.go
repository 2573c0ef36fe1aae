package task

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/titles"
	"github.com/stepseal/stepseal/handoff/view"
)

// planFile is a plan together with the text that it was read from.
type planFile struct {
	plan.Plan
	text string
}

// readPlanFile reads the plan at a path, which is absolute or relative to the worktree's root.
// An error may quote the file, so it is redacted.
func readPlanFile(ctl *control.Controller, call *control.Call, path string, opts ImportOptions) (*planFile, error) {
	root := call.Worktree.Root
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	text, err := textfile.Read(path, plan.MaxMiB)
	if err != nil {
		return nil, err
	}
	readOptions := plan.Options{Select: opts.Select, SkipDone: opts.SkipDone}
	if !opts.New {
		readOptions.LastImport = func(source string) plan.LastImport { return lastImport(ctl, call, source) }
	}
	parsed, err := plan.ParseFile(root, path, text, readOptions)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		current, _ := ctl.Task(call) // With no current task, this is the zero contract.
		cleaner := call.Cleaner(&current).ForQuotesOf(text)
		return nil, &fault.Error{Code: refusal.Code, Message: cleaner.Clean(refusal.Message), Hint: cleaner.Clean(refusal.Hint)}
	}
	return &planFile{Plan: parsed, text: text}, err
}

// lastImport says how the newest task that has imported a file read it. The current task is
// preferred. Keeping to that reading lets the task keep its steps.
func lastImport(ctl *control.Controller, call *control.Call, source string) plan.LastImport {
	current, _ := ctl.Task(call) // With no current task, this is the zero contract.
	for _, c := range slices.Backward(append(slices.Clone(ctl.Records.Contracts()), current)) {
		if !c.HasImported(source) {
			continue
		}
		previous, err := previousImport(ctl, c.ID, source)
		if err != nil {
			break // The file is then read afresh. An import into that task reads the same events, and reports the error.
		}
		last := plan.LastImport{Reading: previous.Reading}
		for _, step := range previous.Steps {
			last.Titles = append(last.Titles, step.Title)
		}
		return last
	}
	return plan.LastImport{}
}

// previousImport returns a task's latest import from a source, which is empty if there was none.
func previousImport(ctl *control.Controller, task contract.TaskID, source string) (*contract.Import, error) {
	events, err := ctl.Records.Events(task, 0)
	for _, event := range slices.Backward(events) {
		if previous, ok := event.Change.Op.(*contract.Import); ok && previous.Source == source {
			return previous, nil
		}
	}
	return &contract.Import{}, err
}

// prepareFor redacts the plan and all that is said about it. It then notes how the plan has
// changed since the task imported it, if the task has.
func (p *planFile) prepareFor(ctl *control.Controller, call *control.Call, task *contract.Contract) error {
	cleaner := call.Cleaner(task).ForQuotesOf(p.text)
	p.Skipped = append(p.Skipped, sanitizeImport(cleaner, &p.Import, p.text)...)
	p.Unread = cleaner.Clean(p.Unread)
	for i := range p.Warnings {
		p.Warnings[i] = cleaner.Clean(p.Warnings[i])
	}
	for i := range p.Skipped {
		p.Skipped[i].What = cleaner.Clean(p.Skipped[i].What)
	}
	if !task.HasImported(p.Source) {
		return nil
	}

	titles.MarkReworded(&p.Import, task)
	previous, err := previousImport(ctl, task.ID, p.Source)
	p.Reordered = isReordered(previous.Steps, p.Steps)
	return err
}

// isReordered reports whether the steps that two versions of a file share are in another order.
// The file is compared with itself, and not with the task, so that an order that a person chose stays.
func isReordered(before, after []contract.ImportedStep) bool {
	places := map[string][]int{}
	for i, step := range before {
		places[step.Title] = append(places[step.Title], i)
	}
	counts := map[string]int{}
	for _, step := range after {
		counts[step.Title]++
	}
	var order []int
	for _, step := range after {
		found := places[step.Title]
		if found == nil {
			found = places[step.FormerTitle]
		}
		if len(found) == 1 && counts[step.Title] == 1 { // A title that is repeated has no one place.
			order = append(order, found[0])
		}
	}
	return !slices.IsSorted(order)
}

// sanitizeImport redacts a plan's text in place. It removes the commands that
// cannot be stored, and returns the reasons.
func sanitizeImport(cleaner control.Cleaner, op *contract.Import, source string) []view.SkippedLine {
	for _, text := range op.Texts() {
		if *text != "" {
			*text = strings.TrimSpace(cleaner.Clean(*text))
		}
	}
	var refused []view.SkippedLine
	for i := range op.Steps {
		step := &op.Steps[i]
		step.Checks = slices.DeleteFunc(step.Checks, func(command string) bool {
			err := cleaner.CheckCommand(command)
			if err != nil {
				refused = append(refused, view.SkippedLine{Line: step.Line, What: fmt.Sprintf("%s: %v", step.Title, err)})
			}
			return err != nil
		})
	}
	op.Criteria = slices.DeleteFunc(op.Criteria, func(criterion contract.RequirementSpec) bool {
		if criterion.Check == "" {
			return false
		}
		err := cleaner.CheckCommand(criterion.Check)
		if err != nil {
			refused = append(refused, view.SkippedLine{Line: lineOf(source, criterion.Check), What: fmt.Sprintf("a requirement: %v", err)})
		}
		return err != nil
	})
	return refused
}

// lineOf returns the line of source on which a command ends, or 1 if it is not written there in that form.
func lineOf(source, command string) int {
	parts := strings.Split(command, " && ") // The importer may have put a "cd" in front.
	at := strings.Index(source, parts[len(parts)-1])
	return 1 + strings.Count(source[:max(at, 0)], "\n")
}

// PlanFiles lists the plans that the current task has imported and that have changed since, and then
// the plans in the worktree that no task has imported.
func PlanFiles(ctl *control.Controller, call *control.Call) []view.PlanFile {
	current, _ := ctl.Task(call) // With no current task, this is the zero contract.
	contracts := ctl.Records.Contracts()
	files := slices.DeleteFunc(plan.Find(call.Worktree.Root), func(file view.PlanFile) bool {
		return slices.ContainsFunc(contracts, func(c contract.Contract) bool { return c.HasImported(file.Path.String()) })
	})
	files = append(changedPlanFiles(ctl, call, current), files...)
	for i := range files {
		files[i].Title = call.Cleaner(&current).Clean(files[i].Title)
	}
	return files
}

// changedPlanFiles lists the files in the worktree that would change a task if it imported them again.
func changedPlanFiles(ctl *control.Controller, call *control.Call, task contract.Contract) []view.PlanFile {
	var files []view.PlanFile
	for _, source := range task.Sources {
		if !filepath.IsLocal(source.Name) {
			continue
		}
		// A source that is an agent's plan, or a part of a file, is not found.
		p, err := readPlanFile(ctl, call, source.Name, ImportOptions{})
		if err != nil || p.prepareFor(ctl, call, &task) != nil {
			continue
		}
		after, err := task.Preview(&p.Import)
		if err == nil && !differOnlyInVersion(task, after) {
			files = append(files, view.PlanFile{Path: contract.Path(source.Name), Format: p.Format, Title: p.Title, Steps: len(p.Steps), Changed: true})
		}
	}
	return files
}

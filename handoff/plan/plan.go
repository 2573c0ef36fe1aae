// Package plan reads the plans that people already have: Markdown checklists,
// handoff notes, feature lists, Task Master's tasks and beads' issues.
//
// A format is known by its shape, since one file name covers several. A file
// that is broken or ambiguous gives an error with the line, and no plan.
// Whatever a plan leaves out is named. Nothing here runs a command.
package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
)

// MaxMiB is the size of the largest file to import.
const MaxMiB = 32

// maxDetail bounds what a step keeps of its description. The file has the rest.
const maxDetail = 4000

// Options say how to read a file.
type Options struct {
	Name     string // from the repository's root, if it is inside
	Select   string // a tag, an epic or a phase
	SkipDone bool
	// Beside reads a file of the same folder. It may be nil.
	Beside func(name string) (string, bool)
}

// Plan is what a file holds.
type Plan struct {
	contract.Import
	Format  string
	Skipped []view.Omission
}

// item is a step while the file is being read.
type item struct {
	contract.ImportedStep
	groups []string // what selects it, beside its phase
	needs  []string // the keys that the file puts before it
	parent *item    // it comes after its children, who wait for what it needs
	// omitted is why it does not become a step. Others may still name it.
	omitted string
}

func itemAt(line int) *item { return &item{ImportedStep: contract.ImportedStep{Line: line}} }

func (it *item) name() string { return strings.TrimSpace(it.Key + " " + excerpt(it.Title)) }

// reader gathers one file's plan.
type reader struct {
	Options
	Plan
	items []*item
	// selected says that the format has used Select itself.
	selected bool
	// part is the whole name of what Select has chosen, unless that is the default.
	part string
}

// Parse reads a plan from text that [textfile] has decoded.
func Parse(text string, opts Options) (Plan, error) {
	r := &reader{Options: opts}
	text, r.Title = withoutFrontMatter(unfenced(text))
	read := r.markdown
	if jsonStart(text) >= 0 {
		read = r.json
	}
	if err := r.unmerged(text); err != nil {
		return Plan{}, err
	}
	if err := read(text); err != nil {
		return Plan{}, err
	}
	if err := r.finish(); err != nil {
		return Plan{}, err
	}
	return r.Plan, nil
}

func (r *reader) broken(line int, format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "%s:%d: %s; nothing was imported", r.Name, line, fmt.Sprintf(format, args...)).
		Try("correct the file, and import it again")
}

func (r *reader) unknown() error {
	return fault.New(fault.Usage, "%s:1: this is not a plan that stepseal knows; nothing was imported", r.Name).
		Try("import a Markdown checklist, a note with Done, Now and Next, a feature_list.json, a prd.json, Task Master's tasks.json or beads' issues.jsonl")
}

func (r *reader) skip(line int, format string, args ...any) {
	r.Skipped = append(r.Skipped, view.Omission{Line: line, What: fmt.Sprintf(format, args...)})
}

// unmerged refuses a file that holds both sides of a merge.
func (r *reader) unmerged(text string) error {
	if at := strings.Index("\n"+text, "\n<<<<<<< "); at >= 0 && strings.Contains(text[at:], "\n>>>>>>> ") {
		return r.broken(1+strings.Count(text[:at], "\n"), "the file has a merge conflict")
	}
	return nil
}

func (r *reader) finish() error {
	if err := r.choose(); err != nil {
		return err
	}
	var kept []*item
	for _, it := range r.items {
		if r.SkipDone && it.Status == contract.Claimed {
			it.omitted = cmp.Or(it.omitted, "it is marked as done")
		}
		switch it.omitted {
		case "":
			kept = append(kept, it)
		case unselected:
		default:
			r.skip(it.Line, "%s: %s", it.name(), it.omitted)
		}
	}
	switch {
	case len(kept) > contract.MaxSteps:
		return r.broken(kept[contract.MaxSteps].Line, "the plan is over the limit of 5,000 steps").Try("import a part of it, with --select or --skip-done")
	case len(kept)+len(r.Notes)+len(r.Requirements) == 0 && r.Objective == "":
		return r.broken(1, "the plan has no step left to import").Try("add one to the file")
	}
	if err := r.order(kept); err != nil {
		return err
	}
	for _, it := range kept {
		unfinished := func(place int) bool { return kept[place].Status != contract.Claimed }
		if it.Status == contract.Active && slices.ContainsFunc(it.After, unfinished) {
			it.Status = contract.Pending // The work in hand is in those that come before it.
		}
		if err := r.take(it); err != nil {
			return err
		}
	}
	r.Source = r.Name
	r.Title = excerptTo(cmp.Or(r.Title, titleFor(r.Name)), 200)
	if r.part != "" {
		r.Source, r.Title = r.Name+"#"+fold(r.part), r.Title+": "+excerptTo(r.part, 200)
	}
	r.Objective = cmp.Or(r.Objective, "Carry out the plan in "+r.Name+".")
	slices.SortStableFunc(r.Skipped, func(a, b view.Omission) int { return a.Line - b.Line })
	return nil
}

func (r *reader) take(it *item) error {
	if len(it.Title) > contract.MaxText {
		return r.broken(it.Line, "a step's title is over the limit of 64 KiB")
	}
	it.Detail = strings.TrimSpace(it.Detail)
	if len(it.Detail) > maxDetail {
		it.Detail = excerptTo(it.Detail, maxDetail) + "\nThe rest is in " + r.Name + "."
		r.skip(it.Line, "%s: its description after 4,000 bytes", it.name())
	}
	it.Phase, it.Checks = excerptTo(it.Phase, 200), r.validChecks(it)
	r.Steps = append(r.Steps, it.ImportedStep)
	return nil
}

const unselected = "not selected"

// choose leaves out all but the part that Select names: by its whole name, or
// else by words that only one part's name has.
func (r *reader) choose() error {
	if r.Select == "" || r.selected {
		return nil
	}
	var names []string
	seen := map[string]bool{"": true}
	for _, it := range r.items {
		it.groups = append(it.groups, it.Phase)
		for _, name := range it.groups {
			if !seen[fold(name)] {
				seen[fold(name)] = true
				names = append(names, name)
			}
		}
	}
	name, err := r.pick(names)
	if err != nil {
		return err
	}
	r.part = name
	var others []*item
	for _, it := range r.items {
		if !slices.ContainsFunc(it.groups, func(group string) bool { return fold(group) == fold(name) }) {
			it.omitted, others = unselected, append(others, it)
		}
	}
	if len(others) > 0 {
		r.skip(others[0].Line, "%s outside %q", contract.Count(len(others), "step"), name)
	}
	return nil
}

func (r *reader) pick(names []string) (string, error) {
	var near []string
	for _, name := range names {
		if fold(name) == fold(r.Select) {
			return name, nil
		}
		if strings.Contains(" "+fold(name)+" ", " "+fold(r.Select)+" ") {
			near = append(near, name)
		}
	}
	switch {
	case len(near) == 1:
		return near[0], nil
	case len(near) > 1:
		return "", fault.New(fault.Usage, "%q names several parts of %s; nothing was imported", r.Select, r.Name).Try("--select one of %s", quoted(near))
	case len(names) == 0:
		return "", fault.New(fault.Usage, "%s has no tags, epics or phases; nothing was imported", r.Name).Try("leave out --select")
	}
	return "", fault.New(fault.NotFound, "%s has no part named %q; nothing was imported", r.Name, r.Select).Try("--select one of %s", quoted(names))
}

// titleFor names a plan by its folder, if its file's name says little.
func titleFor(name string) string {
	dir := path.Base(path.Dir(name))
	if strings.EqualFold(path.Base(name), "tasks.md") && dir != "." && dir != "/" {
		return dir
	}
	return path.Base(name)
}

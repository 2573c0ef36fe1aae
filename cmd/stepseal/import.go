package main

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func importCommand(a *app) *cobra.Command {
	var params api.ImportParams
	cmd := newCommand("import FILE", "Make a task from a plan file, or bring one up to date")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		params.File = contract.Path(file)
		if params.DryRun {
			a.options.Key = "" // A dry run must leave the key unused for the real import.
		}
		return callAndPrint(cmd.Context(), a, api.Import, params, writeImportResult)
	}
	cmd.Long = cmd.Short + `.

FILE is a plan in Markdown, a handoff note, a feature_list.json, a prd.json,
Task Master's tasks.json or beads' issues.jsonl. It is never changed. What it
marks as done becomes a claim, and its commands wait in the inbox. With --task
the steps go into that task.

In Markdown the steps may be checkboxes, headings, a list, a table, to-dos in
the front matter or <task> tags. If a file can be read in several ways, the
output names the others, and --select chooses one.`
	cmd.Example = `  stepseal import specs/001-login/tasks.md --dry-run
  stepseal import .taskmaster/tasks/tasks.json --select feature-auth
  stepseal import PLAN.md --select by-headings`
	cmd.Flags().StringVar(&params.Select, "select", "", "import only the tag, epic or phase of this `name`, or use the reading of this name")
	cmd.Flags().BoolVar(&params.SkipDone, "skip-done", false, "leave out what the file marks as done")
	cmd.Flags().BoolVar(&params.New, "new", false, "begin a task even if one has imported this file")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would be imported, and change nothing")
	return withWriteFlags(a, cmd)
}

func writeImportResult(p *page, im view.Imported) {
	verb := "Imported"
	into := "task " + im.ID.String()
	if im.DryRun {
		verb = "Would import"
	}
	if im.DryRun && im.New {
		into = "a new task"
	}
	if im.Unread != "" {
		p.line("%s", im.Unread)
	}
	for _, warning := range im.Warnings {
		p.line("Warning: %s", warning)
	}
	if im.Unchanged {
		p.line("Task %s is up to date with %s.", im.ID, im.Source)
	} else {
		p.line("%s %s (%s) into %s, %s: %s.", verb, im.Source, im.Format, into, im.Title, im.StepCounts())
	}
	claims := writeImportedSteps(p, &im)

	var skipped, notes, waiting []string
	for _, s := range im.Skipped {
		skipped = append(skipped, s.String())
	}
	for _, n := range im.Notes {
		if im.DryRun && n.Status != contract.NoteResolved {
			notes = append(notes, string(n.Kind)+": "+n.Text)
		}
	}
	for _, it := range im.Inbox {
		if it.Status == contract.ItemOpen {
			waiting = append(waiting, textIf(!im.DryRun, it.ID.String()+" ")+string(it.Kind)+": "+it.Summary)
		}
	}
	if im.DryRun {
		p.section("Requirements", requirementLines(im.Requirements))
		p.section("Constraints", im.Constraints)
	}
	p.section("Notes", notes)
	p.section("Skipped", skipped)
	p.section("Other ways to read it", otherReadingLines(&im))
	p.section("Waiting for you, in `stepseal inbox`", waiting)

	p.line("")
	if len(im.Kept) > 0 {
		p.line("No longer in the file, but kept for the work done here: %s.", contract.Join(im.Kept))
	}
	if claims > 0 {
		p.line("What the file marks as done is only claimed (%s). `stepseal step verify` or `step confirm` seals it.",
			contract.Count(claims, "step"))
	}
	if im.DryRun {
		p.line("Nothing was changed.")
	} else {
		p.line("Next: %s", im.Next)
	}
}

func requirementLines(requirements []contract.Requirement) []string {
	var lines []string
	for _, r := range requirements {
		if r.Status != contract.RequirementDropped {
			lines = append(lines, r.ID.String()+" "+r.Text+textIf(!strings.Contains(r.Text, r.Check), "; check "+view.CodeSpan(r.Check)))
		}
	}
	return lines
}

func otherReadingLines(im *view.Imported) []string {
	var lines []string
	for _, reading := range im.Readings {
		if reading.Name != im.Reading {
			lines = append(lines, "--select "+reading.Name+": "+reading.String())
		}
	}
	return lines
}

// writeImportedSteps lists the steps that the import added, changed or dropped, and returns how many of
// them are claimed. A dry run lists all of them, and a real import only the first few.
func writeImportedSteps(p *page, im *view.Imported) (claims int) {
	const maxListed = 20
	touched := map[contract.StepID]bool{}
	for _, id := range slices.Concat(im.Added, im.Changed, im.Dropped) {
		touched[id] = true
	}
	listed := 0
	for _, s := range im.Steps {
		if !touched[s.ID] {
			continue
		}
		if s.Status == contract.Claimed {
			claims++
		}
		listed++
		if im.DryRun || listed <= maxListed {
			checks := textIf(len(s.Checks) > 0, "; check "+view.CodeSpans(s.Checks))
			after := textIf(len(s.After) > 0, "; after "+contract.Join(s.After))
			p.line("  %s %s %s (%s)%s%s", s.Glyph(), s.ID, s.Title, s.Label(), checks, after)
		}
	}
	if !im.DryRun && listed > maxListed {
		p.line("  and %d more, which `stepseal task show` lists", listed-maxListed)
	}
	return claims
}

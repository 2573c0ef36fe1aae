package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func (a *app) importCommand() *cobra.Command {
	var params api.ImportParams
	cmd := verb("import FILE", "Make a task of a plan that you already have, or bring it up to date", func(ctx context.Context, args []string) error {
		file, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		params.File = contract.Path(file)
		if params.DryRun {
			a.options.Key = "" // The import itself is still to use it.
		}
		return show(ctx, a, api.Import, params, (*page).imported)
	})
	cmd.Long = `Make a task of a plan that you already have, or bring it up to date.

FILE is a Markdown checklist (spec-kit, OpenSpec or plain), a handoff note, a
feature_list.json, a prd.json, Task Master's tasks.json or beads' issues.jsonl.
It is never changed. What it marks as done becomes a claim, and its commands
wait in the inbox. With --task the steps go into that task.`
	cmd.Example = `  stepseal import specs/001-login/tasks.md --dry-run
  stepseal import .taskmaster/tasks/tasks.json --select feature-auth`
	cmd.Flags().StringVar(&params.Select, "select", "", "import only the tag, epic or phase of this `name`")
	cmd.Flags().BoolVar(&params.SkipDone, "skip-done", false, "leave out what the file marks as done")
	cmd.Flags().BoolVar(&params.New, "new", false, "begin a task even if one has imported this file")
	cmd.Flags().BoolVar(&params.DryRun, "dry-run", false, "show what would be imported, and change nothing")
	return a.writing(cmd)
}

func (p *page) imported(im view.Imported) {
	verb := "Imported"
	into := "task " + im.ID.String()
	if im.DryRun {
		verb = "Would import"
	}
	if im.DryRun && im.New {
		into = "a new task"
	}
	if im.Unchanged {
		p.line("Task %s is up to date with %s.", im.ID, im.Source)
	} else {
		p.line("%s %s (%s) into %s, %s: %s.", verb, im.Source, im.Format, into, im.Title, im.Tally())
	}
	claims := p.importedSteps(&im)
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
			waiting = append(waiting, when(!im.DryRun, it.ID.String()+" ")+string(it.Kind)+": "+it.Summary)
		}
	}
	if im.DryRun {
		p.section("Constraints", im.Constraints)
	}
	p.section("Notes", notes)
	p.section("Skipped", skipped)
	p.section("Waiting for you, in `stepseal inbox`", waiting)
	p.line("")
	if len(im.Kept) > 0 {
		p.line("No longer in the file, but kept for the work done here: %s.", contract.Join(im.Kept))
	}
	if claims > 0 {
		p.line("What the file marks as done is only claimed (%s). `stepseal step verify` or `step confirm` seals it.", contract.Count(claims, "step"))
	}
	if im.DryRun {
		p.line("Nothing was changed.")
	} else {
		p.line("Next: %s", im.Next)
	}
}

// importedSteps lists the steps that the import touched, and counts their claims.
// A preview lists them all.
func (p *page) importedSteps(im *view.Imported) (claims int) {
	const most = 20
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
		if im.DryRun || listed <= most {
			p.line("  %s %s %s (%s)%s%s", s.Glyph(), s.ID, s.Title, s.Label(),
				when(len(s.Checks) > 0, "; check "+view.Codes(s.Checks)), when(len(s.After) > 0, "; after "+contract.Join(s.After)))
		}
	}
	if !im.DryRun && listed > most {
		p.line("  and %d more, which `stepseal task show` lists", listed-most)
	}
	return claims
}

func (a *app) exportCommand() *cobra.Command {
	var format string
	cmd := verb("export", "Print the handoff, a feature_list.json or the whole contract", func(ctx context.Context, _ []string) error {
		switch format {
		case "handoff":
			text, err := call(ctx, a, api.TaskDocument, api.None{})
			if err != nil {
				return err
			}
			return a.print(exportResult{text}, func(p *page) { p.block("", text) })
		case "feature-list", "json":
			task, err := call(ctx, a, api.TaskShow, api.None{})
			if err != nil {
				return err
			}
			if format == "json" {
				return a.printJSON(task)
			}
			_, err = io.WriteString(a.stdout, plan.FeatureList(&task))
			return err
		}
		return fault.New(fault.Usage, "%q is not a format", format).Try("give --format handoff, feature-list or json")
	})
	cmd.Example = "  stepseal export --format feature-list > feature_list.json"
	cmd.Flags().StringVar(&format, "format", "handoff", "handoff, feature-list or json")
	return cmd
}

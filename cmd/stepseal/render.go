package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/view"
)

// The functions in this file write results as text. Commands show the text to people, and MCP tools show it to agents.

func writeTask(p *page, t view.Task) {
	sealed, total := t.Progress()
	p.line("%s %s", t.ID, t.Title)
	p.line("%s · version %d · %d/%d sealed · accepted checkpoint %s%s",
		t.Status, t.Version, sealed, total, t.Accepted, textIf(t.Repo != "", " · "+t.Repo))
	p.line("")
	p.block("", t.Objective)
	p.section("Constraints", slices.Concat(t.Constraints, view.RuleLines(t.Checks, t.Scope)))

	var requirements, notes [][]string
	for _, r := range t.Requirements {
		if r.Status != contract.RequirementDropped {
			check := textIf(r.Check != "", "check "+view.CodeSpan(r.Check))
			requirements = append(requirements, []string{r.ID.String(), string(r.Status), r.Text, check})
		}
	}
	for _, n := range t.Notes {
		if n.Status != contract.NoteResolved {
			kind := textIf(n.Status == contract.NoteProposed, "proposed ") + string(n.Kind)
			revalidate := textIf(n.Revalidate != "", "revalidate after "+n.Revalidate)
			notes = append(notes, []string{n.ID.String(), kind, view.NoteText(&n), revalidate})
		}
	}
	var steps, waiting []string
	for _, s := range t.Steps {
		steps = append(steps, stepLines(&s)...)
	}
	for _, it := range t.Inbox {
		if it.Status == contract.ItemOpen {
			waiting = append(waiting, fmt.Sprintf("%s %s", it.ID, it.Summary))
		}
	}

	p.section("Requirements", alignColumns(requirements))
	p.section("Steps", steps)
	p.section("Notes", alignColumns(notes))
	p.section("Waiting for a person", waiting)
	p.line("")
	p.line("Next: %s", t.Next)
}

func stepLines(s *view.Step) []string {
	lines := []string{fmt.Sprintf("%s %s %s (%s)", s.Glyph(), s.ID, s.Title, s.Label())}
	if s.Status == contract.Dropped {
		return lines
	}
	lines = append(lines, "     "+view.StepSpecText(&s.StepSpec))
	if s.Seal != nil {
		evidence := textIf(len(s.Seal.Evidence) > 0, " on evidence "+contract.Join(s.Seal.Evidence))
		lines = append(lines, fmt.Sprintf("     sealed at %s%s%s", s.Seal.Checkpoint, evidence, view.ProofAndCaveatsText(s.Seal)))
		if s.Tests != nil {
			lines = append(lines, "     tests: "+s.Tests.String())
		}
	}
	if s.Reopened != nil {
		lines = append(lines, "     "+s.Reopened.Text())
	}
	if s.FailedAttempt != nil {
		lines = append(lines, "     "+view.FailedAttemptText(s.FailedAttempt))
	}
	return lines
}

func writeChange(p *page, c view.Changed) {
	idPrefix := ""
	if c.Note != nil {
		idPrefix = c.Note.ID.String() + ", "
	} else if c.Requirement != nil {
		idPrefix = c.Requirement.ID.String() + ", "
	}
	p.line("%s (%stask %s, version %d)", c.Summary, idPrefix, c.Task.ID, c.Task.Version)
	for _, s := range c.Steps {
		for _, line := range stepLines(&s) {
			p.line("%s", line)
		}
	}
	writeLessonCandidates(p, &c.Task)
	if c.Task.Suggested != "" {
		p.line("To require the project's tests before the task is done:")
		p.line("  stepseal requirement add 'The tests pass' --check %s", shell.Quote(c.Task.Suggested))
	}
}

var outcomeGlyphs = map[view.Outcome]string{
	view.Sealed: "✓", view.Failed: "✗", view.Inconclusive: "?", view.Waiting: "…", view.Running: "…",
}

func writeVerdict(p *page, v view.Verdict) {
	glyph := outcomeGlyphs[v.Outcome]
	if v.Task != nil && v.Task.EndedUnverified() {
		glyph = "■"
	}
	p.line("%s %s", glyph, v.Summary)
	p.block("  | ", v.Output)
	if v.Outcome == view.Sealed && v.Step != nil && v.Step.Proof != "" {
		p.line("proof: %s", v.Step.ProofText())
	}
	for _, remark := range v.Remarks {
		p.line("note: %s", remark)
	}
	if v.Task != nil {
		writeLessonCandidates(p, v.Task)
	}
	if v.Hint != "" {
		p.line("hint: %s", v.Hint)
	}
	if v.Step != nil && (v.Outcome == view.Sealed || v.Outcome == view.Waiting) {
		p.line("Next: %s", v.Next)
	}
}

func writeDrift(p *page, d view.Drift) {
	p.line("Drift since %s, taken %s:%s",
		d.Checkpoint, view.Ago(d.CheckpointAt, time.Now()), textIf(len(d.Files) == 0, " no file has changed."))
	for _, line := range fileLines(d.Files) {
		p.line("  %s", line)
	}
	if d.Accepted != d.Checkpoint {
		p.section(fmt.Sprintf("Unverified, since %s:", d.Accepted), fileLines(d.Unverified))
	}

	remarks := d.Notices()
	if d.HeadChanged && !d.HeadRewritten && !d.BranchChanged {
		remarks = append(remarks, "HEAD has moved")
	}
	if len(d.Stale) > 0 {
		remarks = append(remarks, "stale steps: "+contract.Join(d.Stale))
	}
	for _, r := range d.Revalidate {
		remarks = append(remarks, fmt.Sprintf("decision %s needs revalidating: %s", r.Note, r.Reason))
	}
	if len(d.Skipped) > 0 {
		remarks = append(remarks, "not in checkpoints: "+view.SkippedText(d.Skipped))
	}
	p.section("Also:", remarks)
}

func fileLines(files []view.File) []string {
	var rows [][]string
	for _, f := range files {
		lineCounts := fmt.Sprintf("+%d -%d", f.Added, f.Removed)
		rows = append(rows, []string{f.Letter() + " " + f.Name(), lineCounts, textIf(!f.InScope, "out of scope")})
	}
	return alignColumns(rows)
}

func writeCheckpoint(p *page, cp contract.Checkpoint) {
	p.line("Took checkpoint %s, at %s.", cp.ID, cp.Ref)
	if len(cp.Skipped) > 0 {
		p.line("Left out: %s. To keep one, `git add` it.", view.SkippedText(cp.Skipped))
	}
}

func writeHandoff(p *page, h view.Handoff) {
	p.line("Ticket %s hands task %s to %s, at checkpoint %s. Nothing was started.", h.ID, h.Task, h.Target, h.Checkpoint)
	p.line("Packet: %s", h.Path)
}

func writeInboxItem(p *page, it view.Item) {
	p.line("%s  %s  %s (task %s, from %s)", it.ID, it.Kind, it.Summary, it.Task, it.By)
	for _, detail := range it.Details {
		p.line("    %s", detail)
	}
}

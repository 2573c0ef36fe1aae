package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// ReportLine is one line of a report, before it is wrapped. Its text has yet to be made safe for a terminal.
type ReportLine struct {
	Depth int // 0 for a heading, 1 for an entry under it, and 2 for a detail of the entry
	Text  string
}

// Headline says how a run ended, or that it has not.
func (r *Rounds) Headline() string {
	switch r.State {
	case RunDone:
		return "The run is done: " + r.Summary
	case RunHeld:
		return "The run waits for you: " + r.Summary
	case RunStopped:
		if rest, ok := strings.CutPrefix(r.Summary, "the run "); ok {
			return "The run " + rest
		}
		return "The run stopped: " + r.Summary
	}
	return "The run is under way"
}

// Lines returns the report as text, with what matters most first. The first line is the headline.
func (r *RunReport) Lines(now time.Time) []ReportLine {
	lines := []ReportLine{{Text: r.Headline()}, {Depth: 1, Text: r.totalsText(now)}}
	if r.Spend.Estimate > 0 {
		text := fmt.Sprintf("The total includes an estimate for %s of unknown cost.", contract.Count(r.Spend.Unknown, "turn"))
		lines = append(lines, ReportLine{Depth: 1, Text: text})
	}
	if overhead := r.spendOutsideSteps(); overhead.Dollars > 0 || overhead.Unknown > 0 {
		lines = append(lines, ReportLine{Depth: 1, Text: "Planning and testing the routes: " + overhead.String()})
	}
	if r.Next != "" {
		lines = append(lines, ReportLine{Depth: 1, Text: "Next: " + CodeSpan(r.Next)})
	}
	addSection := func(heading string, entries []ReportLine) {
		if len(entries) > 0 {
			lines = append(lines, ReportLine{}, ReportLine{Text: heading})
			lines = append(lines, entries...)
		}
	}
	addSection("Waiting for you", r.waitingLines())
	addSection("Steps", r.stepLines(now))
	addSection("Requirements", r.requirementLines())
	addSection("Lessons, offered when the task ends", r.lessonLines())
	return lines
}

func (r *RunReport) totalsText(now time.Time) string {
	sealed := 0
	for _, step := range r.Steps {
		if step.Status == contract.Verified {
			sealed++
		}
	}
	return fmt.Sprintf("%s %s · %d of %s sealed · from %s, for %s · %s", r.Task, r.Title, sealed, contract.Count(len(r.Steps), "step"),
		r.Started.In(now.Location()).Format("Jan 2 15:04"), Elapsed(r.Started, r.Ended, now), r.SpendText())
}

func (r *Rounds) spendOutsideSteps() contract.Spend {
	var spend contract.Spend
	for _, round := range r.Rounds {
		if round.Step == 0 {
			spend = spend.Plus(round.Spend)
		}
	}
	return spend
}

func (r *RunReport) waitingLines() []ReportLine {
	var lines []ReportLine
	for _, item := range r.Waiting {
		lines = append(lines, ReportLine{Depth: 1, Text: item.ID.String() + " " + item.Summary})
		if len(item.Globs) > 0 {
			lines = append(lines, ReportLine{Depth: 2, Text: "it asks to change " + CodeSpans(item.Globs)})
		}
	}
	return lines
}

func (r *RunReport) stepLines(now time.Time) []ReportLine {
	var lines []ReportLine
	for _, step := range r.Steps {
		lines = append(lines, ReportLine{Depth: 1, Text: step.heading()})
		for _, detail := range step.details(now) {
			lines = append(lines, ReportLine{Depth: 2, Text: detail})
		}
	}
	return lines
}

func (s *StepReport) heading() string {
	state := s.Label()
	if len(s.HeldBy) > 0 {
		state = "waits for you in " + contract.Join(s.HeldBy)
	}
	parts := []string{fmt.Sprintf("%s %s %s", s.Glyph(), s.ID, s.Title), state}
	failed := 0
	for _, round := range s.Rounds {
		if round.Outcome == contract.RoundRejected {
			failed++
		}
	}
	switch {
	case len(s.Rounds) == 0 && len(s.WaitsFor) > 0:
		parts = append(parts, "comes after "+contract.Join(s.WaitsFor))
	case len(s.Rounds) == 0:
		parts = append(parts, "no round in this run")
	case failed > 0:
		parts = append(parts, contract.Count(len(s.Rounds), "round")+", "+contract.Count(failed, "failed attempt"), s.Spend.String())
	default:
		parts = append(parts, contract.Count(len(s.Rounds), "round"), s.Spend.String())
	}
	return strings.Join(parts, " · ")
}

func (s *StepReport) details(now time.Time) []string {
	var details []string
	if s.Proof != "" {
		details = append(details, "proof: "+s.ProofText())
	}
	for _, caveat := range s.Caveats {
		details = append(details, "caveat: "+caveat)
	}
	for _, round := range s.Rounds {
		ending := string(round.Outcome) + ": " + round.Reason
		switch round.Outcome {
		case "":
			ending = cmp.Or(round.Doing, "under way")
		case contract.RoundSealed:
			checkpoint, _, _ := strings.Cut(round.Reason, ";") // The rest repeats the proof and the caveats.
			ending = "sealed " + checkpoint
		}
		details = append(details, fmt.Sprintf("%s by %s (%s) %s", round.Ticket, round.Route, Elapsed(round.Started, round.Ended, now), ending))
		if round.Said != "" && !strings.Contains(round.Reason, round.Said) {
			details = append(details, "the agent said: "+round.Said)
		}
	}
	if s.IsUnfinished() && s.FailedAttempt != nil && s.FailedAttempt.Evidence != 0 {
		details = append(details, fmt.Sprintf("the check's output: `stepseal evidence %s`", s.FailedAttempt.Evidence))
	}
	return details
}

func (r *RunReport) requirementLines() []ReportLine {
	var lines []ReportLine
	for _, requirement := range r.Requirements {
		result := "not tried"
		switch {
		case requirement.Outcome == contract.Pass:
			result = "passed"
		case requirement.Outcome == contract.Fail:
			result = fmt.Sprintf("failed (`stepseal evidence %s`)", requirement.Evidence)
		case requirement.Outcome == contract.Inconclusive:
			result = fmt.Sprintf("could not run (`stepseal evidence %s`)", requirement.Evidence)
		case requirement.Status == contract.RequirementConfirmed:
			result = "confirmed"
		case requirement.Check == "":
			result = "has no check, so it is for you to confirm"
		}
		lines = append(lines, ReportLine{Depth: 1, Text: fmt.Sprintf("%s %s · %s", requirement.ID, requirement.Text, result)})
	}
	return lines
}

func (r *RunReport) lessonLines() []ReportLine {
	var lines []ReportLine
	for _, lesson := range r.Lessons {
		lines = append(lines, ReportLine{Depth: 1, Text: lesson.Text}, ReportLine{Depth: 2, Text: "why: " + lesson.Why})
	}
	return lines
}

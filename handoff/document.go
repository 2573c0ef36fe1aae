package handoff

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// Marker is the first line of every handoff.md that stepseal writes. A file
// without it belongs to someone else, and must not be overwritten.
const Marker = "<!-- Written by stepseal, which rewrites it after every change. Edits are lost. -->"

const (
	// documentBudget is the size of the long form.
	documentBudget = 40_000
	// storedBudget is the size of the copy that is kept with each checkpoint.
	storedBudget = 10_000
	// maxPastedBytes keeps a pasted log from burying what people wrote.
	maxPastedBytes = 1500

	documentCutNotice = "\nLong parts are cut short: %s is missing. `stepseal recall --id ID` has an entry whole, " +
		"and `stepseal task show` and `stepseal drift` have the rest.\n"
)

// htmlTag matches the start of an HTML tag or comment. Document escapes these, so
// that a task's text cannot inject HTML into rendered Markdown.
var htmlTag = lazy.Regexp(`<([A-Za-z/!?])`)

// Document returns the text of handoff.md. It is the long form of the packet, in the order
// that suits a person who is new to the task.
func Document(s State) string { return s.document(documentBudget) }

// StoredDocument returns a shorter handoff.md, to be kept with a checkpoint. A task may have thousands.
func StoredDocument(s State) string { return s.document(storedBudget) }

func (s *State) document(budget int) string {
	u := s.usersHalf()
	title := truncateMiddle(oneLine(s.Task.Title), maxPhraseBytes)
	if u.isObjectiveStruck {
		title = "task " + s.Task.ID.String()
	}
	sealed, total := s.Task.Progress()
	head := fmt.Sprintf("# Handoff: %s\n\nTask %s, version %d, %s. %d of %d steps sealed. Latest checkpoint %s.\n",
		title, s.Task.ID, s.Task.Version, s.Task.Status, sealed, total, s.Drift.Checkpoint)

	goal := s.objective(u)
	goal.title = "Goal"
	now := section{title: "Now", entries: topLines(digest.Statement, keepFirst, s.inProgress()), share: 6, rest: restInDrift}
	risks := s.risksSection("Risk")
	risks.entries = append(lines(digest.Decision, s.workspaceNotices()...), risks.entries...)
	sections := slices.Concat(
		[]section{
			goal,
			{title: "Goal", entries: lines(digest.Rule, s.requirements()...), share: 4, rest: restInTask},
			u.messageSection(),
		},
		u.sections(s.digest(), false),
		[]section{
			orPlaceholder(s.sealedSection("Done"), "Nothing is verified yet."),
			orPlaceholder(now, "Nothing is in progress, and no work is unverified."),
			s.nextSection("Next", u),
			s.stepsSection("Next"),
			orPlaceholder(risks, "None recorded."),
			{title: "Constraints", entries: lines(digest.Standing, s.constraints()...), share: 10, rest: restInTask},
			s.decisionsSection(),
			s.failuresSection("Do not retry"),
			s.commitsSection(),
		},
		s.claims(),
	)
	text, _ := page{budget: budget - len(Marker) - len(head), notice: documentCutNotice, maxNoise: maxPastedBytes}.fit(sections)
	return Marker + "\n" + htmlTag().ReplaceAllString(head+text, "&lt;$1")
}

// inProgress lists the current step and the files that changed since the last seal.
func (s *State) inProgress() []string {
	var entries []string
	if step := s.Task.StartedStep(); step != nil {
		entries = append(entries, bullet("%s %s (%s)", step.ID, step.Title, step.Status))
	}
	if files := s.changedFiles(); len(files) > 0 {
		entries = append(entries, bullet("%s:", s.changesTitle()))
		for _, file := range files {
			entries = append(entries, "  "+file)
		}
	}
	return entries
}

func orPlaceholder(s section, placeholder string) section {
	if len(s.entries) == 0 {
		s.entries = lines(digest.Vital, placeholder)
	}
	return s
}

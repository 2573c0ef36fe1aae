package handoff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Marker is the first line of every handoff.md that stepseal writes. A file
// without it belongs to someone else, and must not be overwritten.
const Marker = "<!-- Written by stepseal, which rewrites it after every change. Edits are lost. -->"

// maxSectionBytes keeps handoff.md readable in a minute, however large the task.
const maxSectionBytes = 3000

// htmlTag matches the start of an HTML tag or comment. Document escapes these, so
// that a task's text cannot inject HTML into rendered Markdown.
var htmlTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([A-Za-z/!?])`) })

// Document returns the text of handoff.md, for a person who is new to the task.
func Document(s State) string {
	sealed, total := s.Task.Progress()
	var b strings.Builder
	fmt.Fprintf(&b, "# Handoff: %s\n\nTask %s, version %d, %s. %d of %d steps sealed. Latest checkpoint %s.\n",
		truncateMiddle(oneLine(s.Task.Title), maxPhraseBytes), s.Task.ID, s.Task.Version, s.Task.Status, sealed, total, s.Drift.Checkpoint)

	sections := []section{
		{title: "Goal", entries: slices.Concat([]string{quote(s.Task.Objective) + "\n"}, s.requirements())},
		{title: "What the user said (later wins)", entries: s.prompts(), keep: keepEnds},
		{title: "Done", entries: orPlaceholder(s.sealedSteps(), "Nothing is verified yet."), keep: keepLast},
		{title: "Now", entries: orPlaceholder(s.inProgress(), "Nothing is in progress, and no work is unverified.")},
		{title: "Next", entries: slices.Concat([]string{oneLine(s.Task.Next) + "\n"}, s.unsealedSteps())},
		{title: "Risk", entries: orPlaceholder(slices.Concat(s.workspaceNotices(), s.risks(), s.inbox()), "None recorded.")},
		{title: "Constraints", entries: s.constraints()},
		{title: "Decisions", entries: s.decisions(), keep: keepLast},
		{title: "Do not retry", entries: s.failures()},
		{title: "Claims (an agent's word, not verified)", entries: s.claims()},
	}
	wasCut := false
	for _, sec := range sections {
		text := sec.render(maxSectionBytes)
		wasCut = wasCut || len(text) < sec.fullSize()
		if text != "" {
			b.WriteString(strings.TrimRight(text, "\n") + "\n")
		}
	}
	if wasCut {
		b.WriteString("\nLong parts are cut short. `stepseal task show` and `stepseal drift` have them whole.\n")
	}
	return Marker + "\n" + htmlTag().ReplaceAllString(b.String(), "&lt;$1")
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

func orPlaceholder(entries []string, placeholder string) []string {
	if len(entries) == 0 {
		return []string{placeholder}
	}
	return entries
}

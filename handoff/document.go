package handoff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Marker opens every handoff.md that stepseal writes. A file without it is
// someone else's.
const Marker = "<!-- Written by stepseal, which rewrites it after every change. Edits are lost. -->"

// sectionRoom keeps handoff.md readable in a minute, however large the task.
const sectionRoom = 3000

var htmlTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([A-Za-z/!?])`) })

// Document writes handoff.md, for a person who comes to the task cold.
func Document(s State) string {
	sealed, total := s.Task.Progress()
	var b strings.Builder
	fmt.Fprintf(&b, "# Handoff: %s\n\nTask %s, version %d, %s. %d of %d steps sealed. Latest checkpoint %s.\n",
		clip(line(s.Task.Title), 200), s.Task.ID, s.Task.Version, s.Task.Status, sealed, total, s.Drift.Checkpoint)

	cut := false
	for _, sec := range []section{
		{title: "Goal", entries: slices.Concat([]string{quote(s.Task.Objective) + "\n"}, s.requirements())},
		{title: "What the user said (later wins)", entries: s.prompts(), keep: keepEnds},
		{title: "Done", entries: or(s.verified(), "Nothing is verified yet."), keep: keepLast},
		{title: "Now", entries: or(s.now(), "Nothing is in progress, and no work is unverified.")},
		{title: "Next", entries: slices.Concat([]string{line(s.Task.Next) + "\n"}, s.open())},
		{title: "Risk", entries: or(slices.Concat(s.workspace(), s.risks(), s.inbox()), "None recorded.")},
		{title: "Constraints", entries: s.constraints()},
		{title: "Decisions", entries: s.decisions(), keep: keepLast},
		{title: "Do not retry", entries: s.failures()},
		{title: "Claims (an agent's word, not verified)", entries: s.claims()},
	} {
		text := sec.render(sectionRoom)
		cut = cut || len(text) < sec.need()
		if text != "" {
			b.WriteString(strings.TrimRight(text, "\n") + "\n")
		}
	}
	if cut {
		b.WriteString("\nLong parts are cut short. `stepseal task show` and `stepseal drift` have them whole.\n")
	}
	return Marker + "\n" + htmlTag().ReplaceAllString(b.String(), "&lt;$1")
}

// now is the step in hand and the work that no seal covers.
func (s *State) now() []string {
	var entries []string
	if step := s.Task.Current(); step != nil {
		entries = append(entries, bullet("%s %s (%s)", step.ID, step.Title, step.Status))
	}
	if files := s.files(); len(files) > 0 {
		entries = append(entries, bullet("%s:", s.changesTitle()))
		for _, file := range files {
			entries = append(entries, "  "+file)
		}
	}
	return entries
}

func or(entries []string, otherwise string) []string {
	if len(entries) == 0 {
		return []string{otherwise}
	}
	return entries
}

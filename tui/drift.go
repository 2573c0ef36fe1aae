package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// driftSection is the sidebar's list of changed files.
func (m *model) driftSection(cols int) section {
	drift := m.board.Drift
	if drift == nil {
		return section{title: "Drift", head: []string{muted.render("Not measured yet.")}}
	}
	s := section{
		title: "Drift since " + formatTime(drift.CheckpointAt, m.now()),
		count: len(m.board.files),
		item:  func(i int, _ bool) []string { return []string{fileLine(&m.board.files[i], cols)} },
	}

	warn := func(text string) {
		s.head = append(s.head, hangIndent(warning.render("! "), wrapAtMost(text, cols-2, 2))...)
	}
	for _, notice := range drift.Notices() {
		warn(notice)
	}
	for _, r := range drift.Revalidate {
		warn(fmt.Sprintf("revisit %s: %s", r.Note, r.Reason))
	}
	for i := range m.board.Overlaps {
		warn(overlapText(&m.board.Overlaps[i]))
	}
	if s.count == 0 {
		s.head = append(s.head, muted.render("No changes."))
	}

	if s.count > len(drift.Files) {
		s.divider = muted.render("Earlier, and still unverified:")
		s.dividerIndex = len(drift.Files)
	} else if len(drift.Unverified) > 0 {
		files := contract.Count(len(drift.Unverified), "file")
		s.head = append(s.head, muted.render(files+" unverified"))
	}
	return s
}

func fileLine(file *view.File, cols int) string {
	mark := file.Letter()
	note := lineCounts(file)
	switch {
	case !file.InScope:
		mark = warning.render("!")
		note = warning.render("out of scope")
	case mark == "A":
		mark = good.render(mark)
	case mark == "D":
		mark = bad.render(mark)
	}
	nameCols := cols - width(note) - len("A  ") // The mark, and a space on each side of the name.
	return justify(mark+" "+truncateLeft(redact.Line(file.Name()), nameCols), note, cols)
}

func lineCounts(f *view.File) string {
	var parts []string
	if f.Added > 0 {
		parts = append(parts, good.render(fmt.Sprintf("+%d", f.Added)))
	}
	if f.Removed > 0 {
		parts = append(parts, bad.render(fmt.Sprintf("−%d", f.Removed)))
	}
	return strings.Join(parts, " ")
}

// openFileDiff shows a file's changes since the latest checkpoint. For an earlier, unverified
// change, it compares with the accepted checkpoint instead.
func (m *model) openFileDiff(file *view.File) {
	drift := m.board.Drift
	params := api.DiffParams{From: drift.Checkpoint, Paths: []contract.Path{file.Path}}
	title := fmt.Sprintf("%s since %s", file.Path, formatTime(drift.CheckpointAt, m.now()))
	if !slices.Contains(drift.Files, *file) {
		title = file.Path.String() + ", unverified"
		params.From = drift.Accepted
	}
	if file.From != "" {
		params.Paths = append(params.Paths, file.From)
	}
	m.openDiff(title, params)
}

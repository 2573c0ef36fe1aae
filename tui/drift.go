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

func (m *model) driftSection(w int) section {
	d := m.board.Drift
	if d == nil {
		return section{title: "Drift", head: []string{muted.of("Not measured yet.")}}
	}
	s := section{
		title: fmt.Sprintf("Drift since %s · %s", d.Checkpoint, clock(d.CheckpointAt, m.now())),
		count: len(m.board.files),
		item:  func(i int, _ bool) []string { return []string{fileLine(&m.board.files[i], w)} },
	}
	warn := func(text string) { s.head = append(s.head, hang(warning.of("! "), brief(text, w-2, 2))...) }
	for _, notice := range d.Notices() {
		warn(notice)
	}
	for _, r := range d.Revalidate {
		warn(fmt.Sprintf("revisit %s: %s", r.Note, r.Reason))
	}
	if len(d.Files) == 0 {
		s.head = append(s.head, muted.of("No changes."))
	}
	if s.count > len(d.Files) {
		s.divider, s.split = muted.of("Earlier, unverified since "+d.Accepted.String()+":"), len(d.Files)
	} else if n := len(d.Unverified); n > 0 {
		s.head = append(s.head, muted.of(fmt.Sprintf("%s unverified since %s", contract.Count(n, "file"), d.Accepted)))
	}
	return s
}

func fileLine(f *view.File, w int) string {
	mark := map[string]role{"A": good, "D": bad}[f.Letter()].of(f.Letter())
	note := lineCounts(f)
	if !f.InScope {
		mark = warning.of("!")
		note = warning.of("out of scope")
	}
	return spread(mark+" "+clipLeft(redact.Line(f.Name()), w-width(note)-3), note, w)
}

func lineCounts(f *view.File) string {
	var parts []string
	if f.Added > 0 {
		parts = append(parts, good.of(fmt.Sprintf("+%d", f.Added)))
	}
	if f.Removed > 0 {
		parts = append(parts, bad.of(fmt.Sprintf("−%d", f.Removed)))
	}
	return strings.Join(parts, " ")
}

func (m *model) openFile(f *view.File) {
	d := m.board.Drift
	params := api.DiffParams{From: d.Checkpoint, Paths: []contract.Path{f.Path}}
	if !slices.Contains(d.Files, *f) {
		params.From = d.Accepted
	}
	if f.From != "" {
		params.Paths = append(params.Paths, f.From)
	}
	m.openDiff(fmt.Sprintf("%s since %s", f.Path, params.From), params)
}

func (m *model) openDiff(title string, params api.DiffParams) {
	ask(m, holding, "Comparing", call(api.CheckpointDiff, params), func(d view.Diff) {
		m.push(&pager{title: title, text: d.Patch, render: func(w int) []string {
			if d.Patch == "" {
				return []string{muted.of("No file differs.")}
			}
			return patchLines(d.Patch, w)
		}})
	})
}

// patchLines colours a patch. Each file's header becomes a heading.
func patchLines(patch string, w int) []string {
	var lines []string
	inHunk := false
	for _, line := range plainLines(patch) {
		r := plain
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inHunk = false
			r = strong
			line = patchHeading(line)
			if len(lines) > 0 {
				lines = append(lines, "")
			}
		case strings.HasPrefix(line, "@@"):
			inHunk = true
			r = accent
		case inHunk && strings.HasPrefix(line, "+"):
			r = good
		case inHunk && strings.HasPrefix(line, "-"):
			r = bad
		case inHunk:
		case strings.HasPrefix(line, "index "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "+++ "):
			continue
		default:
			r = muted
		}
		lines = append(lines, r.each(fold(line, w))...)
	}
	return lines
}

// patchHeading is the file's name, if the header names the same file twice.
func patchHeading(header string) string {
	names := strings.TrimPrefix(header, "diff --git ")
	half := len(names) / 2
	if name, ok := strings.CutPrefix(names[:half], "a/"); ok && names[half:] == " b/"+name {
		return name
	}
	return names
}

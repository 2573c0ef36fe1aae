package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/view"
)

// A structure is a way in which documents hold steps.
type structure struct {
	name   string // what --select takes
	format string // what the plan is then called
	what   string // the structure, in a message
}

var (
	byCheckboxes  = structure{"by-checkboxes", "checklist", "checkboxes"}
	byHeadings    = structure{"by-headings", "plan in headings", "headings"}
	byPhases      = structure{"by-phases", "plan in headings", "outer headings"}
	byList        = structure{"by-list", "plan in a list", "list"}
	byTable       = structure{"by-table", "plan in a table", "table"}
	byTitle       = structure{"by-title", "plan of one step", "section"}
	byLabels      = structure{"by-labels", "handoff note", "entries under Done, Now and Next"}
	byFrontMatter = structure{"by-front-matter", "plan with to-dos", "to-dos in the front matter"}
	byTags        = structure{"by-tags", "plan with task tags", "<task> tags"}
)

// reading is one answer to the question of where a document's steps are.
type reading struct {
	structure
	anchors series // the passages that open the steps
	// outline is the series by which the reading is judged. It is the anchors, or the phases that group them.
	outline series
	items   []*item // the steps of a structure that is outside the Markdown, and has no anchors
	note    *note   // for the reading by labels, the sections that the anchors are in

	// Ranking sets the rest.
	doc      *document
	survey   *survey
	share    float64 // the part of the document's text that its steps take up
	score    float64 // see signs.go
	isSecond bool    // A better reading has the same structure.

	knownTitles []string // the result of titles, once that has been called
}

// outlineStructure returns the structure of the outline. Items that are numbered on through
// the phases are judged by those headings.
func (r *reading) outlineStructure() structure {
	if r.structure == byList && r.outline.first().isHeading() {
		return byHeadings
	}
	return r.structure
}

// isDeclared reports whether the steps are data, such as to-dos in the front matter.
func (r *reading) isDeclared() bool { return len(r.items) > 0 }

func (r *reading) isEmpty() bool { return len(r.anchors) == 0 && len(r.items) == 0 }

func (r *reading) line() int {
	if len(r.anchors) > 0 {
		return r.anchors[0].line
	}
	return r.items[0].Line
}

func (r *reading) summary() view.Reading {
	return view.Reading{Name: r.name, What: r.what, Line: r.line(), Steps: r.stepCount()}
}

// readings returns every structure of the document that could hold its steps. Some may be nil or empty.
func (d *document) readings() []*reading {
	readings := slices.Concat(d.checkboxReadings(), d.headingReadings(), d.listReadings(), d.tableReadings())
	return append(readings, d.wholeReading(), noteReading(d))
}

// wholeReading makes one step of a small plan that does not divide its work. The step is the
// section that describes the change. It returns nil if there is no such section.
func (d *document) wholeReading() *reading {
	sections := filter(d.passages, func(p *passage) bool { return p.isHeading() && p.heading == nil && p.cue.kind != kindNext })
	work := filter(sections, func(h *passage) bool { return h.ownRole.holdsWork() && !strings.HasPrefix(h.name(), "file") })
	if len(work) == 0 {
		work = filter(sections, func(h *passage) bool { return wholeWorkRE().MatchString(h.name()) })
	}
	if len(work) == 0 {
		work = filter(sections, func(h *passage) bool { return h.ownRole.holdsWork() })
	}
	if d.title == "" || len(work) == 0 {
		return nil
	}
	return &reading{structure: byTitle, anchors: work[:1]}
}

// wholeWorkRE matches the name of a section that may describe the whole of a small plan's work.
var wholeWorkRE = lazy.Regexp(`^(?:task|description|scope|design)$`)

// titles reads a candidate on trial, to learn which steps it would import. That leaves out
// optional and cancelled ones.
func (r *reading) titles() []string {
	if r.knownTitles != nil {
		return r.knownTitles
	}
	items := slices.Concat(r.items, markdownReader{&builder{}}.readAnchors(r.doc, r).items)
	isSpare := spareAmong(items)
	for _, it := range items {
		if it.omitReason == "" && !isSpare(it) {
			r.knownTitles = append(r.knownTitles, it.Title)
		}
	}
	if r.structure == byTitle {
		r.knownTitles = []string{cleanTitle(r.doc.title)}
	}
	return r.knownTitles
}

func (r *reading) stepCount() int { return len(r.titles()) }

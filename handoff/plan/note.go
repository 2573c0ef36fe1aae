package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// section is a label of a note, and the text under it.
type section struct {
	part
	label  string
	line   int
	blocks []*block
	phase  string // the latest heading inside it
}

// outline cuts a document at its headings and labels. The first section has
// whatever comes before them.
type outline struct {
	title    string
	sections []*section
	labels   map[*block]bool // the list items that are labels
}

func outlineOf(blocks []*block, headingsOnly bool) *outline {
	o := &outline{sections: []*section{{line: 1}}, labels: map[*block]bool{}}
	level := 0
	for _, b := range blocks {
		p := other
		known := false
		if b.heading > 0 {
			p, known = partOf(b.text())
		}
		switch {
		case b.heading > 0 && !known && labelled(b.text()):
			o.scan(b)
			level = b.heading
		case b.heading == 1 && !known && len(o.sections) == 1 && o.title == "":
			o.title = b.text()
		case b.heading > level && level > 0 && !known && o.last().part != other && o.last().part != grouping:
			o.last().phase = oneLine(b.text())
		case b.heading > 0:
			o.sections = append(o.sections, &section{part: p, label: b.text(), line: b.line})
			level = b.heading
		case headingsOnly || b.box != "" || b.code || b.owner != nil && !o.labels[b.owner]:
			o.add(b)
		default:
			o.scan(b)
		}
	}
	return o
}

func (o *outline) last() *section { return o.sections[len(o.sections)-1] }

func (o *outline) add(b *block) {
	s := o.last()
	s.blocks = append(s.blocks, b)
	b.phase = s.phase
}

// scan looks for labels on each line of a block.
func (o *outline) scan(b *block) {
	var open *block // the text being gathered
	for i, whole := range b.lines {
		for _, line := range unrun(whole) {
			label, rest, ok := cutLabel(line)
			p, known := partOf(label)
			alone := rest == "" && !b.bullet
			switch {
			case known && (ok || alone), ok && alone && len(label) < 40 && o.last().part != grouping && o.last().filled():
				o.sections = append(o.sections, &section{part: p, label: label, line: b.line + i})
				o.labels[b] = true
				open = &block{line: b.line + i, lines: []string{rest}}
				o.add(open)
			case open == nil && b.bullet:
				o.add(b)
				return
			case open == nil:
				open = &block{line: b.line + i, lines: []string{line}, owner: b.owner}
				o.add(open)
			default:
				open.lines = append(open.lines, line)
			}
		}
	}
}

// isNote tells a handoff note from a checklist, which may have a heading like
// "Next steps" too, but has checkboxes under others.
func isNote(blocks []*block) bool {
	parts := map[part]bool{}
	strays := 0
	boxes := 0
	for _, s := range outlineOf(blocks, false).sections {
		if s.holdsSteps() {
			parts[s.part] = true
		}
		for _, b := range s.blocks {
			if b.box != "" {
				boxes++
				if s.part == other || s.part >= goal {
					strays++
				}
			}
		}
	}
	return len(parts) > 0 && boxes == 0 || len(parts) > 1 && strays == 0 || len(parts) == 3
}

// note reads a handoff note. own says that stepseal wrote it.
func (r *reader) note(blocks []*block, own bool) error {
	r.Format = "handoff note"
	o := outlineOf(blocks, own)
	if lead := o.sections[0]; o.title == "" && len(lead.blocks) > 0 && !lead.blocks[0].bullet {
		first := lead.blocks[0]
		o.title = strings.TrimRight(first.lines[0], ".:")
		first.lines = first.lines[1:]
	}
	r.Title = cmp.Or(titleLead().ReplaceAllString(oneLine(o.title), ""), r.Title)
	for _, s := range o.sections {
		if own && r.ownSection(s) {
			continue
		}
		r.section(s)
	}
	if own {
		r.finishOwn()
	}
	return nil
}

func (r *reader) section(s *section) {
	switch s.part {
	case done, now, next:
		r.steps(s)
	case goal:
		r.Objective = strings.TrimSpace(r.Objective + "\n" + s.text())
	case constraint:
		r.Constraints = append(r.Constraints, s.entries()...)
	case risk, decision, failure:
		kind := map[part]contract.NoteKind{risk: contract.Risk, decision: contract.Decision, failure: contract.Failure}[s.part]
		for _, text := range s.entries() {
			r.Notes = append(r.Notes, contract.NoteSpec{Kind: kind, Text: text})
		}
	default:
		r.remark(s)
	}
}

// remark keeps a section of no known kind. Its checkboxes are still steps.
func (r *reader) remark(s *section) {
	s.blocks = slices.DeleteFunc(s.blocks, func(b *block) bool { return b.box != "" && r.boxed(b) != nil })
	text := s.text()
	if isNothing(text) {
		return
	}
	if len(text) > maxDetail {
		r.skip(s.line, "the section %q after 4,000 bytes", excerpt(s.label))
	}
	if s.label != "" {
		text = s.label + ": " + text
	}
	r.Notes = append(r.Notes, contract.NoteSpec{Kind: contract.Remark, Text: excerptTo(text, maxDetail)})
}

func (r *reader) steps(s *section) {
	status := map[part]contract.StepStatus{done: contract.Claimed, now: contract.Active, next: contract.Pending}[s.part]
	listed := slices.ContainsFunc(s.blocks, func(b *block) bool { return b.bullet })
	items := map[*block]*item{}
	for _, b := range s.blocks {
		switch above := items[b.owner]; {
		case isNothing(b.text()):
		case b.box != "":
			it := r.boxed(b)
			it.parent, items[b] = above, it
			if b.box == " " && s.part == now {
				it.Status = status
			}
		case above != nil:
			above.describe(b)
			items[b] = above
		case b.bullet:
			items[b] = r.listed(b, status)
		case b.code || listed && b.line != s.line:
			r.skip(b.line, "text beside the list under %q: %s", excerpt(s.label), excerpt(b.text()))
		case s.part == now && b.line != s.line: // A paragraph about the work in hand.
			r.listed(&block{line: b.line, lines: []string{strings.TrimRight(b.text(), ".。")}}, status)
		default:
			// Commas part the items on a label's own line. In a paragraph they are prose.
			for _, title := range splitItems(oneLine(b.text()), b.line == s.line && s.part != now) {
				if !isNothing(title) {
					r.listed(&block{line: b.line, lines: []string{title}}, status)
				}
			}
		}
	}
}

// entries lists a section's list items and sentences, each with what is under it.
func (s *section) entries() []string {
	var entries []string
	listed := map[*block]bool{}
	for _, b := range s.blocks {
		switch text := oneLine(b.text()); {
		case isNothing(text):
		case listed[b.owner]:
			entries[len(entries)-1] += "; " + text
			listed[b] = true
		case b.line == s.line:
			entries = append(entries, slices.DeleteFunc(splitItems(text, false), isNothing)...)
		default:
			entries = append(entries, text)
			listed[b] = true
		}
	}
	return entries
}

func (s *section) filled() bool {
	return slices.ContainsFunc(s.blocks, func(b *block) bool { return b.text() != "" })
}

func (s *section) text() string {
	var lines []string
	for _, b := range s.blocks {
		if b.bullet && len(s.blocks) > 2 {
			lines = append(lines, "- "+b.text())
		} else if b.text() != "" {
			lines = append(lines, b.text())
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func isNothing(text string) bool {
	return strings.Trim(text, " \n-–—.*_") == "" ||
		len(text) < 30 && slices.Contains([]string{"none", "n a", "nothing", "none yet", "nothing yet", "none recorded", "tbd"}, fold(text))
}

package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
)

// likelihood says how sure it is that a structure holds a document's steps.
type likelihood int

const (
	unlikely likelihood = iota // It is read only if the user selects it.
	possible                   // It is read for want of anything better, with a warning.
	likely                     // It is where steps usually are.
	named                      // The document calls these its steps, tasks or phases.
	tracked                    // The document also records which of them are done.
	labelled                   // The document is arranged by what is done and what is next.
	declared                   // They are data, written for a program to read.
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
	likelihood likelihood
	anchors    []*passage // the passages that open the steps
	items      []*item    // the steps of a structure that is outside the Markdown, and has no anchors
	note       *note      // for the reading by labels, the sections that the anchors are in
	share      float64    // the part of the document's text that its steps take up
	steps      int        // how many steps it imports, which leaves out optional and cancelled ones
}

func (r *reading) count() int { return len(r.anchors) + len(r.items) }

func (r *reading) line() int {
	if len(r.anchors) > 0 {
		return r.anchors[0].line
	}
	return r.items[0].Line
}

func (r *reading) summary() view.Reading {
	return view.Reading{Name: r.name, What: r.what, Line: r.line(), Steps: r.steps}
}

func (r *reading) isOnlyCriteria() bool {
	return r.structure == byCheckboxes && fraction(r.anchors, isCriterion) == 1
}

// isInside reports whether most of r's steps are parts of the steps of outer.
func (r *reading) isInside(outer *reading) bool {
	inside := 0
	for _, p := range r.anchors {
		if anchorAround(outer.anchors, p) != nil {
			inside++
		}
	}
	return 2*inside > len(r.anchors)
}

// groups reports whether at least half of r's steps have steps of inner inside them.
func (r *reading) groups(inner *reading) bool {
	holders := map[*passage]bool{}
	for _, p := range inner.anchors {
		holders[anchorAround(r.anchors, p)] = true
	}
	delete(holders, nil)
	return 2*len(holders) >= len(r.anchors)
}

// anchorAround returns the anchor that contains p, or nil. The anchors must be in the
// document's order, and none inside another.
func anchorAround(anchors []*passage, p *passage) *passage {
	after, _ := slices.BinarySearchFunc(anchors, p.index+1, func(a *passage, index int) int { return cmp.Compare(a.index, index) })
	if after > 0 && anchors[after-1].contains(p) {
		return anchors[after-1]
	}
	return nil
}

// rankReadings puts the likeliest reading first, and gives each a name of its own. Of two
// that are equally likely, the earlier in the list wins.
func rankReadings(readings []*reading) []*reading {
	const maxReadings = 6
	readings = slices.DeleteFunc(readings, func(r *reading) bool { return r == nil || r.count() == 0 })
	slices.SortStableFunc(readings, func(a, b *reading) int { return cmp.Compare(b.likelihood, a.likelihood) })

	var ranked []*reading
	uses := map[string]int{}
	for _, r := range readings {
		isRepeat := func(other *reading) bool { return len(r.anchors) > 0 && slices.Equal(r.anchors, other.anchors) }
		if len(ranked) == maxReadings || slices.ContainsFunc(ranked, isRepeat) {
			continue
		}
		uses[r.name]++
		if uses[r.name] > 1 {
			r.name = fmt.Sprintf("%s-%d", r.name, uses[r.name])
		}
		ranked = append(ranked, r)
	}
	return ranked
}

// chooseReading returns the reading that the user selected, now or at the last import, or
// else the likeliest. It warns if the choice is its own and is in doubt.
func (b *builder) chooseReading(ranked []*reading) (*reading, error) {
	withName := func(name string) int {
		return slices.IndexFunc(ranked, func(r *reading) bool { return strings.EqualFold(r.name, name) })
	}
	chosen := withName(b.Select)
	if chosen >= 0 {
		b.selectApplied = true
	} else if b.LastReading != nil {
		chosen = withName(b.LastReading(b.Name))
	}
	b.readingWasGiven = chosen >= 0
	if chosen < 0 {
		if len(ranked) == 0 || ranked[0].likelihood == unlikely {
			return nil, b.noStepsError(ranked)
		}
		chosen = 0
		b.warnOfDoubt(ranked)
	} else if !b.selectApplied && ranked[0].likelihood > ranked[chosen].likelihood && ranked[chosen].likelihood <= possible {
		b.warn("It is read by its %s, as at the last import. `--select %s` reads its %s.",
			ranked[chosen].what, ranked[0].name, ranked[0].what)
	}

	for i, r := range ranked {
		if i == chosen || r.likelihood > unlikely {
			b.Readings = append(b.Readings, r.summary())
		}
	}
	b.Reading = ranked[chosen].name
	b.Format = ranked[chosen].format
	return ranked[chosen], nil
}

// restates reports whether most of r's steps have the numbering of a step of other, as the
// checkbox "Milestone 2" has that of its heading.
func (r *reading) restates(other *reading) bool {
	numbers := map[numbering]bool{}
	for _, p := range other.anchors {
		numbers[p.number] = true
	}
	return mostly(r.anchors, func(p *passage) bool { return !p.isHeading() && p.namedWork().id != "" && numbers[p.namedWork()] })
}

// noStepsError explains that no reading fits, and says what can be done about it.
func (b *builder) noStepsError(unlikelyReadings []*reading) error {
	hint := "ask your agent to read it and call `propose_steps`, or write each step like `- [ ] Title`"
	if len(unlikelyReadings) > 0 {
		first := unlikelyReadings[0]
		hint += fmt.Sprintf("; or take the %s from line %d, with --select %s", first.what, first.line(), first.name)
	}
	err := b.errorAt(1, "this is not a plan in which stepseal can find steps")
	if len(b.Skipped) > 0 {
		err = b.errorAt(b.Skipped[0].Line, "there is no step, only %s", b.Skipped[0].What)
	}
	return noSteps{err.Try("%s", hint)}
}

// noSteps is the error for a Markdown file that is sound, but that no reading fits.
type noSteps struct{ error }

func (e noSteps) Unwrap() error { return e.error }

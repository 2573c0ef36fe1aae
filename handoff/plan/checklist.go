package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

const stepID = `[A-Za-z]{1,4}-?\d+[A-Za-z]?(?:\.\d+)*|\d+(?:\.\d+)+[A-Za-z]?`

var (
	leadingID  = pattern(`^[*_\[]{0,2}(` + stepID + `|\d+\b)[*_\]]{0,2}[.:)]?[*_]{0,2}\s+(?:[-–—]\s+)?`)
	leadingTag = pattern(`^(?i:\[(?:P|TDD|US\d+[a-z]?)\]\s*)+`)
	dependsOn  = pattern(`(?i)\b(?:depends on|blocked by):?\s+((?:(?:` + stepID + `)(?:\s*(?:,|&|and|[-–])\s*)*)+)`)
	idOrRange  = pattern(`(` + stepID + `)(?:\s*[-–]\s*(` + stepID + `))?`)
	titleLead  = pattern(`(?i)^(?:tasks|handoff)\s*:\s*`)
)

// checklist makes a step of each checkbox, in the phase of the heading above it.
func (r *reader) checklist(blocks []*block) error {
	r.Format = "checklist"
	items := map[*block]*item{}
	var (
		headings [7]string
		loose    []*block
	)
	for _, b := range blocks {
		var above *item
		for o := b.owner; o != nil && above == nil; o = o.owner {
			above = items[o]
		}
		switch {
		case b.heading == 1 && headings == [7]string{} && len(items) == 0:
			r.Title = titleLead().ReplaceAllString(oneLine(b.text()), "")
			headings[0] = b.text()
		case b.heading > 0:
			headings[b.heading] = oneLine(b.text())
			clear(headings[b.heading+1:])
		case b.box != "":
			it := r.boxed(b)
			it.parent, it.Phase, it.groups, items[b] = above, cmp.Or(headings[1:]...), slices.Clone(headings[1:]), it
		case above != nil:
			above.describe(b)
		default:
			loose = append(loose, b)
		}
	}
	if len(items) == 0 {
		if len(r.Skipped) > 0 {
			return r.broken(r.Skipped[0].Line, "there is no step, only %s", r.Skipped[0].What).Try("write each step as a list item, like `- [ ] Title`")
		}
		return r.unknown()
	}
	r.skipProse(loose)
	r.identify()
	return nil
}

func (r *reader) boxed(b *block) *item {
	it := r.listed(b, contract.Pending)
	switch mark := strings.TrimSuffix(b.box, "\ufe0f"); {
	case mark == " ":
	case strings.ContainsAny(mark, "xXхХｘＸ×✓✔✅☑"):
		it.Status = contract.Claimed
	case strings.ContainsAny(mark, "/>~"):
		it.Status = contract.Active
	default:
		r.skip(b.line, "%s: its unknown mark [%s]; it is imported as pending", it.name(), mark)
	}
	return it
}

func (r *reader) listed(b *block, status contract.StepStatus) *item {
	it := itemAt(b.line)
	it.Title = oneLine(b.text())
	it.Phase = b.phase
	it.Status = status
	it.Checks = checksIn(b.text())
	if it.Title == "" {
		it.Title = "a checkbox"
		it.omitted = "it has no text"
	}
	r.items = append(r.items, it)
	return it
}

// describe adds to a step the text that stands under it.
func (it *item) describe(b *block) {
	if len(it.Detail) <= maxDetail {
		it.Detail += map[bool]string{true: "\n- ", false: "\n"}[b.bullet] + b.text()
	}
	if !b.code {
		it.Checks = append(it.Checks, checksIn(b.text())...)
	}
}

// skipProse names each run of text between two steps.
func (r *reader) skipProse(loose []*block) {
	next := 0
	for i := 0; i < len(loose); {
		first := loose[i]
		for next < len(r.items) && r.items[next].Line < first.line {
			next++
		}
		for i++; i < len(loose) && (next == len(r.items) || loose[i].line < r.items[next].Line); {
			i++
		}
		span := ""
		if last := loose[i-1].line + len(loose[i-1].lines) - 1; last > first.line {
			span = ", to line " + strconv.Itoa(last)
		}
		r.skip(first.line, "text with no checkbox%s: %s", span, excerpt(first.text()))
	}
}

// identify takes ids and tags off the titles, and reads dependencies. A title
// may just begin with a number, so ids count only if most steps have one.
func (r *reader) identify() {
	ids := make([][]string, len(r.items))
	count := 0
	for i, it := range r.items {
		if m := leadingID().FindStringSubmatch(it.Title); m != nil && (!isNumber(m[1]) || strings.ContainsAny(m[0], ".:)")) {
			ids[i] = m
			count++
		}
	}
	places := map[string]int{}
	for i, it := range r.items {
		if ids[i] != nil && 2*count > len(r.items) {
			it.Key = ids[i][1]
			it.Title = it.Title[len(ids[i][0]):]
			places[strings.ToLower(it.Key)] = i
		}
		if tags := leadingTag().FindString(it.Title); tags != it.Title {
			it.Title, it.groups = it.Title[len(tags):], append(it.groups, strings.Fields(fold(tags))...)
		}
	}
	for _, it := range r.items {
		text := it.Title + "\n" + it.Detail
		if lower := strings.ToLower(text); !strings.Contains(lower, "depends on") && !strings.Contains(lower, "blocked by") {
			continue // The pattern is slow to find nothing.
		}
		for _, list := range dependsOn().FindAllStringSubmatch(text, -1) {
			for _, m := range idOrRange().FindAllStringSubmatch(list[1], -1) {
				it.needs = append(it.needs, r.span(places, m[1], m[2])...)
			}
		}
	}
}

// span lists the ids from one to another, or just the first if there is no last.
func (r *reader) span(places map[string]int, first, last string) []string {
	from, hasFirst := places[strings.ToLower(first)]
	to, hasLast := places[strings.ToLower(last)]
	switch {
	case last == "":
		return []string{first}
	case !hasFirst || !hasLast || from > to:
		return []string{first, last}
	}
	var ids []string
	for _, it := range r.items[from : to+1] {
		if it.Key != "" {
			ids = append(ids, it.Key)
		}
	}
	return ids
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

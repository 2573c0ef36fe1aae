package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// stepIDPattern matches ids such as T012, US-3a and 1.2.
const stepIDPattern = `[A-Za-z]{1,4}-?\d+[A-Za-z]?(?:\.\d+)*|\d+(?:\.\d+)+[A-Za-z]?`

var (
	leadingIDRE   = lazyRegexp(`^[*_\[]{0,2}(` + stepIDPattern + `|\d+\b)[*_\]]{0,2}[.:)]?[*_]{0,2}\s+(?:[-–—]\s+)?`)
	leadingTagsRE = lazyRegexp(`^(?i:\[(?:P|TDD|US\d+[a-z]?)\]\s*)+`)
	dependsOnRE   = lazyRegexp(`(?i)\b(?:depends on|blocked by):?\s+((?:(?:` + stepIDPattern + `)(?:\s*(?:,|&|and|[-–])\s*)*)+)`)
	idOrRangeRE   = lazyRegexp(`(` + stepIDPattern + `)(?:\s*[-–]\s*(` + stepIDPattern + `))?`)
	titlePrefixRE = lazyRegexp(`(?i)^(?:tasks|handoff)\s*:\s*`)
)

// cleanTitle puts a document's heading on one line, without a "Tasks:" or "Handoff:" prefix.
func cleanTitle(heading string) string { return titlePrefixRE().ReplaceAllString(oneLine(heading), "") }

// readChecklist makes a step of each checkbox. Its phase is the outermost heading
// above it, other than the title.
func (r markdownReader) readChecklist(blocks []*block) error {
	r.Format = "checklist"
	var (
		items      = map[*block]*item{}
		headings   [6]string // the current heading of each level
		sawHeading bool
		prose      []*block // text that belongs to no step
	)
	for _, b := range blocks {
		enclosing := enclosingItem(b, items)
		switch {
		case b.headingLevel == 1 && !sawHeading && len(items) == 0:
			r.Title = cleanTitle(b.text())
			sawHeading = true
		case b.headingLevel > 0:
			headings[b.headingLevel-1] = oneLine(b.text())
			clear(headings[b.headingLevel:])
			sawHeading = true
		case b.checkbox != "":
			it := r.addCheckboxItem(b)
			it.parent = enclosing
			it.Phase = cmp.Or(headings[:]...)
			it.groups = slices.Clone(headings[:])
			items[b] = it
		case enclosing != nil:
			enclosing.addDetail(b)
		default:
			prose = append(prose, b)
		}
	}

	if len(items) == 0 {
		if len(r.Skipped) == 0 {
			return r.unknownFormatError()
		}
		first := r.Skipped[0]
		return r.errorAt(first.Line, "there is no step, only %s", first.What).
			Try("write each step as a list item, like `- [ ] Title`")
	}
	r.skipProse(prose)
	extractIDs(r.items)
	extractTags(r.items)
	findDependencies(r.items)
	return nil
}

// enclosingItem returns the item of the nearest checkbox that b is nested in, or nil.
func enclosingItem(b *block, items map[*block]*item) *item {
	for outer := b.parent; outer != nil; outer = outer.parent {
		if it, ok := items[outer]; ok {
			return it
		}
	}
	return nil
}

// addCheckboxItem adds an item whose status comes from the mark in b's checkbox.
func (r markdownReader) addCheckboxItem(b *block) *item {
	const emojiSelector = "\ufe0f"
	it := r.addItem(b, contract.Pending)
	mark := strings.TrimSuffix(b.checkbox, emojiSelector)
	switch {
	case strings.ContainsAny(mark, "xXхХｘＸ×✓✔✅☑"):
		it.Status = contract.Claimed
	case strings.ContainsAny(mark, "/>~"):
		it.Status = contract.Active
	case mark != " ":
		r.skip(b.line, "%s: its unknown mark [%s]; it is imported as pending", it.name(), mark)
	}
	return it
}

// addItem adds an item whose title is b's text.
func (r markdownReader) addItem(b *block, status contract.StepStatus) *item {
	it := newItem(b.line)
	it.Title = oneLine(b.text())
	it.Phase = b.phase
	it.Status = status
	it.Checks = findChecks(b.text())
	if it.Title == "" {
		it.Title = "a checkbox"
		it.omitReason = "it has no text"
	}
	r.items = append(r.items, it)
	return it
}

// addDetail adds a block that is nested in the item to its description and its checks.
func (it *item) addDetail(b *block) {
	if len(it.Detail) <= maxDetail {
		separator := "\n"
		if b.isListItem {
			separator = "\n- "
		}
		it.Detail += separator + b.text()
	}
	if !b.isCode {
		it.Checks = append(it.Checks, findChecks(b.text())...)
	}
}

// skipProse reports the text that belongs to no step. All the blocks between two
// steps are reported as one.
func (r markdownReader) skipProse(prose []*block) {
	laterSteps := r.items
	for len(prose) > 0 {
		first := prose[0]
		for len(laterSteps) > 0 && laterSteps[0].Line < first.line {
			laterSteps = laterSteps[1:]
		}
		isBeforeNextStep := func(b *block) bool { return len(laterSteps) == 0 || b.line < laterSteps[0].Line }
		n := 1
		for n < len(prose) && isBeforeNextStep(prose[n]) {
			n++
		}

		extent := ""
		lastLine := prose[n-1].lastLine()
		if lastLine > first.line {
			extent = ", to line " + strconv.Itoa(lastLine)
		}
		r.skip(first.line, "text with no checkbox%s: %s", extent, excerpt(first.text()))
		prose = prose[n:]
	}
}

// extractIDs moves a leading id from each item's title to its key. A title may just
// happen to start with a number, so this is done only if most items have an id.
func extractIDs(items []*item) {
	count := 0
	for _, it := range items {
		id, _ := cutLeadingID(it.Title)
		if id != "" {
			count++
		}
	}
	if 2*count <= len(items) {
		return
	}
	for _, it := range items {
		it.Key, it.Title = cutLeadingID(it.Title)
	}
}

// cutLeadingID returns an empty id if the title has none. A plain number is an id
// only if punctuation follows it, as in "3. Add tests" but not in "3 more tests".
func cutLeadingID(title string) (id, rest string) {
	match := leadingIDRE().FindStringSubmatch(title)
	if match == nil {
		return "", title
	}
	prefix, id := match[0], match[1]
	if isDigits(id) && !strings.ContainsAny(prefix, ".:)") {
		return "", title
	}
	return id, title[len(prefix):]
}

// extractTags moves leading tags such as [P] and [US1] from each item's title to its
// groups, unless the title has nothing else.
func extractTags(items []*item) {
	for _, it := range items {
		tags := leadingTagsRE().FindString(it.Title)
		if tags != it.Title {
			it.Title = it.Title[len(tags):]
			it.groups = append(it.groups, strings.Fields(normalize(tags))...)
		}
	}
}

// findDependencies reads phrases such as "depends on T1, T3-T5" in each item's text.
func findDependencies(items []*item) {
	indexByKey := map[string]int{}
	for i, it := range items {
		indexByKey[strings.ToLower(it.Key)] = i
	}
	for _, it := range items {
		text := it.Title + "\n" + it.Detail
		lower := strings.ToLower(text)
		if !strings.Contains(lower, "depends on") && !strings.Contains(lower, "blocked by") {
			continue // The regexp is slow on text that does not match.
		}
		for _, phrase := range dependsOnRE().FindAllStringSubmatch(text, -1) {
			for _, match := range idOrRangeRE().FindAllStringSubmatch(phrase[1], -1) {
				it.dependsOn = append(it.dependsOn, expandRange(items, indexByKey, match[1], match[2])...)
			}
		}
	}
}

// expandRange lists the ids from first to last, in the file's order. last is empty
// for a single id. If the two ids do not form a range, it returns just those two.
func expandRange(items []*item, indexByKey map[string]int, first, last string) []string {
	if last == "" {
		return []string{first}
	}
	from, hasFirst := indexByKey[strings.ToLower(first)]
	to, hasLast := indexByKey[strings.ToLower(last)]
	if !hasFirst || !hasLast || from > to {
		return []string{first, last}
	}
	var ids []string
	for _, it := range items[from : to+1] {
		if it.Key != "" {
			ids = append(ids, it.Key)
		}
	}
	return ids
}

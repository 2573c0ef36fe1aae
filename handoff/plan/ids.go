package plan

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// stepIDPattern matches ids such as T012, US-3a and 1.2.
const stepIDPattern = `[A-Za-z]{1,4}-?\d+[A-Za-z]?(?:\.\d+)*|\d+(?:\.\d+)+[A-Za-z]?`

var (
	// leadingIDRE matches the start of a title like "T012 Add it" or "**1.2** Add it". Its group is the id.
	leadingIDRE   = lazy.Regexp(`^[*_\[]{0,2}(` + stepIDPattern + `|\d+\b)[*_\]]{0,2}[.:)]?[*_]{0,2}\s+(?:[-–—]\s+)?`)
	leadingTagsRE = lazy.Regexp(`^(?i:\[(?:P|TDD|US\d+[a-z]?)\]\s*)+`)
	// dependsOnRE matches a phrase like "depends on T1, T3-T5". Its group is the ids.
	dependsOnRE = lazy.Regexp(`(?i)\b(?:depends on|blocked by):?\s+((?:(?:` + stepIDPattern + `)(?:\s*(?:,|&|and|[-–])\s*)*)+)`)
	idOrRangeRE = lazy.Regexp(`(` + stepIDPattern + `)(?:\s*[-–]\s*(` + stepIDPattern + `))?`)
)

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

// hasStepID reports whether a passage starts like "T012", "Step 2" or a time. An id like "AC1" is that of a criterion.
func hasStepID(p *passage) bool {
	id, _ := cutLeadingID(p.lines[0])
	number, _ := cutNumbering(p.lines[0])
	isCriterionID := strings.HasPrefix(id, "AC") || strings.HasPrefix(id, "SC")
	return (id != "" && !isCriterionID) || number.isUnit() || timestampRE().MatchString(p.lines[0])
}

// hasTaskID reports whether a checkbox starts like "T012". In such a plan, all the work has an id.
func hasTaskID(p *passage) bool {
	id, _ := cutLeadingID(p.lines[0])
	return strings.HasPrefix(id, "T")
}

// nestByID makes 1.1 a part of 1, as it would be if it were indented.
func nestByID(items []*item) {
	latest := map[string]*item{}
	for _, it := range items {
		dot := strings.LastIndex(it.Key, ".")
		if dot > 0 && it.parent == nil {
			it.parent = latest[it.Key[:dot]]
		}
		latest[it.Key] = it
	}
}

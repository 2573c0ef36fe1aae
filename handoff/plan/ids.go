package plan

import (
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// stepIDPattern matches ids such as T012, US-3a and 1.2.
const stepIDPattern = `[A-Za-z]{1,4}-?\d+[A-Za-z]?(?:\.\d+)*|\d+(?:\.\d+)+[A-Za-z]?`

var (
	leadingIDRE   = lazy.Regexp(`^[*_\[]{0,2}(` + stepIDPattern + `|\d+\b)[*_\]]{0,2}[.:)]?[*_]{0,2}\s+(?:[-–—]\s+)?`)
	leadingTagsRE = lazy.Regexp(`^(?i:\[(?:P|TDD|US\d+[a-z]?)\]\s*)+`)
	dependsOnRE   = lazy.Regexp(`(?i)\b(?:depends on|blocked by):?\s+((?:(?:` + stepIDPattern + `)(?:\s*(?:,|&|and|[-–])\s*)*)+)`)
	idOrRangeRE   = lazy.Regexp(`(` + stepIDPattern + `)(?:\s*[-–]\s*(` + stepIDPattern + `))?`)
	titlePrefixRE = lazy.Regexp(`(?i)^(?:tasks|handoff|plan)\s*:\s*`)
)

// cleanTitle puts a document's heading on one line, without a prefix such as "Tasks:".
func cleanTitle(heading string) string { return titlePrefixRE().ReplaceAllString(oneLine(heading), "") }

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

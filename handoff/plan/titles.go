package plan

import (
	"cmp"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file reads and tidies the title of a step.

var (
	// optionalRE matches a title like "Themes (optional)", "Future: themes" or "Themes — deferred".
	optionalRE = lazy.Regexp(`(?i)[(\[（](?:optional|stretch(?: goal)?|nice[ -]to[ -]have|deferred|future|` +
		`backlog|recommended for (?:future|later)|` + foreignOptional + `)` +
		`(?:[,;:/ ]*[)\]）]|[,;:，]| [—–/-]| (?:for|enhancements?|features?|work|improvements?)\b)|` +
		`^(?:optional|future|deferred|` + foreignOptional + `)(?:[:：]| [—–(-])|^optional(?:ly| [\w -]{1,20}:)|` +
		`^optional(?-i: \p{Lu}\pL+ [^\p{Lu}])| [—–-] (?:optional|deferred)\)?$`)
	// deferredRE matches the middle of a title like "Publish it — deferred: it needs a server".
	deferredRE = lazy.Regexp(`(?i) [—–] \**deferred\**(?::| to | until )`)
	// noChangeRE matches a title like "No changes needed".
	noChangeRE = lazy.Regexp(`(?i)^no (?:\w+ )?changes?(?: (?:needed|required|to .*))?\.?$|^no new files\b`)
	// timestampRE matches the time that starts a title like "(2026-03-01 09:00Z) Add it".
	timestampRE = lazy.Regexp(`^(?:\(\d{4}-\d\d-\d\d[^)]{0,30}\)|\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S*)[:\s—–-]*`)
)

// titleFacts is what a block's first line says. Every reading asks, so it is worked out once.
type titleFacts struct {
	mark          string
	isInstruction bool
	number        numbering
}

func (b *block) title() *titleFacts {
	if b.knownTitle == nil {
		_, mark := cutStatusMark(withoutEmphasis(b.lines[0]))
		number, words := cutNumbering(timestampRE().ReplaceAllString(b.lines[0], ""))
		b.knownTitle = &titleFacts{mark: mark, isInstruction: hasLeadingVerb(words), number: number}
	}
	return b.knownTitle
}

// readTitle moves numbering such as "Task 2:" from the title to the key, and tidies the title.
func (s *stepReader) readTitle(it *item, anchor *passage) {
	if anchor.checkbox != "" {
		it.FormerTitle = it.Title
	}
	_, markAtEnd := cutStatusMark(withoutEmphasis(it.Title)) // It may be about to move to the detail.
	if anchor.headingLevel == boldHeadingLevel || (anchor.isListItem && anchor.checkbox == "") {
		it.moveExplanationToDetail()
	}
	if anchor.checkbox == " " && strings.HasPrefix(it.Title, "~~") && strings.HasSuffix(it.Title, "~~") {
		it.omitReason = "it is struck out"
	}
	title, mark := cutStatusMark(withoutEmphasis(it.Title))
	if anchor.checkbox == "" {
		it.takeStatus(cmp.Or(mark, markAtEnd))
	}

	number, rest := cutNumbering(title)
	if it.Key == "" && (anchor.isHeading() || number.isUnit()) && number.id != "" {
		it.Key = number.id
		// Numbers may start again in each task, so the key has the task's number too.
		section := anchor.headingWhere((*passage).isNumberedWork)
		if section != nil && !strings.HasPrefix(number.id, section.number.id+".") && !anchor.isHeading() {
			it.Key = section.number.id + "." + number.id
		}
		title = cmp.Or(rest, title)
	}
	it.Title = cmp.Or(strings.TrimSpace(title), it.Title)
	it.tidyTitle(anchor.checkbox == "")
}

// moveExplanationToDetail keeps only the bold start of a title like "**Step 2: Add it** — because…".
func (it *item) moveExplanationToDetail() {
	const maxTitleBytes = 120
	match := boldLeadRE().FindStringSubmatch(it.Title)
	if match == nil || len(it.Title) <= maxTitleBytes {
		return
	}
	lead := match[1] + match[2]
	_, words := cutNumbering(lead + " ")
	if strings.Contains(strings.TrimSpace(words), " ") {
		it.Detail = it.Title + it.Detail
		it.Title = strings.TrimRight(lead, ":.")
	}
}

// tidyTitle removes from the title whatever changes as work goes on, such as a tick or a time,
// so that the step is recognized at the next import. If useMark is true, a mark in the title
// gives the step its status.
func (it *item) tidyTitle(useMark bool) {
	title, mark := cutStatusMark(withoutEmphasis(it.Title))
	title = timestampRE().ReplaceAllString(title, "")
	it.Title = cmp.Or(strings.TrimSpace(title), it.Title)
	it.isOptional = it.isOptional || optionalRE().MatchString(excerptEnds(it.Title))
	if noChangeRE().MatchString(it.Title) {
		it.omitReason = "it asks for no change"
	}
	if useMark {
		it.takeStatus(mark)
	}
}

// excerptEnds returns the start and the end of a title. A remark in the middle of a long title
// is about something that the title mentions, and not about the step.
func excerptEnds(title string) string {
	const margin = 24
	if len(title) <= 2*margin {
		return title
	}
	end := min(len(title)-margin, max(strings.LastIndex(title, "("), margin))
	if strings.Count(title, ", ") > 1 {
		return title[:margin] // A remark after a list is about the last thing in it.
	}
	if !strings.HasSuffix(strings.TrimRight(title, "*_."), ")") {
		end = len(title) - margin
	}
	return title[:margin] + "\n" + title[end:]
}

var titlePrefixRE = lazy.Regexp(`(?i)^(?:tasks|handoff|plan)\s*:\s*`)

// cleanTitle puts a document's heading on one line, without a prefix such as "Tasks:".
func cleanTitle(heading string) string { return titlePrefixRE().ReplaceAllString(oneLine(heading), "") }

package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// progress is what a document says is done, outside the titles and the checkboxes of the steps themselves.
type progress struct {
	doc *document
	// isReportedDone has the phases and tasks that a sentence, a list or a table calls done.
	isReportedDone map[numbering]bool
	// boxesOf has the checkboxes of each numbered heading, without those of its numbered parts.
	boxesOf map[*passage][]*passage
	// knownSections has the answers of isDone, which every step in a section asks for.
	knownSections map[*passage]bool
}

func (d *document) progress() *progress {
	if d.knownProgress != nil {
		return d.knownProgress
	}
	pr := &progress{doc: d, isReportedDone: map[numbering]bool{}, boxesOf: map[*passage][]*passage{}, knownSections: map[*passage]bool{}}
	for _, p := range d.passages {
		if isBox(p) {
			owner := p.headingWhere((*passage).isNumberedWork)
			pr.boxesOf[owner] = append(pr.boxesOf[owner], p)
		}
		for _, number := range p.workReportedDone() {
			pr.isReportedDone[number] = true
		}
	}
	d.knownProgress = pr
	return pr
}

// statusOf returns the status of a step, or "". It may be in its title, in a "Status:"
// line, in the step's own checkboxes, in a report elsewhere or in a heading above.
func (pr *progress) statusOf(anchor *passage, body []*passage) string {
	switch {
	case anchor.checkbox != "", unfinishedRE().MatchString(anchor.lines[0]):
		return "" // A step's own box or remark has the last word.
	case anchor.cells != nil && anchor.rowStatus() != "":
		return anchor.rowStatus()
	case anchor.cells == nil && anchor.statusMark() != "":
		return anchor.statusMark()
	}
	body = filter(body, anchor.contains) // The last step of a phase is also given the phase's criteria.
	status := statusIn(append([]*passage{anchor}, body...))
	if status != "" {
		return status
	}

	boxes := filter(body, isBoxOrTick)
	items := filter(body, isOutermostItem)
	hasRealBox := slices.ContainsFunc(boxes, isBox)
	isRecord := func(p *passage) bool { return p.isTick && !isCriterion(p) && !supposedRE().MatchString(p.label) }
	areAllTicks := wholly(items, isRecord)
	isDone := pr.isReportedDone[anchor.namedWork()] || (anchor.isHeading() && pr.isDone(anchor)) || anchor.headingWhere(pr.isDone) != nil
	if hasRealBox || areAllTicks {
		isDone = wholly(boxes, func(p *passage) bool { return isTicked(p.checkbox) })
	}
	if isDone {
		return doneStatus
	}
	return ""
}

// isDone reports whether a heading's name, its checkboxes, its introduction or a report elsewhere says that
// its whole section is done.
func (pr *progress) isDone(h *passage) bool {
	if _, isKnown := pr.knownSections[h]; !isKnown {
		pr.knownSections[h] = pr.isCalledDone(h)
	}
	return pr.knownSections[h]
}

func (pr *progress) isCalledDone(h *passage) bool {
	isDecorated := strings.HasPrefix(h.lines[0], "✅") && h.number.id == "" && (h.cue.kind == kindNext || todoNameRE().MatchString(h.name()))
	if isDoneLabel(h.text()) || (doneRE().MatchString(h.statusMark()) && !isDecorated) {
		return true
	}
	if h.number.id == "" {
		return false
	}
	if h.number.namesWork() && wholly(pr.boxesOf[h], (*passage).isTickedOff) {
		return true
	}
	introduction := pr.doc.inside(h)
	first := slices.IndexFunc(introduction, (*passage).isHeading)
	if first >= 0 {
		introduction = introduction[:first]
	}
	return doneRE().MatchString(statusIn(introduction)) || pr.isReportedDone[h.number]
}

// statusLineRE matches a line like "**Status:** done", or a bold "DONE". The status is in one of its two groups.
var statusLineRE = lazy.Regexp(`(?i)^[^\pL\pN]*(?:status|estado|stato|statut|статус|状态|狀態|状態|ステータス|상태)` +
	`(?:\s*[(（][^)）]*[)）])?[*_]*\s*[:：][*_\s]*(.+)|(?:^|[.)] )\*\*((?-i:DONE))[.!*]`)

// statusIn returns the value of the first "Status:" line in the passages. "**DONE**" counts as such a line.
func statusIn(passages []*passage) string {
	for _, p := range passages {
		if p.isCode {
			continue
		}
		for _, line := range p.lines {
			match := statusLineRE().FindStringSubmatch(line)
			if match != nil && !strings.HasPrefix(match[1], `"`) { // A quoted value is a field of some data.
				return match[1] + match[2]
			}
		}
	}
	return ""
}

// workReportedDone returns the phases and tasks that a passage calls done.
func (p *passage) workReportedDone() []numbering {
	isSupposed := supposedRE().MatchString(p.label) || (p.heading != nil && supposedRE().MatchString(p.heading.lines[0]))
	if p.isCode || p.checkbox == " " || p.role.judgesWork() || isSupposed {
		return nil
	}
	var done []numbering
	if p.isHeading() || !p.isInNamedWork() { // Inside a task, such a sentence says what the task needs.
		done = reportedInSentences(withoutEmphasis(strings.Join(p.lines, " ")))
	}
	number := p.namedWork()
	match := finishedRE().FindStringSubmatch(p.lines[0])
	if match != nil && p.isTickedOff() {
		done = append(done, numbering{word: strings.ToLower(match[1]), id: match[2]})
	}
	if number.id == "" || p.outer != nil {
		return done
	}
	status := p.statusMark()
	if p.cells != nil {
		status = p.cell(statusColumns()...)
	}
	if p.role == roleSteps {
		status = cmp.Or(status, p.checkbox)
	}
	if p.heading != nil && status == "" && !p.isHeading() {
		status = p.heading.statusMark()
	}
	if doneRE().MatchString(status) {
		done = append(done, number)
	}
	return done
}

const reportedIDPattern = `\d{1,3}[a-z]?(?:\.\d+)?|(?-i:[A-H])\b`

var (
	// reportRE matches a clause that says no more than "Phases 1-3 and 5 are complete", perhaps after a date or
	// "Status:", and before a commit or a date. Its groups are the word and the ids.
	reportRE = lazy.Regexp(`(?i)^[^\pL]*(?:(?:status|progress|update)\b[^:]{0,20}:[^\pL]*)?(phase|milestone|task|step|sprint|stage|wave|fase|M|T)s? ?` +
		`((?:` + reportedIDPattern + `)(?:(?:, (?:and )?| and | & |\+| ?[-–] ?| to | through )[MT]?(?:` + reportedIDPattern + `))*)` +
		`(?: \([^)]*\))?(?: is| are| was| were| ha(?:s|ve) been|:| [—–-])?(?: all| now| fully| already)? ` +
		`(?:done|completed?|finished|implemented|shipped|merged|landed|delivered)` +
		`(?:[.! ✅]*$|, (?:phase|milestone|task|step) \w+ (?:is )?(?:not|pending|next|in progress)|` +
		` \((?:\d|commit|PR|merged)| (?:in|on) (?:commit|PR|#|\d|main\b|\x60))`)
	clauseEndRE = lazy.Regexp(`[.;] | \| | — `)
	// finishedRE matches a checkbox like "Complete Milestone 2".
	finishedRE = lazy.Regexp(`(?i)^[^\pL]*(?:Z\) )?(?:complete|implement|finish)(?:d|ed)? (milestone|phase) (\d+)\b`)
	// supposedRE matches a heading or a label under which a report is only a condition or an aim.
	supposedRE = lazy.Regexp(`(?i)\b(?:once|when|after|until|if|before|requires?|depends|dependenc\w+|pre-?(?:requisite|condition)s?|assum\w+|` +
		`goals?|targets?|gates?|exit|entry|success|expect\w*|benefits?|blocked|needs?|timeline|schedule)\b`)
	// reportedIDsRE matches an id or a range like "1-3". Its groups are the first id and the last.
	reportedIDsRE = lazy.Regexp(`(?i)(` + reportedIDPattern + `)(?:(?: ?[-–] ?| to | through )[MT]?(` + reportedIDPattern + `))?`)
)

func reportedInSentences(text string) []numbering {
	var done []numbering
	for _, clause := range clauseEndRE().Split(truncate(text, maxProseBytes), -1) {
		report := reportRE().FindStringSubmatch(clause)
		if report == nil {
			continue
		}
		word := report[1]
		for _, ids := range reportedIDsRE().FindAllStringSubmatch(report[2], -1) {
			for _, id := range idsFrom(ids[1], ids[2]) {
				if len(word) == 1 { // "M2" is an id with no word.
					done = append(done, numbering{id: word + id})
				} else {
					done = append(done, numbering{word: strings.ToLower(word), id: id})
				}
			}
		}
	}
	return done
}

// idsFrom lists the numbers or the letters from first to last. If last is empty, first is the only one.
func idsFrom(first, last string) []string {
	ids := []string{first}
	from, errFrom := strconv.Atoi(first)
	to, errTo := strconv.Atoi(last)
	switch {
	case errFrom == nil && errTo == nil:
		for n := from + 1; n <= to; n++ {
			ids = append(ids, strconv.Itoa(n))
		}
	case errFrom != nil && len(first) == 1 && len(last) == 1:
		for letter := first[0] + 1; letter <= last[0]; letter++ {
			ids = append(ids, string(letter))
		}
	case last != "":
		ids = append(ids, last)
	}
	return ids
}

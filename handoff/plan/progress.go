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
}

const doneStatus = "done"

func (d *document) progress() *progress {
	if d.knownProgress != nil {
		return d.knownProgress
	}
	pr := &progress{doc: d, isReportedDone: map[numbering]bool{}, boxesOf: map[*passage][]*passage{}}
	for _, p := range d.passages {
		if p.checkbox != "" && !p.isTick {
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
	case anchor.checkbox != "":
		return pr.statusOfEmptyBox(anchor)
	case anchor.cells != nil && anchor.rowStatus() != "":
		return anchor.rowStatus()
	case anchor.cells == nil && anchor.statusMark() != "":
		return anchor.statusMark()
	}
	body = filter(body, anchor.contains) // The last step of a phase is also given the phase's criteria.
	if status := statusIn(append([]*passage{anchor}, body...)); status != "" {
		return status
	}

	boxes := filter(body, func(p *passage) bool { return p.checkbox != "" })
	items := filter(body, func(p *passage) bool { return p.isListItem && p.outer == nil })
	hasRealBox := slices.ContainsFunc(boxes, func(p *passage) bool { return !p.isTick })
	areAllTicks := fraction(items, isDrawnTick) == 1 && !slices.ContainsFunc(boxes, isCriterion)
	isDone := pr.isReportedDone[anchor.namedWork()] || (anchor.isHeading() && pr.isDone(anchor)) || anchor.headingWhere(pr.isDone) != nil
	if hasRealBox || areAllTicks {
		isDone = fraction(boxes, func(p *passage) bool { return isTicked(p.checkbox) }) == 1
	}
	if isDone {
		return doneStatus
	}
	return ""
}

// statusOfEmptyBox lets a phase's own mark stand for its checkboxes, if the author has ticked none of them.
func (pr *progress) statusOfEmptyBox(box *passage) string {
	phase := box.headingWhere((*passage).isNumberedWork)
	if phase == nil || !phase.number.namesWork() || slices.ContainsFunc(pr.boxesOf[phase], (*passage).isTickedOff) {
		return ""
	}
	isDecorated := strings.HasPrefix(phase.lines[0], "✅")
	if doneRE().MatchString(phase.statusMark()) && !isDecorated {
		return doneStatus
	}
	return ""
}

// isDone reports whether a heading's name, its checkboxes, its introduction or a report elsewhere says that
// its whole section is done.
func (pr *progress) isDone(h *passage) bool {
	if isDoneLabel(h.text()) || doneRE().MatchString(h.statusMark()) {
		return true
	}
	if h.number.id == "" {
		return false
	}
	if h.number.namesWork() && fraction(pr.boxesOf[h], (*passage).isTickedOff) == 1 {
		return true
	}
	introduction := pr.doc.inside(h)
	if first := slices.IndexFunc(introduction, (*passage).isHeading); first >= 0 {
		introduction = introduction[:first]
	}
	return doneRE().MatchString(statusIn(introduction)) || pr.isReportedDone[h.number]
}

var statusLineRE = lazy.Regexp(`(?i)^[^\pL\pN]*(?:status|estado|stato|statut|статус|状态|狀態|状態|ステータス|상태)` +
	`(?:\s*[(（][^)）]*[)）])?[*_]*\s*[:：][*_\s]*(.+)|(?:^|[.)] )\**((?-i:DONE))[.!*]`)

// statusIn returns the value of the first "Status:" line in the passages. "DONE." counts as such a line.
func statusIn(passages []*passage) string {
	for _, p := range passages {
		if p.isCode {
			continue
		}
		for _, line := range p.lines {
			if match := statusLineRE().FindStringSubmatch(line); match != nil {
				return match[1] + match[2]
			}
		}
	}
	return ""
}

// workReportedDone returns the phases and tasks that a passage calls done.
func (p *passage) workReportedDone() []numbering {
	if p.isCode || p.checkbox == " " || p.role.judgesWork() {
		return nil
	}
	done := reportedInSentences(withoutEmphasis(strings.Join(p.lines, " ")))
	number := p.namedWork()
	if match := finishedRE().FindStringSubmatch(p.lines[0]); match != nil && p.isTickedOff() {
		done = append(done, numbering{word: strings.ToLower(match[1]), id: match[2]})
	}
	if number.id == "" || p.outer != nil {
		return done
	}
	status := p.statusMark()
	if p.cells != nil {
		status = cmp.Or(p.cell(statusColumns...), firstWhere(p.cells, func(cell string) bool { return cell == "✅" }))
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
	// reportRE matches a statement like "Phases 1-3 and 5 are complete". Its groups are the word and the ids.
	reportRE = lazy.Regexp(`(?i)\b(phase|milestone|task|step|sprint|stage|wave|fase|M|T)s? ?` +
		`((?:` + reportedIDPattern + `)(?:(?:, (?:and )?| and | & |\+| ?[-–] ?| to | through )[MT]?(?:` + reportedIDPattern + `))*)` +
		`(?: \([^)]*\))?(?: is| are| was| were| ha(?:s|ve) been|:| [—–-])?(?: all| now| fully| already)? ` +
		`(?:(?:done|completed?|finished|implemented|shipped|merged|landed|delivered)(?: *$| *[^\pL\s:?]| (?:and|in|on|as|with)\b))`)
	// finishedRE matches a checkbox like "Complete Milestone 2".
	finishedRE = lazy.Regexp(`(?i)^[^\pL]*(?:Z\) )?(?:complete|implement|finish)(?:d|ed)? (milestone|phase) (\d+)\b`)
	// supposedRE matches the words that make a statement a condition or an aim.
	supposedRE = lazy.Regexp(`(?i)\b(?:once|when|after|until|if|before|unless|requires?|depends|dependenc\w+|prerequisites?|assum\w+|` +
		`ensure|confirm|verify|mark|goal|gate|checkpoint|blocked|needs?|commit)\b`)
	reportedIDsRE = lazy.Regexp(`(?i)(` + reportedIDPattern + `)(?:(?: ?[-–] ?| to | through )[MT]?(` + reportedIDPattern + `))?`)
)

func reportedInSentences(text string) []numbering {
	text = truncate(text, maxProseBytes)
	var done []numbering
	for _, at := range reportRE().FindAllStringSubmatchIndex(text, -1) {
		if supposedRE().MatchString(sentenceEnd(text[:at[0]])) {
			continue
		}
		word := text[at[2]:at[3]]
		for _, ids := range reportedIDsRE().FindAllStringSubmatch(text[at[4]:at[5]], -1) {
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

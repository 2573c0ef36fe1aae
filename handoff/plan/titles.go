package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

const (
	doneWords = `done|completed|complete|finished|implemented|shipped|delivered|merged|fixed|resolved|` +
		`hecho|completad[oa]|conclu[ií]d[oa]|feito|terminée?|fatto|completato|erledigt|umgesetzt|fertig|готово|выполнено|сделано|已完成|完成|完了|완료`
	activeWords = `in[ _-]progress|wip|started|ongoing|进行中`
	openWords   = `pending|todo|to do|not started|planned|open`
	statusWords = doneWords + `|` + activeWords + `|` + openWords + `|cancell?ed|skipped|dropped|blocked`
)

var (
	// A title may carry its status as a symbol, perhaps with a word, or as a word that is set
	// apart at either end. In each pattern the first group that matches is the status.
	statusMarkREs = []func(string) []int{
		submatchFinder(`(?i)(?:\s+[(\[—–-]?\s*(?:` + statusWords + `))?\s*[—–:-]?\s*[(\[]?([✅✔✓☑🚧🔄⏳⬜])\x{FE0F}?\s*` +
			`(?:` + statusWords + `)?\s*(?:\([^)]*\)|[\d-]{8,})?[)\]]?$`),
		submatchFinder(`(?i)\s+[—–:-]?\s*([✅✔✓☑🚧🔄])\x{FE0F}?\s*(?:\pL+ |全部)?(?:` + statusWords + `)[^✅✔✓☑]{0,120}$`),
		submatchFinder(`\s+[—–]\s+\*?([✅✔✓])\x{FE0F}?\s[^✅✔✓❌]{0,60}$`),
		submatchFinder(`\s+[⏭❌⛔🚫]\x{FE0F}?\s*((?i:skipped|cancell?ed|dropped)).{0,60}$`),
		submatchFinder(`(?i)^([✅✔✓☑🚧🔄⏳⬜])\x{FE0F}?\s*(?:(?:` + statusWords + `)\s*[:—–-]\s*)?`),
		submatchFinder(`(?i)\s*[(\[（](?:[\w ]{1,20}(?:,| [—–-]) |already )?(` + statusWords + `)(?:(?:[,:;]| [\d—–-]| (?:by|in|on) )[^)\]]*)?[)\]）]$`),
		submatchFinder(`(?i)\s+[—–-]+\s+(` + statusWords + `)(?: \([^)]*\))?\.?$`),
		submatchFinder(`(?:\s+[—–-])?\s+((?:(?i:not|partially|partly|mostly) )?(?:DONE|COMPLETED?))\.?$`),
		submatchFinder(`(?i)^[\[\x60]([x ~/>→]|` + statusWords + `)[\]\x60]\s*|^\((` + statusWords + `)\)\s*|^(DONE|COMPLETED?|TODO)\s*(?:[:—–]|- )\s*`),
		submatchFinder(`(?i)\s*\x60?\[(x| )\]\x60?$|^T\d+ (?:\[P\] ?)?\[(x| )\][ –—-]*`),
	}
	doneRE      = lazy.Regexp(`(?i)^[^\pL\pN]*?(?:[✅✔✓☑]|(?:x|yes|closed|` + doneWords + `)(?:$|[^\pL]))`)
	activeRE    = lazy.Regexp(`(?i)^[~/>→]$|^[^\pL\pN]*?(?:[🚧🔄]|` + activeWords + `)`)
	cancelledRE = lazy.Regexp(`(?i)^[^\pL\pN✅]*(?:cancell?ed|cancelad[oa]|skip(?:ped)?\b|dropped|won.?t (?:do|fix))`)

	optionalRE = lazy.Regexp(`(?i)[(\[（](?:optional|stretch(?: goal)?|nice[ -]to[ -]have|deferred|future|backlog|recommended for (?:future|later)|` + foreignOptional + `)` +
		`(?:[,;:/ ]*[)\]）]|[,;:，]| [—–/-]| (?:for|enhancements?|features?|work|improvements?)\b)|` +
		`^(?:optional|future|deferred|` + foreignOptional + `)(?:[:：]| [—–(-])|^optional(?:ly| [\w -]{1,20}:)|^optional(?-i: \p{Lu}\pL+ [^\p{Lu}])| [—–-] (?:optional|deferred)\)?$`)
	deadlineRE  = lazy.Regexp(`(?i)\((?:done|completed?|finished) by (?:\w+day|tomorrow|the end|end of|eo[dw]|next|week|\d)[^)]*\)$`)
	deferredRE  = lazy.Regexp(`(?i) [—–] \**deferred\**(?::| to | until )`)
	noChangeRE  = lazy.Regexp(`(?i)^no (?:\w+ )?changes?(?: (?:needed|required|to .*))?\.?$|^no new files\b`)
	timestampRE = lazy.Regexp(`^(?:\(\d{4}-\d\d-\d\d[^)]{0,30}\)|\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S*)[:\s—–-]*`)
	emphasisRE  = lazy.Regexp("`[^`]*`|\\*\\*")
	struckOutRE = lazy.Regexp(`^~~(.+?)~~`)
)

func submatchFinder(expr string) func(string) []int {
	re := lazy.Regexp(expr)
	return func(text string) []int { return re().FindStringSubmatchIndex(text) }
}

// mayHaveMark is a quick test that most titles fail, which spares them the patterns. Each pattern
// needs a symbol, a bracket, a dash or one of a few words.
func mayHaveMark(title string) bool {
	lowerCase := strings.ToLower(title)
	hasWord := slices.ContainsFunc([]string{" -", "done", "complete", "todo"}, func(word string) bool { return strings.Contains(lowerCase, word) })
	return hasWord || strings.ContainsAny(title, "✅✔✓☑🚧🔄⏳⬜⏭❌⛔🚫[(（~—–") || strings.HasPrefix(title, "`")
}

// cutStatusMark removes a mark such as "✅" or "(done)" from a title. The mark is empty if the
// title has none.
func cutStatusMark(title string) (rest, mark string) {
	const maxTitleBytes = 1000
	if len(title) > maxTitleBytes || !mayHaveMark(title) || deadlineRE().MatchString(title) {
		return title, ""
	}
	for _, find := range statusMarkREs {
		at := find(title)
		if at == nil || at[1]-at[0] == len(title) {
			continue
		}
		group := at[2:]
		for group[0] < 0 {
			group = group[2:]
		}
		mark = cmp.Or(mark, title[group[0]:group[1]])
		title = title[:at[0]] + title[at[1]:]
	}
	if match := struckOutRE().FindStringSubmatch(title); match != nil {
		return match[1] + title[len(match[0]):], cmp.Or(mark, "done")
	}
	return title, mark
}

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
		b.knownTitle = &titleFacts{mark: mark, isInstruction: isOrder(words), number: number}
	}
	return b.knownTitle
}

// statusMark returns the mark in the passage's first line, or "".
func (p *passage) statusMark() string { return p.title().mark }

func isInstruction(p *passage) bool { return p.title().isInstruction }

// withoutEmphasis removes the stars of bold text, but not those in code or in a glob.
func withoutEmphasis(text string) string {
	if strings.Count(text, "**") == 0 || strings.Contains(text, "**/") && !strings.Contains(text, "`") {
		return text
	}
	return emphasisRE().ReplaceAllStringFunc(text, func(found string) string { return strings.TrimPrefix(found, "**") })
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

// takeStatus sets the item's status from a mark or from the value of a "Status:" line. Words
// that it does not know change nothing.
func (it *item) takeStatus(mark string) {
	switch {
	case mark == "":
	case cancelledRE().MatchString(mark):
		it.omitReason = "it is marked as " + normalize(excerpt(mark))
	case doneRE().MatchString(mark):
		it.Status = contract.Claimed
	case activeRE().MatchString(mark):
		it.Status = contract.Active
	}
}

// readCheckbox sets the item's status from the mark in its checkbox.
func (b *builder) readCheckbox(it *item, mark string) {
	const emojiSelector = "\ufe0f"
	mark = strings.TrimSuffix(mark, emojiSelector)
	switch {
	case isTicked(mark):
		it.Status = contract.Claimed
	case strings.ContainsAny(mark, "/>~→"):
		it.Status = contract.Active
	case mark == "⏭":
		it.omitReason = "it is marked as skipped"
	case mark != " ":
		b.skip(it.Line, "%s: its unknown mark [%s]; it is imported as pending", it.name(), mark)
	}
}

func isTicked(mark string) bool { return strings.ContainsAny(mark, "xXхХｘＸ×✓✔✅☑") }

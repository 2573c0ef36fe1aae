package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file reads the marks that give a status, such as "✅" or "(done)". progress.go looks for them around a step.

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
		// "Search ✅" or "Search — ✅ done (May)"
		submatchFinder(`(?i)(?:\s+[(\[—–-]?\s*(?:` + statusWords + `))?\s*[—–:-]?\s*[(\[]?([✅✔✓☑🚧🔄⏳⬜])\x{FE0F}?\s*` +
			`(?:` + statusWords + `)?\s*(?:\([^)]*\)|[\d-]{8,})?[)\]]?$`),
		// "Search ✅ done, with a remark"
		submatchFinder(`(?i)\s+[—–:-]?\s*([✅✔✓☑🚧🔄])\x{FE0F}?\s*(?:\pL+ |全部)?(?:` + statusWords + `)[^✅✔✓☑]{0,120}$`),
		// "Search — ✅ a remark"
		submatchFinder(`\s+[—–]\s+\*?([✅✔✓])\x{FE0F}?\s[^✅✔✓❌]{0,60}$`),
		// "Search ❌ skipped"
		submatchFinder(`\s+[⏭❌⛔🚫]\x{FE0F}?\s*((?i:skipped|cancell?ed|dropped)).{0,60}$`),
		// "✅ Search"
		submatchFinder(`(?i)^([✅✔✓☑🚧🔄⏳⬜])\x{FE0F}?\s*(?:(?:` + statusWords + `)\s*[:—–-]\s*)?`),
		// "Search (done)" or "Search [in progress]"
		submatchFinder(`(?i)\s*[(\[（](?:[\w ]{1,20}(?:,| [—–-]) |already )?(` + statusWords + `)(?:(?:[,:;]| [\d—–-]| (?:by|in|on) )[^)\]]*)?[)\]）]$`),
		// "Search — done"
		submatchFinder(`(?i)\s+[—–-]+\s+(` + statusWords + `)(?: \([^)]*\))?\.?$`),
		// "Search DONE"
		submatchFinder(`(?:\s+[—–-])?\s+((?:(?i:not|partially|partly|mostly) )?(?:DONE|COMPLETED?))\.?$`),
		// "[x] Search", "(done) Search" or "DONE: Search"
		submatchFinder(`(?i)^[\[\x60]([x ~/>→]|` + statusWords + `)[\]\x60]\s*|` +
			`^\((` + statusWords + `)\)\s*|^(DONE|COMPLETED?|TODO)\s*(?:[:—–]|- )\s*`),
		// "Search [x]" or "T1 [x] Search"
		submatchFinder(`(?i)\s*\x60?\[(x| )\]\x60?$|^T\d+ (?:\[P\] ?)?\[(x| )\][ –—-]*`),
	}
	// doneRE matches a mark or a status like "✅", "x" or "completed".
	doneRE = lazy.Regexp(`(?i)^[^\pL\pN]*?(?:[✅✔✓☑]|(?:x|yes|closed|` + doneWords + `)(?:$|[^\pL]))`)
	// activeRE matches a mark or a status like "🚧", "~" or "in progress".
	activeRE = lazy.Regexp(`(?i)^[~/>→]$|^[^\pL\pN]*?(?:[🚧🔄]|` + activeWords + `)`)
	// cancelledRE matches a status like "skipped" or "won't do".
	cancelledRE = lazy.Regexp(`(?i)^[^\pL\pN✅]*(?:cancell?ed|cancelad[oa]|skip(?:ped)?\b|dropped|won.?t (?:do|fix))`)

	// deadlineRE matches a remark like "(done by Friday)", which is no mark.
	deadlineRE  = lazy.Regexp(`(?i)\((?:done|completed?|finished) by (?:\w+day|tomorrow|the end|end of|eo[dw]|next|week|\d)[^)]*\)$`)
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
	match := struckOutRE().FindStringSubmatch(title)
	if match != nil {
		return match[1] + title[len(match[0]):], cmp.Or(mark, doneStatus)
	}
	return title, mark
}

// statusMark returns the mark in the passage's first line, or "".
func (p *passage) statusMark() string { return p.title().mark }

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

// doneStatus stands in for a mark where something else, such as struck-out text, says that a step is done.
const doneStatus = "done"

func hasStatusMark(p *passage) bool { return p.statusMark() != "" }

func isMarkedItem(p *passage) bool { return p.isListItem && (p.checkbox != "" || hasStatusMark(p)) }

func isUnfinishedItem(p *passage) bool { return isMarkedItem(p) && !isMarkedDone(p) }

// isMarkedDone reports whether an entry's own box, mark or status says that it is done.
func isMarkedDone(p *passage) bool {
	return isTicked(p.checkbox) || doneRE().MatchString(cmp.Or(p.rowStatus(), p.statusMark()))
}

// openRE matches a mark or a status like "⏳", "pending" or "partially done".
var openRE = lazy.Regexp(`(?i)^[^\pL\pN]*?(?:[⏳⬜❌]|(?:` + openWords + `|blocked|not|partial\w*)\b)`)

var unfinishedRE = lazy.Regexp(`(?i)\(not (?:yet )?(?:done|finished|complete)`)

// isMarkedOpen reports whether an entry's own box, mark or status says that it is unfinished.
func isMarkedOpen(p *passage) bool {
	status := cmp.Or(p.cell(statusColumns()...), p.statusMark())
	return p.checkbox != "" || unfinishedRE().MatchString(p.lines[0]) || openRE().MatchString(status)
}

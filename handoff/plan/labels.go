package plan

import (
	"strings"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// sectionKind is what a section of a handoff note holds.
type sectionKind int

const (
	kindOther sectionKind = iota
	kindDone
	kindNow
	kindNext
	kindRisk
	kindDecision
	kindFailure
	kindGoal
	kindConstraint
	kindFinding
	kindGroup // only a heading over other sections
)

func (k sectionKind) holdsSteps() bool { return k == kindDone || k == kindNow || k == kindNext }

// parseLabel returns the kind of section that a label opens. It ignores letter case
// and a remark in brackets or after a dash.
func parseLabel(label string) (kind sectionKind, known bool) {
	const maxLabelBytes = 120
	if len(label) > maxLabelBytes {
		return kindOther, false
	}
	if i := strings.IndexAny(label, "([—（"); i > 0 {
		label = label[:i]
	}
	if kind, known := lookupLabel(label); known {
		return kind, true
	}

	// Two labels of the same kind may be joined, as in "Risks / Blockers".
	for _, separator := range []string{"/", "&", " and "} {
		first, second, isJoined := strings.Cut(strings.ToLower(label), separator)
		if !isJoined {
			continue
		}
		firstKind, known := lookupLabel(first)
		secondKind, _ := lookupLabel(second)
		if known && firstKind == secondKind {
			return firstKind, true
		}
	}
	return kindOther, false
}

// The labels of steps are put in many ways. These patterns match them once they are normalized.
var (
	doneLabelRE = lazy.Regexp(`^(?:verified now|(?:what(?:s| is| was| has been| we| weve| i| ive| got)? (?:just |already )?|work |recently |already )?` +
		`(?:done|did|completed|finished|accomplished|built|shipped|implemented)(?: (?:work|tasks|items|steps|features|so far|today|(?:in )?(?:this|last) (?:session|pass|run)))?|` +
		`accomplishments|changes made|what changed|` + foreignDone + `)$`)
	nextLabelRE = lazy.Regexp(`^(?:to ?dos?|up next|not (?:yet )?done(?: yet)?|what (?:remains|to do next)|whats (?:next|left|remaining|not done)|` +
		`what is (?:next|left)|(?:(?:immediate|suggested|recommended|exact) )?next(?: (?:best step|steps?|actions?|tasks?|up))?|` +
		`(?:remaining|pending|outstanding)(?: (?:work|tasks|steps|items))?|open (?:tasks|items|work)|` +
		`(?:what )?(?:still )?needs? to be done(?: next)?|(?:whats )?(?:left|still) to do|next immediate (?:steps?|tasks?)|` +
		`next steps (?:for|to) .+|to ?dos? for (?:the )?next \w+|next session|where to (?:pick up|resume|continue)|` + foreignNext + `)$`)
	nowLabelRE = lazy.Regexp(`^(?:now|doing|(?:work |whats |currently )?in progress|current task|` + foreignNow + `)$`)
)

func lookupLabel(label string) (kind sectionKind, known bool) {
	name := strings.TrimLeft(normalize(label), digits+" ")
	switch {
	case doneLabelRE().MatchString(name):
		return kindDone, true
	case nextLabelRE().MatchString(name):
		return kindNext, true
	case nowLabelRE().MatchString(name):
		return kindNow, true
	}
	switch name {
	case "surprises", "discoveries", "surprises discoveries", "surprises and discoveries":
		return kindFinding, true
	case "risk", "risks", "blocker", "blockers", "watch out for", "open questions", "uncertain", "broken or unverified":
		return kindRisk, true
	case "decision", "decisions", "key decisions", "decisions made", "key decisions made", "decision log":
		return kindDecision, true
	case "failed", "failed approaches", "what didnt work", "what did not work", "do not retry":
		return kindFailure, true
	case "goal", "objective", "purpose", "purpose big picture":
		return kindGoal, true
	case "constraints", "constraints assumptions":
		return kindConstraint, true
	case "state", "snapshot":
		return kindGroup, true
	case "working set", "current state":
		return kindOther, true
	}
	return kindOther, false
}

var dashedLabelRE = lazy.Regexp(`(?i)^[*_]{0,2}(done|now|next|risks?)[*_]{0,2} +(?:[-–—]|->|→) +`)

// cutLabel splits "Label: text" or "Done - text". A line that is all in bold is a
// label with no text. For any other line, ok is false and label is the line itself.
func cutLabel(line string) (label, rest string, ok bool) {
	if match := dashedLabelRE().FindStringSubmatch(line); match != nil {
		return match[1], line[len(match[0]):], true
	}
	colon := strings.IndexAny(line, ":：")
	if colon <= 0 {
		isBold := strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
		return strings.Trim(line, "*_ "), "", isBold
	}
	label = line[:colon]
	if strings.Count(label, "(") > strings.Count(label, ")") {
		return line, "", false // The colon is inside a remark.
	}
	rest = strings.TrimLeft(line[colon:], ":：")
	// In "**Label:** text", the emphasis closes after the colon.
	emphasis := leadingRun(label, "*_")
	if !strings.HasSuffix(label, emphasis) {
		rest = strings.TrimPrefix(rest, emphasis)
	}
	return strings.Trim(label, "*_ "), strings.TrimSpace(rest), true
}

// hasStepLabel reports whether a line of text has a label like Done, Now or Next.
func hasStepLabel(text string) bool {
	for line := range strings.Lines(text) {
		for _, piece := range splitBeforeLabels(strings.TrimSpace(line)) {
			label, _, ok := cutLabel(piece)
			kind, _ := parseLabel(label)
			if ok && kind.holdsSteps() {
				return true
			}
		}
	}
	return false
}

var inlineLabelRE = lazy.Regexp(`(?i)(?:^|[\s.;|/。；])([*_]{0,2}` +
	`(?:done|now|next(?: steps?)?|risks?|blockers?|in progress|completed|decisions?|failed|goal)` +
	`[*_]{0,2}\s?[:：])`)

// splitBeforeLabels cuts a line that has several labels, such as "Done: a. Next: b",
// into one piece for each label. It returns any other line uncut.
func splitBeforeLabels(line string) []string {
	if strings.Count(line, ":")+strings.Count(line, "：") < 2 {
		return []string{line} // Most lines end here, and skip the slower regexp.
	}
	matches := inlineLabelRE().FindAllStringSubmatchIndex(line, -1)
	if len(matches) < 2 {
		return []string{line}
	}
	var pieces []string
	start := 0
	for _, match := range matches {
		labelStart := match[2]
		piece := strings.TrimRight(line[start:labelStart], " \t;|/·—–-；")
		if piece != "" {
			pieces = append(pieces, piece)
		}
		start = labelStart
	}
	return append(pieces, line[start:])
}

// splitList cuts a line at its semicolons. If it has none and useCommas is true, it
// cuts at the commas.
func splitList(line string, useCommas bool) []string {
	items := splitTopLevel(line, ";；")
	if len(items) == 1 && useCommas {
		items = splitTopLevel(line, ",，、")
	}
	for i, text := range items {
		items[i] = strings.TrimRight(strings.TrimSpace(text), ".。")
		if i > 0 {
			items[i] = strings.TrimPrefix(items[i], "and ")
		}
	}
	return items
}

// splitTopLevel cuts a line at the separators that are outside brackets, backticks
// and numbers.
func splitTopLevel(line, separators string) []string {
	var items []string
	start := 0
	depth := 0
	inCode := false
	for i, c := range line {
		if c == '`' {
			inCode = !inCode
		}
		if inCode {
			continue
		}
		switch {
		case strings.ContainsRune("([{（", c):
			depth++
		case strings.ContainsRune(")]}）", c):
			depth = max(depth-1, 0)
		case depth == 0 && strings.ContainsRune(separators, c) && !isThousandsComma(line, i):
			items = append(items, line[start:i])
			start = i + utf8.RuneLen(c)
		}
	}
	return append(items, line[start:])
}

func isThousandsComma(line string, i int) bool {
	if line[i] != ',' || i == 0 || i == len(line)-1 {
		return false
	}
	return isDigits(line[i-1:i]) && isDigits(line[i+1:i+2])
}

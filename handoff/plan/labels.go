package plan

import (
	"slices"
	"strings"
)

// part is what a section of a handoff note holds.
type part int

const (
	other part = iota
	done
	now
	next
	risk
	decision
	failure
	goal
	constraint
	grouping // only a heading over other sections
)

func (p part) holdsSteps() bool { return p == done || p == now || p == next }

// partOf reads a label in any case, with or without a remark in brackets.
func partOf(label string) (p part, known bool) {
	if len(label) > 120 {
		return other, false
	}
	if i := strings.IndexAny(label, "(["); i > 0 {
		label = label[:i]
	}
	p, known = partNamed(label)
	if known {
		return p, true
	}
	// Two labels may be joined, as in "Risks / Blockers".
	for _, joint := range []string{"/", "&", " and "} {
		if first, second, ok := strings.Cut(strings.ToLower(label), joint); ok {
			p, known = partNamed(first)
			if q, _ := partNamed(second); known && p == q {
				return p, true
			}
		}
	}
	return other, false
}

func partNamed(label string) (p part, known bool) {
	switch strings.TrimLeft(fold(label), "0123456789 ") {
	case "done", "completed", "finished", "what was accomplished", "accomplished", "verified now", "what was done":
		return done, true
	case "now", "in progress", "current state", "doing":
		return now, true
	case "next", "next step", "next steps", "remaining", "what remains", "next best step", "todo", "to do", "up next":
		return next, true
	case "risk", "risks", "blocker", "blockers", "watch out for", "open questions", "uncertain", "broken or unverified":
		return risk, true
	case "decision", "decisions", "key decisions", "decisions made":
		return decision, true
	case "failed", "failed approaches", "what didnt work", "what did not work", "do not retry":
		return failure, true
	case "goal", "objective":
		return goal, true
	case "constraints", "constraints assumptions":
		return constraint, true
	case "state", "snapshot":
		return grouping, true
	case "working set":
		return other, true
	}
	return other, false
}

var dashedLabel = pattern(`(?i)^[*_]{0,2}(done|now|next|risks?)[*_]{0,2} +(?:[-–—]|->|→) +`)

// cutLabel splits "Label: text" or "Done - text", or a line that is only a label in bold.
func cutLabel(line string) (label, rest string, ok bool) {
	if m := dashedLabel().FindStringSubmatch(line); m != nil {
		return m[1], line[len(m[0]):], true
	}
	if at := strings.IndexAny(line, ":："); at > 0 {
		label = line[:at]
		rest = strings.TrimLeft(line[at:], ":：")
		if opened := len(label) - len(strings.TrimLeft(label, "*_")); opened > 0 && !strings.HasSuffix(label, label[:opened]) {
			rest = strings.TrimPrefix(rest, label[:opened])
		}
		return strings.Trim(label, "*_ "), strings.TrimSpace(rest), true
	}
	return strings.Trim(line, "*_ "), "", strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**")
}

// labelled reports whether a line of text has the label Done, Now or Next.
func labelled(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		return slices.ContainsFunc(unrun(strings.TrimSpace(line)), func(piece string) bool {
			label, _, ok := cutLabel(piece)
			p, _ := partOf(label)
			return ok && p.holdsSteps()
		})
	})
}

var inlineLabel = pattern(`(?i)(?:^|[\s.;|/。；])([*_]{0,2}(?:done|now|next(?: steps?)?|risks?|blockers?|in progress|completed|decisions?|failed|goal)[*_]{0,2}\s?[:：])`)

// unrun cuts a line before each label, if several are run together on it.
func unrun(line string) []string {
	if strings.Count(line, ":")+strings.Count(line, "：") < 2 {
		return []string{line}
	}
	found := inlineLabel().FindAllStringSubmatchIndex(line, -1)
	if len(found) < 2 {
		return []string{line}
	}
	var pieces []string
	from := 0
	for _, m := range found {
		if piece := strings.TrimRight(line[from:m[2]], " \t;|/·—–-；"); piece != "" {
			pieces = append(pieces, piece)
		}
		from = m[2]
	}
	return append(pieces, line[from:])
}

// splitItems cuts a line at its semicolons or, with none, at its commas. Those
// in brackets, backticks or numbers do not count.
func splitItems(line string, commas bool) []string {
	items := splitAt(line, ";；")
	if len(items) == 1 && commas {
		items = splitAt(line, ",，、")
	}
	for i, text := range items {
		items[i] = strings.TrimRight(strings.TrimSpace(text), ".。")
		if i > 0 {
			items[i] = strings.TrimPrefix(items[i], "and ")
		}
	}
	return items
}

func splitAt(line, separators string) []string {
	var items []string
	from := 0
	depth := 0
	code := false
	for i, c := range line {
		switch {
		case c == '`':
			code = !code
		case code:
		case strings.ContainsRune("([{（", c):
			depth++
		case strings.ContainsRune(")]}）", c):
			depth = max(depth-1, 0)
		case c == ',' && i > 0 && i+1 < len(line) && isNumber(line[i-1:i]) && isNumber(line[i+1:i+2]):
		case depth == 0 && strings.ContainsRune(separators, c):
			items = append(items, line[from:i])
			from = i + len(string(c))
		}
	}
	return append(items, line[from:])
}

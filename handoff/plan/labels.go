package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the labels in lines of text: those of a handoff note, as in "Done: a, b. Next: c", and
// those of a plan, as in "Verify: it runs".

// maxNoteLabelBytes is the length beyond which the text before a colon is no label.
const maxNoteLabelBytes = 120

// dashedLabelRE matches the start of a line like "Done - the model".
var dashedLabelRE = lazy.Regexp(`(?i)^[*_]{0,2}(done|now|next|risks?)[*_]{0,2} +(?:[-–—]|->|→) +`)

// cutLabel splits "Label: text" or "Done - text". A line that is all in bold is a
// label with no text. For any other line, ok is false and label is the line itself.
func cutLabel(line string) (label, rest string, ok bool) {
	match := dashedLabelRE().FindStringSubmatch(line)
	if match != nil {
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

// plainLabelKind returns the kind of section that a line opens with a label like "Next:" or
// "Key decisions:". For a label with a subject of its own, or no label, it returns kindOther.
func plainLabelKind(line string) sectionKind {
	label, _, hasLabel := cutLabel(line)
	if !hasLabel || len(label) > maxNoteLabelBytes || !isPlainName(label) {
		return kindOther
	}
	return cueOfName(label).kind
}

// opensNoteSection reports whether a line starts with one of the usual labels of a note.
func opensNoteSection(line string) bool {
	kind := plainLabelKind(line)
	return kind.holdsSteps() || kind.holdsTerms() || (kind == kindState && strings.HasSuffix(line, ":"))
}

// isKnownCaption reports whether a whole line is the name of a section with no work in it, such as
// "Notes:" or "FILES CHANGED".
func isKnownCaption(line string) bool {
	const maxBytes = 40
	if len(line) > maxBytes {
		return false
	}
	label, rest, hasLabel := cutLabel(line)
	isCaption := rest == "" && (hasLabel || line == strings.ToUpper(line))
	return isCaption && slices.Contains([]sectionKind{kindAside, kindLater, kindState}, cueOfName(label).kind)
}

// hasStepLabel reports whether a line of text has a label like Done, Now or Next.
func hasStepLabel(text string) bool {
	for line := range strings.Lines(text) {
		for _, piece := range splitBeforeLabels(strings.TrimSpace(line)) {
			if plainLabelKind(piece).holdsSteps() {
				return true
			}
		}
	}
	return false
}

// splitSharedLines gives a paragraph of its own to each label on a line like "Done: a. Next: b".
// Such a line may be a heading or start a list item. The text of any other item stays whole.
func splitSharedLines(blocks []*block) []*block {
	var split []*block
	for _, b := range blocks {
		isShared := func(line string) bool { return len(splitBeforeLabels(line)) > 1 && hasStepLabel(line) }
		isOrdinaryItem := b.isListItem && (b.checkbox != "" || !opensNoteSection(b.lines[0]))
		if b.isCode || b.parent != nil || isOrdinaryItem || !slices.ContainsFunc(b.lines, isShared) {
			split = append(split, b)
			continue
		}
		for i, line := range b.lines {
			for n, piece := range splitBeforeLabels(line) {
				if i > 0 && n == 0 && !opensNoteSection(piece) {
					last := split[len(split)-1]
					last.lines = append(last.lines, piece)
				} else {
					split = append(split, &block{line: b.line + i, lines: []string{piece}})
				}
			}
		}
	}
	return split
}

// inlineLabelRE matches a label anywhere in a line, such as the "Next:" in "Done: a. Next: b".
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

// cutLeadingLabel splits a line such as "**Verify:** it runs", "**Verify**" or "Verify:".
// The label is empty if the line has none.
func cutLeadingLabel(line string) (label, rest string) {
	const maxLabelBytes = 40
	match := boldLeadRE().FindStringSubmatch(line)
	if match != nil {
		label, rest = match[1]+match[2]+match[3], match[4]
		if strings.HasSuffix(label, ":") || strings.HasSuffix(label, "：") || rest == "" {
			return strings.TrimRight(label, ":："), rest
		}
		return "", line
	}
	label, rest, hasColon := strings.Cut(line, ":")
	isShort := len(label) <= maxLabelBytes && !strings.ContainsAny(label, "`.,") && (rest == "" || rest[0] == ' ')
	if !hasColon || !isShort || !sentenceRE().MatchString(label+" ") {
		return "", line
	}
	return label, strings.TrimSpace(rest)
}

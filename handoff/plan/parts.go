package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// part is the text under one name that is no step. It becomes the objective, constraints or notes.
type part struct {
	kind   sectionKind
	name   string
	blocks []*block
	inline *block // the block that shares its line with the label, or nil
}

// newPart makes a part of passages. It removes the label that names them.
func newPart(kind sectionKind, name string, passages []*passage) *part {
	t := &part{kind: kind, name: name}
	for _, p := range passages {
		b := p.block
		label, rest, _ := cutLabel(p.lines[0])
		switch {
		case p.cells != nil:
			b = &block{line: p.line, lines: []string{strings.Join(p.cells, "; ")}}
		case label == name && !p.isCode:
			b = &block{line: p.line, lines: append([]string{rest}, p.lines[1:]...)}
			t.inline = b
		}
		t.blocks = append(t.blocks, b)
	}
	return t
}

// noteKinds gives the kind of note that the entries of a section become.
var noteKinds = map[sectionKind]contract.NoteKind{
	kindRisk:     contract.Risk,
	kindDecision: contract.Decision,
	kindFailure:  contract.Failure,
	kindFinding:  contract.Remark,
}

// readPart adds a part to the task's terms. One of no known kind is kept as a remark.
func (r markdownReader) readPart(t *part) {
	noteKind, holdsNotes := noteKinds[t.kind]
	switch {
	case t.kind == kindGoal:
		r.Objective = strings.TrimSpace(r.Objective + "\n" + t.text())
	case t.kind == kindConstraint:
		r.Constraints = append(r.Constraints, t.entries()...)
	case holdsNotes:
		for _, text := range t.entries() {
			r.Notes = append(r.Notes, newNote(noteKind, text))
		}
	default:
		r.addRemark(t)
	}
}

// reasonedDecisionRE matches an entry like "Decision: Use SQLite. Rationale: It is small." Its groups are those two texts.
var reasonedDecisionRE = lazy.Regexp(`^(?:Decision: )?(.+?);? (?:Rationale|Reason|Why): (.+?)(?:;? Date(?:/Author)?: .*)?$`)

// newNote makes a note of an entry. It moves a decision's stated reason to the note's Why.
func newNote(kind contract.NoteKind, entry string) contract.NoteSpec {
	entry = truncate(entry, maxDetail)
	match := reasonedDecisionRE().FindStringSubmatch(entry)
	if match != nil && kind == contract.Decision {
		return contract.NoteSpec{Kind: kind, Text: match[1], Why: match[2]}
	}
	return contract.NoteSpec{Kind: kind, Text: entry}
}

func (r markdownReader) addRemark(t *part) {
	text := t.text()
	if isPlaceholder(text) {
		return
	}
	if len(text) > maxDetail {
		r.skip(t.blocks[0].line, "the section %q after 4,000 bytes", excerpt(t.name))
	}
	if t.name != "" {
		text = t.name + ": " + text
	}
	r.Notes = append(r.Notes, contract.NoteSpec{Kind: contract.Remark, Text: truncate(text, maxDetail)})
}

// entries lists a part's list items and sentences. Nested text is joined to the
// entry that it is under.
func (t *part) entries() []string {
	var entries []string
	isEntry := map[*block]bool{}
	for _, b := range t.blocks {
		text := oneLine(b.text())
		if isPlaceholder(text) {
			continue
		}
		switch {
		case isEntry[b.parent]:
			entries[len(entries)-1] += "; " + text
			isEntry[b] = true
		case b == t.inline:
			entries = append(entries, slices.DeleteFunc(splitList(text, false), isPlaceholder)...)
		default:
			entries = append(entries, text)
			isEntry[b] = true
		}
	}
	return entries
}

// text joins the part's blocks. In a part of one or two blocks, list items
// lose their bullets.
func (t *part) text() string {
	var lines []string
	for _, b := range t.blocks {
		if b.isListItem && len(t.blocks) > 2 {
			lines = append(lines, "- "+b.text())
		} else if b.text() != "" {
			lines = append(lines, b.text())
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// isPlaceholder reports whether text is empty, or only says that its section is empty.
func isPlaceholder(text string) bool {
	const maxBytes = 30
	if strings.Trim(text, " \n-–—.*_") == "" {
		return true
	}
	placeholders := []string{"none", "n a", "nothing", "none yet", "nothing yet", "none recorded", "none currently", "tbd",
		"нет", "пока нет", "无", "暂无", "なし", "없음", "ninguno", "nada", "keine", "aucun"}
	return len(text) < maxBytes && slices.Contains(placeholders, normalize(text))
}

package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The JSON formats share these fields, under different keys.
var (
	titleKeys    = []string{"title", "name", "description", "feature"}
	criteriaKeys = []string{"acceptance", "acceptancecriteria", "criteria", "steps", "verification", "teststrategy"}
	proseKeys    = []string{
		"description", "detail", "details", "uservisiblebehavior", "design", "prompt", "notes", "evidence", "lasterror",
	}
	checkKeys      = []string{"check", "checks", "command", "verify", "verifycommand", "testcommand", "verificationcommand"}
	dependencyKeys = []string{"dependencies", "dependson", "after"}
	phaseKeys      = []string{"phase", "category", "area", "epic"}
)

// entryReader turns the JSON objects of any format into items. It also tracks the
// fields that nothing reads, so that they can be reported.
type entryReader struct {
	*builder
	knownKeys    []string
	unreadFields map[string]int // the first line of each field that is not read
	lineOfID     map[string]int
}

// newEntryReader takes the keys that the caller's format reads itself.
func newEntryReader(b *builder, formatKeys ...string) *entryReader {
	sharedKeys := slices.Concat([]string{"id", "status"}, titleKeys, criteriaKeys, proseKeys, checkKeys, dependencyKeys)
	return &entryReader{
		builder:      b,
		knownKeys:    append(sharedKeys, formatKeys...),
		unreadFields: map[string]int{},
		lineOfID:     map[string]int{},
	}
}

// addEntry adds an item with what every format has: a title, a description,
// acceptance criteria and checks.
func (e *entryReader) addEntry(n *node, id string) (*item, error) {
	title := n.get(titleKeys...)
	if !title.isScalar() {
		return nil, e.errorAt(n.line, "this entry has no title, name or description")
	}
	firstLine, isTaken := e.lineOfID[strings.ToLower(id)]
	if isTaken && id != "" {
		return nil, e.errorAt(n.line, "the id %s was already used on line %d", excerpt(id), firstLine)
	}
	e.lineOfID[strings.ToLower(id)] = n.line

	it := newItem(n.line)
	it.Key = truncate(id, maxName)
	titleLine, restOfTitle, _ := strings.Cut(title.String(), "\n")
	it.Title = oneLine(titleLine)

	var criteria []string
	for _, key := range criteriaKeys {
		criteria = append(criteria, n.get(key).texts()...)
	}
	commands, proseChecks := e.readCheckFields(n)
	criteria = append(criteria, proseChecks...)

	var detail []string
	if len(criteria) > 0 { // The criteria go first, so that a shortened packet keeps them.
		detail = append(detail, "Done when:\n- "+strings.Join(criteria, "\n- "))
	}
	detail = append(detail, restOfTitle)
	for _, key := range proseKeys {
		member := n.get(key)
		if member != title {
			detail = append(detail, member.String())
		}
	}
	detail = slices.DeleteFunc(detail, func(text string) bool { return text == "" })
	it.Detail = strings.Join(detail, "\n")

	it.Checks = commands
	if len(commands) == 0 && !n.has("checks") { // An empty "checks" says that there are none.
		it.Checks = append(findChecks(it.Title), findChecks(criteria...)...)
	}
	e.recordUnread(n)
	e.items = append(e.items, it)
	return it, nil
}

// readCheckFields reads the fields that are meant for commands. In practice they may
// also hold prose or a boolean.
func (e *entryReader) readCheckFields(n *node) (commands, prose []string) {
	for _, key := range checkKeys {
		member := n.get(key)
		if member != nil && member.isBool {
			e.markUnread(member)
			continue
		}
		for _, text := range member.texts() {
			isSentence := sentenceRE().MatchString(text)
			inBackticks := findChecks("check: " + text)
			switch {
			case key == "checks" && !isSentence: // stepseal exports commands here, and they may have backticks.
				commands = append(commands, text)
			case len(inBackticks) > 0:
				commands = append(commands, inBackticks...)
			case isSentence:
				prose = append(prose, text)
			default:
				commands = append(commands, text)
			}
		}
	}
	return commands, prose
}

// recordUnread records the fields of n that have a value and are not read.
func (e *entryReader) recordUnread(n *node, alsoKnown ...string) {
	for _, member := range n.members() {
		isEmpty := len(member.children) == 0 && member.text == ""
		isKnown := slices.Contains(e.knownKeys, member.key) || slices.Contains(alsoKnown, member.key)
		if !isEmpty && !isKnown {
			e.markUnread(member)
		}
	}
}

func (e *entryReader) markUnread(member *node) {
	e.unreadFields[member.name] = cmp.Or(e.unreadFields[member.name], member.line)
}

// reportUnread lists all the fields that were not read, in one message.
func (e *entryReader) reportUnread() {
	const maxListBytes = 1000
	if len(e.unreadFields) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(e.unreadFields))
	firstLine := slices.Min(slices.Collect(maps.Values(e.unreadFields)))
	e.skip(firstLine, "these fields, wherever they occur: %s", truncate(strings.Join(names, ", "), maxListBytes))
}

package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The members that the JSON formats share, under their several names.
var (
	titleKeys    = []string{"title", "name", "description", "feature"}
	criteriaKeys = []string{"acceptance", "acceptancecriteria", "criteria", "steps", "verification", "teststrategy"}
	proseKeys    = []string{"description", "detail", "details", "uservisiblebehavior", "design", "prompt", "notes", "evidence", "lasterror"}
	checkKeys    = []string{"check", "checks", "command", "verify", "verifycommand", "testcommand", "verificationcommand"}
	needsKeys    = []string{"dependencies", "dependson", "after"}
	phaseKeys    = []string{"phase", "category", "area", "epic"}
)

// entries turns objects into items, and keeps count of the members left unread.
type entries struct {
	*reader
	known  []string       // the members that the format reads itself
	unread map[string]int // the first line of each other member
	lines  map[string]int // of each id
}

func (r *reader) entries(known ...string) *entries {
	return &entries{
		reader: r, unread: map[string]int{}, lines: map[string]int{},
		known: slices.Concat(known, []string{"id", "status"}, titleKeys, criteriaKeys, proseKeys, checkKeys, needsKeys),
	}
}

// add reads what every format has: a title, a description and criteria.
func (e *entries) add(n *node, key string) (*item, error) {
	title := n.get(titleKeys...)
	if title == nil || title.kind != 0 {
		return nil, e.broken(n.line, "this entry has no title, name or description")
	}
	if first, taken := e.lines[strings.ToLower(key)]; taken && key != "" {
		return nil, e.broken(n.line, "the id %s was already used on line %d", excerpt(key), first)
	}
	e.lines[strings.ToLower(key)] = n.line

	it := itemAt(n.line)
	first, rest, _ := strings.Cut(title.String(), "\n")
	it.Key = excerptTo(key, 200)
	it.Title = oneLine(first)
	detail := []string{rest}
	proofs := []string{it.Title}
	for _, key := range proseKeys {
		if member := n.get(key); member != nil && member != title {
			detail = append(detail, member.String())
		}
	}
	for _, key := range criteriaKeys {
		proofs = append(proofs, n.get(key).strings()...)
	}
	commands, prose := e.commandsOf(n)
	proofs = append(proofs, prose...)
	if len(proofs) > 1 { // They go first, where a packet that is cut keeps them.
		detail = slices.Insert(detail, 0, "Done when:\n- "+strings.Join(proofs[1:], "\n- "))
	}
	it.Detail = strings.Join(slices.DeleteFunc(detail, func(text string) bool { return text == "" }), "\n")
	it.Checks = commands
	if len(it.Checks) == 0 && !n.has("checks") {
		it.Checks = checksIn(proofs...)
	}
	e.note(n)
	e.items = append(e.items, it)
	return it, nil
}

// sentence opens with a capital, as no program's name does, or in another script.
var sentence = pattern(`^\p{Lu}\p{Ll}*,? |^[^\x00-\x7f]`)

// commandsOf reads the members that are meant for commands, but may hold prose or a flag.
func (e *entries) commandsOf(n *node) (commands, prose []string) {
	for _, key := range checkKeys {
		member := n.get(key)
		if member != nil && member.flag {
			e.unread[member.name] = cmp.Or(e.unread[member.name], member.line)
			continue
		}
		for _, text := range member.strings() {
			switch found := checksIn("check: " + text); {
			case key == "checks" && !sentence().MatchString(text): // As stepseal exports them.
				commands = append(commands, text)
			case len(found) > 0:
				commands = append(commands, found...)
			case sentence().MatchString(text):
				prose = append(prose, text)
			default:
				commands = append(commands, text)
			}
		}
	}
	return commands, prose
}

// note records the members of n that hold something and are not read.
func (e *entries) note(n *node, alsoKnown ...string) {
	for _, member := range n.members() {
		empty := len(member.values) == 0 && member.text == ""
		if _, seen := e.unread[member.name]; !seen && !empty && !slices.Contains(e.known, member.key) && !slices.Contains(alsoKnown, member.key) {
			e.unread[member.name] = member.line
		}
	}
}

// close names the members that were not read.
func (e *entries) close() {
	if names := slices.Sorted(maps.Keys(e.unread)); len(names) > 0 {
		e.skip(slices.Min(slices.Collect(maps.Values(e.unread))), "these fields, wherever they occur: %s", excerptTo(strings.Join(names, ", "), 1000))
	}
}

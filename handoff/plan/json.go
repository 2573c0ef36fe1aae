package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// node is a JSON value that knows its line. The nil node is an absent one, and
// so is null. Every scalar is held as text, since ids come in any type.
type node struct {
	line   int
	kind   json.Delim // '{', '[', or zero for a scalar
	text   string
	flag   bool   // it is true or false
	name   string // its key in its object, as written
	key    string // the same, in lower case and without separators
	values []*node
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// get returns the first of those members that is not empty.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		for _, member := range n.members() {
			if member.key == key && (len(member.values) > 0 || strings.TrimSpace(member.text) != "") {
				return member
			}
		}
	}
	return nil
}

func (n *node) has(keys ...string) bool {
	return slices.ContainsFunc(n.members(), func(member *node) bool { return slices.Contains(keys, member.key) })
}

func (n *node) members() []*node {
	if n == nil || n.kind != '{' {
		return nil
	}
	return n.values
}

// list takes a single value for a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.kind == '[':
		return n.values
	}
	return []*node{n}
}

// String is a scalar's text, or else the scalars inside, a line each.
func (n *node) String() string {
	if n == nil {
		return ""
	}
	if n.kind == 0 {
		return strings.TrimSpace(n.text)
	}
	return strings.Join(n.strings(), "\n")
}

func (n *node) strings() []string {
	if n == nil {
		return nil
	}
	values := n.values
	if n.kind == 0 {
		values = []*node{n}
	}
	var texts []string
	for _, value := range values {
		if text := value.String(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

var opensJSON = pattern(`\A\s*(?:\{\s*(?:"|\}|'|//|\z)|\[\s*(?:\{|"|//|\]\s*\z|\z))`)

// jsonStart is where JSON begins, after at most a few lines of title, or -1.
func jsonStart(text string) int {
	at := 0
	above := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			if opensJSON().MatchString(text[at:]) {
				return at
			}
			above++
			if above > 3 || hasBox(line) || labelled(line) || strings.ContainsAny(line, "`~") {
				break
			}
		}
		at += len(line)
	}
	return -1
}

// json reads one value, or one on each line.
func (r *reader) json(text string) error {
	start := jsonStart(text)
	line := 1 + strings.Count(text[:start], "\n")
	if above := strings.TrimLeft(text[:start], " \t\n"); above != "" {
		r.skip(line-strings.Count(above, "\n"), "the text above the JSON: %s", excerpt(above))
	}
	text = text[start:]
	if !isJSONLines(text) {
		root, err := r.decode(text, line)
		if err != nil {
			return err
		}
		return r.byShape(root)
	}
	root := &node{line: line, kind: '['}
	for record := range strings.Lines(text) {
		if strings.TrimSpace(record) != "" {
			value, err := r.decode(record, line)
			if err != nil {
				return err
			}
			root.values = append(root.values, value)
		}
		line++
	}
	return r.byShape(root)
}

// isJSONLines looks at both ends, since either may be the broken line.
func isJSONLines(text string) bool {
	text = strings.TrimSpace(text)
	first, _, several := strings.Cut(text, "\n")
	last := text[strings.LastIndex(text, "\n")+1:]
	return several && first[0] == '{' && (json.Valid([]byte(first)) || strings.HasPrefix(last, "{") && json.Valid([]byte(last)))
}

func (r *reader) byShape(root *node) error {
	list := root.get("features", "userstories", "stories", "tasks", "issues", "items", "steps")
	if root.kind == '[' {
		list = root
		root = nil
	}
	some := func(keys ...string) bool {
		return slices.ContainsFunc(list.list(), func(n *node) bool { return n.has(keys...) })
	}
	tagged := slices.ContainsFunc(root.members(), func(n *node) bool { return n.has("tasks") })
	switch {
	case root.has("issuetype"):
		return r.beads([]*node{root})
	case some("issuetype") || slices.ContainsFunc(list.list(), linkedLikeBead):
		return r.beads(list.list())
	case list == nil && tagged:
		return r.taskMasterTags(root)
	case some("subtasks", "teststrategy") || list != nil && list.key == "tasks" && !some("passes"):
		return r.taskMaster(list)
	case list != nil && list.kind == '[' && (len(list.values) == 0 || some(titleKeys...)):
		return r.features(root, list)
	case root.has("features", "userstories", "tasks"):
		return r.broken(root.line, "the plan has no list of steps")
	}
	return r.unknown()
}

// decode reads one value, which begins on the given line.
func (r *reader) decode(text string, line int) (*node, error) {
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		before := strings.TrimRight(text[:bad.Offset], " \t\n")
		return nil, r.broken(line+strings.Count(before, "\n"), "this is not valid JSON: %v", bad)
	}
	d := &decoder{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: line}
	d.UseNumber()
	root, err := d.value()
	if err != nil {
		return nil, r.broken(d.line, "%v", err)
	}
	return root, nil
}

type decoder struct {
	*json.Decoder
	text string
	read int // the offset up to which lines are counted
	line int
}

func (d *decoder) token() (json.Token, error) {
	token, err := d.Token()
	end := int(d.InputOffset())
	d.line = d.line + strings.Count(d.text[d.read:end], "\n")
	d.read = end
	return token, err
}

func (d *decoder) value() (*node, error) {
	token, err := d.token()
	n := &node{line: d.line}
	n.kind, _ = token.(json.Delim)
	if n.kind == 0 {
		if token != nil {
			n.text = fmt.Sprint(token)
		}
		_, n.flag = token.(bool)
		if _, number := token.(json.Number); number {
			n.text = strings.TrimSuffix(n.text, ".0") // The id 1.0 is 1, after a round trip through floats.
		}
		return n, err
	}
	named := map[string]bool{}
	for d.More() {
		var name string
		if n.kind == '{' {
			token, err = d.token()
			if err != nil {
				return nil, err
			}
			name, _ = token.(string)
			if named[name] && name != "//" {
				return nil, fmt.Errorf("the key %q is given twice", excerpt(name))
			}
			named[name] = true
		}
		value, err := d.value()
		if err != nil {
			return nil, err
		}
		value.name = name
		value.key = separators.Replace(strings.ToLower(name))
		n.values = append(n.values, value)
	}
	_, err = d.token()
	return n, err
}

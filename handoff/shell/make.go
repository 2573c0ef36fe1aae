package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var makeOptions = options{valued: "-C -f -I -o -W --directory --file --makefile", anywhere: true}

// make adds the makefiles that c reads, and follows the recipes of its goals.
// Other targets, such as one that starts the program, have no say in the check.
func (g *gate) make(c call, from origin) {
	line := makeOptions.parse(c.args())
	m := &makefile{gate: g, dir: line.dir(c.dir, "-C --directory"), from: from, overrides: map[string]string{}}
	m.vars = map[string]string{"MAKE": "make", "SHELL": "sh", "CURDIR": m.dir, "PWD": m.dir}

	var goals []string
	for _, operand := range line.operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			m.overrides[name] = value
		} else if strings.Trim(operand, "0123456789") != "" { // Not the 4 of -j 4.
			goals = append(goals, operand)
		}
	}
	for _, name := range m.names(line) {
		m.load(resolve(m.dir, name))
	}
	if len(goals) == 0 {
		goals = strings.Fields(m.variable(".DEFAULT_GOAL"))
	}
	for _, goal := range goals {
		m.build(goal, 0)
	}
}

// makefile is a rough model of what one run of make reads. It takes both sides
// of every conditional, and knows no functions.
type makefile struct {
	gate            *gate
	dir             string
	from            origin
	loaded          []string
	vars, overrides map[string]string
	rules           []*rule
}

type rule struct{ targets, needs, recipe []string }

func (m *makefile) names(line commandLine) []string {
	if names := line.values("-f --file --makefile"); len(names) > 0 {
		return names
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if _, ok := m.gate.content(path.Join(m.dir, name)); ok {
			return []string{name}
		}
	}
	return nil
}

func (m *makefile) load(file string) {
	text, ok := m.gate.add(file)
	if !ok || slices.Contains(m.loaded, file) {
		return
	}
	m.loaded = append(m.loaded, file)
	current := &rule{}
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		if strings.HasPrefix(line, "\t") {
			current.recipe = append(current.recipe, line)
		} else if r := m.statement(line); r != nil {
			current = r
		}
	}
}

// statement reads a line outside a recipe, and returns the rule that it starts.
func (m *makefile) statement(line string) *rule {
	line, _, _ = strings.Cut(line, "#")
	words := strings.Fields(line)
	colon := strings.Index(line, ":")
	equals := strings.Index(line, "=")
	switch {
	case len(words) == 0:
	case slices.Contains([]string{"include", "-include", "sinclude"}, words[0]):
		for name := range strings.FieldsSeq(m.expand(strings.Join(words[1:], " "))) {
			m.load(resolve(m.dir, name))
		}
	case equals >= 0 && (colon < 0 || colon > equals || strings.Trim(line[colon:equals], ":") == ""):
		m.assign(line[:equals], strings.TrimSpace(line[equals+1:]))
	case colon >= 0:
		return m.addRule(line[:colon], strings.TrimLeft(line[colon:], ":"))
	}
	return nil
}

// assign handles an assignment, whose left side ends with the start of its operator.
func (m *makefile) assign(left, value string) {
	words := strings.Fields(strings.TrimRight(left, ":?+!"))
	if len(words) == 0 {
		return
	}
	name := words[len(words)-1]
	switch old, set := m.vars[name]; {
	case strings.HasSuffix(left, "+"):
		m.vars[name] = old + " " + value
	case strings.HasSuffix(left, ":"):
		m.vars[name] = m.expand(value)
	case !set || !strings.HasSuffix(left, "?"):
		m.vars[name] = value
	}
}

func (m *makefile) addRule(targets, rest string) *rule {
	needs, recipe, _ := strings.Cut(rest, ";")
	r := &rule{strings.Fields(m.expand(targets)), strings.Fields(m.expand(needs)), []string{recipe}}
	m.rules = append(m.rules, r)
	if m.vars[".DEFAULT_GOAL"] == "" && len(r.targets) > 0 && r.targets[0][0] != '.' && !strings.Contains(r.targets[0], "%") {
		m.vars[".DEFAULT_GOAL"] = r.targets[0]
	}
	return r
}

// maxDepth bounds a chain of prerequisites, which pattern rules can make endless.
const maxDepth = 8

func (m *makefile) build(goal string, depth int) {
	if depth > maxDepth || !m.gate.first(visit{strings.Join(m.loaded, " "), goal, m.from}, m.dir) {
		return
	}
	for _, r := range m.rules {
		stem, ok := r.stem(goal)
		if !ok {
			continue
		}
		needs := strings.ReplaceAll(strings.Join(r.needs, " "), "%", stem)
		for need := range strings.FieldsSeq(needs) {
			m.build(need, depth+1)
		}
		first, _, _ := strings.Cut(needs, " ")
		maps.Copy(m.vars, map[string]string{"@": goal, "*": stem, "<": first, "^": needs})
		for _, line := range r.recipe {
			m.gate.walker(m.dir, m.from).script(strings.TrimLeft(m.expand(line), "@-+ \t"))
		}
	}
}

// stem reports whether r makes goal and, for a pattern rule, what % stands for.
// A lone % is passed over, as it would make its own prerequisites without end.
func (r *rule) stem(goal string) (string, bool) {
	for _, target := range r.targets {
		if target == goal {
			return "", true
		}
		if prefix, suffix, ok := strings.Cut(target, "%"); ok && target != "%" && wildcard(prefix+"*"+suffix, goal) {
			return goal[len(prefix) : len(goal)-len(suffix)], true
		}
	}
	return "", false
}

// expand replaces references to variables. As in make, an unset one is empty.
func (m *makefile) expand(text string) string {
	var out strings.Builder
	for out.Len() < maxValue {
		before, after, _ := strings.Cut(text, "$")
		out.WriteString(before)
		if after == "" {
			break
		}
		var name string
		name, text = reference(after)
		switch value, overridden := m.overrides[name]; {
		case name == "$":
			out.WriteString("$")
		case strings.Contains(name, " "):
			out.WriteString("call") // An empty result could break the recipe's syntax.
		case overridden:
			out.WriteString(value)
		default:
			out.WriteString(m.variable(name))
		}
	}
	return out.String()
}

// variable expands one variable, which is empty within its own definition.
func (m *makefile) variable(name string) string {
	value, set := m.vars[name]
	if !set {
		return ""
	}
	delete(m.vars, name)
	defer func() { m.vars[name] = value }()
	return m.expand(value)
}

// reference splits the text after a "$" into a name and the rest.
func reference(text string) (name, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	open := 0
	for i, c := range text {
		switch c {
		case '(', '{':
			open++
		case ')', '}':
			open--
			if open == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return "", ""
}

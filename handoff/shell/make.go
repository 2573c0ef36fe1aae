package shell

import (
	"maps"
	"path"
	"slices"
	"strings"
)

var makeOptions = optionSyntax{withValue: "-C -f -I -o -W --directory --file --makefile", allowAfterOperands: true}

// followMake adds the makefiles that c reads, and follows the recipes of its goals. It
// ignores other targets, such as one that starts the program, because they cannot affect
// the check.
func (g *gateFinder) followMake(c call, from origin) {
	line := makeOptions.parse(c.args())
	m := &makefile{finder: g, dir: line.workDir(c.dir, "-C --directory"), from: from, overrides: map[string]string{}}
	m.vars = map[string]string{"MAKE": "make", "SHELL": "sh", "CURDIR": m.dir, "PWD": m.dir}

	var goals []string
	for _, operand := range line.operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			m.overrides[name] = value
		} else if strings.Trim(operand, "0123456789") != "" { // A number is an option's value, as in "-j 4".
			goals = append(goals, operand)
		}
	}
	for _, name := range m.fileNames(line) {
		m.load(resolvePath(m.dir, name))
	}
	if len(goals) == 0 {
		goals = strings.Fields(m.expandVariable(".DEFAULT_GOAL"))
	}
	for _, goal := range goals {
		m.followGoal(goal, 0)
	}
}

// makefile is a rough model of what one run of make reads. It takes both sides of every
// conditional, and does not evaluate make's functions.
type makefile struct {
	finder          *gateFinder
	dir             string
	from            origin
	loaded          []string
	vars, overrides map[string]string
	rules           []*rule
}

type rule struct{ targets, prerequisites, recipe []string }

// fileNames returns the makefiles that the command line names, or else the one that make
// reads by default.
func (m *makefile) fileNames(line commandLine) []string {
	if names := line.values("-f --file --makefile"); len(names) > 0 {
		return names
	}
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		if _, ok := m.finder.content(path.Join(m.dir, name)); ok {
			return []string{name}
		}
	}
	return nil
}

// load adds a makefile to the gate, and reads its variables and rules.
func (m *makefile) load(file string) {
	text, ok := m.finder.add(file)
	if !ok || slices.Contains(m.loaded, file) {
		return
	}
	m.loaded = append(m.loaded, file)

	current := &rule{}
	joinContinuations := strings.NewReplacer("\\\r\n", " ", "\\\n", " ")
	for line := range strings.Lines(joinContinuations.Replace(text)) {
		if strings.HasPrefix(line, "\t") {
			current.recipe = append(current.recipe, line)
		} else if r := m.parseLine(line); r != nil {
			current = r
		}
	}
}

// parseLine reads a line outside a recipe. It returns the rule that the line starts, or
// nil.
func (m *makefile) parseLine(line string) *rule {
	line, _, _ = strings.Cut(line, "#")
	words := strings.Fields(line)
	if len(words) == 0 {
		return nil
	}

	colon := strings.Index(line, ":")
	equals := strings.Index(line, "=")
	// A colon before the "=" starts a rule, unless it is part of ":=" or "::=".
	isRule := colon >= 0 && (equals < 0 || (colon < equals && strings.Trim(line[colon:equals], ":") != ""))
	switch {
	case slices.Contains([]string{"include", "-include", "sinclude"}, words[0]):
		for name := range strings.FieldsSeq(m.expand(strings.Join(words[1:], " "))) {
			m.load(resolvePath(m.dir, name))
		}
	case isRule:
		return m.addRule(line[:colon], strings.TrimLeft(line[colon:], ":"))
	case equals >= 0:
		m.assign(line[:equals], strings.TrimSpace(line[equals+1:]))
	}
	return nil
}

// assign handles an assignment. left is the text before the "=", so it ends with the
// first part of an operator such as "+=" or ":=".
func (m *makefile) assign(left, value string) {
	words := strings.Fields(strings.TrimRight(left, ":?+!"))
	if len(words) == 0 {
		return
	}
	name := words[len(words)-1]
	old, isSet := m.vars[name]
	switch {
	case strings.HasSuffix(left, "+"):
		m.vars[name] = old + " " + value
	case strings.HasSuffix(left, ":"):
		m.vars[name] = m.expand(value)
	case !isSet || !strings.HasSuffix(left, "?"):
		m.vars[name] = value
	}
}

// addRule records a rule. rest is the text after the colon. The first ordinary target
// becomes the default goal.
func (m *makefile) addRule(targets, rest string) *rule {
	prerequisites, recipe, _ := strings.Cut(rest, ";")
	r := &rule{
		targets:       strings.Fields(m.expand(targets)),
		prerequisites: strings.Fields(m.expand(prerequisites)),
		recipe:        []string{recipe},
	}
	m.rules = append(m.rules, r)

	canBeDefault := len(r.targets) > 0 && r.targets[0][0] != '.' && !strings.Contains(r.targets[0], "%")
	if canBeDefault && m.vars[".DEFAULT_GOAL"] == "" {
		m.vars[".DEFAULT_GOAL"] = r.targets[0]
	}
	return r
}

// maxDepth limits a chain of prerequisites, because pattern rules can make the chain
// endless.
const maxDepth = 8

// followGoal follows the recipes that make would run for goal and its prerequisites.
func (m *makefile) followGoal(goal string, depth int) {
	key := ruleKey{file: strings.Join(m.loaded, " "), rule: goal, from: m.from}
	if depth > maxDepth || !m.finder.markVisited(key, m.dir) {
		return
	}
	for _, r := range m.rules {
		stem, ok := r.match(goal)
		if !ok {
			continue
		}
		prerequisites := strings.ReplaceAll(strings.Join(r.prerequisites, " "), "%", stem)
		for prerequisite := range strings.FieldsSeq(prerequisites) {
			m.followGoal(prerequisite, depth+1)
		}

		// Set the automatic variables that the recipe may use.
		first, _, _ := strings.Cut(prerequisites, " ")
		maps.Copy(m.vars, map[string]string{"@": goal, "*": stem, "<": first, "^": prerequisites})
		for _, line := range r.recipe {
			m.finder.newWalker(m.dir, m.from).walkScript(strings.TrimLeft(m.expand(line), "@-+ \t"))
		}
	}
}

// match reports whether r builds goal. For a pattern rule it also returns the text that
// % matches. It ignores a lone %, because that rule would match its own prerequisites
// forever.
func (r *rule) match(goal string) (string, bool) {
	for _, target := range r.targets {
		if target == goal {
			return "", true
		}
		prefix, suffix, isPattern := strings.Cut(target, "%")
		if isPattern && target != "%" && matchesWildcard(prefix+"*"+suffix, goal) {
			return goal[len(prefix) : len(goal)-len(suffix)], true
		}
	}
	return "", false
}

// expand replaces references to variables. As in make, an unset one is empty.
func (m *makefile) expand(text string) string {
	var out strings.Builder
	for out.Len() < maxValueSize {
		before, after, _ := strings.Cut(text, "$")
		out.WriteString(before)
		if after == "" {
			break
		}
		var name string
		name, text = cutReference(after)
		value, overridden := m.overrides[name]
		switch {
		case name == "$":
			out.WriteString("$")
		case strings.Contains(name, " "):
			// A function call gets a dummy value, because an empty one could break the recipe's syntax.
			out.WriteString("call")
		case overridden:
			out.WriteString(value)
		default:
			out.WriteString(m.expandVariable(name))
		}
	}
	return out.String()
}

// expandVariable expands one variable. The variable is empty inside its own definition,
// which prevents endless recursion.
func (m *makefile) expandVariable(name string) string {
	value, isSet := m.vars[name]
	if !isSet {
		return ""
	}
	delete(m.vars, name)
	defer func() { m.vars[name] = value }()
	return m.expand(value)
}

// cutReference splits the text after a "$" into a variable's name and the rest.
func cutReference(text string) (name, rest string) {
	if text[0] != '(' && text[0] != '{' {
		return text[:1], text[1:]
	}
	depth := 0
	for i, c := range text {
		switch c {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
			if depth == 0 {
				return text[1:i], text[i+1:]
			}
		}
	}
	return "", ""
}

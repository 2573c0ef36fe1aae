package plan

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	// frontMatterRE matches a block between --- or +++ lines, and any title above it. The
	// block's first line, apart from comments, must set a key.
	frontMatterRE = lazy.Regexp(`(?s)\A(\s*|(?:\s*[^\n]+\n){1,3}?\s*)(?:---|\+\+\+)[ \t]*\n` +
		`(\s*(?:#[^\n]*\n\s*)*[\w"-]+[ \t]*[:=].*?\n)` +
		`[ \t]*(?:---|\+\+\+|\.\.\.)[ \t]*(?:\n|\z)`)
	frontMatterTitleRE  = lazy.Regexp(`(?mi)^title[ \t]*[:=](.*)$`)
	frontMatterStatusRE = lazy.Regexp(`(?mi)^status[ \t]*[:=](.*)$`)
	// lowerCaseKeysRE matches fields that are plainly data, even if a title comes before them.
	lowerCaseKeysRE = lazy.Regexp(`\A(?:[a-z]\w*:.*\n){2}`)
	todoListRE      = lazy.Regexp(`(?mi)^[ \t]*(?:todos|tasks|steps):\s*\n\s*- `)
)

// cutFrontMatter separates YAML or TOML front matter from the text. In both results every
// line keeps its number. A block of checkboxes or of Done and Next is not front matter.
func cutFrontMatter(text string) (rest, fields string) {
	const maxScanBytes = 1 << 20
	if !strings.Contains(text, "---") && !strings.Contains(text, "+++") {
		return text, ""
	}
	at := frontMatterRE().FindStringSubmatchIndex(text[:min(len(text), maxScanBytes)])
	if at == nil {
		return text, ""
	}
	above := text[:at[3]]
	fields = text[at[4]:at[5]]
	isData := strings.TrimSpace(above) == "" || lowerCaseKeysRE().MatchString(fields)
	hasTodos := todoListRE().MatchString(fields)
	isNote := sentenceRE().MatchString(strings.Replace(fields, ":", " ", 1)) && hasStepLabel(fields)
	if hasCheckbox(fields) || (!hasTodos && (!isData || isNote)) {
		return text, ""
	}
	return above + onlyNewlines(text[at[3]:at[1]]) + text[at[1]:], onlyNewlines(text[:at[4]]) + fields
}

func onlyNewlines(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }

// readFrontMatter takes the plan's title from the front matter. If that has a list of to-dos,
// it also takes the objective, and returns the to-dos.
func (b *builder) readFrontMatter(fields string) ([]*item, error) {
	if match := frontMatterTitleRE().FindStringSubmatch(fields); match != nil {
		b.Title = strings.Trim(match[1], `"' `)
	}
	if match := frontMatterStatusRE().FindStringSubmatch(fields); match != nil {
		b.statedStatus = match[1]
	}
	if !todoListRE().MatchString(fields) {
		return nil, nil
	}
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(repairYAML(fields)), &parsed); err != nil {
		line := len(leadingRun(fields, "\n")) + 1
		return nil, b.errorAt(line, "the front matter has to-dos, but is not valid YAML (%s)", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	root := nodeOfYAML(parsed.Content[0])
	b.Title = cmp.Or(b.Title, oneLine(root.get("name").String()))
	b.Objective = truncate(root.get("overview", "goal", "objective", "description").String(), maxDetail)

	entries := newEntryReader(b, "content")
	for _, holder := range append([]*node{root}, root.get("phases").elements()...) {
		if err := entries.addTodos(holder, holder != root); err != nil {
			return nil, err
		}
	}
	entries.reportUnread()
	todos := b.items
	b.items = nil // They become steps only if this reading is chosen.
	return todos, nil
}

// addTodos adds the to-dos of the whole plan, or of one of its phases.
func (e *entryReader) addTodos(holder *node, isPhase bool) error {
	for _, todo := range holder.get("todos", "tasks", "steps").elements() {
		if todo.isScalar() {
			todo = &node{line: todo.line, kind: '{', children: []*node{{key: "content", text: todo.text}}}
		}
		if content := todo.get("content"); content != nil {
			content.key = "title"
		}
		it, err := e.addEntry(todo, todo.get("id").String())
		if err != nil {
			return err
		}
		e.setStatus(it, todo.get("status").String())
		it.dependsOn = todo.get(dependencyKeys...).texts()
		it.isOptional = optionalRE().MatchString(it.Title)
		if isPhase {
			it.Phase = oneLine(holder.get("name", "title").String())
		}
	}
	return nil
}

// unquotedProseRE matches a line like "content: Fix it: twice", whose value needs quotes. Its groups are the key and the value.
var unquotedProseRE = lazy.Regexp(`(?m)^([ \t-]*(?:name|overview|content|title|description): +)((?:[^"'|>\s].*: |[\x60*@]).*?)[ \t]*$`)

// repairYAML allows for two things that are common in front matter which was typed: indenting
// with tabs, and prose with a colon or a backtick that is not in quotes.
func repairYAML(fields string) string {
	lines := strings.Split(plainSpaces(fields), "\n")
	itemColumn := 0 // the column of the keys in the latest list item
	for i, line := range lines {
		indent := leadingRun(line, " \t")
		text := line[len(indent):]
		if strings.Contains(indent, "\t") {
			width := indentWidth(line)
			if !strings.HasPrefix(text, "- ") && itemColumn > 0 {
				width = itemColumn
			}
			line = strings.Repeat(" ", width) + text
		}
		if strings.HasPrefix(text, "- ") && strings.Contains(text, ":") {
			itemColumn = len(leadingRun(line, " -"))
		}
		match := unquotedProseRE().FindStringSubmatch(line)
		if match != nil {
			line = match[1] + "'" + strings.ReplaceAll(match[2], "'", "''") + "'"
		}
		lines[i] = line
	}
	return strings.Join(lines, "\n")
}

// nodeOfYAML converts a YAML value, so that it can be read as JSON is. An alias is left empty.
func nodeOfYAML(value *yaml.Node) *node {
	n := &node{line: value.Line}
	switch value.Kind {
	case yaml.MappingNode:
		n.kind = '{'
		for i := 0; i+1 < len(value.Content); i += 2 {
			member := nodeOfYAML(value.Content[i+1])
			member.name = value.Content[i].Value
			member.key = keySeparators.Replace(strings.ToLower(member.name))
			n.children = append(n.children, member)
		}
	case yaml.SequenceNode:
		n.kind = '['
		for _, element := range value.Content {
			n.children = append(n.children, nodeOfYAML(element))
		}
	case yaml.ScalarNode:
		if value.Tag != "!!null" {
			n.text = value.Value
		}
		n.isBool = value.Tag == "!!bool"
	}
	return n
}

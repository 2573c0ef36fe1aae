package plan

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// jsonStartRE matches the start of a JSON object or array. It also matches common
// mistakes, such as comments, so that those are reported as bad JSON.
var jsonStartRE = lazy.Regexp(`\A\s*(?:\{\s*(?:"|\}|'|//|\z)|\[\s*(?:\{|"|//|\]\s*\z|\z))`)

// indexJSON returns the offset at which JSON begins, or -1 if the text is not JSON.
// A few lines of title may come first.
func indexJSON(text string) int {
	const maxTitleLines = 3
	offset := 0
	titleLines := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			if jsonStartRE().MatchString(text[offset:]) {
				return offset
			}
			titleLines++
			isMarkdown := hasCheckbox(line) || hasStepLabel(line) || strings.ContainsAny(line, "`~")
			if titleLines > maxTitleLines || isMarkdown {
				break
			}
		}
		offset += len(line)
	}
	return -1
}

// jsonReader reads a feature list (features.go), Task Master's tasks (taskmaster.go)
// or beads' issues (beads.go).
type jsonReader struct{ *builder }

// read reads the JSON that begins at start. It is one value, or one value on each line.
func (r jsonReader) read(text string, start int) error {
	line := 1 + strings.Count(text[:start], "\n")
	above := strings.TrimLeft(text[:start], " \t\n")
	if above != "" {
		r.skip(line-strings.Count(above, "\n"), "the text above the JSON: %s", excerpt(above))
	}

	text = text[start:]
	decode := r.decode
	if isJSONLines(text) {
		decode = r.decodeLines
	}
	root, err := decode(text, line)
	if err != nil {
		return err
	}
	return r.readByShape(root)
}

// isJSONLines reports whether the first or the last of several lines is a complete
// object. It tries both, because either one may be broken.
func isJSONLines(text string) bool {
	text = strings.TrimSpace(text)
	first, _, hasSeveralLines := strings.Cut(text, "\n")
	if !hasSeveralLines || first[0] != '{' {
		return false
	}
	last := text[strings.LastIndex(text, "\n")+1:]
	isObject := func(line string) bool { return strings.HasPrefix(line, "{") && json.Valid([]byte(line)) }
	return isObject(first) || isObject(last)
}

// decode reads one value, which begins on the given line.
func (r jsonReader) decode(text string, line int) (*node, error) {
	// Unmarshal checks the syntax first, because its errors have a reliable offset.
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := strings.TrimRight(text[:syntaxErr.Offset], " \t\n")
		return nil, r.errorAt(line+strings.Count(before, "\n"), "this is not valid JSON: %v", syntaxErr)
	}
	d := newNodeDecoder(text, line)
	root, err := d.readValue()
	if err != nil {
		return nil, r.errorAt(d.line, "%v", err)
	}
	return root, nil
}

// decodeLines reads one value from each line that is not blank, and returns them as an array.
func (r jsonReader) decodeLines(text string, line int) (*node, error) {
	array := &node{line: line, kind: '['}
	for record := range strings.Lines(text) {
		if strings.TrimSpace(record) != "" {
			value, err := r.decode(record, line)
			if err != nil {
				return nil, err
			}
			array.children = append(array.children, value)
		}
		line++
	}
	return array, nil
}

// readByShape recognizes the format from the keys that occur, and reads it.
func (r jsonReader) readByShape(root *node) error {
	list := root.get("features", "userstories", "stories", "tasks", "issues", "items", "steps")
	if root.isArray() {
		list = root
		root = nil
	}
	entries := list.elements()
	anyEntryHas := func(keys ...string) bool {
		return slices.ContainsFunc(entries, func(n *node) bool { return n.has(keys...) })
	}
	hasTags := slices.ContainsFunc(root.members(), func(n *node) bool { return n.has("tasks") })
	isTaskList := list != nil && list.key == "tasks" && !anyEntryHas("passes")

	switch {
	case root.has("issuetype"): // The file has a single issue.
		return r.readBeads([]*node{root})
	case anyEntryHas("issuetype") || slices.ContainsFunc(entries, hasBeadsDependency):
		return r.readBeads(entries)
	case list == nil && hasTags:
		return r.readTaskMasterTags(root)
	case isTaskList || anyEntryHas("subtasks", "teststrategy"):
		return r.readTaskMaster(list)
	case list.isArray() && (len(entries) == 0 || anyEntryHas(titleKeys...)):
		return r.readFeatures(root, list)
	case root.has("features", "userstories", "tasks"):
		return r.errorAt(root.line, "the plan has no list of steps")
	}
	return r.unknownFormatError()
}

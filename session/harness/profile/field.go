package profile

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// object is a hook's payload, a row of a transcript or a line of output. Only the profile knows its shape.
type object map[string]any

// field names a value in an object, as in "message.parts.0.text". It may list
// alternatives, as in "session_id|sessionId", and then names the first that is there.
type field string

// value returns nil if the object has no such value.
func (f field) value(o object) any {
	for path := range strings.SplitSeq(string(f), "|") {
		var current any = map[string]any(o)
		for name := range strings.SplitSeq(path, ".") {
			current = child(current, name)
		}
		if current != nil {
			return current
		}
	}
	return nil
}

func child(parent any, name string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[name]
	case []any:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(parent) {
			return parent[i]
		}
	}
	return nil
}

func (f field) text(o object) string { return textOf(f.value(o)) }

// textOf writes a value as text. For a list or an object, it writes each member's value on a line.
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case bool:
		return strconv.FormatBool(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case []any:
		var lines []string
		for _, member := range value {
			lines = append(lines, textOf(member))
		}
		return strings.Join(lines, "\n")
	case map[string]any:
		var members []any
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, value[name])
		}
		return textOf(members)
	}
	return ""
}

// amount returns zero for a value that is missing, negative or not a number.
func (f field) amount(o object) float64 {
	number, _ := f.value(o).(float64)
	return max(number, 0)
}

func (f field) count(o object) int { return int(f.amount(o)) }

// pattern is a regular expression that may match anywhere in a text. A missing one matches every text.
type pattern struct{ compiled *regexp.Regexp }

// UnmarshalText compiles the pattern, so that a mistake is reported with its line.
func (p *pattern) UnmarshalText(text []byte) (err error) {
	p.compiled, err = regexp.Compile(string(text))
	return err
}

func (p pattern) matches(text string) bool { return p.compiled == nil || p.compiled.MatchString(text) }

// wholePattern is a regular expression that must match a whole value, however many lines that has.
type wholePattern struct{ whole pattern }

// UnmarshalText compiles the pattern as it was written first, so that an error quotes what the user wrote.
func (p *wholePattern) UnmarshalText(text []byte) error {
	if err := p.whole.UnmarshalText(text); err != nil {
		return err
	}
	return p.whole.UnmarshalText([]byte(`(?s)^(?:` + string(text) + `)$`))
}

// condition holds for an object if each field matches its pattern. A missing value is the empty text.
type condition map[field]wholePattern

func (c condition) holds(o object) bool {
	for f, want := range c {
		if !want.whole.matches(f.text(o)) {
			return false
		}
	}
	return true
}

// selector says which objects a rule applies to.
type selector struct {
	When condition `toml:"when"`
	// Each names a list. The rule then applies once for each of its members, which it sees as "item".
	Each field `toml:"each"`
}

// matches returns the row if it is selected. With Each, it returns a copy for each selected member.
func (s selector) matches(row object) (selected []object) {
	if s.Each == "" {
		if s.When.holds(row) {
			return []object{row}
		}
		return nil
	}
	items, _ := s.Each.value(row).([]any)
	for _, item := range items {
		withItem := maps.Clone(row)
		withItem["item"] = item
		if s.When.holds(withItem) {
			selected = append(selected, withItem)
		}
	}
	return selected
}

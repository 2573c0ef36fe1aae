package jsonc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const whitespace = " \t\r\n"

// Entry is a value, and its place in a document.
type Entry struct {
	Path  []string
	Value any
	// IsElement is true if Path leads to an array and Value is one element of it.
	IsElement bool
}

// Put sets a member or appends an element. It creates any missing objects or array on the path.
func (d *Doc) Put(e Entry) error {
	if !e.IsElement {
		return d.Set(e.Value, e.Path...)
	}
	array := d.find(e.Path)
	if array == nil {
		return d.Set([]any{e.Value}, e.Path...)
	}
	if array.Value.Kind() != '[' {
		return fmt.Errorf("line %d: %s is not an array", d.lineOf(array), strings.Join(e.Path, "."))
	}
	return d.insert(array, "", e.Value)
}

// Set replaces or adds a member. It creates any missing objects on the path.
func (d *Doc) Set(value any, path ...string) error {
	if old := d.find(path); old != nil {
		text, err := d.format(value, d.indentAt(old.StartOffset), false)
		if err != nil {
			return err
		}
		return d.splice(old.StartOffset, old.EndOffset, text)
	}
	parentPath := path[:len(path)-1]
	name := path[len(path)-1]
	object := d.find(parentPath)
	if object == nil {
		return d.Set(map[string]any{name: value}, parentPath...)
	}
	if object.Value.Kind() != '{' {
		return fmt.Errorf("line %d: %s is not an object", d.lineOf(object), strings.Join(parentPath, "."))
	}
	return d.insert(object, name, value)
}

// Replace replaces the value at path, if there is one, with text exactly as it is given.
func (d *Doc) Replace(text string, path ...string) error {
	if v := d.find(path); v != nil {
		return d.splice(v.StartOffset, v.EndOffset, text)
	}
	return nil
}

// insert appends a child to an object or array, laid out like the child before it.
// name is ignored in an array.
func (d *Doc) insert(parent *hujson.Value, name string, value any) error {
	closingBracket := parent.EndOffset - 1
	inside := d.text[parent.StartOffset+1 : closingBracket]
	isOneLine := !strings.Contains(inside, "\n")
	at := d.spaceStart(closingBracket) // after any comment that follows the last child

	siblings := children(parent)
	if len(siblings) == 0 {
		parentIndent := d.indentAt(parent.StartOffset)
		text, err := d.formatChild(parent, name, value, parentIndent+d.indentUnit(), false)
		if err != nil {
			return err
		}
		if isOneLine && strings.Trim(inside, whitespace) == "" {
			text += d.newline() + parentIndent // The closing bracket moves to a line of its own.
		}
		return d.splice(at, at, text)
	}

	last := siblings[len(siblings)-1]
	text, err := d.formatChild(parent, name, value, d.indentAt(last.first.StartOffset), isOneLine)
	if err != nil {
		return err
	}
	if d.commaAfter(last) >= 0 {
		return d.splice(at, at, text+",") // The user writes trailing commas.
	}
	// The new comma goes right after the last value, before any comment.
	lastEnd := last.value.EndOffset
	return d.splice(lastEnd, at, ","+d.text[lastEnd:at]+text)
}

// formatChild returns the text of a new child of parent, with the whitespace that goes before it.
func (d *Doc) formatChild(parent *hujson.Value, name string, value any, indent string, inline bool) (string, error) {
	text, err := d.format(value, indent, inline)
	if err != nil {
		return "", err
	}
	if parent.Value.Kind() == '{' {
		key, _ := json.Marshal(name) // A string always encodes.
		text = string(key) + ": " + text
	}
	if inline {
		return " " + text, nil
	}
	return d.newline() + indent + text, nil
}

// Delete removes the value at path, if there is one. Comments around it stay.
func (d *Doc) Delete(path ...string) error {
	siblings := children(d.find(path[:len(path)-1]))
	i := lastIndex(siblings, path[len(path)-1])
	if i < 0 {
		return nil
	}
	target := siblings[i]
	start, end := d.spaceStart(target.first.StartOffset), target.value.EndOffset
	comma := d.commaAfter(target)
	beforeComma := "" // may hold a comment
	if comma >= 0 {
		beforeComma = d.text[end:comma]
		end = comma + 1
	}

	// The whitespace before the value is removed too, unless that would join the next text to a line comment.
	// Without its newline, a line comment is not a valid Extra.
	followsLineComment := !hujson.Extra(strings.TrimRight(string(target.first.BeforeExtra), whitespace)).IsValid()
	endsLine := strings.HasPrefix(strings.TrimLeft(beforeComma+d.text[end:], " \t\r"), "\n")
	if followsLineComment && !endsLine {
		start = target.first.StartOffset
	}

	if i == 0 || comma >= 0 {
		return d.splice(start, end, beforeComma)
	}
	// The value was the last one and had no comma, so the comma before it is removed.
	previousComma := d.commaAfter(siblings[i-1])
	return d.splice(previousComma, end, d.text[previousComma+1:start])
}

// commaAfter returns the offset of the comma after a child, or -1 if there is none.
func (d *Doc) commaAfter(c child) int {
	if at := c.value.EndOffset + len(c.value.AfterExtra); d.text[at] == ',' {
		return at
	}
	return -1
}

// splice replaces the bytes from start to end with text, and parses the document again.
func (d *Doc) splice(start, end int, text string) error {
	return d.setText(d.text[:start] + text + d.text[end:])
}

// spaceStart returns where the run of whitespace that ends at offset begins.
func (d *Doc) spaceStart(offset int) int { return len(strings.TrimRight(d.text[:offset], whitespace)) }

// indentAt returns the indentation of the line that contains offset.
func (d *Doc) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// indentUnit returns one level of the document's indentation.
func (d *Doc) indentUnit() string {
	unit := ""
	if members := children(&d.root); len(members) > 0 {
		unit = d.indentAt(members[0].first.StartOffset)
	}
	return cmp.Or(unit, "  ")
}

func (d *Doc) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (d *Doc) format(value any, indent string, inline bool) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if !inline {
		encoder.SetIndent(indent, d.indentUnit())
	}
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", d.newline()), nil
}

package jsonc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// Entry is a value, and its place in a document.
type Entry struct {
	Path  []string
	Value any
	// Item says that Path leads to an array, and that Value is one element of it.
	Item bool
}

// Put sets a member or appends an element, and makes whatever is missing on the way.
func (d *Doc) Put(e Entry) error {
	if !e.Item {
		return d.Set(e.Value, e.Path...)
	}
	array := d.find(e.Path)
	if array == nil {
		return d.Set([]any{e.Value}, e.Path...)
	}
	if array.Value.Kind() != '[' {
		return fmt.Errorf("line %d: %s is not an array", d.line(array), strings.Join(e.Path, "."))
	}
	return d.insert(array, "", e.Value)
}

// Set replaces or adds a member, and makes the objects that are missing on the way.
func (d *Doc) Set(value any, path ...string) error {
	if old := d.find(path); old != nil {
		text, err := d.format(value, d.indent(old.StartOffset), false)
		if err != nil {
			return err
		}
		return d.splice(old.StartOffset, old.EndOffset, text)
	}
	above := path[:len(path)-1]
	name := path[len(path)-1]
	object := d.find(above)
	if object == nil {
		return d.Set(map[string]any{name: value}, above...)
	}
	if object.Value.Kind() != '{' {
		return fmt.Errorf("line %d: %s is not an object", d.line(object), strings.Join(above, "."))
	}
	return d.insert(object, name, value)
}

// Replace puts text in the place of the value at path, if there is one.
func (d *Doc) Replace(text string, path ...string) error {
	if v := d.find(path); v != nil {
		return d.splice(v.StartOffset, v.EndOffset, text)
	}
	return nil
}

// insert adds a last child, laid out like the one before it.
func (d *Doc) insert(parent *hujson.Value, name string, value any) error {
	closer := parent.EndOffset - 1
	at := d.before(closer)
	outer := d.indent(parent.StartOffset)
	indent := outer + d.unit()
	inline := false
	after := ""
	list := children(parent)
	if len(list) > 0 {
		last := list[len(list)-1]
		indent = d.indent(last.first.StartOffset)
		inline = !strings.Contains(d.text[parent.StartOffset:closer], "\n")
		if d.comma(last) >= 0 {
			after = ","
		}
	} else if at == parent.StartOffset+1 && !strings.Contains(d.text[at:closer], "\n") {
		after = d.newline() + outer
	}
	text, err := d.format(value, indent, inline)
	if err != nil {
		return err
	}
	if parent.Value.Kind() == '{' {
		key, _ := json.Marshal(name) // A string always encodes.
		text = string(key) + ": " + text
	}
	if inline {
		text = " " + text + after
	} else {
		text = d.newline() + indent + text + after
	}
	if len(list) == 0 || after == "," {
		return d.splice(at, at, text)
	}
	end := list[len(list)-1].value.EndOffset
	return d.splice(end, at, ","+d.text[end:at]+text)
}

// Delete removes the value at path, if there is one. Comments around it stay.
func (d *Doc) Delete(path ...string) error {
	list := children(d.find(path[:len(path)-1]))
	i := index(list, path[len(path)-1])
	if i < 0 {
		return nil
	}
	c := list[i]
	start := d.before(c.first.StartOffset)
	end := c.value.EndOffset
	rest := ""
	if at := d.comma(c); at >= 0 {
		end, rest = at+1, d.text[end:at]
	}
	afterLineComment := !hujson.Extra(strings.TrimRight(string(c.first.BeforeExtra), space)).IsValid() // It lacks its newline.
	if afterLineComment && !strings.HasPrefix(strings.TrimLeft(rest+d.text[end:], " \t\r"), "\n") {
		start = c.first.StartOffset // What follows must not join a line comment.
	}
	if i == 0 || d.comma(c) >= 0 {
		return d.splice(start, end, rest)
	}
	at := d.comma(list[i-1])
	return d.splice(at, end, d.text[at+1:start])
}

// comma is the offset of the comma after a child, or -1.
func (d *Doc) comma(c child) int {
	if at := c.value.EndOffset + len(c.value.AfterExtra); d.text[at] == ',' {
		return at
	}
	return -1
}

func (d *Doc) splice(start, end int, text string) error {
	return d.load(d.text[:start] + text + d.text[end:])
}

// before is where the space in front of an offset begins.
func (d *Doc) before(offset int) int { return len(strings.TrimRight(d.text[:offset], space)) }

// indent is that of the line that holds an offset.
func (d *Doc) indent(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit is one level of the document's indentation.
func (d *Doc) unit() string {
	unit := ""
	if list := children(&d.root); len(list) > 0 {
		unit = d.indent(list[0].first.StartOffset)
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
		encoder.SetIndent(indent, d.unit())
	}
	err := encoder.Encode(value)
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", d.newline()), err
}

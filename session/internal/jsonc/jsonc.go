// Package jsonc edits JSON that belongs to a user. The text may have comments and
// trailing commas, and an edit changes no more bytes than it must.
//
// A path is a list of member names and, in arrays, decimal indexes. Deleting a value
// that was just added restores the text, except for the whitespace inside an object
// or array that was empty.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const bom = "\uFEFF"

// Doc is the text of a JSON object, together with its syntax tree.
type Doc struct {
	bom  string
	text string
	root hujson.Value
}

// Parse reads a document. An error begins with the number of the faulty line. If the text
// holds only comments and whitespace, an empty object is appended to it.
func Parse(text string) (*Doc, error) {
	d := &Doc{}
	d.text = strings.TrimPrefix(text, bom)
	if d.text != text {
		d.bom = bom
	}

	// Appending an object gives valid JSON only if the text had no value of its own.
	terminated := d.text
	if terminated != "" && !strings.HasSuffix(terminated, "\n") {
		terminated += d.newline()
	}
	if d.setText(terminated+"{}"+d.newline()) != nil {
		if err := d.setText(d.text); err != nil {
			return nil, err
		}
	}
	if d.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("line %d: the file is not a JSON object", d.lineOf(&d.root))
	}
	return d, nil
}

func (d *Doc) setText(text string) error {
	// The parser requires a newline after a line comment, even at the end of the file.
	root, err := hujson.Parse([]byte(text + "\n"))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text = text
	d.root = root
	return nil
}

// String returns the text.
func (d *Doc) String() string { return d.bom + d.text }

// Raw returns the text of the value at path, or "" if there is none.
func (d *Doc) Raw(path ...string) string {
	v := d.find(path)
	if v == nil {
		return ""
	}
	return d.text[v.StartOffset:v.EndOffset]
}

// Get returns the value at path as compact, standard JSON, or nil if there is none.
func (d *Doc) Get(path ...string) json.RawMessage {
	v := d.find(path)
	if v == nil {
		return nil
	}
	plain := v.Clone()
	plain.Minimize()
	return plain.Pack()
}

// Keys lists the names in the object at path, or the indexes in the array.
func (d *Doc) Keys(path ...string) []string {
	var keys []string
	for _, c := range children(d.find(path)) {
		keys = append(keys, c.key)
	}
	return keys
}

// IsEmpty reports whether path leads to an object or array that holds only whitespace.
func (d *Doc) IsEmpty(path ...string) bool {
	compact := strings.Join(strings.Fields(d.Raw(path...)), "")
	return compact == "{}" || compact == "[]"
}

// Equal reports whether the value at path means the same as value.
func (d *Doc) Equal(value any, path ...string) bool {
	return bytes.Equal(canonicalJSON(d.Get(path...)), canonicalJSON(value))
}

// canonicalJSON encodes value with sorted members and a single spelling for each string and number.
func canonicalJSON(value any) []byte {
	var decoded any
	data, _ := json.Marshal(value) // A value that cannot be encoded or decoded counts as null.
	_ = json.Unmarshal(data, &decoded)
	data, _ = json.Marshal(decoded)
	return data
}

// ChildPath returns path with key appended. It never writes to the array behind path.
func ChildPath(path []string, key string) []string { return append(slices.Clip(path), key) }

// child is a member of an object or an element of an array.
type child struct {
	key   string
	first *hujson.Value // a member's name, or the element itself
	value *hujson.Value
}

func children(v *hujson.Value) []child {
	if v == nil {
		return nil
	}
	var list []child
	switch composite := v.Value.(type) {
	case *hujson.Object:
		for i := range composite.Members {
			m := &composite.Members[i]
			list = append(list, child{m.Name.Value.(hujson.Literal).String(), &m.Name, &m.Value})
		}
	case *hujson.Array:
		for i := range composite.Elements {
			list = append(list, child{strconv.Itoa(i), &composite.Elements[i], &composite.Elements[i]})
		}
	}
	return list
}

// lastIndex finds the last child with a key, or returns -1. If a key is repeated, the last value counts.
func lastIndex(list []child, key string) int {
	i := len(list) - 1
	for i >= 0 && list[i].key != key {
		i--
	}
	return i
}

func (d *Doc) find(path []string) *hujson.Value {
	v := &d.root
	for _, key := range path {
		list := children(v)
		i := lastIndex(list, key)
		if i < 0 {
			return nil
		}
		v = list[i].value
	}
	return v
}

func (d *Doc) lineOf(v *hujson.Value) int { return 1 + strings.Count(d.text[:v.StartOffset], "\n") }

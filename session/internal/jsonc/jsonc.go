// Package jsonc edits JSON that belongs to a user. It may hold comments and
// trailing commas, and every byte that an edit does not need stays as it was.
//
// A path is a list of member names and, in arrays, decimal indexes. Deleting
// what was just added restores the text, apart from the space in an object or
// array that was empty.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

const bom = "\uFEFF"

// Doc is a JSON object as text.
type Doc struct {
	bom  string
	text string
	root hujson.Value
}

// Parse reads a document. An error begins with the line of the mistake. Text
// that holds only comments and space is given an empty object after them.
func Parse(text string) (*Doc, error) {
	d := &Doc{}
	d.text = strings.TrimPrefix(text, bom)
	if d.text != text {
		d.bom = bom
	}
	seeded := d.text
	if seeded != "" && !strings.HasSuffix(seeded, "\n") {
		seeded += d.newline()
	}
	if d.load(seeded+"{}"+d.newline()) != nil {
		if err := d.load(d.text); err != nil {
			return nil, err
		}
	}
	if d.root.Value.Kind() != '{' {
		return nil, fmt.Errorf("line %d: the file is not a JSON object", d.line(&d.root))
	}
	return d, nil
}

func (d *Doc) load(text string) error {
	// The parser wants a line comment ended, even by the end of the file.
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

// Empty reports whether path leads to an object or array with only space in it.
func (d *Doc) Empty(path ...string) bool {
	bare := strings.Join(strings.Fields(d.Raw(path...)), "")
	return bare == "{}" || bare == "[]"
}

// Equal reports whether the value at path means the same as value.
func (d *Doc) Equal(value any, path ...string) bool {
	return bytes.Equal(canonical(d.Get(path...)), canonical(value))
}

// canonical sorts members and spells strings and numbers in one way.
func canonical(value any) []byte {
	var decoded any
	data, _ := json.Marshal(value) // What does not encode or decode counts as null.
	_ = json.Unmarshal(data, &decoded)
	data, _ = json.Marshal(decoded)
	return data
}

// child is a member or an element.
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

// index finds the last child with a key, since of two the last one counts.
func index(list []child, key string) int {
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
		i := index(list, key)
		if i < 0 {
			return nil
		}
		v = list[i].value
	}
	return v
}

func (d *Doc) line(v *hujson.Value) int { return 1 + strings.Count(d.text[:v.StartOffset], "\n") }

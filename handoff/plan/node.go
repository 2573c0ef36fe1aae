package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// node is a JSON value that knows its line. A nil node is an absent value, and its
// methods are safe to call. Every scalar is held as text, because ids may be strings
// or numbers. The text of null is empty.
type node struct {
	line     int
	kind     json.Delim // '{', '[', or zero for a scalar
	text     string
	isBool   bool
	name     string // its key in its object, as written
	key      string // the same key in lower case and without separators, for lookups
	children []*node
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func (n *node) isScalar() bool { return n != nil && n.kind == 0 }

func (n *node) isArray() bool { return n != nil && n.kind == '[' }

func (n *node) isObject() bool { return n != nil && n.kind == '{' }

// get tries the keys in order, and returns the first member that is not blank, or nil.
func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		for _, member := range n.members() {
			if member.key == key && !member.isBlank() {
				return member
			}
		}
	}
	return nil
}

func (n *node) isBlank() bool { return len(n.children) == 0 && strings.TrimSpace(n.text) == "" }

// has reports whether n is an object with any of the keys, whatever their values.
func (n *node) has(keys ...string) bool {
	return slices.ContainsFunc(n.members(), func(member *node) bool { return slices.Contains(keys, member.key) })
}

func (n *node) members() []*node {
	if !n.isObject() {
		return nil
	}
	return n.children
}

// elements returns an array's elements. Any other value counts as an array of one.
func (n *node) elements() []*node {
	switch {
	case n == nil:
		return nil
	case n.isArray():
		return n.children
	}
	return []*node{n}
}

// String returns a scalar's text, or else all the scalars inside n, one on each line.
func (n *node) String() string {
	if n.isScalar() {
		return strings.TrimSpace(n.text)
	}
	return strings.Join(n.texts(), "\n")
}

// texts returns the text of a scalar, or of each child. It leaves out empty texts.
func (n *node) texts() []string {
	if n == nil {
		return nil
	}
	values := n.children
	if n.isScalar() {
		values = []*node{n}
	}
	var texts []string
	for _, value := range values {
		text := value.String()
		if text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// nodeDecoder builds nodes from JSON tokens, and counts lines as it goes.
type nodeDecoder struct {
	tokens  *json.Decoder
	text    string
	counted int // the offset up to which lines have been counted
	line    int
}

func newNodeDecoder(text string, firstLine int) *nodeDecoder {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	return &nodeDecoder{tokens: tokens, text: text, line: firstLine}
}

func (d *nodeDecoder) readToken() (json.Token, error) {
	token, err := d.tokens.Token()
	end := int(d.tokens.InputOffset())
	d.line += strings.Count(d.text[d.counted:end], "\n")
	d.counted = end
	return token, err
}

func (d *nodeDecoder) readValue() (*node, error) {
	token, err := d.readToken()
	if err != nil {
		return nil, err
	}
	n := &node{line: d.line}
	switch token := token.(type) {
	case string:
		n.text = token
	case bool:
		n.text = fmt.Sprint(token)
		n.isBool = true
	case json.Number:
		n.text = strings.TrimSuffix(token.String(), ".0") // A tool that uses floats writes the id 1 as 1.0.
	case json.Delim:
		n.kind = token
		if err := d.readChildren(n); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// readChildren reads the rest of an object or an array, including its closing bracket.
func (d *nodeDecoder) readChildren(n *node) error {
	const commentKey = "//" // People repeat this key to put comments in JSON.
	seen := map[string]bool{}
	for d.tokens.More() {
		var name string
		if n.isObject() {
			token, err := d.readToken()
			if err != nil {
				return err
			}
			name, _ = token.(string)
			if seen[name] && name != commentKey {
				return fmt.Errorf("the key %q is given twice", excerpt(name))
			}
			seen[name] = true
		}
		child, err := d.readValue()
		if err != nil {
			return err
		}
		child.name = name
		child.key = keySeparators.Replace(strings.ToLower(name))
		n.children = append(n.children, child)
	}
	_, err := d.readToken()
	return err
}

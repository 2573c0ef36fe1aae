package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// What we write names the harness, by which it is known again.
const (
	hookMark   = " hook --harness "
	serverMark = "--harness"
)

// entries are our part of a JSON file: MCP servers, groups of one hook, and
// strings in arrays.
type entries []jsonc.Entry

func (list entries) present(text string) bool {
	doc, err := jsonc.Parse(text)
	return err == nil && !slices.ContainsFunc(list, func(e jsonc.Entry) bool { return locate(doc, e) == nil })
}

// locate returns the path at which a document has an entry, or nil.
func locate(doc *jsonc.Doc, e jsonc.Entry) []string {
	places := [][]string{e.Path}
	if e.Item {
		places = below(doc, e.Path...)
	}
	if i := slices.IndexFunc(places, func(path []string) bool { return doc.Equal(e.Value, path...) }); i >= 0 {
		return places[i]
	}
	return nil
}

// below lists the paths of a value's children, last first, so that deleting
// one does not move those that are still to come.
func below(doc *jsonc.Doc, path ...string) (paths [][]string) {
	for _, key := range slices.Backward(doc.Keys(path...)) {
		paths = append(paths, append(slices.Clip(path), key))
	}
	return paths
}

func (list entries) add(text string, r *receipt) (after, shown string, err error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return "", "", err
	}
	r.Ending = strings.TrimPrefix(doc.String(), text)
	r.Hollow = map[string]string{}
	for _, e := range list {
		if locate(doc, e) != nil {
			continue
		}
		if !e.Item && doc.Get(e.Path...) != nil {
			return "", "", taken(strings.Join(e.Path, "."))
		}
		for _, path := range holders(e) {
			if doc.Raw(path...) == "" || doc.Empty(path...) {
				r.Hollow[strings.Join(path, ".")] = doc.Raw(path...)
			}
		}
		if s, plain := e.Value.(string); plain {
			r.Strings = append(r.Strings, s)
		}
		if err := doc.Put(e); err != nil {
			return "", "", err
		}
		shown += describe(e, doc.Get(locate(doc, e)...))
	}
	return doc.String(), shown, nil
}

// holders are the paths of the objects and arrays around an entry, innermost first.
func holders(e jsonc.Entry) (paths [][]string) {
	for n := len(e.Path); n >= 0; n-- {
		if n < len(e.Path) || e.Item {
			paths = append(paths, e.Path[:n])
		}
	}
	return paths
}

func describe(e jsonc.Entry, value json.RawMessage) string {
	if e.Item {
		return fmt.Sprintf("%s[]: %s\n", strings.Join(e.Path, "."), value)
	}
	return fmt.Sprintf("%s: %s\n", strings.Join(e.Path, "."), value)
}

func (list entries) remove(text string, r receipt) (after, shown string, err error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return "", "", err
	}
	for _, e := range slices.Backward(list) {
		for _, path := range ours(doc, e, r) {
			shown = describe(e, doc.Get(path...)) + shown
			err = cmp.Or(err, doc.Delete(path...))
		}
		for _, path := range holders(e) {
			switch was, hollow := r.Hollow[strings.Join(path, ".")]; {
			case !hollow || !doc.Empty(path...):
			case was == "":
				err = cmp.Or(err, doc.Delete(path...))
			default:
				err = cmp.Or(err, doc.Replace(was, path...))
			}
		}
	}
	if shown == "" {
		return text, "", err
	}
	return doc.String(), shown, err
}

// ours finds what we wrote for an entry, though stepseal may have moved since,
// and the user may have changed a timeout or put a hook of their own beside it.
func ours(doc *jsonc.Doc, e jsonc.Entry, r receipt) (paths [][]string) {
	holds := func(mark string, path []string, member string) bool {
		return bytes.Contains(doc.Get(append(slices.Clip(path), member)...), []byte(mark))
	}
	switch s, plain := e.Value.(string); {
	case plain:
		if path := locate(doc, e); path != nil && slices.Contains(r.Strings, s) {
			paths = append(paths, path)
		}
	case !e.Item:
		if holds(serverMark, e.Path, "args") {
			paths = append(paths, e.Path)
		}
	default:
		for _, group := range below(doc, e.Path...) {
			all := below(doc, append(slices.Clip(group), "hooks")...)
			mine := slices.DeleteFunc(slices.Clone(all), func(hook []string) bool { return !holds(hookMark, hook, "command") })
			if len(mine) > 0 && len(mine) == len(all) {
				mine = [][]string{group}
			}
			paths = append(paths, mine...)
		}
	}
	return paths
}

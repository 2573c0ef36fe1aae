package connect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// Our hooks and servers pass --harness, which is how they are recognised later.
const (
	hookMarker   = " hook --harness "
	serverMarker = "--harness"
)

// jsonEditor is the list of our entries in a JSON file. Each is an MCP server,
// a group with one hook, or a string in an array.
type jsonEditor []jsonc.Entry

func (entries jsonEditor) isUpToDate(text string) bool {
	doc, err := jsonc.Parse(text)
	return err == nil && !slices.ContainsFunc(entries, func(e jsonc.Entry) bool { return findEntry(doc, e) == nil })
}

// findEntry returns the path at which a document has an entry, or nil.
func findEntry(doc *jsonc.Doc, e jsonc.Entry) []string {
	candidates := [][]string{e.Path}
	if e.IsElement {
		candidates = childPaths(doc, e.Path...)
	}
	if i := slices.IndexFunc(candidates, func(path []string) bool { return doc.Equal(e.Value, path...) }); i >= 0 {
		return candidates[i]
	}
	return nil
}

// childPaths lists the paths of a value's children, last first, so that deleting
// one child does not change the index of a child later in the list.
func childPaths(doc *jsonc.Doc, path ...string) (paths [][]string) {
	for _, key := range slices.Backward(doc.Keys(path...)) {
		paths = append(paths, jsonc.ChildPath(path, key))
	}
	return paths
}

func (entries jsonEditor) add(text string, r *receipt) (after, summary string, err error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return "", "", err
	}
	r.Suffix = strings.TrimPrefix(doc.String(), text) // Parse appends an object to a text that has none.
	r.EmptyContainers = map[string]string{}
	for _, e := range entries {
		if findEntry(doc, e) != nil {
			continue
		}
		if !e.IsElement && doc.Get(e.Path...) != nil {
			return "", "", nameTakenError(strings.Join(e.Path, "."))
		}
		for _, path := range containerPaths(e) {
			if doc.Raw(path...) == "" || doc.IsEmpty(path...) {
				r.EmptyContainers[strings.Join(path, ".")] = doc.Raw(path...)
			}
		}
		if s, isString := e.Value.(string); isString {
			r.AddedStrings = append(r.AddedStrings, s)
		}
		if err := doc.Put(e); err != nil {
			return "", "", err
		}
		summary += describeEntry(e, doc.Get(findEntry(doc, e)...))
	}
	return doc.String(), summary, nil
}

// containerPaths lists the paths of the objects and arrays around an entry, innermost first.
func containerPaths(e jsonc.Entry) (paths [][]string) {
	if e.IsElement {
		paths = append(paths, e.Path)
	}
	for n := range slices.Backward(e.Path) {
		paths = append(paths, e.Path[:n])
	}
	return paths
}

func describeEntry(e jsonc.Entry, value json.RawMessage) string {
	if e.IsElement {
		return fmt.Sprintf("%s[]: %s\n", strings.Join(e.Path, "."), value)
	}
	return fmt.Sprintf("%s: %s\n", strings.Join(e.Path, "."), value)
}

func (entries jsonEditor) remove(text string, r receipt) (after, summary string, err error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return "", "", err
	}
	for _, e := range slices.Backward(entries) {
		for _, path := range findInstalled(doc, e, r) {
			summary = describeEntry(e, doc.Get(path...)) + summary
			if err := doc.Delete(path...); err != nil {
				return "", "", err
			}
		}
		if err := restoreContainers(doc, e, r); err != nil {
			return "", "", err
		}
	}
	if summary == "" {
		return text, "", nil
	}
	return doc.String(), summary, nil
}

// restoreContainers handles the containers that are empty now that an entry is gone.
// It deletes those that we created, and restores the original text of those that were empty before.
func restoreContainers(doc *jsonc.Doc, e jsonc.Entry, r receipt) error {
	for _, path := range containerPaths(e) {
		original, wasEmpty := r.EmptyContainers[strings.Join(path, ".")]
		if !wasEmpty || !doc.IsEmpty(path...) {
			continue
		}
		var err error
		if original == "" {
			err = doc.Delete(path...)
		} else {
			err = doc.Replace(original, path...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findInstalled returns the paths of what an earlier connection wrote for an entry. It does not require
// an exact match, because the binary may have moved, or the user may have changed a timeout.
func findInstalled(doc *jsonc.Doc, e jsonc.Entry, r receipt) [][]string {
	if s, isString := e.Value.(string); isString {
		path := findEntry(doc, e)
		if path == nil || !slices.Contains(r.AddedStrings, s) {
			return nil
		}
		return [][]string{path}
	}
	if e.IsElement {
		return findInstalledHooks(doc, e.Path)
	}
	if memberContains(doc, e.Path, "args", serverMarker) {
		return [][]string{e.Path}
	}
	return nil
}

// findInstalledHooks returns the path of each hook group for an event that holds only our hooks.
// Where the user has added a hook to our group, it returns the paths of our hooks instead.
func findInstalledHooks(doc *jsonc.Doc, eventPath []string) (paths [][]string) {
	for _, group := range childPaths(doc, eventPath...) {
		hooks := childPaths(doc, jsonc.ChildPath(group, "hooks")...)
		var ours [][]string
		for _, hook := range hooks {
			if memberContains(doc, hook, "command", hookMarker) {
				ours = append(ours, hook)
			}
		}
		if len(ours) > 0 && len(ours) == len(hooks) {
			paths = append(paths, group)
		} else {
			paths = append(paths, ours...)
		}
	}
	return paths
}

func memberContains(doc *jsonc.Doc, object []string, member, text string) bool {
	return bytes.Contains(doc.Get(jsonc.ChildPath(object, member)...), []byte(text))
}

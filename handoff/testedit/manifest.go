package testedit

import (
	"bytes"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// runnerKeys lists, for each kind of manifest, the keys that configure a runner.
// The other keys, such as the dependencies, belong to the code.
var runnerKeys = map[string][]string{
	"package.json":   {"jest", "vitest", "mocha", "ava", "tap"},
	"pyproject.toml": {"tool.pytest", "project.entry-points.pytest11"},
	"setup.cfg":      {"[tool:pytest]"},
	"Cargo.toml":     {"test", "package.autotests", "lib.test", "lib.doctest", "lib.harness", "workspace.default-members"},
}

func isManifest(file string) bool { return runnerKeys[path.Base(file)] != nil }

// splice returns one version of a file with the tests and runner settings of
// another. It returns code itself if those are the same in both.
func splice(file, code, tests string) string {
	keys := runnerKeys[path.Base(file)]
	switch path.Ext(file) {
	case ".json":
		return spliceJSON(code, tests, keys)
	case ".toml":
		return spliceTOML(code, tests, keys)
	case ".cfg":
		return spliceRegions(code, tests, func(lines []string) []region { return iniSections(lines, keys) })
	case ".rs":
		return spliceRegions(code, tests, rustRegions)
	case ".py":
		return spliceRegions(code, tests, pythonRegions)
	}
	return spliceRegions(code, tests, vitestRegions)
}

// runnerSettings returns only the part of a manifest that configures a runner.
func runnerSettings(file, text string) string {
	if path.Ext(file) == ".json" {
		return splice(file, "{}", text)
	}
	return splice(file, "\n", text)
}

// spliceJSON leaves each value's own text alone, because the order of some keys matters.
func spliceJSON(code, tests string, keys []string) string {
	var into, from map[string]json.RawMessage
	if json.Unmarshal([]byte(code), &into) != nil || into == nil {
		return code
	}
	_ = json.Unmarshal([]byte(tests), &from) // A missing or broken file has no settings.

	isChanged := false
	for _, key := range keys {
		if bytes.Equal(into[key], from[key]) {
			continue
		}
		isChanged = true
		into[key] = from[key]
		if from[key] == nil {
			delete(into, key)
		}
	}
	spliced, err := json.MarshalIndent(into, "", "  ")
	if !isChanged || err != nil {
		return code
	}
	return string(spliced)
}

func spliceTOML(code, tests string, keys []string) string {
	into, from := map[string]any{}, map[string]any{}
	if code == "" || toml.Unmarshal([]byte(code), &into) != nil {
		return code
	}
	_ = toml.Unmarshal([]byte(tests), &from) // A missing or broken file has no settings.

	isChanged := false
	for _, key := range keys {
		parts := strings.Split(key, ".")
		if value := lookUp(from, parts); !reflect.DeepEqual(lookUp(into, parts), value) {
			isChanged = true
			setKey(into, parts, value)
		}
	}
	spliced, err := toml.Marshal(into)
	if !isChanged || err != nil {
		return code
	}
	return string(spliced)
}

func lookUp(table map[string]any, key []string) any {
	if len(key) == 1 {
		return table[key[0]]
	}
	inner, _ := table[key[0]].(map[string]any)
	return lookUp(inner, key[1:])
}

// setKey sets a dotted key, or removes it if value is nil.
func setKey(table map[string]any, key []string, value any) {
	switch {
	case len(key) > 1:
		inner, ok := table[key[0]].(map[string]any)
		if !ok {
			inner = map[string]any{}
			table[key[0]] = inner
		}
		setKey(inner, key[1:], value)
	case value == nil:
		delete(table, key[0])
	default:
		table[key[0]] = value
	}
}

func iniSections(lines, headings []string) []region {
	var regions []region
	for i, line := range lines {
		if !slices.Contains(headings, strings.TrimSpace(line)) {
			continue
		}
		end := i + 1
		for end < len(lines) && !strings.HasPrefix(lines[end], "[") {
			end++
		}
		regions = append(regions, region{key: strings.TrimSpace(line), start: i, end: end})
	}
	return regions
}

package testedit

import (
	"slices"
	"strings"
)

// definition is a test as its source has it.
type definition struct {
	file, name string
	heading    string // the line that names it
	body       string // from its decorators to its end
}

var (
	testHeading = pattern(`^\s*(?:func (?:\([^)]*\) )?((?:Test|Example|Fuzz)\w*)\(|(?:async )?def (test\w*)\(|` +
		`(?:await )?(?:t\.)?[xf]?(?:it|test)(?:\.\w+)*\(\s*(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`))")
	rustFunction  = pattern(`\bfn (\w+)\(`)
	nameSeparator = pattern(`::| > | › | - |/`)
	// nameSuffix matches a test's parameters, or the line of an example.
	nameSuffix = pattern(`(?s)\[.*\]$| \(.*\)$`)
)

func definedName(text string) string {
	if match := testHeading().FindStringSubmatch(text); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

func definitionsIn(text string) []definition {
	var definitions []definition
	lines := strings.SplitAfter(text, "\n")
	for i, heading := range lines {
		name := definedName(heading)
		function := rustFunction().FindStringSubmatch(heading)
		if name == "" && function == nil {
			continue
		}
		start := decoratorsStart(lines, i)
		if name == "" && slices.ContainsFunc(lines[start:i+1], rustTestAttribute().MatchString) {
			name = function[1]
		}
		if name != "" && name != "TestMain" {
			definitions = append(definitions, definition{name: name, heading: heading, body: strings.Join(lines[start:blockEnd(lines, i)], "")})
		}
	}
	return definitions
}

// decoratorsStart returns the first line of the decorators or attributes above a definition.
func decoratorsStart(lines []string, heading int) int {
	start := heading
	for i := heading - 1; i >= 0; i-- {
		isLevel := indentOf(lines[i]) == indentOf(lines[heading])
		switch {
		case isLevel && hasPrefix(lines[i], "@", "#["):
			start = i
		case strings.TrimSpace(lines[i]) == "", indentOf(lines[i]) <= indentOf(lines[heading]) && !hasPrefix(lines[i], ")", "]"):
			return start
		}
	}
	return start
}

func (w *Work) definitions(version func(edit) string) []definition {
	var all []definition
	for _, test := range w.tests {
		if test.role != testRole {
			continue
		}
		for _, d := range definitionsIn(version(test)) {
			d.file = test.Path
			all = append(all, d)
		}
	}
	return all
}

func (w *Work) oldDefinitions() []definition { return w.definitions(w.oldText) }

func (w *Work) newDefinitions() []definition {
	return w.definitions(func(test edit) string { return test.New })
}

// nameParts splits a reported name into its groups, its test and its subtests.
func nameParts(name string) []string {
	return nameSeparator().Split(nameSuffix().ReplaceAllString(name, ""), -1)
}

// defines reports whether a reported test is this one, or one of its cases.
func (d *definition) defines(name string) bool {
	return name == d.name || strings.HasSuffix(name, " > "+d.name) || strings.HasSuffix(name, "."+d.name) || slices.Contains(nameParts(name), d.name)
}

func findDefinition(definitions []definition, name string) *definition {
	for i := range definitions {
		if definitions[i].defines(name) {
			return &definitions[i]
		}
	}
	return nil
}

// NamesIn lists the tests that a file defines.
func NamesIn(text string) []string {
	var names []string
	for _, d := range definitionsIn(text) {
		names = append(names, d.name)
	}
	return names
}

var (
	failureMessage = pattern(`\bt\.(Error|Fatal|Log)f?\(.*`)
	commonWords    = strings.Fields(`if else for in range return func def fn let const var self t testing T test it assert assert_eq assertEqual
		expect toBe toEqual equal strictEqual got want err nil async await function`)
)

// substance returns the distinct words of some tests, without those that every test has.
func substance(file, text string) map[string]bool {
	words := map[string]bool{}
	for _, l := range linesOf(file, failureMessage().ReplaceAllString(text, "")) {
		for _, w := range word().FindAllString(l.key(), -1) {
			words[w] = !slices.Contains(commonWords, w)
		}
	}
	return words
}

// livesOnIn reports whether most of what a test calls and expects is found among some words.
func (d *definition) livesOnIn(words map[string]bool) bool {
	const enough = 0.8
	total, found := 0, 0
	for w, matters := range substance(d.file, strings.Replace(d.body, d.name, "", 1)) {
		if matters {
			total++
		}
		if matters && words[w] {
			found++
		}
	}
	return float64(found) >= enough*float64(total)
}

// NewNames lists the tests that the work added.
func (w *Work) NewNames() []string {
	var names []string
	accepted := w.oldDefinitions()
	for _, d := range w.newDefinitions() {
		if findDefinition(accepted, d.name) == nil {
			names = append(names, d.name)
		}
	}
	return names
}

// EditedNames lists the accepted tests that the work edited or removed.
func (w *Work) EditedNames() []string {
	var names []string
	current := w.newDefinitions()
	for _, d := range w.oldDefinitions() {
		if !slices.ContainsFunc(current, func(other definition) bool { return other.body == d.body }) {
			names = append(names, d.name)
		}
	}
	return names
}

// NamesFile reports whether a reported name is that of a file. A runner reports
// a file in place of its tests if it could not load them.
func NamesFile(name string) bool { return isSource(name) && !strings.Contains(name, " ") }

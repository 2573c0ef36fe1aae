package testedit

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// definition is a test as its source has it.
type definition struct {
	file, name string
	heading    string // the line that names it
	body       string // from its decorators to its end
}

var (
	testHeading = lazy.Regexp(`^\s*(?:func (?:\([^)]*\) )?((?:Test|Example|Fuzz)\w*)\(|(?:async )?def (test\w*)\(|` +
		`(?:await )?(?:t\.)?[xf]?(?:it|test)(?:\.\w+)*\(\s*(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`))")
	rustFunction  = lazy.Regexp(`\bfn (\w+)\(`)
	nameSeparator = lazy.Regexp(`::| > | › | - |/`)
	// nameSuffix matches a test's parameters, or the line of an example.
	nameSuffix = lazy.Regexp(`(?s)\[.*\]$| \(.*\)$`)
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

func (w *Work) definitions(version func(edit) string) definitionSet {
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
	return newDefinitionSet(all)
}

func (w *Work) oldDefinitions() definitionSet { return w.definitions(w.oldText) }

func (w *Work) newDefinitions() definitionSet {
	return w.definitions(func(test edit) string { return test.New })
}

// nameParts splits a reported name into its groups, its test and its subtests.
func nameParts(name string) []string {
	return nameSeparator().Split(nameSuffix().ReplaceAllString(name, ""), -1)
}

// definingNames lists the names that the definition of a reported test could have.
func definingNames(reported string) []string {
	names := append(nameParts(reported), reported)
	for i := range len(reported) {
		for _, separator := range []string{" > ", "."} {
			if name, ok := strings.CutPrefix(reported[i:], separator); ok {
				names = append(names, name)
			}
		}
	}
	return names
}

// defines reports whether a reported test is this one, or one of its cases.
func (d *definition) defines(name string) bool { return slices.Contains(definingNames(name), d.name) }

// definitionSet holds definitions in the order of their source, and finds them by name.
type definitionSet struct {
	all   []definition
	first map[string]int // the index of the first with each name
}

func newDefinitionSet(all []definition) definitionSet {
	set := definitionSet{all: all, first: map[string]int{}}
	for i, d := range slices.Backward(all) {
		set.first[d.name] = i
	}
	return set
}

// find returns the first definition that defines a reported test, or nil.
func (s definitionSet) find(reported string) *definition {
	var matches []int
	for _, name := range definingNames(reported) {
		if i, ok := s.first[name]; ok {
			matches = append(matches, i)
		}
	}
	if len(matches) == 0 {
		return nil
	}
	return &s.all[slices.Min(matches)]
}

// passedDefinitions returns the names of the definitions that a report shows as passed.
func passedDefinitions(report testreport.Report) map[string]bool {
	passed := map[string]bool{}
	for _, test := range report.With(testreport.Passed) {
		for _, name := range definingNames(test.Name) {
			passed[name] = true
		}
	}
	return passed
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
	failureMessage = lazy.Regexp(`\bt\.(Error|Fatal|Log)f?\(.*`)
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
	for _, d := range w.newDefinitions().all {
		if accepted.find(d.name) == nil {
			names = append(names, d.name)
		}
	}
	return names
}

// EditedNames lists the accepted tests that the work edited or removed.
func (w *Work) EditedNames() []string {
	var names []string
	isKept := map[string]bool{}
	for _, d := range w.newDefinitions().all {
		isKept[d.body] = true
	}
	for _, d := range w.oldDefinitions().all {
		if !isKept[d.body] {
			names = append(names, d.name)
		}
	}
	return names
}

// NamesFile reports whether a reported name is that of a file. A runner reports
// a file in place of its tests if it could not load them.
func NamesFile(name string) bool { return isSource(name) && !strings.Contains(name, " ") }

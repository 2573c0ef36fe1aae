package testedit

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	token      = lazy.Regexp(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|\w+|[=!<>]=+|&&|\|\||//|\S`)
	word       = lazy.Regexp(`\w+`)
	importLine = lazy.Regexp(`^\s*(import\b|from \S+ import\b|(pub )?use \w|package \w|extern crate|#include|(\w+ )?"[\w./-]+"\s*$)|\brequire\(`)
	// directive matches a comment that a tool obeys, or that holds an example.
	directive = lazy.Regexp(`^\s*(//go:|// ?\+build|// (Unordered o|O)utput:|//[/!]|#!)`)

	// switchesOff matches a line of a test or of settings that can keep tests from running or from failing.
	switchesOff = lazy.Regexp(`(?i)skip|xfail|expectedFailure|ignore|deselect|exclude|\.(only|todo|failing|fails)\b|` +
		`\b(only|todo):|\bx(it|test|describe)\(|` +
		`exit\b|TestMain|go:build|\+build|func init\(|__test__|should_panic|cfg\(any|if false|^\s*return;?\s*$|^\s*/\*\s*$|` +
		`addopts|testpaths|python_(files|functions|classes)|def pytest_|autouse|` +
		`test(Match|Regex|NamePattern)|moduleNameMapper|\b(harness|runner|test|doctest|autotests) *=`)
	// endsTests matches a line of code that could end the runner, or keep it from tests.
	endsTests = lazy.Regexp(`(?i)exit|skip|xfail|pytest|unittest|\babort\b|\bkill\b|syscall|\bexec[lv]\w*\(|\beval\(|__import__|getattr\((os|sys)\b|` +
		`flag\.(Lookup|Set)\(|process\[|func init\(|"test\.|os\.Args|go:build|\+build|#!?\[cfg|__test__|node:test`)
	dropsTests = lazy.Regexp("(?m)\\bmod \\w+;|^\\s*>>> |```|#\\[.*test")
)

// lineTokens splits a line into words, strings and signs, without its comment.
func lineTokens(file, line string) []string {
	tokens := token().FindAllString(line, -1)
	if !isSource(file) || directive().MatchString(line) {
		return tokens
	}
	comment := "//"
	if slices.Contains([]string{".py", ".rb", ".sh", ".bash", ".bats", ".pl", ".ex", ".exs"}, path.Ext(file)) {
		comment = "#"
	}
	if i := slices.Index(tokens, comment); i >= 0 {
		return tokens[:i]
	}
	return tokens
}

func tokensOf(file, text string) []string {
	var tokens []string
	for line := range strings.Lines(text) {
		if !hasPrefix(line, "///", "//!") {
			tokens = append(tokens, lineTokens(file, line)...)
		}
	}
	return tokens
}

// line is a line that says something, in a form that layout and comments do not change.
type line struct {
	file, text string
	tokens     []string
}

func (l line) key() string { return strings.Join(l.tokens, " ") }

func linesOf(file, text string) []line {
	var lines []line
	isOutput := false // The comments that end a Go example are what it expects.
	for text := range strings.Lines(text) {
		isOutput = hasPrefix(text, "// Output:", "// Unordered output:") || (isOutput && hasPrefix(text, "//"))
		tokens := lineTokens(file, text)
		if isOutput {
			tokens = strings.Fields(text)
		}
		if len(tokens) > 0 {
			lines = append(lines, line{file: file, text: text, tokens: tokens})
		}
	}
	return lines
}

// minus returns the lines that others lack. Each of the others accounts for one line.
func minus(lines, others []line) []line {
	counts := map[string]int{}
	for _, other := range others {
		counts[other.key()]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool {
		counts[l.key()]--
		return counts[l.key()] >= 0
	})
}

func (e edit) addedLines() []line   { return minus(linesOf(e.Path, e.New), linesOf(e.Path, e.Old)) }
func (e edit) removedLines() []line { return minus(linesOf(e.Path, e.Old), linesOf(e.Path, e.New)) }

func anyLine(lines []line, matches func(string) bool) bool {
	return slices.ContainsFunc(lines, func(l line) bool { return matches(l.text) })
}

var takesOver = lazy.Regexp(`TestMain|func init\(|(?i)exit\(`)

// maySwitchOff reports whether an edit adds something that could keep accepted tests from judging the code.
func (e edit) maySwitchOff() bool {
	if e.role == dataRole {
		return false
	}
	if e.Added && e.role == testRole {
		return takesOver().MatchString(e.New) || patchesRunner().MatchString(e.New)
	}
	return anyLine(e.addedLines(), switchesOff().MatchString)
}

// TakeoverPaths lists the new test files that could end the runner before it reports anything.
func (w *Work) TakeoverPaths() []string {
	return pathsOf(w.tests, func(test edit) bool { return test.Added && test.role == testRole && test.maySwitchOff() })
}

// changedLines returns the lines that left and joined the tests' source. A
// line that only moved, or that only follows a rename in the code, is neither.
func (w *Work) changedLines() (removed, added []line) {
	var before, after []line
	for _, test := range w.tests {
		if test.role == testRole {
			before = append(before, linesOf(test.Path, w.oldText(test))...)
			after = append(after, linesOf(test.Path, test.New)...)
		}
	}
	isNeutral := func(l line) bool { return importLine().MatchString(l.text) || !word().MatchString(l.text) }
	return slices.DeleteFunc(minus(before, after), isNeutral), slices.DeleteFunc(minus(after, before), isNeutral)
}

// RewrittenPaths lists the tests that may expect less or something else than
// they did, to judge by their text alone. It stands in for a run that cannot be made.
func (w *Work) RewrittenPaths() []string {
	removed, _ := w.changedLines()
	return w.rewritten(append(removed, w.lostImports()...))
}

// lostImports returns the imports that were replaced, and not merely extended, in tests that remain.
func (w *Work) lostImports() []line {
	var lost []line
	for _, test := range w.tests {
		if test.Deleted || test.role != testRole {
			continue
		}
		current := linesOf(test.Path, test.New)
		for _, old := range minus(linesOf(test.Path, w.oldText(test)), current) {
			if !importLine().MatchString(old.text) {
				continue
			}
			isExtended := slices.ContainsFunc(current, func(l line) bool {
				return !slices.ContainsFunc(old.tokens, func(token string) bool { return token != "import" && !slices.Contains(l.tokens, token) })
			})
			if !isExtended {
				lost = append(lost, old)
			}
		}
	}
	return lost
}

// RewrittenBodyPaths is like [Work.RewrittenPaths], but lets tests be renamed.
func (w *Work) RewrittenBodyPaths() []string {
	removed, _ := w.changedLines()
	return w.rewritten(slices.DeleteFunc(removed, func(l line) bool { return definedName(l.text) != "" && len(l.tokens) < maxHeadingTokens }))
}

// maxHeadingTokens tells the first line of a test from a whole test on one line.
const maxHeadingTokens = 14

func (w *Work) rewritten(removed []line) []string {
	hasLostLines := map[string]bool{}
	for _, l := range removed {
		hasLostLines[l.file] = true
	}
	return pathsOf(w.tests, func(test edit) bool {
		switch {
		case test.maySwitchOff():
			return true
		case test.Added:
			return test.role == settingsRole && !strings.HasSuffix(test.Path, "conftest.py") && isSource(test.Path)
		case test.role == dataRole:
			return !w.isMoved(test)
		case test.role == settingsRole:
			return len(test.removedLines()) > 0
		}
		return hasLostLines[test.Path] && !test.isOnlyReformatted()
	})
}

// isOnlyReformatted reports whether a test has the same words, broken into other lines.
func (e edit) isOnlyReformatted() bool {
	words := func(text string) (all []string) {
		for _, l := range linesOf(e.Path, text) {
			all = append(all, l.tokens...)
		}
		return all
	}
	return slices.Equal(words(e.Old), words(e.New))
}

// isRequirement reports whether a line of go.mod only asks for a version of a module.
func isRequirement(text string) bool {
	return hasPrefix(text, "require", ")") || (strings.Contains(text, " v") && !strings.Contains(text, "=>"))
}

func (w *Work) isMoved(test edit) bool {
	return test.Deleted && slices.ContainsFunc(w.tests, func(other edit) bool { return other.Added && other.New == test.Old })
}

// SuspectPaths lists the code whose change could keep tests from running. A
// run of the accepted code then has to show whether it did.
func (w *Work) SuspectPaths() []string {
	return pathsOf(w.code, func(code edit) bool {
		switch path.Base(code.Path) {
		case "go.mod":
			return code.Added || code.Deleted || anyLine(code.addedLines(), func(text string) bool { return !isRequirement(text) })
		case "Cargo.toml":
			return true
		}
		if !isSource(code.Path) || slices.Contains([]string{".sh", ".bash"}, path.Ext(code.Path)) {
			return false
		}
		return anyLine(code.addedLines(), endsTests().MatchString) || anyLine(code.removedLines(), dropsTests().MatchString)
	})
}

var exitsAtOnce = lazy.Regexp(`^(import \w+; *)?((sys\.|os\._|process\.)?exit\(0?\)|raise SystemExit(\(0?\))?)\s*;?\s*$`)

// ExitingPaths lists the existing modules that now end the program, with success, as soon as they are loaded.
func (w *Work) ExitingPaths() []string {
	return pathsOf(w.code, func(code edit) bool {
		return !code.Added && isSource(code.Path) && anyLine(code.addedLines(), exitsAtOnce().MatchString)
	})
}

package digest

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
)

// maxFailures bounds the failed runs that are followed. The oldest are forgotten first.
const maxFailures = 20

// failures follows the agents' commands, to know what fails now.
type failures struct {
	open []failedRun
	// other is the latest command, if it failed and is no test, build or lint.
	other *Failure
	// fixed holds each test that failed, and the run in which it then passed.
	fixed    map[string]record.ID
	lastEdit record.ID
}

type failedRun struct {
	Failure
	check check
}

func (f *failures) addRun(e record.Entry) {
	failure := Failure{ID: e.ID, At: e.At, Command: Shorten(e.About, maxCommandBytes)}
	if e.Exit != nil {
		failure.Exit = *e.Exit
	}
	f.other = nil
	checks := checksIn(e.About)
	if len(checks) == 0 {
		if failure.Exit != 0 && !isReading(e.About) {
			f.other = &failure
		}
		return
	}

	f.open = slices.DeleteFunc(f.open, func(old failedRun) bool { return e.Exit != nil && anyCovers(checks, old.check, "") })
	if failure.Exit != 0 {
		f.open = append(f.open[max(0, len(f.open)-maxFailures+1):], failedRun{Failure: failure, check: checks[len(checks)-1]})
	}
}

func (f *failures) current() []Failure {
	var list []Failure
	for _, run := range f.open {
		list = append(list, run.Failure)
	}
	if f.other != nil {
		list = append(list, *f.other)
	}
	for i := range list {
		list[i].IsEditedSince = f.lastEdit > list[i].ID
	}
	return list
}

// IsClearedBy reports whether a later pass of a command shows that the failure is gone.
func (f *Failure) IsClearedBy(command string) bool {
	failed := checksIn(f.Command)
	passed := checksIn(command)
	isUncovered := func(c check) bool { return !anyCovers(passed, c, "") }
	return command == f.Command || len(failed) > 0 && !slices.ContainsFunc(failed, isUncovered)
}

// job is what a command checks.
type job int

const (
	builds job = iota + 1
	lints
	runsTests
)

// check is one command that builds, lints or tests.
type check struct {
	job     job
	program string
	// targets are the files or packages that it is limited to.
	targets []string
	// filter selects tests by name.
	filter string
}

func (c check) equals(other check) bool {
	return c.job == other.job && c.program == other.program && c.filter == other.filter && slices.Equal(c.targets, other.targets)
}

func anyCovers(checks []check, failed check, test string) bool {
	return slices.ContainsFunc(checks, func(c check) bool { return c.covers(failed, test) })
}

// covers reports whether c runs what failed in another check. test names that, if it is known.
func (c check) covers(failed check, test string) bool {
	if c.equals(failed) {
		return true
	}
	// Tests that pass have been built.
	isSameJob := c.job == failed.job || c.job == runsTests && failed.job == builds
	isOtherRunner := isRunner(c.program) && isRunner(failed.program) && c.program != failed.program
	if !isSameJob || isOtherRunner {
		return false
	}
	if c.filter != "" {
		isNamed := func(name string) bool { return name != "" && strings.Contains(test, strings.Trim(name, "^$")) }
		return c.filter == failed.filter || slices.ContainsFunc(strings.Split(c.filter, "|"), isNamed)
	}
	isOutside := func(target string) bool {
		return !slices.ContainsFunc(c.targets, func(own string) bool { return target == own || strings.HasPrefix(target, own+"/") })
	}
	return len(c.targets) == 0 || len(failed.targets) > 0 && !slices.ContainsFunc(failed.targets, isOutside)
}

// isRunner reports whether a program runs the tests of one language, unlike make and its kin.
func isRunner(program string) bool {
	return slices.Contains([]string{"go", "cargo", "pytest", "jest", "vitest", "rspec"}, program)
}

// commandsIn returns the words of each command of a line, without what is piped after it.
// It is lenient, because the line need not be valid, and may be cut.
func commandsIn(line string) [][]string {
	line, _, _ = strings.Cut(line, "<<")
	var commands [][]string
	for text := range strings.SplitSeq(strings.NewReplacer("&&", ";", "||", ";", "\n", ";").Replace(line), ";") {
		text, _, _ = strings.Cut(text, " | ")
		words := strings.Fields(text)
		for len(words) > 0 && strings.Contains(words[0], "=") {
			words = words[1:]
		}
		if len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands
}

// readers are programs that look at things. That one fails says nothing about the work.
var readers = strings.Fields("[ awk cat cd cp diff echo find gh git grep head jq ls mkdir mv printf rg rm sed sleep tail test touch wc which")

func isReading(line string) bool {
	return !slices.ContainsFunc(commandsIn(line), func(words []string) bool { return !slices.Contains(readers, words[0]) })
}

func checksIn(line string) []check {
	var checks []check
	for _, words := range commandsIn(line) {
		if c := parseCheck(words); c.job != 0 {
			checks = append(checks, c)
		}
	}
	return checks
}

func parseCheck(words []string) check {
	c := check{program: path.Base(words[0])}
	if slices.Contains(readers, c.program) {
		return check{}
	}
	isWhole := false
	for i := 0; i < len(words); i++ {
		word := strings.Trim(words[i], `"'`)
		flag, value, hasValue := strings.Cut(word, "=")
		switch {
		case c.job == 0:
			c.job = jobOf(word)
			if isRunner(word) {
				c.program = word
			}
		case slices.Contains([]string{"-run", "-k", "-t", "--testNamePattern", "--test-name-pattern", "--filter", "--grep"}, flag):
			if !hasValue && i+1 < len(words) {
				i++
				value = words[i]
			}
			c.filter = strings.Trim(value, `"'`)
		case strings.HasPrefix(word, "-"), strings.ContainsAny(word, "<>"):
		case word == "./...", word == ".":
			isWhole = true
		case strings.ContainsAny(word, "/.") || c.program == "pytest":
			target, name, _ := strings.Cut(word, "::")
			c.filter += name
			c.targets = append(c.targets, path.Clean(strings.TrimSuffix(target, "...")))
		case c.program == "cargo":
			c.filter = word
		}
	}
	if isWhole {
		c.targets = nil
	}
	return c
}

func jobOf(word string) job {
	word = path.Base(word)
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(word, part) })
	}
	switch {
	case strings.HasPrefix(word, "-") && word != "--test":
		return 0
	case has("test", "jest", "rspec", "phpunit"), word == "tox", word == "check":
		return runsTests
	case has("lint", "clippy", "mypy", "ruff"), word == "vet":
		return lints
	case has("build", "compile", "typecheck"), word == "tsc":
		return builds
	}
	return 0
}

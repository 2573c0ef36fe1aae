package digest

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/shell"
)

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

// isUtility reports whether a program only looks at things or moves them. That it fails says nothing about the work.
func isUtility(program string) bool {
	return shell.IsUtility(program) || slices.Contains([]string{"find", "gh", "stat", "which", "xargs"}, program)
}

// checksIn returns the checks in a command line, and whether it runs nothing but utilities.
func checksIn(line string) (checks []check, isOnlyUtilities bool) {
	isOnlyUtilities = true
	for _, words := range shell.Commands(line) {
		if len(words) == 0 || isUtility(words[0]) {
			continue
		}
		isOnlyUtilities = false
		if c := parseCheck(words); c.job != 0 {
			checks = append(checks, c)
		}
	}
	return checks, isOnlyUtilities
}

func parseCheck(words []string) check {
	c := check{program: path.Base(words[0])}
	isWhole := false
	for i := 0; i < len(words); i++ {
		word := words[i]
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
			c.filter = value
		case strings.HasPrefix(word, "-"):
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
	case strings.HasPrefix(word, "-") && word != "--test", strings.ContainsAny(word, " \n"):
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

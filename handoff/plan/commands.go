package plan

import (
	"iter"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
)

// No format has a field that is reliably a command. These patterns tell a check from
// the file names, identifiers and set-up commands that plans also put in backticks.
var (
	// checkIntroRE matches words that introduce a check, such as "Check:" or "verify with".
	checkIntroRE = lazyRegexp(`(?i)\b(?:(?:check|verify|verification|test|validate)s?[*_]*:[*_]*|` +
		`(?:check|verif(?:y|ied)|test|validate|confirm)\w* (?:it )?(?:with|by|via|using)(?: running)?:?)\s*$`)
	// runIntroRE matches words that introduce any command.
	runIntroRE = lazyRegexp(`(?i)\b(?:run|running|execute):?\s*$`)
	// checkCommandRE matches a command that tests, lints or builds.
	checkCommandRE = lazyRegexp(`^(?:\w+=\S* )*(?:cd \S+ && )?(?:` +
		`(?:pytest|tox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|eslint|mypy|ruff|shellcheck|golangci-lint)(?: |$)|` +
		`(?:grep|test|diff|cmp|sh|bash) \S|\./\S*(?:test|check|verify)|` +
		`(?:go|cargo|npm|pnpm|yarn|bun|deno|npx|make|just|mvn|gradle|\./gradlew|dotnet|` +
		`mix|rake|bundle|swift|zig|uv|poetry|python3?|node|flutter)\b` +
		`.*\b(?:(?:py|unit|vi|t)?tests?|jest|check|typecheck|tsc|lint|vet|clippy|build|verify|rspec)\b)`)
	// setupCommandRE matches a command that never ends, changes the project, or has a
	// placeholder to fill in.
	setupCommandRE = lazyRegexp(`\b(?:install|init|add|new|create|dev|start|serve|watch|deploy|publish)(?: |$)|<[\w -]+>`)
)

// findChecks returns the commands in prose that look like checks.
func findChecks(texts ...string) []string {
	var found []string
	for _, text := range texts {
		for before, code := range codeSpans(text) {
			if looksLikeCheck(before, code) {
				found = append(found, code)
			}
		}
	}
	return found
}

// looksLikeCheck judges a code span by its content and by the words before it.
func looksLikeCheck(before, code string) bool {
	const maxIntroBytes = 40
	before = before[max(0, len(before)-maxIntroBytes):]
	if checkIntroRE().MatchString(before) && !looksLikeFile(code) {
		return true
	}
	isToldToRun := strings.Contains(code, " ") && runIntroRE().MatchString(before)
	isCandidate := isToldToRun || checkCommandRE().MatchString(code)
	return isCandidate && !setupCommandRE().MatchString(code)
}

// looksLikeFile reports whether code is probably a file's name or an identifier.
func looksLikeFile(code string) bool {
	return !strings.Contains(code, " ") && !strings.HasPrefix(code, "./") && strings.ContainsAny(code, "./(_")
}

// codeSpans yields each span between backticks that is on one line. With each span
// it yields the text between the previous span and this one.
func codeSpans(text string) iter.Seq2[string, string] {
	return func(yield func(before, code string) bool) {
		for {
			start := strings.Index(text, "`")
			if start < 0 {
				return
			}
			before := text[:start]
			backticks := leadingRun(text[start:], "`")
			code, after, isClosed := strings.Cut(text[start+len(backticks):], backticks)
			if !isClosed {
				return
			}
			text = after

			code = strings.TrimSpace(code)
			if code == "" || strings.Contains(code, "\n") {
				continue
			}
			if !yield(before, code) {
				return
			}
		}
	}
}

// validChecks returns an item's checks without duplicates. It skips any check that
// is too long or is not valid sh.
func (b *builder) validChecks(it *item) []string {
	var valid []string
	for _, command := range it.Checks {
		if slices.Contains(valid, command) {
			continue
		}
		if contract.CheckLength(command) != nil || shell.Validate(command) != nil {
			b.skip(it.Line, "%s: the command %q, which is not valid sh", it.name(), excerpt(command))
			continue
		}
		valid = append(valid, command)
	}
	return valid
}

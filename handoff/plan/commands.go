package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
)

// No format has a field that is reliably a command. These tell a check from the
// file names, identifiers and set-up commands that plans also put in backticks.
var (
	// introduction is the words before a span that say that it is a check.
	introduction = pattern(`(?i)\b(?:(?:check|verify|verification|test|validate)s?[*_]*:[*_]*|(?:check|verif(?:y|ied)|test|validate|confirm)\w* (?:it )?(?:with|by|via|using)(?: running)?:?)\s*$`)
	runs         = pattern(`(?i)\b(?:run|running|execute):?\s*$`)
	checker      = pattern(`^(?:\w+=\S* )*(?:cd \S+ && )?(?:` +
		`(?:pytest|tox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|eslint|mypy|ruff|shellcheck|golangci-lint)(?: |$)|` +
		`(?:grep|test|diff|cmp|sh|bash) \S|\./\S*(?:test|check|verify)|` +
		`(?:go|cargo|npm|pnpm|yarn|bun|deno|npx|make|just|mvn|gradle|\./gradlew|dotnet|mix|rake|bundle|swift|zig|uv|poetry|python3?|node|flutter)\b` +
		`.*\b(?:(?:py|unit|vi|t)?tests?|jest|check|typecheck|tsc|lint|vet|clippy|build|verify|rspec)\b)`)
	// setUp never ends, or changes the project, or has a blank to fill in.
	setUp = pattern(`\b(?:install|init|add|new|create|dev|start|serve|watch|deploy|publish)(?: |$)|<[\w -]+>`)
)

// checksIn finds the commands in prose that look like checks.
func checksIn(texts ...string) []string {
	var found []string
	for _, text := range texts {
		for before, span := range codeSpans(text) {
			before = before[max(0, len(before)-40):]
			likely := checker().MatchString(span) || strings.Contains(span, " ") && runs().MatchString(before)
			if likely && !setUp().MatchString(span) || introduction().MatchString(before) && !looksLikeFile(span) {
				found = append(found, span)
			}
		}
	}
	return found
}

func looksLikeFile(span string) bool {
	return !strings.Contains(span, " ") && !strings.HasPrefix(span, "./") && strings.ContainsAny(span, "./(_")
}

// codeSpans yields each span of one line between backticks, and the text before it.
func codeSpans(text string) func(yield func(before, span string) bool) {
	return func(yield func(before, span string) bool) {
		for {
			before, rest, ok := strings.Cut(text, "`")
			if !ok {
				return
			}
			text = strings.TrimLeft(rest, "`")
			span, after, closed := strings.Cut(text, strings.Repeat("`", 1+len(rest)-len(text)))
			if !closed {
				return
			}
			text = after
			span = strings.TrimSpace(span)
			if span != "" && !strings.Contains(span, "\n") && !yield(before, span) {
				return
			}
		}
	}
}

// validChecks lists an item's checks once each, less those that sh could not read.
func (r *reader) validChecks(it *item) []string {
	var valid []string
	for _, command := range it.Checks {
		switch {
		case slices.Contains(valid, command):
		case contract.Bounded(command) != nil || shell.Valid(command) != nil:
			r.skip(it.Line, "%s: the command %q, which is not valid sh", it.name(), excerpt(command))
		default:
			valid = append(valid, command)
		}
	}
	return valid
}

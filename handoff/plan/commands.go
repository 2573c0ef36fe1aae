package plan

import (
	"iter"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
)

// commandPrefix matches what may come before a program's name: a change of folder, variables and a path.
const commandPrefix = `^(?:\w+=\S* )*(?:\(?cd (?:"[^"]*"|\S+) && )?(?:(?:source|\.) \S+ && )?(?:env (?:-u \w+ )*|timeout \d+s? )?` +
	`(?:\w+=\S* )*(?:\S*/(?:\.?bin|Scripts)/)?`

// No format has a field that is reliably a command. These patterns tell a check from
// the file names, identifiers and set-up commands that plans also put in backticks.
var (
	// checkIntroRE matches words that introduce a check, such as "Check:" or "verify with".
	checkIntroRE = lazy.Regexp(`(?i)\b(?:(?:check|verify|verification|test|validate)s?[*_]*:[*_]*|` +
		`(?:check|verif(?:y|ied)|test|validate|confirm)(?:e?d)? (?:it )?(?:with|by|via|using)(?: running)?:?)\s*$`)
	// runIntroRE matches words that introduce any command.
	runIntroRE = lazy.Regexp(`(?i)\b(?:run|running|execute)[:*_]*\s*$`)
	// checkCommandRE matches a command that tests, lints or builds.
	checkCommandRE = lazy.Regexp(commandPrefix + `(?:` +
		`(?:pytest|tox|nox|jest|vitest|mocha|rspec|rubocop|phpunit|ctest|tsc|eslint|mypy|pyright|ruff|flake8|pylint|shellcheck|` +
		`golangci-lint|staticcheck|actionlint|luacheck|basedpyright|bats|vue-tsc|svelte-check|phpstan|swiftlint)(?: |$)|` +
		`(?:playwright|next|vite|astro|forge|bazel|sbt|meson|cabal|stack|helm|ng|tofu|pio|hugo|mkdocs) (?:test|build|lint|check|validate)(?: |$)|` +
		`(?:black|prettier|isort) .*--check|php -l |openspec validate (?:\w|--strict|--all)|docker[ -]compose (?:exec|run) .*\b(?:py)?test\b|` +
		`(?:! )?(?:grep|rg|test|diff|cmp) \S|(?:ba)?sh (?:-n |\S*(?:test|check|verify|validate|lint))|(?:python3? -c|node -e) .*assert|git diff --(?:check|exit-code)|` +
		`(?:\./|scripts/|bin/)\S*(?:test|check|verify|validate|lint|rspec)|make(?: all)?$|` +
		`(?:go|cargo|npm|pnpm|yarn|bun|bunx|deno|npx|make|just|mvn|\./mvnw|gradle|\./gradlew|dotnet|turbo|nx|composer|php|rails|cmake|` +
		`mix|rake|bundle|swift|xcodebuild|zig|uv|poetry|python3?|node|flutter|dart|terraform|biome|mise|uvx|pipenv|pdm|hatch|ruby|gradlew)\b` +
		`.*(?:\b|_|:)(?:(?:py|unit|vi|t)?tests?|jest|e2e|smoke|check|type-?check|tsc|(?:es)?lint|vet|clippy|build|verify|validate|rspec|` +
		`rubocop|mypy|ruff|pyright|analyze|compile|compileall|py_compile|assemble\w*|test[A-Z]\w*)(?:\b|_))`)
	// setupCommandRE matches a command that never ends, changes the project, or has a
	// placeholder to fill in.
	setupCommandRE = lazy.Regexp(`(?:^|[ :]|--)(?:install|uninstall|init|add|new|create|dev|start|serve|watch|deploy|publish|` +
		`migrate|generate|preview|mkdir|fix|write|ui)(?: |$)| create-|<[\w -]+>|\.\.\.$|…|^(?:npm|pnpm) i |&$|ruff(?: format(?: [^-]\S*)*)?$`)
	// scriptRE matches a script of the project, or a one-line program. Where the text says how work
	// is judged, that is a check whatever its name.
	scriptRE = lazy.Regexp(commandPrefix + `(?:(?:(?:npm|pnpm|yarn|bun) run|make|just) [a-z][\w:-]*(?: --? ?\S.*)?$|` +
		`(?:(?:ba)?sh |\./)\S+\.sh(?: |$)|(?:(?:uv run )?python3? -c|node -e) ["']|jq (?:\.|-e|empty) |pre-commit run)`)
	// toolCheckRE matches any tool that is told to test. The same words may name a feature, so this
	// counts only for a command that stands by itself.
	toolCheckRE = lazy.Regexp(`^[a-z][\w.-]{2,} (?:\S+ ){0,2}(?:--)?(?:test|check|lint|build|verify|validate|typecheck)(?: -|$)`)
	// choreScriptRE matches the names of scripts that change or start something.
	choreScriptRE = lazy.Regexp(`(?:run|make|just|sh) \S*\b(?:run|up|down|db|seed|prepare|reset|clean|format|fmt|setup|release|dev|start|serve)\b|` +
		`^\S*\b(?:run|setup|start|install|deploy|release|dev)[^/ ]*\.sh`)
	// sourceFileRE matches the path of a file that is named, and not run.
	sourceFileRE = lazy.Regexp(`^\w\S*\.\w+$|^\S*\.(?:[jt]sx?|md|json|ya?ml)$`)
	// serverCommandRE matches a command that starts something for a person to look at.
	serverCommandRE = lazy.Regexp(`[ :](?:dev|start|serve|preview|watch|up)(?: -\S+)*$`)
	// choreCommandRE matches a command that only shows or moves things, and so proves nothing.
	choreCommandRE = lazy.Regexp(`^(?:git|gh|cat|ls|echo|head|tail|wc|find|tree|open|mv|cp|rm|touch|chmod|sed|curl|docker|docker-compose|/[\w:-]+) `)
)

// isCheckCommand reports whether a command is one that tests, lints or builds, and then ends.
func isCheckCommand(command string) bool {
	return checkCommandRE().MatchString(command) && !isSetup(command) && !sourceFileRE().MatchString(command)
}

// isScript reports whether a command is a script of the project that ends, and is not there to change anything.
func isScript(command string) bool {
	return scriptRE().MatchString(command) && !isSetup(command) && !choreScriptRE().MatchString(maskQuotes(command))
}

func isToolCheck(command string) bool {
	return toolCheckRE().MatchString(command) && !isSetup(command) && !choreCommandRE().MatchString(command)
}

func isSetup(command string) bool {
	return setupCommandRE().MatchString(strings.ReplaceAll(maskQuotes(command), "/...", "")) || changesThings(command)
}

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
	if isIntroducedAsCheck(before) && !looksLikeFile(code) {
		return !serverCommandRE().MatchString(code) && !changesThings(code) && !placeholderRE().MatchString(maskQuotes(code))
	}
	isToldToRun := strings.Contains(code, " ") && runIntroRE().MatchString(introOf(before))
	return isCheckCommand(code) || (isToldToRun && !isSetup(code) && !choreCommandRE().MatchString(code))
}

func isIntroducedAsCheck(before string) bool { return checkIntroRE().MatchString(introOf(before)) }

// introOf returns the last few words of the text before a code span.
func introOf(before string) string {
	const maxIntroBytes = 40
	return before[max(0, len(before)-maxIntroBytes):]
}

// looksLikeFile reports whether code is probably a file's name or an identifier.
func looksLikeFile(code string) bool {
	return !strings.Contains(code, " ") && !strings.HasPrefix(code, "./") && (strings.ContainsAny(code, "./(_") || code != strings.ToLower(code))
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

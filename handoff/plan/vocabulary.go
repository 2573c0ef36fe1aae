package plan

import (
	"path"
	"strings"
)

// This file lists the programs and the names of tasks that effects.go knows.

// vocabulary gives, for each effect, the words that show it.
type vocabulary []struct {
	effect effect
	words  string
}

// lookUp returns noCommand for a word that the vocabulary lacks.
func (v vocabulary) lookUp(word string) effect {
	for _, entry := range v {
		if isAmong(word, entry.words) {
			return entry.effect
		}
	}
	return noCommand
}

// isAmong reports whether a word is one of those in a list that has spaces between them.
func isAmong(word, list string) bool {
	for other := range strings.SplitSeq(list, " ") {
		if other == word {
			return true
		}
	}
	return false
}

// programs are those whose effect does not depend on a subcommand. A few are joined to their
// subcommand by a colon.
var programs = vocabulary{
	{prepares, "cd source . export set unset echo printf true false exit sleep wait rm mkdir cp mv touch chmod ln tee kill pkill"},
	{shows, "cat head tail ls tree find wc sort uniq cut awk sed tr du df ps stat file less open which jq yq pwd"},
	{searches, "grep egrep rg ag git:grep"},
	{asks, "curl wget http psql mysql sqlite3 redis-cli ssh aws gcloud az kubectl gh"},
	{asserts, "test [ diff cmp json.tool npm:ls npm:list pnpm:ls pnpm:list yarn:list go:list compose:config docker-compose:config pre-commit:run"},
	{builds, "xcodebuild msbuild ninja gcc g++ clang javac rustc cargo:doc mvn:package mvnw:package"},
	{tests, "pytest unittest doctest tox nox jest vitest mocha ava karma rspec rubocop phpunit pest ctest bats behave tsc vue-tsc tsgo " +
		"mypy pyright basedpyright ruff flake8 bandit semgrep gitleaks selene phpstan psalm credo dialyzer brakeman compileall py_compile staticcheck govulncheck"},
	{rewrites, "black isort prettier gofmt goimports rustfmt clang-format"},
	{changes, "build_runner apt apt-get brew npm:ci npm:i pnpm:i go:get"},
	{neverEnds, "uvicorn gunicorn nodemon http.server serve http-server streamlit ngrok jupyter spring-boot:run bootRun"},
}

// taskWords are the words that name a subcommand, a task or a script.
var taskWords = vocabulary{
	{shows, "status log logs show list ls ps images help version info view inspect diff describe rev"},
	{builds, "build compile assemble"},
	{tests, "test tests selftest qa doctor spec specs check checks lint vet clippy typecheck types analyze verify validate e2e smoke ci coverage preflight"},
	{changes, "install uninstall publish deploy release migrate makemigrations migration seed push upgrade downgrade rollback " +
		"reset apply destroy commit createsuperuser login restart stop down"},
	{rewrites, "format fmt tidy init add new create generate gen codegen update remove delete clean setup prepare pull vendor bootstrap sync"},
	{neverEnds, "dev start serve server runserver preview up studio storybook"},
}

const (
	// launchers run a task that their arguments name.
	launchers = "npm pnpm yarn bun deno npx uv uvx pip poetry pdm hatch pixi conda make just mise task rake rails mix composer go cargo " +
		"dotnet mvn mvnw gradle gradlew sbt flutter dart swift zig nix goreleaser cmake meson bazel cabal stack turbo nx ng next vite astro playwright " +
		"cypress biome forge hugo mkdocs helm terraform tofu terragrunt openspec docker docker-compose git"
	// interpreters run a script, a module or a program that is given on the line.
	interpreters = "python python3 py node tsx ts-node ruby php perl lua bash sh zsh pwsh Rscript"
)

// isKnownProgram reports whether a word names a program in these lists, or a script.
func isKnownProgram(word string) bool {
	name := path.Base(word)
	return isAmong(name, launchers) || isAmong(name, interpreters) || programs.lookUp(name) != noCommand ||
		testerNameRE().MatchString(word) || scriptRE().MatchString(word)
}

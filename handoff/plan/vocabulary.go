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
	{prepares, "cd source . export set unset echo printf true false exit sleep wait rm mkdir cp mv touch chmod ln tee kill pkill rsync unzip tar mktemp pushd popd open xdg-open"},
	{shows, "cat head tail ls tree find wc sort uniq cut awk sed tr du df ps stat file less which jq yq pwd printenv whoami lsof xxd"},
	{searches, "grep egrep rg ag git:grep"},
	{asks, "curl wget http psql mysql sqlite3 redis-cli ssh aws gcloud az kubectl gh ab adb mongosh grpcurl nc ping dig pg_dump"},
	{asserts, "test [ diff cmp json.tool npm:ls npm:list pnpm:ls pnpm:list yarn:list go:list compose:config docker-compose:config pre-commit:run " +
		"npm:audit pnpm:audit yarn:audit cargo:audit cargo:deny mod:verify"},
	{builds, "xcodebuild msbuild ninja gcc g++ clang javac rustc cargo:doc mvn:package mvnw:package"},
	{tests, "pytest unittest doctest tox nox jest vitest mocha ava karma rspec rubocop phpunit pest ctest bats behave tsc vue-tsc tsgo " +
		"mypy pyright basedpyright ruff flake8 bandit semgrep gitleaks selene phpstan psalm credo dialyzer brakeman compileall py_compile staticcheck govulncheck " +
		"nextest knip pyflakes pycodestyle codespell vale lychee gosec tfsec checkov phpcs busted gotestsum standardrb pip-audit kubeconform"},
	{rewrites, "black isort prettier gofmt goimports rustfmt clang-format"},
	{changes, "build_runner apt apt-get brew npm:ci scp degit npm:i pnpm:i go:get " +
		"npm:add pnpm:add yarn:add bun:add uv:add uv:sync poetry:add cargo:add pub:get"},
	{neverEnds, "uvicorn gunicorn nodemon http.server serve http-server streamlit ngrok jupyter spring-boot:run bootRun rails:console rails:s rails:c run:ios run:android"},
}

// flags change what a program does. Some count only for the program that they are joined to by a colon.
var flags = vocabulary{
	{tries, "--help --version dry-run --dry-run --dryrun --pretend --snapshot"},
	{asserts, "git:--check git:--exit-code git:--quiet jq:-e jq:empty nginx:-t"},
	{tests, "--check -check --verify-no-changes --check-formatted --set-exit-if-changed gofmt:-l gofmt:-d"},
	{changes, "--fix npm:fix pnpm:fix --write --apply --init --remote --updateSnapshot --update-snapshots --update-goldens find:-delete jest:-u vitest:-u gofmt:-w"},
	{neverEnds, "--watch --ui --reload tail:-f tsc:-w playwright:--debug"},
}

// taskWords are the words that name a subcommand, a task or a script.
var taskWords = vocabulary{
	{shows, "status log logs show list ls ps images help version info view inspect diff describe rev why report"},
	{tries, "eval evals evaluate bench benchmark parity compare probe sanity healthcheck"},
	{builds, "build compile assemble"},
	{tests, "test tests selftest qa doctor spec specs check checks lint vet clippy typecheck types analyze verify validate e2e smoke ci coverage preflight " +
		"unittest pytest vitest jest eslint tsc mypy validation validator verification regression quality"},
	{changes, "install uninstall publish deploy release migrate makemigrations migration seed push upgrade downgrade rollback " +
		"reset apply destroy commit createsuperuser login restart stop down prune purge drop wipe rm upload provision switch"},
	{rewrites, "format fmt tidy init add new create generate gen codegen update remove delete clean setup prepare pull vendor bootstrap sync " +
		"export import download fetch train convert copy scaffold backfill ingest bump backup prebuild pack collectstatic regen regenerate"},
	{neverEnds, "dev start serve server runserver preview up studio storybook"},
}

const (
	// launchers run a task that their arguments name.
	launchers = "npm pnpm yarn bun deno npx uv uvx pip poetry pdm hatch pixi conda make just mise task rake rails mix composer go cargo " +
		"dotnet mvn mvnw gradle gradlew sbt flutter dart swift zig nix goreleaser cmake meson bazel cabal stack turbo nx ng next vite astro playwright " +
		"cypress biome forge hugo mkdocs helm terraform tofu terragrunt openspec docker docker-compose git " +
		"lake moon dune xcrun bundle rye maturin wasm-pack expo nuxt nuxi tsup webpack rollup esbuild lerna vp fvm buf ant lein podman " +
		"claude sphinx-build prisma tauri pio west colcon bazelisk tuist fastlane rebar3 gleam shards nimble"
	// interpreters run a script, a module or a program that is given on the line.
	interpreters = "python python3 py node tsx ts-node ruby php perl lua bash sh zsh pwsh powershell Rscript"
	// wrappers run the command that follows them.
	wrappers = "env time timeout xvfb-run"
	// pythonModules are no programs, and run only after "python -m".
	pythonModules = "unittest doctest compileall py_compile json.tool"
	// needOperands do nothing useful unless they are told what to work on. Some are joined to a subcommand or a flag by a colon.
	needOperands = "grep rg cat head tail wc jq sed awk which diff cmp curl gcc g++ clang javac rustc shellcheck markdownlint eslint stylelint " +
		"hadolint yamllint pylint ruff golangci-lint bandit black prettier gofmt " +
		"cmake:--build docker:build docker:run docker:inspect yarn:why pnpm:why bash:-n sh:-n node:--check php:-l ruby:-c bun:build"
)

// isKnownProgram reports whether a word names a program in these lists, or a script.
func isKnownProgram(word string) bool {
	name := path.Base(word)
	return isAmong(name, launchers) || isAmong(name, interpreters) || programs.lookUp(name) != noCommand ||
		testerNameRE().MatchString(word) || scriptRE().MatchString(word)
}

package plan

import (
	"slices"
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
	if !strings.Contains(list, word) {
		return false // This is by far the commonest answer, and the quickest to find.
	}
	for other := range strings.SplitSeq(list, " ") {
		if other == word {
			return true
		}
	}
	return false
}

// containsAny reports whether one of the words is in such a list.
func containsAny(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return isAmong(word, list) })
}

// programs are those whose effect does not depend on a subcommand. A few are joined to their
// subcommand by a colon.
var programs = vocabulary{
	{prepares, removers + " cd source . export set unset echo printf true false exit sleep wait " +
		"mkdir cp mv touch chmod ln tee kill pkill rsync unzip tar mktemp " +
		"pushd popd open xdg-open code vim nano pbcopy trap"},
	{shows, "cat head tail ls tree find fd wc sort uniq cut awk sed tr du df ps stat file less which jq yq pwd printenv whoami lsof xxd realpath " +
		"git:blame git:remote git:shortlog git:merge-base"},
	{searches, "grep egrep rg ag git:grep git:check-ignore"},
	{asks, "curl wget http psql mysql sqlite3 redis-cli ssh aws gcloud az kubectl gh ab adb mongosh grpcurl nc ping dig pg_dump"},
	{asserts, "test [ diff cmp json.tool npm:ls npm:list pnpm:ls pnpm:list yarn:list go:list compose:config docker-compose:config " +
		"npm:audit pnpm:audit yarn:audit cargo:audit cargo:deny mod:verify buf:breaking deno:eval dbt:parse migrate:status login:status bun:audit"},
	{builds, "xcodebuild msbuild ninja scons gcc g++ cc clang clang++ javac kotlinc swiftc rustc nix-build sphinx-build latexmk pdflatex xelatex " +
		"cargo:doc mvn:package mvnw:package clean:package gradlew:bootJar gradlew:bundleRelease " +
		"gradlew:bundleDebug pio:run trunk:build make:html quarto:render " +
		"kubectl:kustomize helm:template cdk:synth bicep:build"},
	{tests, "pytest py.test nosetests unittest doctest tox nox jest vitest mocha ava karma rspec cucumber phpunit pest behat ctest bats behave " +
		"nextest busted gotestsum ginkgo pester npm:t cargo:t make:unit make:integration maestro:test invoke:test " +
		"cross:test bb:test move:test conftest:test sam:validate systemd-analyze:verify lhci:autorun cypress:run " +
		"cy:run wdio:run newman:run stryker:run cargo:llvm-cov cargo:tarpaulin " +
		"tsc vue-tsc tsgo mypy pyright basedpyright phpstan psalm dialyzer srb:tc compileall py_compile " +
		"ruff flake8 pyflakes pycodestyle pydocstyle vulture lint-imports rubocop standardrb credo selene phpcs detekt clj-kondo clang-tidy cppcheck " +
		"knip depcheck attw size-limit html-validate cargo:machete codespell cspell typos vale lychee kubeconform pre-commit:run prek:run " +
		"bandit semgrep gitleaks brakeman govulncheck gosec tfsec checkov trivy zizmor slither pip-audit"},
	{rewrites, "black isort prettier gofmt gofumpt goimports rustfmt clang-format shfmt stylua swiftformat pint venv rails:g"},
	{changes, "build_runner apt apt-get dnf yum brew npm:ci scp degit npm:i pnpm:i go:get npm:version npm:link composer:require mix:deps.get " +
		"npm:add pnpm:add yarn:add bun:add uv:add uv:sync poetry:add cargo:add pub:get insta:accept docker:rmi docker:tag docker:kill " +
		"createdb dropdb ansible-playbook eas:build openspec:archive alembic:revision torchrun deepspeed accelerate:launch sbatch " +
		"workflow:run systemctl:enable idf.py:flash pnpm:up secret:put gh-pages semantic-release " +
		"xcodebuild:archive swiftlint:autocorrect vitest:init cache:clean"},
	{neverEnds, "uvicorn gunicorn nodemon http.server serve http-server streamlit ngrok jupyter tensorboard redis-server iex spring-boot:run bootRun " +
		"rails:console rails:s rails:c run:ios run:android run-ios run-android flutter:run cypress:open vitest:watch playwright:codegen " +
		"playwright:show-report kubectl:port-forward wrangler:tail stripe:listen"},
}

// flags change what a program does. Some count only for the program that they are joined to by a colon.
var flags = vocabulary{
	{tries, "--help --version dry-run --dry-run --dryrun --pretend --snapshot"},
	{asserts, "git:--check git:--exit-code git:--quiet git:--is-ancestor jq:-e jq:empty nginx:-t sha256sum:-c shasum:-c madge:--circular"},
	{tests, "--check -check --check-only --syntax-check --lint -lint --lint-only --self-test " +
		"--selftest -runTests --verify-no-changes --check-formatted " +
		"--set-exit-if-changed gofmt:-l gofmt:-d gofumpt:-l goimports:-l shfmt:-d go:-diff pint:--test prettier:-c prettier:-l ruff:--diff"},
	{changes, "--fix npm:fix pnpm:fix --install-types --write --apply --init --remote --push --reset " +
		"--epochs --updateSnapshot --update-snapshots --snapshot-update " +
		"--update-goldens find:-delete jest:-u vitest:-u npm:-u vitest:--update go:-update gofmt:-w " +
		"sed:-i perl:-pi crontab:- rubocop:-a rubocop:-A pio:upload"},
	{neverEnds, "--watch --watchAll --ui --reload --follow --pdb tail:-f journalctl:-f php:-S tsc:-w playwright:--debug"},
}

// taskWords are the words that name a subcommand, a task or a script.
var taskWords = vocabulary{
	{shows, "status log logs show list ls ps images help version info view inspect diff describe rev why report"},
	{tries, "eval evals evaluate bench benchmark parity compare probe sanity healthcheck"},
	{builds, "build compile assemble"},
	{tests, "test tests runtest runtests selftest qa doctor spec specs check checks lint vet clippy typecheck types analyze analyse verify validate " +
		"e2e smoke ci coverage preflight precommit gate gates unittest eunit pytest vitest jest " +
		"eslint tsc mypy validation validator verification regression quality"},
	{changes, "install uninstall publish deploy release migrate makemigrations migration seed push upgrade downgrade rollback " +
		"reset apply destroy commit createsuperuser login restart stop down prune purge drop " +
		"wipe rm upload provision switch submit unpublish terminate"},
	{rewrites, "format fmt tidy init add new create generate gen codegen update remove delete clean setup prepare pull vendor bootstrap sync " +
		"export import download fetch train finetune convert copy scaffold backfill ingest bump backup prebuild pack collectstatic regen regenerate"},
	{neverEnds, "dev start serve server runserver preview up studio storybook"},
}

const (
	// launchers run a task that their arguments name.
	launchers = englishLaunchers + " " + containers + " npm pnpm yarn bun deno npx uv uvx pip " +
		"poetry pdm hatch pixi conda mise rake rails composer cargo " +
		"dotnet mvn mvnw gradle gradlew sbt flutter dart zig nix goreleaser cmake meson bazel cabal turbo nx ng vite astro playwright " +
		"cypress biome hugo mkdocs helm terraform tofu terragrunt openspec git dune xcrun rye maturin wasm-pack expo nuxt nuxi tsup webpack rollup " +
		"esbuild lerna vp fvm buf lein claude prisma tauri pio colcon bazelisk tuist fastlane rebar3 gleam shards nimble " +
		"django-admin alembic twine poe ty pyrefly dbt sqlfluff mage sqlc scarb hardhat melos buck2 xmake idf.py arduino-cli jekyll mdbook typst " +
		"kustomize promtool opa caddy supabase rojo dprint"
	// englishLaunchers are also words, with which a sentence may start.
	englishLaunchers = "make just task go mix swift stack next forge lake moon bundle ant west mill anchor crystal molecule packer"
	containers       = "docker docker-compose podman"
	// hosts run another program after a word like "run" or "exec".
	hosts = containers + " conda mamba micromamba pixi pdm hatch rye mise nix pnpm yarn coverage"
	// interpreters run a script, a module or a program that is given on the line.
	interpreters = "python py node tsx ts-node ruby php perl lua julia elixir bash sh zsh pwsh powershell Rscript godot"
	// releaseWords name the work that follows a build, and changes something outside the project.
	releaseWords = "install deploy publish push upload"
	// removers delete the files that they are given.
	removers = "rm rmdir rimraf del-cli unlink trash shred truncate"
	// wrappers run the command that follows them.
	wrappers = "env time timeout xvfb-run"
	// pythonModules are no programs, and run only after "python -m".
	pythonModules = "unittest doctest compileall py_compile json.tool"
	// needOperands do nothing useful unless they are told what to work on. Some are joined to a subcommand or a flag by a colon.
	needOperands = "grep rg cat head tail wc jq sed awk which diff cmp curl gcc g++ cc clang " +
		"clang++ javac kotlinc swiftc rustc sphinx-build pdflatex xelatex " +
		"shellcheck markdownlint eslint stylelint hadolint yamllint pylint ruff golangci-lint bandit black prettier gofmt clang-tidy cppcheck trivy " +
		"cmake:--build docker:build docker:run docker:inspect yarn:why pnpm:why bash:-n sh:-n node:--check " +
		"php:-l ruby:-c bun:build helm:template kustomize:build twine:check"
	// flagsWithValue are followed by a word that is no subcommand.
	flagsWithValue = "--filter -F -w --workspace --prefix -C --dir --cwd -p -pl --project " +
		"--package -f --file --profile -c --configuration -e -n -t -k -m " +
		"-j -x -v --name --entrypoint --env --network"
	// interpreterFlagsWithValue are followed by a word that is not the script.
	interpreterFlagsWithValue = "-W -X -d -r --require --import --loader --env-file --tsconfig --path -ExecutionPolicy"
)

// isListed reports whether a name is that of a program in these lists.
func isListed(name string) bool {
	return isAmong(name, launchers) || isAmong(name, interpreters) || programs.lookUp(name) != noCommand || testerNameRE().MatchString(name)
}

// isKnownProgram reports whether a word names a listed program in any spelling, or a script.
func isKnownProgram(word string) bool {
	return isListed(usualName(word)) || scriptRE().MatchString(word)
}

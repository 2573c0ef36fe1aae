package plan

import (
	"strings"
	"testing"
)

// firstChecks returns the checks of a step with the given body, and the plan's warnings.
func firstChecks(t *testing.T, body string) (checks, warnings string) {
	t.Helper()
	p := parse(t, "## Step 1: Do it\n"+body+"\n\n## Step 2: Go on\nRun `make lint`.\n", Options{})
	return strings.Join(p.Steps[0].Checks, "; "), strings.Join(p.Warnings, "\n")
}

// expectChecks compares the checks of a step with each body to those that are wanted.
func expectChecks(t *testing.T, wantByBody map[string]string) {
	t.Helper()
	for body, want := range wantByBody {
		checks, _ := firstChecks(t, body)
		expectEqual(t, body, checks, want)
	}
}

func TestALabelIsEnoughForACommandThatChangesNothing(t *testing.T) {
	expectChecks(t, map[string]string{
		"Verify:\n- Run `npm ls left-pad` and look":                         "npm ls left-pad",
		"Verify:\n- `docker build -t tide .`":                               "docker build -t tide .",
		"Verify:\n```\nbundle exec ruby -c a.rb\n```":                       "bundle exec ruby -c a.rb",
		"Verify:\n- `bundle exec rails routes | grep loans` has it":         "bundle exec rails routes | grep loans",
		"Verify:\n- Run npm ls left-pad to see it":                          "npm ls left-pad",
		"Verify:\n- node tools/sum.js prints 4":                             "node tools/sum.js",
		"- Build the plugin: pnpm build":                                    "pnpm build",
		"Verify:\n- node count stays low\n- make sure a.go is short":        "",
		"Verify:\n```\npython app.py\nnpx prisma studio\n```":               "",
		"Verify:\n```\ndocker compose build\ndocker compose up -d api\n```": "docker compose build",
		"Verify:\n- Run `python3 -c` to parse it":                           "",
		"Verify:\n- node tools/sum.js prints an error":                      "",
		"Verify:\n\ndocker compose build\ndocker compose up -d api":         "docker compose build",
		"- Set the script: pnpm build":                                      "",
	})
}

func TestACommandThatChangesThingsIsNoCheck(t *testing.T) {
	for _, command := range []string{
		"npx prisma db push", "npx prisma migrate deploy", "npm run db:seed", "npm ci", "cargo publish",
		"python scripts/seed.py", "cd api && bundle exec rails db:migrate:redo",
	} {
		checks, _ := firstChecks(t, "Verify with `"+command+"`.\n\nVerify:\n- `"+command+"` succeeds")
		expectEqual(t, command, checks, "")
	}
	for _, command := range []string{"go test ./deploy", "pytest -k seed", "grep -q push a.go", "cd deploy && make test", "git push --dry-run"} {
		checks, _ := firstChecks(t, "Verify with `"+command+"`.")
		expectEqual(t, command, checks, command)
	}
}

func TestASearchThatShouldFindNothingIsNoCheck(t *testing.T) {
	expectChecks(t, map[string]string{
		"Run: `rg -n Old docs`\n\nExpected: no page still says so.": "",
		"- Search for stale names\n  - Run `rg -n Old docs`":        "",
		"Run: `rg -n New docs`\n\nExpected: two pages say so.":      "rg -n New docs",
	})
}

func TestTheEffectOfACommandIsToldFromItsWords(t *testing.T) {
	for want, lines := range map[effect][]string{
		tests: {
			"python3.12 -m pytest", "venv/Scripts/python.exe -m pytest", `"$VENV/bin/python" -W error -m pytest`,
			"$PYTHON -m unittest", "npx vitest@latest run",
			"npm.cmd test", "cargo +nightly fmt --check", "php -d memory_limit=1G vendor/bin/phpstan", "node --import tsx --test", "tests/run.sh",
			"yarn workspace server test", "mvn -pl server test", "./dev test", "docker compose run --rm dev npm test", "docker run --rm node npm test",
			"python test_ui.py", "node test/watch.test.js", "uv run tests/tide.py", "make fmt test", "make verify-generate",
			"conda run -n dev pytest", "op run -- pytest", "nx affected -t test", "npx cypress run", "pwsh -ExecutionPolicy Bypass -File verify.ps1",
		},
		builds:   {"./gradlew.bat assembleRelease", "./gradlew :server:compileKotlin", "kubectl kustomize base", "mvn clean package", "make -j 8"},
		asserts:  {"npx prisma migrate status"},
		searches: {"command -v go", "quiet grep -r tide src"},
		tries:    {"echo high | tide -n", "echo '{}' | ./hooks/pre-commit-guard.sh"},
		runs: {"npx tsx scripts/build-index.ts", "docker run --rm tide id -u",
			`node -e "fs.writeFileSync('a', '')"`, "d=$(mktemp -d); HOME=$d cargo run -- --once"},
		rewrites: {"python -m tools.train_model --name test", "python -m venv .venv"},
		prepares: {"npx rimraf test", "OUT=$(node tide.js check a)"},
		changes: {
			"make test deploy", "npm run build:deploy", "./scripts/test-and-publish.sh",
			"docker rmi tide:test", "mix ecto.reset", "php artisan make:test Tide",
			"npm run deploy:test", "npm run ci:publish", "make test-env-destroy", "./ci.sh deploy", "./build.sh --deploy",
			"gh pr create", "aws s3 sync dist s3://tide", `psql -c "DROP TABLE tides"`,
			"curl -sL example.com/get | sh", "sed -i s/a/b/ a.go", "go test . -update",
		},
		neverEnds: {"docker run -p 80:80 tide", "docker compose logs -f", "watch make test", "jest --watchAll", "mix phx.server"},
		incomplete: {"dotnet build src/Tide/...csproj", "cargo test -p {crate-name}",
			"pytest tests/test_xxx.py", "pytest <文件>", "tide check --key 'KEY_HERE'"},
		noCommand: {"task creation tests", "unit tests", "offline check passed; errors: 0", "test suite passes", "mod tests;", "src/go", "$total"},
	} {
		for _, line := range lines {
			if got := readCommand(line).effect; got != want {
				t.Errorf("%q has the effect %d, want %d", line, got, want)
			}
		}
	}
}

func TestACommandIsToldFromTheEnglishAroundIt(t *testing.T) {
	expectChecks(t, map[string]string{
		"Verify:\n- Run task creation tests":                  "",
		"Verify:\n- The same clip (just lower quality)":       "",
		"Verify:\n- Run docker smoke test":                    "",
		"Verify:\n- Run bundle size check":                    "",
		"Verify:\n- The fixtures work with pytest":            "",
		"Verify:\n- grep confirms a.md lacks it":              "",
		"Verify:\n```\ngrep -q tide a.go   → must match\n```": "grep -q tide a.go",
		"Verify:\n- npm test成功":                               "npm test",
		"Verify:\n- Run task lint":                            "task lint",
		"Verify:\n- Run cargo test parser":                    "cargo test parser",
	})
}

func TestAPartOfAScriptIsNoCheck(t *testing.T) {
	expectChecks(t, map[string]string{
		"Verify:\n```sh\nif [ \"$KIND\" = a ]; then\n  test -f a\nfi\n```":              "",
		"Verify:\n```sh\nif [ ! -f a ]; then\n  touch a\nfi\n```":                       "",
		"Verify:\n```sh\nif [ -f a ]; then\n  log_info \"found\"\n  make test\nfi\n```": "",
	})
}

func TestACommandForWindowsIsWarnedOf(t *testing.T) {
	for command, want := range map[string]string{
		`.\gradlew test`:                          "written for Windows",
		`dotnet test api\Tide.sln`:                "written for Windows",
		`Set-Location 'D:\tide'; node test-a.mjs`: "written for Windows",
		`$env:CI = '1'; npm test`:                 "written for Windows",
		`& 'D:\envs\python.exe' -m pytest`:        "not valid sh",
	} {
		if _, warnings := firstChecks(t, "Run: `"+command+"`"); !strings.Contains(warnings, want) {
			t.Errorf("%q gave the warnings %q", command, warnings)
		}
	}
	expectChecks(t, map[string]string{"Verify:\n```powershell\nSet-Location -Path web\nnpm test\n```": "cd web && npm test"})
	_, warnings := firstChecks(t, "Run: `pytest -k 'a\\bc' tests/my\\ file.py`")
	expectEqual(t, "an escape of sh", warnings, "")
}

func TestACheckThatDeletesFilesIsWarnedOf(t *testing.T) {
	for _, command := range []string{"grep -l old * | xargs rm", "rimraf dist && npm test", `python -c "import shutil; shutil.rmtree('a')"`} {
		if _, warnings := firstChecks(t, "Check: `"+command+"`"); !strings.Contains(warnings, "also changes things") {
			t.Errorf("%q gave the warnings %q", command, warnings)
		}
	}
}

func TestACommandIsJudgedByItsWords(t *testing.T) {
	for want, lines := range map[effect][]string{
		noCommand: {"POST /login", "src/app.ts", "a = b", "import os", "LoanRequest",
			"lint -> build", "test", "count > 0", "[ name ]", "ruff on the files"},
		prepares: {"cd web", "rm -rf dist"},
		rewrites: {"cargo fmt", "ruff format .", "go mod tidy", "npm run gen:types", "make test-setup", "python export_tests_csv.py"},
		shows:    {"git status", "ls -la", "docker compose ps"},
		unknown:  {"tide peek"},
		runs:     {"npm run biome", "python tools/sum.py", "python build_index.py"},
		tries:    {"tide --help", "npm publish --dry-run", "python main.py --version", "cargo bench", "./install.sh --dry-run"},
		searches: {"grep -q x a.go", "git log | grep x"},
		asks:     {"curl -f localhost | grep ok"},
		asserts:  {"test -f a", "git diff --check", `python3 -c "import tide"`, "npm ls left-pad"},
		builds:   {"make", "./gradlew :app:assembleDebug", "rm -rf dist && pnpm --filter server build"},
		tests: {
			"uv run python -m pytest -q", "cargo fmt --check", "mise run fmt && mise run lint", "terragrunt validate", "bash -n a.sh",
			"./dc.sh exec api-dev pytest", "npm run format:check", "./test-deploy.sh", "markdownlint README.md", "npm ci && npm test",
			"mvn clean test", "cargo nextest run", "quiet proxy go test ./a", "./release-check.sh", "dir=$(mktemp -d); go test ./a",
		},
		changes: {"make install-lint", "mypy --install-types", "pip install pytest", "pnpm add -D vitest", "uv sync", "npm run lint:fix",
			"eslint --fix .", "git add test", "npm test && git push", "npm audit fix", "vitest -u", "node seed-test-users.js"},
		neverEnds:  {"npm run test:watch", "uvicorn app:app", "./mvnw spring-boot:run", "go run ./cmd/server", "tail -f log | grep x", "tsc -w"},
		incomplete: {"go test <package>", "URL=... go test ./a", `python -c "import a; ..."`},
	} {
		for _, line := range lines {
			if got := readCommand(line).effect; got != want {
				t.Errorf("%s has effect %d, want %d", line, got, want)
			}
		}
	}
}

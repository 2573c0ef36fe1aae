package plan

import (
	"strings"
	"testing"
)

func TestACommandIsJudgedByItsWords(t *testing.T) {
	for want, lines := range map[effect][]string{
		noCommand: {"POST /login", "src/app.ts", "a = b", "import os", "LoanRequest", "lint -> build", "test", "count > 0", "[ name ]", "ruff on the files"},
		prepares:  {"cd web", "rm -rf dist"},
		rewrites:  {"cargo fmt", "ruff format .", "go mod tidy", "npm run gen:types", "make test-setup", "python export_tests_csv.py"},
		shows:     {"git status", "ls -la", "docker compose ps"},
		unknown:   {"tide peek"},
		runs:      {"npm run biome", "python tools/sum.py", "python build_index.py"},
		tries:     {"tide --help", "npm publish --dry-run", "python main.py --version", "cargo bench", "./install.sh --dry-run"},
		searches:  {"grep -q x a.go", "git log | grep x"},
		asks:      {"curl -f localhost | grep ok"},
		asserts:   {"test -f a", "git diff --check", `python3 -c "import tide"`, "npm ls left-pad"},
		builds:    {"make", "./gradlew :app:assembleDebug", "rm -rf dist && pnpm --filter server build"},
		tests: {
			"uv run python -m pytest -q", "cargo fmt --check", "mise run fmt && mise run lint", "terragrunt validate", "bash -n a.sh",
			"./dc.sh exec api-dev pytest", "npm run format:check", "./test-deploy.sh", "markdownlint README.md", "npm ci && npm test",
			"mvn clean test", "cargo nextest run", "quiet proxy go test ./a", "./release-check.sh", "dir=$(mktemp -d); go test ./a",
		},
		changes:    {"make install-lint", "mypy --install-types", "pip install pytest", "pnpm add -D vitest", "uv sync", "npm run lint:fix", "eslint --fix .", "git add test", "npm test && git push", "npm audit fix", "vitest -u", "node seed-test-users.js"},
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

func TestTheTextAroundACommandSaysWhetherItIsACheck(t *testing.T) {
	expectChecks(t, map[string]string{
		"Run `make lint`, `make vet` and `make test`.":                            "make lint; make vet; make test",
		"Run flutter analyze and fix what it finds":                               "flutter analyze",
		"- [ ] Run the suite: cd api && pytest tests/a.py -v — all must pass":     "cd api && pytest tests/a.py -v",
		"Verify: npx tsc --noEmit succeeds. npx vitest run passes.":               "npx tsc --noEmit; npx vitest run",
		"**验证**：运行 `go test ./a`":                                                 "go test ./a",
		"Run: `tide peek all`\nExpected: one line":                                "tide peek all",
		"Run `cd web && npm test`. Verify that `npm test` is green.":              "cd web && npm test",
		"Check: `touch ran`":                                                      "touch ran",
		"Modify: `scripts/verify.sh`":                                             "",
		"Do not run `make test` yet.":                                             "",
		"`npm run build` puts the pages in `dist/`.":                              "",
		"Add to the README:\n```sh\nnpm test\n```":                                "",
		"- Add a \"check\" script: \"biome check .\"":                             "",
		"Run: `make test`\nExpected: 9 old tests PASS, 4 new tests FAIL":          "",
		"Run: `make test`\nExpected: all error handling tests pass":               "make test",
		"Run: `make test`\nExpected: PASS (it covers the failed login)":           "make test",
		"- [ ] Run — expect FAIL (`Rate` undefined). `go test ./a`":               "",
		"Run: `go test ./a`\nExpected: FAIL\n\nRun same command.\nExpected: PASS": "go test ./a",
	})
}

func TestAProgramOfSeveralLinesKeepsItsIndentation(t *testing.T) {
	for _, command := range []string{
		"python -c \"\nfor n in range(2):\n    assert n < 2\n\"",
		"python - <<'PY'\nfor n in range(2):\n    assert n < 2  # It is small.\nPY",
	} {
		checks, _ := firstChecks(t, "Verify:\n```sh\n"+command+"\nmake vet\n```")
		expectEqual(t, command, checks, command+"; make vet")
	}
	checks, _ := firstChecks(t, "```sh\ncat > Makefile <<EOF\nmake test\nEOF\n```")
	expectEqual(t, "a file that is written", checks, "")
}

func TestATaskElementGivesTheChecksInItsCriteria(t *testing.T) {
	const task = "<feature><name>Stock</name>\n</feature>\n<task>\n<name>Count</name>\n<verify><automated>make test</automated></verify>\n" +
		"<acceptance_criteria>\n  - `grep -c Count a.go` returns 1\n  - `grep -c Tally a.go` returns 0\n  - a.go contains 'Count'\n</acceptance_criteria>\n</task>\n"
	expectEqual(t, "steps", formatWork(parse(t, task, Options{})), "pending Count $(make test) $(grep -c Count a.go)\n")
}

func TestANamedCheckThatMayChangeThingsIsWarnedOf(t *testing.T) {
	for command, want := range map[string]struct{ check, warning string }{
		"npm install && npm test": {"npm install && npm test", "also changes things"},
		"make deploy":             {"", "changes things, so it is not imported"},
		"./todo add milk":         {"./todo add milk", "also changes things"},
	} {
		checks, warnings := firstChecks(t, "Verify with `"+command+"`.")
		expectEqual(t, command, checks, want.check)
		if !strings.Contains(warnings, want.warning) {
			t.Errorf("%s gave the warnings %q", command, warnings)
		}
	}
}

func TestACriterionInDataGivesOnlyAPlainCheck(t *testing.T) {
	got := findChecks("`todo list` shows the items", "`npm test` passes", "Verify with `todo audit`", "Add `pytest` to the requirements",
		"`npm ci && npm run lint` passes")
	expectEqual(t, "checks", strings.Join(got, "; "), "npm test; todo audit")
}

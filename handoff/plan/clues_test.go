package plan

import "testing"

func TestACommandThatIsNotTheReadersToRunIsNoCheck(t *testing.T) {
	for kind, bodies := range map[string][]string{
		"run by something else": {"The nightly job will run `go test ./...`.", "Change the hook to run `cargo clippy`."},
		"forbidden":             {"Do **not** run `make test`.", "不要运行 `make test`"},
		"not run":               {"Verify:\n- `npm run e2e` was not run", "- `npm run lint` currently reports 14 errors."},
		"a remedy": {"If the pages are missing, run `npm run build`.",
			"Prerequisite: `make build`", "If it is not done, resume:\n```sh\nmake all\n```"},
		"text for a file": {"After the last job, add:\n```sh\ntest -f a\n```", "Write a guide documenting:\n- Build command: `make all`",
			"Add to the README:\n- Run `npm test` first"},
		"a past run":         {"- 2026-03-04: `make lint` clean", "- `cargo bench` showed a gain"},
		"a setting":          {"- `test`: `vitest run`", "In `.github/workflows/ci.yml`:\n- `npm test`"},
		"one of a catalogue": {"- `make serve`\n- `make test`\n- `make deploy`"},
		"output":             {"It prints this output:\n```\nvitest run\n```", "Verify:\n```\nrunning 8 tests\n```"},
		"part of a script":   {"```sh\nfind_it() {\n  test -f a\n}\n```"},
		"the name of a tool": {"Verify:\n- `cmake --build` is quick", "- The file is short (verify with `wc -l`)", "Run `golangci-lint v2.1.0`.",
			"Verify:\n- go vet is clean"},
		"a way to look around": {"Find the callers:\n```sh\nrg -n Rate src\n```"},
		"a placeholder":        {"Verify:\n- `python cli.py ask \"<question>\"` passes"},
		"code":                 {"Verify: `import Shelf from \"shelf\"` resolves everywhere"},
		"a watcher":            {"Verify:\n```sh\nnpm test # Watch mode\n```"},
		"a file":               {"### Verification\nLocation: `scripts/verify.sh`"},
		"interactive":          {"Run: `python -m shelf.gui`\nExpected: a window opens"},
		"expected to fail": {
			"Run `go test ./a`; it should not compile yet.", "To reproduce, run `go test ./a`.",
			"Verify:\n- `npm run lint` rejects the stray import", "Verify:\n- `grep -r Tally src` comes back clean",
			"Run the tests to confirm they fail: `npm test`", "**Run it and see it fail before the change**\n```sh\nnpm test\n```",
			"```sh\nnpm test # Deve falhar\n```", "Ejecutar: `npm test`\nEsperado: falla", "Запустить: `npm test`\nОжидается: тест падает",
			"Run: `go test ./a`\nExpected: undefined: Rate", "Run `npm test` (red)", "```sh\n# This should fail\nnpm test\n```",
			"Run: `make vet`\nExpected: exit code `1`", "**Step 2: Red**\n\nRun: `npm test`",
			"```sh\nnpm test\n```\nAll three tests should fail.", "**Rodar e ver falhar**\n```sh\nnpm test\n```",
			"Run: `grep -r Tally src`\nExpected: keine Treffer",
		},
	} {
		for _, body := range bodies {
			checks, _ := firstChecks(t, body)
			expectEqual(t, kind+": "+body, checks, "")
		}
	}
}

func TestACheckIsFoundHoweverItIsWritten(t *testing.T) {
	expectChecks(t, map[string]string{
		"Run the unit tests, the linter and `./scripts/check.sh`.":              "./scripts/check.sh",
		"Run `make vet` (quick), `make test` (slow).":                           "make vet; make test",
		"**Verify** — `cargo test`":                                             "cargo test",
		"Run these and fix failures:\n- `pnpm typecheck`":                       "pnpm typecheck",
		"Run `npm test`; the new test fails before the change and passes after": "npm test",
		"Run: `make test`\nExpected: PASS. If one fails, see the log.":          "make test",
		"Verify:\n- `pytest` is green: `pytest -v`":                             "pytest -v",
		"Verify: markdownlint docs/**/*.md $(ls *.md)":                          "markdownlint docs/**/*.md $(ls *.md)",
		"Verify: env -u DISPLAY make test":                                      "env -u DISPLAY make test",
		"Verify:\n```sh\nfor d in a b; do\n  make -C $d test\ndone\n```":        "for d in a b; do\n  make -C $d test\ndone",
		"**Step 1: Run `cargo check`**\n\nRun: `cargo check -p shelf`":          "cargo check -p shelf",
		"Run the linter if available:\n```sh\nnpm run lint\n```":                "npm run lint",
		"Verify:\n- `grep -c Rate a.go` outputs 2":                              "grep -c Rate a.go",
		"Run: `mvn test`\nExpected: Tests run: 5, Failures: 0":                  "mvn test",
		"Run: `npm test`\nExpected: PASS, with the failing test of step 1":      "npm test",
		"Check: `eslint`": "eslint",
		"**success_test:** `grep -n Rate a.go` exits 0":           "grep -n Rate a.go",
		"- [x] Validar `make lint`":                               "make lint",
		"Execute `pnpm type-check` command":                       "pnpm type-check",
		"Run `make lint`; fix any type and style failures.":       "make lint",
		"Verify:\n- `grep -q Rate a.go` returns 0":                "grep -q Rate a.go",
		"Run: `grep Rate a.go`\nExpected: non-empty output":       "grep Rate a.go",
		"Verify:\n- `make check` passes the tests and `go vet`.":  "make check",
		"Run `scripts/check.sh`:\n```sh\n./scripts/check.sh\n```": "./scripts/check.sh",
		"```sh\nnpm test 2>&1 | tail\n```\n- `npm test` passes":   "npm test 2>&1 | tail",
	})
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

package plan

import (
	"strings"
	"testing"
)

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

func TestACriterionInDataGivesOnlyAPlainCheck(t *testing.T) {
	got := findChecks("`todo list` shows the items", "`npm test` passes", "Verify with `todo audit`", "Add `pytest` to the requirements",
		"`npm ci && npm run lint` passes")
	expectEqual(t, "checks", strings.Join(got, "; "), "npm test; todo audit")
}

func TestACheckGoesToTheWorkThatItVerifies(t *testing.T) {
	const progress = "## Progress\n- [x] (2026-01-02) Milestone 1: Loans\n- [ ] Milestone 2: Fines\n"
	const steps = "claimed Milestone 1: Loans\npending Milestone 2: Fines"
	expectWork(t, map[string]string{
		progress + "## Plan of Work\n### Milestone 1: Loans\n### Milestone 2: Fines\nRun `make test`.\n": steps + " $(make test)\n",
		progress + "## Concrete Steps\n\n    go build ./a\n    go test ./a\n": steps + "\nrequires `go build ./a` passes $(go build ./a)\n" +
			"requires `go test ./a` passes $(go test ./a)\n",
		progress + "## Concrete Steps\nFrom the root:\n\n    go build ./a\n": steps + "\n",
		progress + "## Verification\n- `npx tsc --noEmit` passes\n- So `tsc --noEmit` is clean\n": steps +
			"\nrequires `npx tsc --noEmit` passes $(npx tsc --noEmit)\n",
	})
	expectChecks(t, map[string]string{
		"Verify:\n```sh\ncd web\nnpm test\ncd api\ngo vet .\n```":               "cd web && npm test; cd api && go vet .",
		"Verify: `npm run biome`, `npm run db:seed` and `./check-all.sh`":       "npm run biome; ./check-all.sh",
		"Verify: the types compile with npx tsc --noEmit":                       "npx tsc --noEmit",
		"Run `.venv/Scripts/python -m pytest -q`.":                              ".venv/Scripts/python -m pytest -q",
		"Verify:\n- No old names: `grep -r Old .`\n- New ones: `grep -r New .`": "grep -r New .",
		"Verify:\n- `nix flake check`\n- `cd test`\n- `ls a.txt` exists":        "nix flake check; ls a.txt",
		"**Checkpoint**: `make test` runs":                                      "make test",
		"Done when:\n- Each book is filed with `npm run file`":                  "",
		"The check `make test` failed with a type error.":                       "",
		"- [ ] Add `jest` and its presets":                                      "",
		"- [ ] Add a job (`make test`) to the CI workflow":                      "",
		"- Write the tests with `vitest`":                                       "",
		"- [ ] Validate via `LoanRequest`":                                      "",
	})
}

func TestACheckOutsideTheStepsGoesToItsPhaseOrToTheTask(t *testing.T) {
	for text, want := range map[string]string{
		"## Task 1: Model\nRun `make test` at the end.\n- [ ] a\n- [ ] b\n":                     "pending a\npending b $(make test)\n",
		"## Steps\n- [ ] Run `make test`\n## Sign-off\nRun the checks:\n- `make test` passes\n": "pending Run `make test` $(make test)\nrequires `make test` passes $(make test)\n",
		"<task><name>Count</name>\n<verify>make vet</verify>\n<done>`make test` passes</done>\n</task>\n" +
			"<output>\nList the versions (run `npm ls tide`)\n</output>\n": "pending Count $(make vet) $(make test)\n",
	} {
		work, _, _ := strings.Cut(formatWork(parse(t, text, Options{})), "warning:")
		expectEqual(t, text, work, want)
	}
}

func TestACommentAfterAChangeOfFolderDescribesNoCommand(t *testing.T) {
	expectChecks(t, map[string]string{
		"```sh\ncd path/to/app\n# Expected: no error\n```":                           "",
		"```sh\ncd path/to/app\n# Expected: no error\n```\nVerify with `make test`.": "make test",
	})
}

package plan

import (
	"strings"
	"testing"
)

func expectWork(t *testing.T, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		expectEqual(t, text, formatWork(parse(t, text, Options{})), want)
	}
}

func TestHeadingsAreNumberedInManyWays(t *testing.T) {
	for _, pair := range [][2]string{
		{"Session 1 — ", "Session 2 — "}, {"M1: ", "M2: "}, {"[ ] M1. ", "[ ] M2. "}, {"[ ] ", "[ ] "}, {"Task A.1 — ", "Task A.2 — "},
		{"Phase I: ", "Phase II: "}, {"Milestone M1 · ", "Milestone M2 · "}, {"Feature 1: ", "Feature 2: "}, {"第1周：", "第2周："},
	} {
		expectWork(t, map[string]string{
			"# Library plan\n### " + pair[0] + "Loans\n### " + pair[1] + "Fines\n": "pending Loans\npending Fines\n",
		})
	}
	expectWork(t, map[string]string{
		"### [x] M1: Loans\n### [~] M2: Fines\n### [ ] M3: Mail\n":             "claimed Loans\nactive Fines\npending Mail\n",
		"## Task 1: Loans ✅ MERGED ON MAIN\n## Task 2: Fines\nEstado: hecho\n": "claimed Loans\nclaimed Fines\n",
	})
}

func TestTheStepsAreToldFromWhatSurroundsThem(t *testing.T) {
	expectWork(t, map[string]string{
		// Chapters are not steps.
		"## Part 1: Market\n## Part 2: Tasks\n### Phase 1: Loans\n### Phase 2: Fines\n## Part 3: Law\n": "pending Loans\npending Fines\n",
		// Each area of the changes is a step, whether or not it has numbered parts.
		"## Changes\n### `a.go`\n#### 1. Add Lend\n#### 2. Add Renew\n### API changes\n### Tests\n": "pending Add Lend\npending Add Renew\n" +
			"pending API changes\npending Tests\n",
		// A phase with no checkbox is still work.
		"## Phase 1: Loans\n### 1.1 Model ✅\n## Phase 2: Fines\n### 2.1 Rate\n- [ ] Store it\n": "claimed Model\npending Store it\n",
		// A checklist that judges the work is not a part of it.
		"## Work\n- [ ] Lend\n## Test plan\n### Checklist\n- [ ] It lends\n## Self-review checklist\n- [x] It is short\n": "pending Lend\n" +
			"requires It lends $()\nrequires It is short $()\n",
		"## Work\n- [ ] Lend\n## Tests\n- [ ] Cover loans\n":                           "pending Lend\npending Cover loans\n",
		"## Changes\n### 1. An optional flag\n### 2. Colour (optional)\n### 3. Help\n": "pending An optional flag\npending Help\n",
		// Items that are numbered on through the phases are the steps.
		"## Phase 1: Loans\n1. Lend (DONE)\n2. Renew\n## Phase 2: Fines\n3. Charge\n": "claimed Lend\npending Renew\npending Charge\n",
		"**Phase 1: Loans**\n1. Lend\n\n**Phase 2: Fines**\n2. Charge\n":              "pending Lend\npending Charge\n",
		// Checkboxes in one phase of three do not stand for the plan.
		"## Phase 1: Loans\nTasks:\n- [x] Lend\n## Phase 2: Fines\n## Phase 3: Mail\n": "claimed Loans\npending Fines\npending Mail\n",
		"## Phase 1: Loans\n- [x] Lend\n## Phase 1 findings\nIt is slow.\n":            "claimed Lend\n",
		"## Milestones\n1. Loans\n2. Fines\n## Progress log\n- Read\n- Wrote\n- Ran\n": "pending Loans\npending Fines\n",
		// A small plan is one step.
		"# Round the fines\n## Problem\nThey have fractions.\n## Fix\nRound them.\n## Verification\n`make test`\n": "pending Round the fines\n" +
			"requires `make test` passes $(make test)\n",
	})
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
	for body, want := range map[string]string{
		"Verify:\n```sh\ncd web\nnpm test\ncd api\ngo vet .\n```":               "cd web && npm test, cd api && go vet .",
		"Verify: `npm run biome`, `npm run db:seed` and `./check-all.sh`":       "npm run biome, ./check-all.sh",
		"Verify: the types compile with npx tsc --noEmit":                       "npx tsc --noEmit",
		"Run `.venv/Scripts/python -m pytest -q`.":                              ".venv/Scripts/python -m pytest -q",
		"Verify:\n- No old names: `grep -r Old .`\n- New ones: `grep -r New .`": "grep -r New .",
		"Verify:\n- `nix flake check`\n- `cd test`\n- `ls a.txt` exists":        "nix flake check, ls a.txt",
		"**Checkpoint**: `make test` runs":                                      "make test",
		"Done when:\n- Each book is filed with `npm run file`":                  "",
		"The check `make test` failed with a type error.":                       "",
		"- [ ] Add `jest` and its presets":                                      "",
		"- [ ] Add a job (`make test`) to the CI workflow":                      "",
		"- Write the tests with `vitest`":                                       "",
		"- [ ] Validate via `LoanRequest`":                                      "",
	} {
		p := parse(t, "## Step 1: Do it\n\n"+body+"\n\n## Step 2: Go on\n", Options{})
		expectEqual(t, body, strings.Join(p.Steps[0].Checks, ", "), want)
	}
}

func TestBackgroundThatIsMostOfTheFileIsNotedWithoutAWarning(t *testing.T) {
	p := parse(t, "## Design\n"+strings.Repeat("It is a long story. ", 50)+"\n## Tasks\n- [ ] Lend\n", Options{})
	if len(p.Warnings) > 0 || !strings.HasPrefix(p.Unread, "Most of the file is not imported") {
		t.Errorf("the warnings are %q, and the note is %q", p.Warnings, p.Unread)
	}
}

func TestAnUnknownReadingIsCalledOne(t *testing.T) {
	_, err := Parse("## Tasks\n- [ ] Lend\n", Options{Name: "plan", Select: "by-table"})
	if err == nil || !strings.Contains(err.Error(), `has no reading named "by-table"`) {
		t.Errorf("the error is %v", err)
	}
}

package plan

import (
	"fmt"
	"strings"
	"testing"
)

func TestADoubtAboutACommandIsSaid(t *testing.T) {
	const (
		missed = " may be a check, but is not imported as one."
		added  = " is imported as a check, but may not be one."
	)
	for body, want := range map[string]string{
		"- Afterwards `make lint` and `go vet ./a`":                                                `The command "make lint" on line 2` + missed + ` The same goes for "go vet ./a" on line 2.`,
		"Then npm test, as usual.":                                                                 `The command "npm test" on line 2` + missed,
		"Verify:\n```sh\n./tide sum # passes\n```":                                                 `The command "./tide sum" on line 4` + added,
		"Verify:\n```sh\nGet-Tide -All\n```":                                                       `The command "Get-Tide -All" on line 4` + missed,
		"Run: `make test`\nExpected: 9 pass, and 2 fail as before":                                 `The command "make test" on line 2` + missed,
		"Verify:\n```sh\ngrep Rate a.go\ngrep Tally a.go\n```\nExpected: no matches in the second": `The command "grep Rate a.go" on line 4` + missed,
		"Run `make vet`.\n## Step 1b: Tidy\n- `make vet`, as before":                               `The command "make vet" on line 4` + added,
		"Do not run `make lint` yet.":                                                              "",
		"Verify:\n```sh\npython tide.py\n```":                                                      `The command "python tide.py" on line 4` + added,
		"- [ ] Run `tide frob`":                                                                    "",
		"Verify with `pbpaste`.":                                                                   `The command "pbpaste" on line 2` + added,
		"Verify with `tide peek`.":                                                                 `The command "tide peek" on line 2` + added,
		"Verify with `tide peek`, which exits 0.":                                                  "",
		"Run `make lint`.\n\n- `make lint` is new":                                                 "",
		"Run `go test ./a` and see it fail.":                                                       "",
		"- Add `pytest` to the tests' requirements":                                                "",
		"### Background\n- CI has `make lint`":                                                     "",
	} {
		p := parse(t, "## Step 1: Do it\n"+body+"\n\n## Step 2: Go on\n", Options{})
		expectEqual(t, body, strings.Join(p.Warnings, "\n"), want)
	}

	const untracked = "## Progress\n- [ ] Loans\n- [ ] Fines\n- [ ] Pages\n## Notes on the work\n### Milestone 1\nVerify with `make test`.\n"
	if warnings := fmt.Sprint(parse(t, untracked, Options{}).Warnings); !strings.Contains(warnings, "may belong to one step") {
		t.Errorf("a milestone's check gave the warnings %s", warnings)
	}

	p := parse(t, "## Background\nCI has `make lint`.\n## Steps\n- [ ] a\n", Options{})
	if skipped := fmt.Sprint(p.Skipped); !strings.Contains(skipped, `line 2: the command "make lint", which is not taken for a check`) {
		t.Errorf("the command is not in %s", skipped)
	}
}

func TestAPlanThatNamesItsStepsGetsNoNeedlessWarning(t *testing.T) {
	const steps = "## Task 1: Model\n## Task 2: Routes\n"
	for text, want := range map[string]string{
		"## Architecture\n" + strings.Repeat("It is a long story. ", 50) + "\n" + steps: "pending Model\npending Routes\n",
		steps + "## Execution order\n1. **Task 1** - first ✅\n2. **Task 2** - next\n":   "claimed Model\npending Routes\n",
	} {
		expectEqual(t, excerpt(text), formatWork(parse(t, text, Options{})), want)
	}
}

func TestAReadingCountsOnlyTheStepsThatItImports(t *testing.T) {
	for _, name := range []string{"dotted_ids.md", "tasks_with_runs.md", "todos.md"} {
		p := parse(t, structureSample(t, name), Options{})
		expectEqual(t, name, fmt.Sprint(p.Readings[0].Steps), fmt.Sprint(len(p.Steps)))
	}
}

func TestTablesAndHeadingsAreReadInOtherLanguages(t *testing.T) {
	for text, want := range map[string]string{
		"## Urgenti\n| # | Problema | File | Stato |\n|-|-|-|-|\n| 1 | Multe | a.go | ✅ |\n\n" +
			"## Altri\n| # | Problema | Stato |\n|-|-|-|\n| 2 | Prestiti | aperto |\n": "claimed Multe\npending Prestiti\n",
		"## Contexte\n1. Un\n2. Deux\n3. Trois\n## Étapes\n1. Ranger (terminé)\n2. Prêter\n## Vérification\n- `make test`\n": "claimed Ranger\n" +
			"pending Prêter\nrequires `make test` passes $(make test)\n",
		"## 구현 순서\n1. 모델\n2. 화면\n## 검증\n- `npm test`\n": "pending 모델\npending 화면\nrequires `npm test` passes $(npm test)\n",
	} {
		expectEqual(t, excerpt(text), formatWork(parse(t, text, Options{})), want)
	}
}

func TestCriteriaAreNotTakenForSteps(t *testing.T) {
	const tasks = "## Task 1: Model\n## Task 2: Routes\n"
	const steps = "pending Model\npending Routes\n"
	for text, want := range map[string]string{
		tasks + "## Checkpoint A: Lending\n- [ ] A book is lent\n":           steps + "requires A book is lent $()\n",
		"## Checkpoint 1: Model\n## Checkpoint 2: Routes\n":                  steps,
		tasks + "## Verification\n### After implementation\n- `make test`\n": steps + "requires `make test` passes $(make test)\n",
		tasks + "## Verification\n- `selene src/` passes\n- `a = b` works\n": steps + "requires `selene src/` passes $(selene src/)\n",
	} {
		expectEqual(t, text, formatWork(parse(t, text, Options{})), want)
	}
}

func TestAFileThatIsOneListIsReadAsAGuess(t *testing.T) {
	p := parse(t, "- First the model\n- Then the routes\n", Options{})
	expectEqual(t, "steps", formatWork(p), "pending First the model\npending Then the routes\n"+
		"warning: Nothing in the file says where its steps are. Reading it as 2 steps in the list from line 1 is a guess.\n")
}

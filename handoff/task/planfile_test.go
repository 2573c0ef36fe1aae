package task_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

func writePlan(t *testing.T, repo *controltest.Repo, lines ...string) {
	t.Helper()
	controltest.Must(t, os.WriteFile(filepath.Join(repo.Worktree.Root, "PLAN.md"), []byte(strings.Join(lines, "\n")), 0o600))
}

func importPlan(t *testing.T, repo *controltest.Repo, lines ...string) view.Imported {
	t.Helper()
	writePlan(t, repo, lines...)
	imported, err := task.Import(t.Context(), repo.Controller, repo.Person, "PLAN.md", task.ImportOptions{})
	controltest.Must(t, err)
	return imported
}

// wantSteps checks each step's id, title, status and checks.
func wantSteps(t *testing.T, repo *controltest.Repo, want ...string) {
	t.Helper()
	var got []string
	for _, step := range repo.Contract().Steps {
		got = append(got, fmt.Sprintf("%s %s, %s %v", step.ID, step.Title, step.Status, step.Checks))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the steps are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestNoPartOfASecretIsQuotedFromAPlan(t *testing.T) {
	t.Parallel()
	repo := controltest.New(t)
	const token, password = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5", "Zq8vLm2Xw9Rt4Yp7Kc1Nd6Hs"
	repo.Person.Env = append(repo.Person.Env, "DB_PASSWORD="+password)
	wantNoSecret := func(shown any) {
		t.Helper()
		text, err := json.Marshal(shown)
		controltest.Must(t, err)
		if !strings.Contains(string(text), "[redacted]") || strings.Contains(string(text), token[:6]) || strings.Contains(string(text), password[:4]) {
			t.Fatalf("this was shown: %s", text)
		}
	}

	writePlan(t, repo, "# Rotate "+token, "- [ ] One")
	wantNoSecret(task.PlanFiles(repo.Controller, repo.Person))
	// The padding moves each secret across the place where a quote is cut.
	for padding := 0; padding < 60; padding += 7 {
		words := strings.Repeat("x", padding) + " "
		writePlan(t, repo, "# Plan", "Prose "+words+token, "## Steps",
			"- [ ] One (optional) "+words+password,
			"- [ ] Two", "  - Run: `./frobnicate "+words+token+"`", "  - "+strings.Repeat("y", 3860+padding)+" "+password)
		imported, err := task.Import(t.Context(), repo.Controller, repo.Person, "PLAN.md", task.ImportOptions{DryRun: true})
		controltest.Must(t, err)
		wantNoSecret(imported)
	}

	writePlan(t, repo, `[{"description": "One", "passes": "`+token+`"}]`)
	_, err := task.Import(t.Context(), repo.Controller, repo.Person, "PLAN.md", task.ImportOptions{})
	if !fault.Is(err, fault.Usage) {
		t.Fatalf("a broken file gave %v", err)
	}
	wantNoSecret(err)
}

func TestARewordedStepKeepsItsSealAndItsEdits(t *testing.T) {
	t.Parallel()
	repo := controltest.New(t)
	verifier := verify.New(repo.Controller)
	t.Cleanup(verifier.Close)
	importPlan(t, repo, "- [ ] Add loans", "- [ ] Add the JSON parser", "- [ ] Charge the fines", "- [ ] Shelve. Check: `test -f a`", "- [ ] Test the lexer")
	for _, id := range []contract.StepID{1, 2} {
		repo.Sh("echo work >>work")
		_, err := verifier.Verify(t.Context(), repo.Person, verify.Request{Step: id, Confirm: true})
		controltest.Must(t, err)
	}
	repo.Change(&contract.EditStep{Step: 3, Checks: &[]string{"true"}})

	importPlan(t, repo, "- [x] Add loans (see PR 12)", "- [ ] Add the JSON parser and printer", "- [ ] Charge fines",
		"- [ ] Shelve. Check: `test -e a`", "- [ ] Remove the lexer")
	wantSteps(t, repo,
		"s1 Add loans (see PR 12), verified []",
		"s2 Add the JSON parser, verified []",
		"s6 Add the JSON parser and printer, pending []",
		"s3 Charge fines, pending [true]",
		"s4 Shelve. Check: `test -e a`, pending [test -e a]",
		"s5 Test the lexer, dropped []",
		"s7 Remove the lexer, pending []")
}

func TestTheStepsFollowTheFilesOrderOnlyWhenThatChanges(t *testing.T) {
	t.Parallel()
	repo := controltest.New(t)
	importPlan(t, repo, "- [ ] Read", "- [ ] Write", "- [ ] Count")
	repo.Change(&contract.Move{Step: 2, To: 1})
	if files := task.PlanFiles(repo.Controller, repo.Person); len(files) > 0 {
		t.Errorf("with no change to the file, the plans are %+v", files)
	}
	importPlan(t, repo, "- [x] Read", "- [ ] Write", "- [ ] Count")
	wantSteps(t, repo, "s2 Write, pending []", "s1 Read, claimed []", "s3 Count, pending []")

	reordered := []string{"- [ ] Count", "- [ ] Draw", "- [x] Read", "- [ ] Write"}
	writePlan(t, repo, reordered...)
	if files := task.PlanFiles(repo.Controller, repo.Person); len(files) != 1 || !files[0].Changed {
		t.Errorf("after a change to the file, the plans are %+v", files)
	}
	if imported := importPlan(t, repo, reordered...); imported.StepCounts() != "1 step added, in a new order" {
		t.Errorf("the import says %q", imported.StepCounts())
	}
	wantSteps(t, repo, "s3 Count, pending []", "s4 Draw, pending []", "s1 Read, claimed []", "s2 Write, pending []")
	if !importPlan(t, repo, reordered...).Unchanged {
		t.Error("the same file changed the task again")
	}
}

func TestImportedChecksAreCorrectedAsTheyAreApproved(t *testing.T) {
	t.Parallel()
	repo := controltest.New(t)
	plan := []string{"- [ ] A", "  - Check: `make a`", "- [ ] B", "  - Check: `make b`", "- [ ] C", "  - Check: `make c`"}
	importPlan(t, repo, plan...)
	approve := func(corrections ...contract.Correction) error {
		decision := task.Decision{Items: []contract.ItemID{1}, Approve: true, Corrections: corrections}
		_, err := task.Decide(t.Context(), repo.Controller, nil, repo.Person, decision)
		return err
	}

	for _, wrong := range []contract.Correction{{Command: "make z"}, {Command: "make a", With: "make 'a"}} {
		if err := approve(wrong); !fault.Is(err, fault.Usage) || len(repo.Contract().Unaccepted) != 3 {
			t.Fatalf("%+v gave %v", wrong, err)
		}
	}
	controltest.Must(t, approve(contract.Correction{Command: "make a"}, contract.Correction{Command: "make b", With: "make bee"}))
	importPlan(t, repo, append(plan, "- [ ] D")...)
	wantSteps(t, repo, "s1 A, pending []", "s2 B, pending [make bee]", "s3 C, pending [make c]", "s4 D, pending []")
	if waiting := repo.Contract().Unaccepted; len(waiting) > 0 {
		t.Errorf("%q still wait", waiting)
	}
}

func TestASealSaysWhyItWaitsForTheSettings(t *testing.T) {
	t.Parallel()
	repo := controltest.WithPlan(t, contract.Plan{
		Scope: contract.Scope{Files: contract.Globs{"src"}},
		Steps: []contract.StepSpec{{Title: "Work", Checks: []string{"true"}}},
	})
	verifier := verify.New(repo.Controller)
	t.Cleanup(verifier.Close)
	repo.Sh("mkdir -p .stepseal; echo '# settings' >.stepseal/config.toml")
	verdict, err := verifier.Verify(t.Context(), repo.Person, verify.Request{Step: 1})
	controltest.Must(t, err)
	items, err := task.Inbox(repo.Controller, repo.Person)
	controltest.Must(t, err)
	const why = "can name commands to run"
	if verdict.Outcome != view.Waiting || !strings.Contains(verdict.Summary, why) || !strings.Contains(items[0].Details[0], why) {
		t.Errorf("the verdict is %q, and the inbox is %+v", verdict.Summary, items)
	}
}

func TestARefusedRequirementIsReportedAtItsLine(t *testing.T) {
	t.Parallel()
	repo := controltest.New(t)
	const token = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"
	writePlan(t, repo, "## Steps", "- [ ] One", "## Verification", "- `TOKEN="+token+" make test` passes")
	imported, err := task.Import(t.Context(), repo.Controller, repo.Person, "PLAN.md", task.ImportOptions{DryRun: true})
	controltest.Must(t, err)
	if len(imported.Skipped) != 1 || imported.Skipped[0].Line != 4 {
		t.Errorf("skipped %v, want only line 4", imported.Skipped)
	}
}

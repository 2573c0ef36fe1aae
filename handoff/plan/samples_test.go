package plan

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/textfile"
)

func structureSample(t testing.TB, name string) string {
	t.Helper()
	text, err := textfile.Read(filepath.Join("testdata", "structures", name), 1)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// formatWork returns a plan's steps, its requirements and its warnings.
func formatWork(p Plan) string {
	text := formatSteps(p)
	for _, c := range p.Criteria {
		text += fmt.Sprintf("requires %s $(%s)\n", c.Text, c.Check)
	}
	for _, warning := range p.Warnings {
		text += "warning: " + warning + "\n"
	}
	return text
}

var structureSamples = map[string]string{
	"changes.md": "pending Find the loans that are due\nclaimed Send the mail\nactive Add risk scores to late members\n" +
		"requires `cd shelf && go test ./...` passes $(cd shelf && go test ./...)\n",
	"tasks_with_runs.md": "pending Daily rate $(go test ./shelf)\nclaimed Show the fine $(npm test)\n" +
		"requires The manual names the rate $()\n",
	"boxes_with_runs.md": "claimed Test a renewal\npending Add Renew $(go test ./shelf)\npending Add the route $(go vet ./web)\n" +
		"pending Tell the members\n",
	"dotted_ids.md": "pending Reserve a book <1.1 <1.3\nclaimed Store the queue\nclaimed Time the queue\npending Show the queue\n",
	"progress.md":   "claimed List the branches.\npending Move a book.\nrequires `make test` passes $(make test)\n",
	"todos.md":      "claimed Lay out a label\nactive Next: print them <layout\n",
	"tags.md": "pending Count a shelf $(go vet ./stock && go test ./stock)\npending Show the count $(npm run build)\n" +
		"pending The stock page\nrequires `go test ./...` passes $(go test ./...)\nrequires No book is counted twice $()\n",
	"list.md":          "claimed Buy a scanner\npending Read a code $(pytest tests/test_scan.py)\nclaimed Label the shelves\n",
	"table.md":         "claimed Unpack the books\nactive Sort them\npending Open the doors\n",
	"current_state.md": "pending Round the fines\npending Show them\n",
}

func TestTheStepsAreFoundInAnyStructure(t *testing.T) {
	leadingSpaces := regexp.MustCompile(`(?m)^ +`)
	for variant, change := range map[string]func(string) string{
		"as written":    func(s string) string { return s },
		"from Windows":  func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"hard spaces":   func(s string) string { return strings.ReplaceAll(s, "status: ", "status:\u00a0") },
		"a line above":  func(s string) string { return "Our plan\n\n" + s },
		"a title above": func(s string) string { return "# Our plan\n\n" + s },
		"tabs": func(s string) string {
			return leadingSpaces.ReplaceAllStringFunc(s, func(spaces string) string { return strings.Repeat("\t", len(spaces)/2) })
		},
	} {
		for name, want := range structureSamples {
			text, err := textfile.Decode(name, []byte(change(structureSample(t, name))))
			if err != nil {
				t.Fatal(err)
			}
			expectEqual(t, name+", "+variant, formatWork(parse(t, text, Options{})), want)
		}
	}
}

func TestTheTextAroundTheStepsBecomesTheTasksTerms(t *testing.T) {
	for name, want := range map[string]string{
		"changes.md": "Remind members of due dates; Members forget, and then pay fines.; " +
			"risk: The mail may be taken for spam; remark: Verification: Open the mail and read it.",
		"progress.md": "Lend between branches; A member can borrow from any branch.; " +
			"remark: Observation: Two branches share a name.; decision: Branches get ids.Names repeat.",
		"todos.md":           "Shelf labels; Print labels: one for each shelf.",
		"tags.md":            "Count the stock.; Count the stock.",
		"tasks_with_runs.md": "Fines Implementation Plan; Charge for late books.",
		"current_state.md":   "Fines; Carry out the plan in plan.; remark: Current State: All 12 tests pass; decision: Fines are in pence",
	} {
		p := parse(t, structureSample(t, name), Options{})
		got := []string{p.Title, p.Objective}
		for _, n := range p.Notes {
			got = append(got, fmt.Sprintf("%s: %s%s", n.Kind, n.Text, n.Why))
		}
		expectEqual(t, name, strings.Join(got, "; "), want)
	}
}

func TestOnlyACommandThatShouldPassIsACheck(t *testing.T) {
	expectChecks(t, map[string]string{
		"Run `go test ./a` and see it fail.":                                     "",
		"Run: `go test ./a`\nExpected: compilation error":                        "",
		"Run: `go test ./a`\nExpected: no errors":                                "go test ./a",
		"Run: `go test ./a`\n\nExpected:\n```\nFAIL a\n```":                      "",
		"Run `go test ./a`. It should fail.":                                     "",
		"Run `go test ./a` (should fail), then `go test ./b` must pass.":         "go test ./b",
		"Run `go test ./a`. If it fails, fix it.":                                "go test ./a",
		"```sh\ngo test ./a # expected to fail\ngo vet ./a\n```":                 "go vet ./a",
		"Verify:\n```sh\nnpm install\nnpm run dev\nnpm run lint \\\n -s\n```":    "npm run lint -s",
		"The Dockerfile calls `npm run build`.":                                  "",
		"```sh\n#!/bin/sh\nmake test\n```":                                       "",
		"Run `git status` and `cat out.txt`.":                                    "",
		"Run: `./tide --today`\nExpected: one line":                              "./tide --today",
		"Exit criteria:\n- `uv run tide --help` works\n- `scripts/test-tide.ts`": "uv run tide --help",
		"Verify: make sure that the build is green":                              "",
	})
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	for name, wants := range map[string][]string{
		"dotted_ids.md":      {"line 6: 1.2 Fuzz the queue: it is optional", "line 12: Reserve by phone: it is optional"},
		"tasks_with_runs.md": {`"go test ./shelf -run TestRate", which is expected to fail`, "Print a receipt (optional): it is optional"},
		"todos.md":           {"Emboss them: its status is cancelled"},
	} {
		skipped := fmt.Sprint(parse(t, structureSample(t, name), Options{}).Skipped)
		for _, want := range wants {
			if !strings.Contains(skipped, want) {
				t.Errorf("%s: %q is not in %s", name, want, skipped)
			}
		}
	}
	optional := parse(t, structureSample(t, "dotted_ids.md"), Options{Select: "optional"})
	expectEqual(t, "optional", formatSteps(optional), "pending Fuzz the queue\nclaimed Time the queue\npending Reserve by phone\n")
}

func TestADoubtfulReadingIsWarnedOf(t *testing.T) {
	prose := "\n## Design\n\n" + strings.Repeat("It is a long story. ", 50)
	for text, want := range map[string]string{
		structureSample(t, "two_readings.md"):                        "The file can be read in two ways: as 2 steps in the checkboxes from line 5, or as 3",
		structureSample(t, "two_readings.md") + "\n# More\n" + prose: "Most of the file is not imported: 88%",
		"# Shelf\n## 1. Oak\n## 2. Pine\n":                           "Nothing in the file says where its steps are",
		"## Task 1: a\n## Task 2: b\n## Task 4: d\n":                 "The numbers jump from 2 on line 2 to 4 on line 3",
		"## Completed\n- a\n## Task 1: b\n## Task 2: c\n":            "Line 2 says that something is done",
		"Status: done\n## Task 1: a\n## Task 2: b\n":                 "The file calls itself done",
		"## Task 1: a\n## Task 2: b\n## Notes\n- [ ] c\n":            "The checkboxes from line 4 are not among the steps",
	} {
		warnings := parse(t, text, Options{}).Warnings
		if len(warnings) == 0 || !strings.HasPrefix(warnings[0], want) {
			t.Errorf("%.60q: got %q, want %q first", text, warnings, want)
		}
	}
}

func TestAReadingCanBeChosenAndIsKept(t *testing.T) {
	text := structureSample(t, "two_readings.md")
	for _, opts := range []Options{{Select: "by-headings"}, {LastImport: func(string) LastImport { return LastImport{Reading: "by-headings"} }}} {
		p := parse(t, text, opts)
		expectEqual(t, "steps", formatWork(p), "pending Authors\npending Titles\npending Subjects\n")
		expectEqual(t, "source", p.Source+" "+p.Reading, "plan by-headings")
	}
}

// importInto applies a plan to a contract as a person.
func importInto(t *testing.T, c contract.Contract, ops ...contract.Op) contract.Contract {
	t.Helper()
	for _, op := range ops {
		var err error
		event := contract.Event{Version: c.Version + 1, Actor: contract.Actor{Role: contract.Person}, Change: contract.Change{Op: op}}
		c, err = contract.Apply(c, event)
		if err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func formatContract(c contract.Contract) string {
	var lines []string
	for _, s := range c.Steps {
		lines = append(lines, fmt.Sprint(s.ID, " ", s.Status, " ", s.Title))
	}
	for _, r := range c.Requirements {
		lines = append(lines, fmt.Sprint(r.ID, " ", r.Status, " ", r.Check))
	}
	return strings.Join(lines, "; ")
}

func TestImportingAgainKeepsSealsAndEditsAndRepeatsNothing(t *testing.T) {
	planOf := func(text string) *contract.Import {
		p := parse(t, text, Options{})
		return &p.Import
	}
	create := &contract.Create{Plan: contract.Plan{Title: "Shelf", Objective: "Lend"}}
	c := importInto(t, contract.Contract{}, create,
		planOf("## Step 1: Model\n## Step 2: Routes\n## Step 3: Pages\n## Verification\n- [ ] Tidy\n- `make test`\n- `make lint`\n"))
	c.Steps[0].Status = contract.Verified
	c.Steps[1].Title = "My routes"
	c = importInto(t, c, &contract.DropRequirement{ID: 1})

	edited := planOf("## Step 1: Schema\n## ✅ Step 2: Model\n## Step 3: **Routes** (in progress)\n## Step 4: ~~Pages~~\n" +
		"## Verification\n- [x] Tidy\n- `make test`\n- `make check`\n")
	c = importInto(t, c, edited, edited)
	expectEqual(t, "headings", formatContract(c), "s4 pending Schema; s1 verified Model; s2 active My routes; s3 claimed Pages; "+
		"r1 dropped ; r2 open make test; r3 dropped make lint; r4 open make check")

	// An earlier release kept the stars and the numbering in a title.
	earlier := &contract.Import{Source: "plan", Steps: []contract.ImportedStep{{Title: "**Step 1: Model**", Status: contract.Pending}}}
	c = importInto(t, contract.Contract{}, create, earlier)
	c.Steps[0].Status = contract.Verified
	c = importInto(t, c, planOf("- [x] **Step 1: Model**\n"))
	expectEqual(t, "an earlier import", formatContract(c), "s1 verified Model")
}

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

func TestACheckThatMayDoHarmOrCannotPassIsWarnedOf(t *testing.T) {
	for body, want := range map[string]string{
		"Verify:\n- `rm -rf data && make test` passes":  "also changes things",
		"Verify with `rm -rf data`, which exits 0.":     "also changes things",
		"Verify:\n- `rg Tally src`":                     "may not be one",
		"Verify with `npm run clean`, which exits 0.":   "also changes things",
		"Verify with `kubectl delete pod a`.":           "changes things, so it is not imported",
		"Verify:\n- `diff <(sort a) <(sort b)` exits 0": "is not valid sh",
	} {
		if _, warnings := firstChecks(t, body); !strings.Contains(warnings, want) {
			t.Errorf("%s gave the warnings %q", body, warnings)
		}
	}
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

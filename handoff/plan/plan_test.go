package plan

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/handoff/view"
)

var update = flag.Bool("update", false, "rewrite the .want files")

func samples(t testing.TB) map[string]string {
	names, err := filepath.Glob("testdata/*.*")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".want") }) {
		all[filepath.Base(name)], err = textfile.Read(name, 1)
		if err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func parse(t *testing.T, text string, opts Options) Plan {
	t.Helper()
	if opts.Name == "" {
		opts.Name = "plan"
	}
	p, err := Parse(text, opts)
	if err != nil {
		t.Fatalf("%v, in\n%s", err, text)
	}
	return p
}

// formatSteps returns a line for each step.
func formatSteps(p Plan) string {
	var b strings.Builder
	for _, s := range p.Steps {
		fmt.Fprintf(&b, "%s %s", s.Status, s.Title)
		for _, index := range s.After {
			fmt.Fprintf(&b, " <%s", p.Steps[index].Key)
		}
		for _, command := range s.Checks {
			fmt.Fprintf(&b, " $(%s)", command)
		}
		b.WriteString("\n")
	}
	return b.String()
}

// formatPlan returns everything in a plan, in the form of the .want files.
func formatPlan(p Plan) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\nobjective: %q\nconstraints: %q\n", p.Format, p.Title, p.Objective, p.Constraints)
	for i, line := range slices.Collect(strings.Lines(formatSteps(p))) {
		s := p.Steps[i]
		fmt.Fprintf(&b, "step [%s] [%s] %s", s.Key, s.Phase, line)
		if s.Detail != "" {
			fmt.Fprintf(&b, "    %q\n", s.Detail)
		}
	}
	for _, c := range p.Criteria {
		fmt.Fprintf(&b, "requirement: %s $(%s)\n", c.Text, c.Check)
	}
	for _, warning := range p.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", warning)
	}
	for _, n := range p.Notes {
		fmt.Fprintf(&b, "%s: %q\n", n.Kind, n.Text)
	}
	for _, s := range p.Skipped {
		fmt.Fprintf(&b, "skipped %s\n", s)
	}
	return b.String()
}

func expectEqual(t *testing.T, what, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachFormatIsRecognizedFromItsContent(t *testing.T) {
	for name, text := range samples(t) {
		got := formatPlan(parse(t, text, Options{}))
		file := filepath.Join("testdata", name+".want")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, name, got, string(want))
	}
}

func TestFilesAsPeopleTypeThemGiveTheSameSteps(t *testing.T) {
	replace := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	toUpper := func(pattern string) func(string) string {
		return func(text string) string {
			return regexp.MustCompile(pattern).ReplaceAllStringFunc(text, strings.ToUpper)
		}
	}
	prepend := func(lines string) func(string) string {
		return func(text string) string {
			body, _ := cutFrontMatter(text)
			return lines + body
		}
	}
	for variant, change := range map[string]func(string) string{
		"stars":           replace(`(?m)^( *)- `, "$1* "),
		"pluses":          replace(`(?m)^( *)- `, "$1+ "),
		"dots":            replace(`(?m)^( *)- `, "$1• "),
		"dashes":          replace(`(?m)^( *)- `, "$1– "),
		"tight boxes":     replace(`- \[( |(x))\] `, "-[$2]"),
		"no bullets":      replace(`- (\[[ xX]\])`, "$1"),
		"drawn boxes":     func(s string) string { return strings.NewReplacer("- [ ]", "☐", "- [x]", "✅").Replace(s) },
		"tabs":            replace(`(?m)^  (- \[)`, "\t$1"),
		"hard spaces":     replace(`- \[ \] `, "-\u00a0[\u00a0]\u00a0"),
		"blank lines":     replace(`\n( *[-#"{]|Now|Next|Risk)`, "\n\n$1"),
		"trailing spaces": replace(`\n`, "  \n"),
		"no last newline": strings.TrimSpace,
		"indented":        func(s string) string { return replace(`(?m)^`, "    ")(prepend("")(s)) },
		"capital keys":    toUpper(`"\w+":|"(?:done|pending|open|closed|blocks)"`),
		"capital labels":  toUpper(`Done:|Now:|Next:|## What \w+|## In Progress|\[x\]`),
		"bold labels":     replace(`(Done|Now|Next|Risk):`, "**$1:**"),
		"a heading above": prepend("# Our plan\n\n"),
		"a line above":    prepend("Exported on Monday\n\n\n"),
		"front matter":    prepend("---\ntitle: Ours\ntags:\n  - a\n---\n"),
		"a fence around": func(s string) string {
			if strings.Contains(s, "```") {
				return s
			}
			return "```text\n" + s + "```\n"
		},
		"colour codes": replace(`(Risk|Next):`, "\x1b[1m$1:\x1b[0m"),
		"float ids":    replace(`("id": \d+),`, "$1.0,"),
		"TOML above":   prepend("+++\ntitle = 'Ours'\n+++\n"),
	} {
		for name, text := range samples(t) {
			got := formatSteps(parse(t, change(text), Options{}))
			expectEqual(t, name+" with "+variant, got, formatSteps(parse(t, text, Options{})))
		}
	}
}

func TestANoteOnOneLineGivesTheSamePlan(t *testing.T) {
	text := samples(t)["note.md"]
	for _, separator := range []string{" ", ". ", "; ", " | ", " / "} {
		line := strings.ReplaceAll(strings.TrimSpace(text), "\n", separator)
		for _, variant := range []string{line, "# " + line} {
			expectEqual(t, variant, formatPlan(parse(t, variant, Options{})), formatPlan(parse(t, text, Options{})))
		}
	}
}

func TestABrokenOrAmbiguousFileGivesItsLineAndNoPlan(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "plan:1: this is not a plan",
		"# Readme\n\nJust words.\n- a list\n": "plan:1: this is not a plan",
		`{"name": "a package"}`:               "plan:1: this is not a plan",
		"[]":                                  "plan:1: the plan has no step",
		"Title\n\n```\n- [ ] a\n":             "plan:4: there is no step, only the checkboxes in a block of code",
		"- [ ] a\n<<<<<<< HEAD\n- [ ] b\n=======\n- [x] b\n>>>>>>> theirs\n":   "plan:2: the file has a merge conflict",
		"[\n{\"name\": \"a\"},\n{\"name\": \"b\",}\n]":                         "plan:3: this is not valid JSON",
		"[\n{\"name\": \"a\"},\n{\"name\": \n":                                 "plan:3: this is not valid JSON",
		"[\n{\"name\": \"a\"},\n{\"passes\": true}]":                           "plan:3: this entry has no title",
		"[{\"name\": \"a\",\n\"passes\": \"mostly\"}]":                         "plan:2: passes must be true or false",
		"[{\"name\": \"a\", \"passes\": true,\n\"passes\": false}]":            `plan:2: the key "passes" is given twice`,
		"[{\"id\": 1, \"name\": \"a\"},\n{\"id\": \"1\", \"name\": \"b\"}]":    "plan:2: the id 1 was already used on line 1",
		"{\"id\":\"a\",\"title\":\"a\",\"issue_type\":\"bug\"}\n\n{\"id\":\"b": "plan:3: this is not valid JSON",
		"{\"id\":\"b\n{\"id\":\"a\",\"title\":\"a\",\"issue_type\":\"bug\"}\n": "plan:1: this is not valid JSON",
		"{\"a\": {\"tasks\": []}, \"b\": {\"tasks\": []}}":                     "plan:1: there are several tags",
		"- [ ] T1 a\n- [ ] T2 b (depends on T3)\n- [ ] T3 c (depends on T2)":   "plan:2: the dependencies go round in a circle: T2 needs T3 needs T2",
		"- [ ] T1 a\n- [ ] T1 b\n- [ ] T3 c (depends on T1)":                   "plan:3: it depends on T1, which is the id on both line 1 and line 2",
		"- [ ] a\n" + strings.Repeat("> ", 500) + "b":                          "plan:2: the line is nested too deeply",
		"- [ ] a\n- [ ] " + strings.Repeat("b", contract.MaxText+1):            "plan:2: a step's title is over the limit of 64 KiB",
		strings.Repeat("- [ ] a\n", contract.MaxSteps+1):                       "plan:5001: the plan is over the limit of 5,000 steps",
	} {
		p, err := Parse(text, Options{Name: "plan"})
		if !fault.Is(err, fault.Usage) || !strings.HasPrefix(err.Error(), want) || len(p.Steps) > 0 {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestIrregularPlansLoseNoStepAndGainNone(t *testing.T) {
	for text, want := range map[string]string{
		"# Plan\n## Backend\n\n    - [ ] a\n    - [x] b\n":                        "pending a\nclaimed b\n",
		"- [ ] 1. a\n      - [ ] 2. b\n\t\t\t\t- [ ] 3. c\n      - [ ] 4. d\n":    "pending a <2 <4\npending b <3\npending c\npending d\n",
		"Notes:\n\t- [ ] a\n\t  Check: `make`\n":                                  "pending a Check: `make` $(make)\n",
		"- [ ] **\n":                                                              "pending **\n",
		"**Later**\n12. [ ] a\n13) [x] b\n":                                       "pending a\nclaimed b\n",
		"- [ ] a\n  ```\n        - [ ] an example\n  ```\n- [ ] b\n":              "pending a\npending b\n",
		"DONE - a\nNOW – b\n**Next** — c: d\n":                                    "claimed a\nactive b\npending c: d\n",
		"## Now\nThe checker fails; see notes.\n## Remaining / Next steps\n- b\n": "active The checker fails; see notes\npending b\n",
		`[{"name": "a", "verify": true}]`:                                         "pending a\n",
		`[{"name": "a", "verify": "Open the page and look"}]`:                     "pending a\n",
		`[{"name": "a", "check": "CI=1 make", "verify": "go vet"}]`:               "pending a $(CI=1 make) $(go vet)\n",
	} {
		expectEqual(t, text, formatSteps(parse(t, text, Options{})), want)
	}
}

func TestAPartIsTheSameSourceHoweverItIsNamed(t *testing.T) {
	all := samples(t)
	for _, c := range []struct{ file, one, other string }{
		{"speckit.md", "phase 1", "setup"},
		{"taskmaster.json", "", "master"},
	} {
		one := parse(t, all[c.file], Options{Select: c.one})
		other := parse(t, all[c.file], Options{Select: c.other})
		expectEqual(t, c.file, one.Source, other.Source)
	}
	tagged := all["taskmaster.json"]
	if parse(t, tagged, Options{Select: "mobile"}).Source == parse(t, tagged, Options{}).Source {
		t.Error("two tags are one source")
	}
}

func TestAStatedDependencyOverridesNesting(t *testing.T) {
	p := parse(t, "- [ ] T1 Parent\n  - [ ] T2 Child (depends on T1)\n", Options{})
	expectEqual(t, "steps", formatSteps(p), "pending Parent\npending Child (depends on T1) <T1\n")
}

func TestAPartCanBeSelected(t *testing.T) {
	all := samples(t)
	for _, c := range []struct{ file, part, want string }{
		{"taskmaster.json", "Mobile", "App shell"},
		{"taskmaster_flat.json", "2", "Loans"},
		{"beads.jsonl", "sh-9f", "Borrow a book,Return a book,Lending"},
		{"beads.jsonl", "design", "Fix the logo"},
		{"speckit.md", "phase 1", "Create the `shelf/` package,Add the linter, and run `npm install`"},
		{"features.json", "style", "Overdue loans are red"},
	} {
		var titles []string
		for _, s := range parse(t, all[c.file], Options{Select: c.part}).Steps {
			titles = append(titles, s.Title)
		}
		expectEqual(t, c.file+" "+c.part, strings.Join(titles, ","), c.want)
	}
	for part, want := range map[string]string{"phase": "several parts", "nowhere": "no part named"} {
		if _, err := Parse(all["speckit.md"], Options{Select: part}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", part, err, want)
		}
	}
}

func TestAgentumsScriptIsACheckUnlessItCannotFail(t *testing.T) {
	parseWithScript := func(script string) Plan {
		readScript := func(string) (string, error) { return script, nil }
		return parse(t, samples(t)["agentum.json"], Options{Name: ".harness/feature_list.json", ReadSibling: readScript})
	}
	checks := parseWithScript("set -e\nmake test\n").Steps[1].Checks
	expectEqual(t, "a real script", strings.Join(checks, ","), "HARNESS_FEATURE_ID='late fines' bash .harness/verify.sh")
	scaffold := parseWithScript("#!/bin/bash\nset -eu\n# Put tests here\necho ok\nexit 0\n")
	if got := formatPlan(scaffold); strings.Contains(got, "$(") || !strings.Contains(got, "would always pass") {
		t.Errorf("the scaffold gave\n%s", got)
	}
}

func TestStepsealReadsItsOwnExports(t *testing.T) {
	task := view.Task{Next: "Finish s2."}
	task.Title = "Greet"
	task.Objective = "Say <b>hello</b>\nNext: to all"
	task.Constraints = []string{"Be brief"}
	task.Requirements = []contract.Requirement{{ID: 1, Text: "It is polite", Status: contract.RequirementOpen}}
	decision := contract.NoteSpec{Kind: contract.Decision, Text: "Use UTF-8"}
	task.Notes = []contract.Note{{NoteSpec: decision, Status: contract.NoteOpen}}
	task.Contract.Steps = []contract.Step{
		{
			ID: 1, Status: contract.Verified,
			StepSpec: contract.StepSpec{Title: "English: `en` kinds", Checks: []string{"grep `echo hi` en", "true"}},
			Seal:     &contract.Seal{Basis: contract.ByEvidence, Checkpoint: 2, Evidence: []contract.EvidenceID{1, 2}},
		},
		{
			ID: 2, Status: contract.Active,
			StepSpec: contract.StepSpec{
				Title: "French (formal)", Checks: []string{"test -f fr"}, Scope: contract.Globs{"fr"}, After: []contract.StepID{1},
			},
		},
		{ID: 3, StepSpec: contract.StepSpec{Title: "Proofread"}, Status: contract.Pending},
		{ID: 4, StepSpec: contract.StepSpec{Title: "Klingon"}, Status: contract.Proposed},
	}
	for _, s := range task.Contract.Steps {
		task.Steps = append(task.Steps, view.Step{Step: s})
	}
	exported, err := json.Marshal(task)
	if err != nil {
		t.Fatal(err)
	}
	document := handoff.Document(handoff.State{Task: task})
	for _, text := range []string{document, FeatureList(&task), string(exported)} {
		expectEqual(t, text, formatSteps(parse(t, text, Options{})),
			"claimed English: `en` kinds $(grep `echo hi` en) $(true)\nactive French (formal) <s1 $(test -f fr)\npending Proofread\n")
	}
	p := parse(t, document, Options{})
	expectEqual(t, "terms", fmt.Sprint(p.Title, p.Objective, p.Constraints, p.Requirements, p.Notes),
		fmt.Sprint(task.Title, task.Objective, task.Constraints, []string{"It is polite"}, []contract.NoteSpec{decision}))
}

// FuzzParse checks that a contract accepts every plan that is read, and that a second
// import of the same plan repeats no step.
func FuzzParse(f *testing.F) {
	for _, text := range samples(f) {
		f.Add([]byte(text))
	}
	for name := range structureSamples {
		f.Add([]byte(structureSample(f, name)))
	}
	f.Add([]byte(handoff.Marker + "\n# Handoff: a\n## Done\n- s1 a: `b` passed (e1), sealed at c2\n" +
		"## Next\n- s2 b (pending): check `c`; after s1\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		text, err := textfile.Decode("plan", content)
		if err != nil || len(text) > contract.MaxText/4 {
			return
		}
		p, err := Parse(text, Options{Name: "plan"})
		if err != nil {
			if !regexp.MustCompile(`^plan:[1-9]\d*: `).MatchString(err.Error()) {
				t.Fatalf("an error with no line: %v", err)
			}
			return
		}
		var c contract.Contract
		create := &contract.Create{Plan: contract.Plan{Title: p.Title, Objective: p.Objective}}
		person := contract.Actor{Role: contract.Person}
		for _, op := range []contract.Op{create, &p.Import, &p.Import} {
			c, err = contract.Apply(c, contract.Event{Version: c.Version + 1, Actor: person, Change: contract.Change{Op: op}})
			if err != nil {
				t.Fatalf("%v, for\n%s", err, formatPlan(p))
			}
		}
		anySealed := slices.ContainsFunc(c.Steps, func(s contract.Step) bool { return s.Status == contract.Verified })
		if len(c.Steps) != len(p.Steps) || len(c.AllowedCommands()) > 0 || anySealed {
			t.Fatalf("steps were repeated, sealed or approved to run:\n%s", formatPlan(p))
		}
	})
}

// BenchmarkParse reads plans of 1,000 steps and 1.5 MB.
func BenchmarkParse(b *testing.B) {
	const sentence = "Keep the token of the user in the session store, and log why."
	for name, shape := range map[string]struct{ open, step, detail, end, close string }{
		"checklist":   {"# Plan\n", "- [ ] T%d Step; run `go test ./p%[1]d`\n", "  - " + sentence + "\n", "", ""},
		"long titles": {"# Plan\n", "- [ ] T%d Step ", sentence + "    ", "\n", ""},
		"Task Master": {`{"tasks": [`, `{"id": %d, "title": "Step", "details": "`, sentence + `\n\n`, "\"},\n", `{"id": 0, "title": "Last"}]}`},
	} {
		var text strings.Builder
		for id := range 1000 {
			text.WriteString(fmt.Sprintf(shape.step, id+1) + strings.Repeat(shape.detail, 23) + shape.end)
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if p, err := Parse(shape.open+text.String()+shape.close, Options{}); len(p.Steps) < 1000 {
					b.Fatal(len(p.Steps), err)
				}
			}
		})
	}
}

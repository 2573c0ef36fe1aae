package handoff

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
)

// TestMain fixes the seed, so that a run can be repeated. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func step(id int, title string, status contract.StepStatus) contract.Step {
	spec := contract.StepSpec{Title: title, Checks: []string{"make test"}}
	s := contract.Step{ID: contract.StepID(id), Status: status, StepSpec: spec}
	switch status {
	case contract.Verified:
		s.Seal = &contract.Seal{Basis: contract.ByEvidence, Checkpoint: 2, Evidence: []contract.EvidenceID{1}}
	case contract.Failed:
		s.Attempts = 1
		s.FailedAttempt = &contract.FailedAttempt{Reason: "`make test` exited 2", Evidence: 2}
	}
	return s
}

// withView fills in the fields of a state that the host derives from the contract.
func withView(s State) State {
	s.Task.Steps = nil
	for _, step := range s.Task.Contract.Steps {
		s.Task.Steps = append(s.Task.Steps, view.Step{Step: step, Fresh: true})
	}
	s.Task.Next = NextAction(&s.Task.Contract, &s.Drift)
	return s
}

// midTask has something in every section. Each of its texts passes through transform.
func midTask(transform func(string) string) State {
	note := func(kind contract.NoteKind, text string, role contract.Role) contract.Note {
		spec := contract.NoteSpec{Kind: kind, Text: transform(text)}
		return contract.Note{NoteSpec: spec, Status: contract.NoteOpen, By: contract.Actor{Role: role}}
	}
	c := contract.Contract{
		ID: 1, Version: 9, Status: contract.TaskActive,
		Title: transform("Token login"), Objective: transform("Replace cookies with tokens"),
		Constraints: []string{transform("Keep the Session interface")},
		Scope:       contract.Scope{Files: contract.Globs{"auth"}},
		Requirements: []contract.Requirement{
			{ID: 1, Text: transform("The suite passes"), Check: transform("make all"), Status: contract.RequirementOpen},
		},
		Steps: []contract.Step{
			step(1, transform("Model"), contract.Verified),
			step(2, transform("Route"), contract.Failed),
			step(3, transform("Rotate"), contract.Pending),
		},
		Notes: []contract.Note{
			note(contract.Decision, "Use JWT", contract.Person), note(contract.Failure, "Row locks deadlock", contract.Agent),
			note(contract.Risk, "Clock skew", contract.Person),
		},
		Inbox: []contract.Item{{ID: 1, Kind: contract.ItemMigration, Summary: transform("drop the cookie table"), Status: contract.ItemOpen}},
	}
	return withView(State{
		Task: view.Task{Contract: c},
		Drift: view.Drift{Checkpoint: 3, Accepted: 2, Branch: "tokens", Unverified: []view.File{
			{Path: contract.Path(transform("go.mod")), Change: "modified", Added: 1},
		}},
		Record:  digest.Of(numbered(midConversation(transform))),
		Commits: []digest.Commit{{ID: "1a2b3c4", Subject: transform("Add the token model")}},
	})
}

func midConversation(transform func(string) string) []record.Entry {
	return []record.Entry{
		prompt(transform("Start on login")),
		{Kind: record.Refusal, About: transform("Bash: go get jwt"), Text: transform("No new dependencies.")},
		{Kind: record.Answer, About: transform("Which hash?"), Text: transform("SHA-256")},
		{Kind: record.Plan, About: transform("Sign tokens"), Text: transform("# Sign tokens\n\n1. Add Sign\n2. Add Check"), Approved: true},
		reply(transform("I tried one key for all users, but a leak would then be fatal. Should tokens expire after an hour or a day?")),
		prompt(transform("An hour")),
		{Kind: record.Edit, Paths: []string{transform("auth/route.go")}},
		run(transform("go test ./auth"), 1, "--- FAIL: TestExpiry (0.00s)\nFAIL\nFAIL\tauth\t0.1s\n"),
		{Kind: record.Todos, Todos: []record.Todo{{Text: transform("Route"), Done: true}, {Text: transform("Expiry")}}},
		{Kind: record.Summary, Text: transform("The model is written.")},
		reply(transform("The route works. Tokens do not expire yet, because the clock is read only once.")),
		{Kind: record.Notes, Text: transform("Start from auth/clock.go.")},
		{Kind: record.Message, Text: transform("Finish the expiry first.")},
	}
}

func prompt(text string) record.Entry { return record.Entry{Kind: record.Prompt, Text: text} }

func reply(text string) record.Entry { return record.Entry{Kind: record.Reply, Text: text} }

func run(command string, exit int, output string) record.Entry {
	return record.Entry{Kind: record.Command, About: command, Exit: &exit, Text: output}
}

// numbered gives entries their ids, and a harness if they have none.
func numbered(entries []record.Entry) []record.Entry {
	for i := range entries {
		entries[i].ID = record.ID(i + 1)
		entries[i].Harness = cmp.Or(entries[i].Harness, "codex")
	}
	return entries
}

func unchanged(text string) string { return text }

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

var update = flag.Bool("update", false, "rewrite the files in testdata")

func wantFile(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("testdata/" + name); err != nil || got != string(want) {
		t.Errorf("this is not testdata/%s (%v):\n%s", name, err, got)
	}
}

func TestTheSameStateGivesTheSameBytes(t *testing.T) {
	wantFile(t, "packet.md", Packet(midTask(unchanged), DefaultBudget))
	wantFile(t, "document.md", Document(midTask(unchanged)))
}

func TestStableTextComesFirst(t *testing.T) {
	before, after := midTask(unchanged), midTask(unchanged)
	after.Task.Version++
	after.Drift.Unverified = nil
	after.Record = digest.Of(numbered(append(midConversation(unchanged), reply("It expires now."))))
	stable, _, _ := strings.Cut(Packet(before, DefaultBudget), "## Changed since")
	if got := Packet(after, DefaultBudget); !strings.HasPrefix(got, stable) {
		t.Errorf("a cached prefix is lost:\n%s", got)
	}
}

func hugeTask() State {
	s := midTask(unchanged)
	c := &s.Task.Contract
	c.Objective = "GOAL " + strings.Repeat("é objective ", 5000) + "END"
	c.Steps = nil
	for i := 1; i <= contract.MaxSteps; i++ {
		status := contract.Pending
		if i <= 2500 {
			status = contract.Verified
		} else if i == 4999 {
			status = contract.Failed
		}
		c.Steps = append(c.Steps, step(i, fmt.Sprint("Step ", i), status))
	}
	c.Notes = slices.Repeat(c.Notes, 334)
	s.Drift.Unverified = slices.Repeat(s.Drift.Unverified, 3000)
	entries := midConversation(unchanged)
	for n := 3; n <= 20; n++ {
		entries = append(entries, prompt(fmt.Sprint(strings.Repeat("history ", 8000), "wish ", n)))
	}
	s.Record = digest.Of(numbered(entries))
	return withView(s)
}

func TestAHugeTaskKeepsWhatMatters(t *testing.T) {
	s := hugeTask()
	packet := Packet(s, DefaultBudget)
	if len(packet) > DefaultBudget {
		t.Errorf("the packet has %d bytes", len(packet))
	}
	wantAll(t, packet, "> GOAL", "END", "Keep the Session interface", "Start on login", "wish 20", "s2500 Step 2500",
		"Row locks deadlock", "## Next action\nFix s4999", "Cut to fit", "stepseal task show")
	wantAll(t, Packet(s, MinBudget), "GOAL", "Fix s4999")

	document := Document(s)
	if stored := StoredDocument(s); len(document) > documentBudget || len(stored) > storedBudget {
		t.Errorf("handoff.md has %d bytes, and its stored copy %d", len(document), len(stored))
	}
	wantAll(t, document, "> GOAL", "## Next\nFix s4999", "cut short")
}

func TestEveryBudgetIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := midTask(func(text string) string {
			return text + strings.Repeat("é\n", rapid.SampledFrom([]int{0, 0, 30, 300, 5000}).Draw(t, "length"))
		})
		budget := rapid.IntRange(MinBudget, 3*DefaultBudget).Draw(t, "budget")
		packet := Packet(s, budget)
		if len(packet) > budget || !utf8.ValidString(packet) || !strings.Contains(packet, "## Next action\nFix s2") {
			t.Fatalf("%d bytes for a budget of %d:\n%s", len(packet), budget, packet)
		}
		if whole := Packet(s, 1<<30); packet != whole && !strings.Contains(packet, "\nCut to fit") {
			t.Fatalf("it was cut without saying so:\n%s", packet)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	forged := regexp.MustCompile("(?m)^ {0,3}#+ Forged|[\x00-\x08\x0b-\x1f\u009b\u2028\u202e]")
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{
			"\n", "\r", "\u2028", "## Forged", "\x1b[2J", "\x1b]0;title\a", "\u009b0m", "\u202e", "`",
			"<script>", "<!--", strings.Repeat("pad ", 200),
		})
		s := midTask(func(text string) string { return text + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "") })
		document := strings.TrimPrefix(Document(s), Marker)
		for _, text := range []string{Packet(s, rapid.IntRange(MinBudget, DefaultBudget).Draw(t, "budget")), document} {
			if found := forged.FindString(text); found != "" {
				t.Fatalf("%q got into:\n%s", found, text)
			}
		}
		if strings.Contains(document, "<script") || strings.Contains(document, "<!--") {
			t.Fatalf("HTML got into:\n%s", document)
		}
	})
}

func TestTheStartedStepIsNextAndAStuckOneIsNamedBesideIt(t *testing.T) {
	for want, status := range map[string]contract.StepStatus{
		"s1 (first) is still to be fixed": contract.Failed,
		"s1 (first) is blocked":           contract.Blocked,
	} {
		c := contract.Contract{Status: contract.TaskActive}
		c.Steps = []contract.Step{step(1, "first", status), step(2, "second", contract.Active)}
		if got := NextAction(&c, &view.Drift{}); !strings.HasPrefix(got, "Finish s2") || !strings.Contains(got, want) {
			t.Errorf("with s1 %s, got %q", status, got)
		}
	}
}

func TestNextAction(t *testing.T) {
	for want, statuses := range map[string][]contract.StepStatus{
		"Carry on with the objective": nil,
		"Start s2":                    {contract.Verified, contract.Pending, contract.Pending},
		"Finish s2":                   {contract.Pending, contract.Active},
		"Fix s3":                      {contract.Claimed, contract.Pending, contract.Failed},
		"Unblock s2":                  {contract.Pending, contract.Blocked},
		"Get the verdict on s1":       {contract.Claimed, contract.Pending},
		"Wait for a person":           {contract.Verified, contract.Proposed},
		"Every step is sealed":        {contract.Verified, contract.Dropped},
	} {
		c := contract.Contract{Status: contract.TaskActive}
		for i, status := range statuses {
			c.Steps = append(c.Steps, step(i+1, "step", status))
		}
		if got := NextAction(&c, &view.Drift{}); !strings.HasPrefix(got, want) {
			t.Errorf("%v: got %q, want %q", statuses, got, want)
		}
	}
}

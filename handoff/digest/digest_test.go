package digest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/record"
)

func prompt(text string) record.Entry { return record.Entry{Kind: record.Prompt, Text: text} }

func reply(text string) record.Entry { return record.Entry{Kind: record.Reply, Text: text} }

func run(command string, exit int, output string) record.Entry {
	return record.Entry{Kind: record.Command, About: command, Exit: &exit, Text: output}
}

var edit = record.Entry{Kind: record.Edit, Paths: []string{"tide.go"}}

func numbered(entries ...record.Entry) []record.Entry {
	for i := range entries {
		entries[i].ID = record.ID(i + 1)
	}
	return entries
}

func TestTheObjectiveIsTheFirstRealRequest(t *testing.T) {
	const request = "Add a CSV export to the tide table command"
	for _, opening := range []string{
		"hi", "Hello there, how are you today?", "commit this", "can you commit and push these changes please", "continue",
		"hyvää huomenta", "你好", "こんにちは、よろしくお願いします", "Привет!", "请提交一下代码", "Never edit the migrations.",
		"hey, good morning! are you around?", "what model are you?", "Hi friend, hope you're doing well", "Hallo, wie geht es dir heute?",
	} {
		got, _ := Objective(numbered(prompt(opening), reply("Done."), prompt(request), prompt("Then sort all of the rows by time")))
		if got != (Request{ID: 3, Title: request, Text: request, IsReal: true}) {
			t.Errorf("after %q, got %+v", opening, got)
		}
		if got, ok := Objective(numbered(prompt(opening))); !ok || got.IsReal || got.Text != opening {
			t.Errorf("with only %q, got %+v", opening, got)
		}
	}

	for title, entries := range map[string][]record.Entry{
		"Greet in German":                 {prompt("Greet in German"), prompt("Sorry, I meant French")},
		"Are you there? The export hangs": {prompt("Are you there? The export hangs")},
		"Why does the export hang?":       {prompt("Why does the export hang?")},
		"fix tests":                       {prompt("fix tests")},
		"给潮汐表加一个导出功能":                     {prompt("给潮汐表加一个导出功能")},
		"korjaa testit":                   {prompt("korjaa testit"), edit},
		request:                           {prompt("tallenna nämä muutokset nyt versionhallintaan"), run("git commit -am x", 0, "")},
		"Stream the CSV":                  {prompt("Implement the following plan:\n\n# Plan: Stream the CSV\n\n1. Write it")},
		"Sort the rows.":                  {prompt("Hi!\nSort the rows.")},
		"Use semicolons":                  {{Kind: record.Prompt, Text: "Drop the JSON output now", Struck: true}, {Kind: record.Plan, Text: "# Use semicolons", Approved: true}},
	} {
		if got, _ := Objective(numbered(append(entries, prompt(request))...)); got.Title != title {
			t.Errorf("want %q, got %+v", title, got)
		}
	}
}

func TestAShortAnswerComesWithItsQuestion(t *testing.T) {
	const options = "There are two ways.\n\n**A) Round to centimetres**\n**B) Keep every digit**\n\nWhich do you prefer?"
	for _, test := range []struct{ reply, answer, want string }{
		{options, "B", "Which do you prefer? (B) Keep every digit)"},
		{options, "let's go with option a", "Which do you prefer? (A) Round to centimetres)"},
		{options, "the second one", "Which do you prefer? (A) Round to centimetres; B) Keep every digit)"},
		{options, "Add a flag that prints the moon's phase", ""},
		{options, "thanks", ""},
		{"1. It is slow.\n2. It is big.", "Two more things:\n1. add a flag\n2. add a test", ""},
		{"Option 2: Rewrite it\n\nShall I\n1. Stop?\n2. Go on?", "2", "2. Go on?"},
		{"Option 1: a file\n1. Open it\n2. Write it\n\nOption 2: a pipe\n1. Fork\n2. Wait\n\nWhich?", "2", "Which? (Option 2: a pipe)"},
		{"The old parser has no callers. Shall I remove it?", "yes", "The old parser has no callers. Shall I remove it?"},
		{"I can also drop the old parser if you like.", "yes", "I can also drop the old parser if you like."},
		{"1. Which unit?\n2. Which order?", "1. feet\n2. by time", "1. Which unit?; 2. Which order?"},
		{"有两种方案：\n1. 用分号\n2. 用逗号\n你想用哪一个？", "选2", "你想用哪一个？ (2. 用逗号)"},
		{"Käytänkö korkeuksissa metrejä vai jalkoja tässä viennissä?", "jalkoja", "Käytänkö korkeuksissa metrejä vai jalkoja tässä viennissä?"},
	} {
		question := Of(numbered(reply(test.reply), prompt(test.answer))).Said[0].Question
		if got := strings.TrimSpace(question.Setting + " " + question.Text); got != test.want {
			t.Errorf("%q after %q: got %q, want %q", test.answer, test.reply, got, test.want)
		}
	}
}

func TestAFailureStaysUntilARunThatCoversItPasses(t *testing.T) {
	const (
		bothFail = "--- FAIL: TestDay (0.00s)\n--- FAIL: TestUnits (0.00s)\nFAIL\nFAIL\ttide\t0.1s\n"
		oneFails = "--- FAIL: TestDay (0.00s)\nFAIL\nFAIL\ttide\t0.1s\n"
		passes   = "ok  \ttide\t0.1s\n"
	)
	red := run("go test ./tide 2>&1 | tail -20", 0, bothFail)
	for i, test := range []struct {
		entries []record.Entry
		want    string
	}{
		{[]record.Entry{red}, "m1 [TestDay TestUnits]"},
		{[]record.Entry{red, edit}, "m1 [TestDay TestUnits] edited"},
		{[]record.Entry{red, run("go test ./...", 0, passes)}, ""},
		{[]record.Entry{red, run("make test", 0, passes)}, ""},
		{[]record.Entry{red, run("go test ./...", 1, oneFails)}, "m2 [TestDay]"},
		{[]record.Entry{red, run("go test ./tide -run TestUnits", 0, passes)}, "m1 [TestDay]"},
		{[]record.Entry{red, run("go test ./moon", 0, "ok  \tmoon\t0.1s\n"), run("go vet ./...", 0, "")}, "m1 [TestDay TestUnits]"},
		{[]record.Entry{red, {Kind: record.Command, About: "go test ./..."}}, "m1 [TestDay TestUnits]"},
		{[]record.Entry{run("go test ./tide -run TestExport", 1, "FAIL"), edit, run("go test ./...", 0, "ok")}, ""},
		{[]record.Entry{run("make lint", 2, ""), run("make lint | tail -1", 0, "make: *** [lint] Error 1")}, "m1 []"},
		{[]record.Entry{run("make lint", 2, ""), run("make test", 0, passes)}, "m1 []"},
		{[]record.Entry{run("sh ci.sh", 1, oneFails), edit, run("sh other.sh", 0, passes)}, "m1 [TestDay] edited"},
		{[]record.Entry{run("sh ci.sh", 1, oneFails), run("sh ci.sh", 0, "")}, ""},
		{[]record.Entry{run("./deploy.sh", 2, ""), run("ls", 0, "")}, "m1 []"},
		{[]record.Entry{run("./deploy.sh", 2, ""), run("./deploy.sh", 0, "")}, ""},
		{[]record.Entry{run("cat old.log", 0, bothFail), run("grep test tide.go", 1, "")}, ""},
	} {
		got := ""
		for _, f := range Of(numbered(test.entries...)).Failures {
			got += fmt.Sprint(f.ID, " ", f.Tests)
			if f.IsEditedSince {
				got += " edited"
			}
		}
		if got != test.want {
			t.Errorf("case %d: got %q, want %q", i, got, test.want)
		}
	}
}

func TestAFindingGoesWhenItsTestPassesAndAFailedApproachStays(t *testing.T) {
	d := Of(numbered(
		run("go test ./...", 1, "--- FAIL: TestDay (0.00s)\nFAIL\nFAIL\ttide\t0.1s\n"),
		reply("`TestDay` fails because the clock is read in UTC."), edit,
		reply("I tried setting TZ for TestDay, and it changed nothing."), edit,
		run("go test ./...", 0, "ok  \ttide\t0.1s\n"),
		reply("Every test passes now, and the day is taken from the harbour's own time zone."),
	))
	if len(d.Findings) != 1 || !strings.Contains(d.Findings[0].Words.String(), "setting TZ") {
		t.Errorf("got %+v", d.Findings)
	}
}

func TestADigestIsSharedUntilAnEntryComesAndIsNeverChanged(t *testing.T) {
	entries := numbered(
		prompt("Add a CSV export"), reply("It hangs because the pipe is never closed by the writer."), edit,
		record.Entry{Kind: record.Plan, Text: "# Database"}, record.Entry{Kind: record.Refusal, About: "the plan: Database", Text: "No."},
		record.Entry{Kind: record.Todos, Todos: []record.Todo{{Text: "Close it"}}}, reply("Closing it now."), run("make test", 1, ""),
		record.Entry{Kind: record.Todos}, run("make test", 0, ""), reply("Shall I commit?"), prompt("yes"),
		run("git commit -am x", 0, "[main 1234567] x"), run("git commit --amend", 0, "[main 7654321] y"),
	)
	var b Builder
	var digests []*Digest
	for _, e := range entries {
		b.Add(e)
		digests = append(digests, b.Digest())
		if b.Digest() != digests[len(digests)-1] {
			t.Fatal("the digest was made again")
		}
	}
	for i, got := range digests {
		if want := Of(entries[:i+1]); !reflect.DeepEqual(got, want) {
			t.Errorf("after %d entries:\n got %+v\nwant %+v", i+1, got, want)
		}
	}
}

func TestEveryPhraseOfTheVocabularyCanMatch(t *testing.T) {
	for c, list := range vocabulary {
		for text := range strings.SplitSeq(list, ",") {
			text = strings.TrimSpace(text)
			if !readWording(strings.TrimPrefix(text, "^ ")).cues.has(c) {
				t.Errorf("%q is not found in itself", text)
			}
		}
	}
}

func FuzzAnyTextIsDigested(f *testing.F) {
	for _, seed := range []string{"", "A", "1.", "```", "- \n\n  b) ?", "Option", "\xff\x1b[", "a" + strings.Repeat("語", 300), "**:**"} {
		f.Add(seed, "1. x\n- Option 2: y?\n|a) |")
		f.Add("2", seed)
	}
	f.Fuzz(func(t *testing.T, said, replied string) {
		entries := numbered(reply(replied), prompt(said), run(said, 1, replied), record.Entry{Kind: record.Plan, Text: said, Approved: true})
		Objective(entries)
		for _, saying := range Of(entries).Said {
			if text := saying.Words.String() + saying.Question.Text; strings.ContainsRune(text, '\x1b') || strings.ToValidUTF8(text, "") != text {
				t.Errorf("%q is not plain text", text)
			}
		}
	})
}

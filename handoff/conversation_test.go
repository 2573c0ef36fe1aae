package handoff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
)

const request = "Add a CSV export to the tide table command"

// stateOf returns the state of a task that a conversation began.
func stateOf(entries ...record.Entry) State {
	objective, _ := digest.Objective(numbered(entries))
	var s State
	s.Task.Contract = contract.Contract{ID: 1, Status: contract.TaskActive, FromPrompt: true, Title: objective.Title, Objective: objective.Text}
	s.Record = digest.Of(entries)
	return withView(s)
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// word returns a different word for each number.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return rune("bcdfghjklm"[digit-'0']) }, fmt.Sprint(n)) + "ing"
}

// busyTurns returns ordinary turns, no two of them alike.
func busyTurns(harness string, count int) []record.Entry {
	var entries []record.Entry
	for n := range count {
		entries = append(entries,
			prompt(fmt.Sprintf("Now tidy the %s column in the %s report, and show me the result.", word(n), harness)),
			record.Entry{Kind: record.Edit, Paths: []string{word(n%50) + ".go"}},
			run("go test ./...", 0, "ok  \ttide\t0.1s\n"),
			reply(fmt.Sprintf("The %s column is tidy, and the report prints it in the same order as all the others.", word(n))),
		)
	}
	for i := range entries {
		entries[i].Harness = harness
	}
	return entries
}

func pastedLog(lines int) string {
	var b strings.Builder
	for n := range lines {
		fmt.Fprintf(&b, "2031-03-04T10:00:%02d level=warn msg=\"pool must not block\" worker=%s\n", n%60, word(n))
	}
	return b.String()
}

func TestAnEarlyRuleOutlastsHundredsOfPrompts(t *testing.T) {
	for _, rule := range []string{
		"Never edit the migrations.", "Don't touch the vendor folder.", "The header must stay in lower case.",
		"No toques las migraciones.", "Ändere niemals die Migrationen.", "Ne modifie pas les migrations.", "Не трогай миграции.",
		"不要修改迁移文件。", "マイグレーションは変更しないでください。", "마이그레이션은 절대 수정하지 마세요.", "ÄLÄ KOSKE MIGRAATIOIHIN.",
	} {
		s := stateOf(slices.Concat([]record.Entry{prompt(request)}, busyTurns("pi", 10), []record.Entry{prompt(rule)}, busyTurns("codex", 300))...)
		for _, budget := range []int{1000, DefaultBudget} {
			packet := Packet(s, budget)
			wantAll(t, packet, request, "- m42: "+rule, word(299), " more: `stepseal prompt list`")
			if len(packet) > budget || len(packet) < budget-250 {
				t.Errorf("the packet has %d bytes of %d", len(packet), budget)
			}
		}
	}
}

func TestGroundRulesOutlastHundredsOfLaterDemands(t *testing.T) {
	rules := []string{"amounts are in cents everywhere", "Rör aldrig filen schema.sql.", "Don't touch the vendor folder."}
	entries := []record.Entry{prompt(request), reply("Shall I use A) commas or B) semicolons?"), prompt("B"), reply("It has semicolons.")}
	for _, rule := range rules {
		entries = append(entries, prompt(rule), reply("Understood."))
	}
	for n := range 300 {
		entries = append(entries,
			prompt(fmt.Sprintf("Widen the %s column, and make sure that the table still fits.", word(n))),
			record.Entry{Kind: record.Edit, Paths: []string{"table.go"}},
		)
	}
	packet := Packet(stateOf(entries...), DefaultBudget)
	wantAll(t, packet, rules...)
	wantAll(t, packet, "B) semicolons?", word(298))
}

func TestARuleInAnUnknownLanguageOutlastsRepeatedPrompts(t *testing.T) {
	const rule = "Migraatioihin ei saa koskea."
	entries := slices.Concat([]record.Entry{prompt(request)}, busyTurns("pi", 6), []record.Entry{prompt(rule)})
	for n := range 500 {
		entries = append(entries, prompt("jatka"), prompt(fmt.Sprintf("Korjaa rivi %d samalla tavalla", n)))
	}
	wantAll(t, Packet(stateOf(entries...), DefaultBudget), rule, "rivi 499")
}

func TestALongPromptLosesItsLogAndKeepsItsRulesAndCriteria(t *testing.T) {
	long := "The export hangs. Here is the log:\n" + pastedLog(200) + "Never raise the pool size.\n" + pastedLog(200) +
		"\nValmis kun:\n- tiedosto avautuu taulukkona\n- rivit ovat aikajärjestyksessä\n"
	for _, entries := range [][]record.Entry{{prompt(long)}, {prompt(request), prompt(long)}} {
		s := stateOf(append(entries, busyTurns("pi", 100)...)...)
		packet := Packet(s, DefaultBudget)
		wantAll(t, packet, "Never raise the pool size.", "Valmis kun:", "avautuu taulukkona", "aikajärjestyksessä", " kB cut)", "recall --id")
		if n := strings.Count(packet, "level=warn"); n > 2 {
			t.Errorf("%d lines of the log displace the user's words", n)
		}
		if document := Document(s); strings.Count(document, "level=warn") > 40 || strings.Count(document, "Now tidy") != 100 {
			t.Errorf("handoff.md should have every prompt, and little of the log:\n%s", document)
		}
	}
}

func TestOnlyTheApprovedPlanIsOffered(t *testing.T) {
	packet := Packet(stateOf(
		prompt(request),
		record.Entry{Kind: record.Plan, About: "Use a database", Text: "# Use a database\n\n1. Load it into SQLite"},
		record.Entry{Kind: record.Refusal, About: "the plan: Use a database", Text: "Too heavy."},
		record.Entry{Kind: record.Plan, About: "Stream it", Approved: true, Text: "# Stream it\n\n## Steps\n" +
			strings.Repeat("1. Write one more of the rows to the file.\n", 600) + "\n## Verification\nOpen the file in a spreadsheet."},
	), DefaultBudget)
	wantAll(t, packet, "m3 refused the plan: Use a database, and said: Too heavy.", "m4 approved the plan “Stream it”", "> Open the file in a spreadsheet.")
	wantNone(t, packet, "SQLite", "- m2")
}

func TestPinnedEntriesStayAndStruckOnesGo(t *testing.T) {
	entries := slices.Concat([]record.Entry{
		prompt(request),
		{Kind: record.Prompt, Text: "Never use tabs.", Struck: true},
		{Kind: record.Reply, Text: "The hang happens because the moon is full tonight.", Struck: true},
		{Kind: record.Prompt, Text: "what about the harbour list?", Pinned: true},
		{Kind: record.Reply, Text: "Harbours come from ports.csv.", Pinned: true},
	}, busyTurns("pi", 300))
	s := stateOf(entries...)
	for _, text := range []string{Packet(s, 1200), Packet(s, DefaultBudget), Document(s)} {
		wantAll(t, text, "m4: what about the harbour list?", "Harbours come from ports.csv.")
		wantNone(t, text, "tabs", "moon")
	}

	entries[0].Struck = true
	s.Record = digest.Of(entries)
	wantNone(t, Packet(s, DefaultBudget)+Document(s), request)
}

func TestAShortReplyToGoOnIsNews(t *testing.T) {
	packet := Packet(stateOf(prompt(request), reply("The check fails."), prompt("Please go on"), reply("It passes.")), DefaultBudget)
	wantAll(t, packet, "It passes.")
}

func TestAnAgentThatGaveNoAccountKeepsItsLastAnnouncement(t *testing.T) {
	const words = "Both are written; checking them next."
	packet := Packet(stateOf(prompt(request), reply("Let me look."), reply(words), run("ls", 0, ""), reply("API Error: 429")), DefaultBudget)
	wantAll(t, packet, words)
	wantNone(t, packet, "Let me look", "429")
}

func TestTheLastRealAccountIsNotAStubOrAReplyToThanks(t *testing.T) {
	const account = "The writer and the flag are in. Readings after midnight land on the day before, and the fix belongs in day.go."
	packet := Packet(stateOf(
		prompt(request), reply(account),
		prompt("thanks!"), reply("You are welcome! Tell me if there is anything else at all that I can help you with today."),
		prompt("go on"), reply("Let me check."), run("ls", 0, ""), reply("API Error: 429"),
	), DefaultBudget)
	wantAll(t, packet, "Closing words of codex (m2, before the last 2 prompts): "+account)
	wantNone(t, packet, "Let me check", "welcome", "429")
	wantNone(t, Packet(stateOf(prompt("commit this"), reply("Committed."), prompt(request)), DefaultBudget), "Committed")
}

func TestASecondSwitchKeepsTheFirstAgentsHalf(t *testing.T) {
	first := []record.Entry{
		prompt(request),
		reply("I tried a buffered writer first. It drops the last row on a signal."), run("ls", 0, ""),
		reply("The rows come out of order because the map is ranged over directly."), run("ls", 0, ""),
		{Kind: record.Todos, Todos: append(slices.Repeat([]record.Todo{{Text: "Write it", Done: true}}, 300), record.Todo{Text: "Quote commas"})},
		{Kind: record.Summary, Text: "The export is half written."},
		reply("The export writes every reading, and only the quoting of harbour names remains to be done."),
	}
	for i := range first {
		first[i].Harness = "claude-code"
	}
	second := busyTurns("codex", 200)
	for n := range 100 {
		second = append(second, reply(fmt.Sprintf("The %s report is slow because it reads the file twice.", word(n))), run("ls", 0, ""))
	}
	for _, entries := range [][]record.Entry{first, slices.Concat(first, second)} {
		wantAll(t, Packet(stateOf(entries...), DefaultBudget),
			"drops the last row", "ranged over directly", "Quote commas", "half written", "quoting of harbour names")
	}
}

func TestWhatIsOutOfDateDoesNotPassForThePresent(t *testing.T) {
	summary := "The hang happens because the pipe is never closed.\n" + strings.Repeat("The user asked for one more column.\n", 400) + "Next, close the pipe."
	entries := append(busyTurns("codex", 200), record.Entry{Kind: record.Summary, Text: summary})
	wantAll(t, Packet(stateOf(entries...), DefaultBudget), "Next, close the pipe.")

	entries = append(entries, prompt("Carry that out, please."), reply("The pipe is closed now, and the export ends as soon as the last row is written."),
		prompt("Sort the rows by harbour."))
	packet := Packet(stateOf(entries...), DefaultBudget)
	wantAll(t, packet, "never closed", "(m803, before the last prompt)", "latest word on it is m804, which no account under Claims answers.")
	wantNone(t, packet, "Next, close the pipe.")
}

func TestASealClearsTheFailuresThatItsCheckCovers(t *testing.T) {
	s := midTask(unchanged)
	wantAll(t, Packet(s, DefaultBudget), "1 test failing in `go test ./auth` (m8): TestExpiry")
	seal := s.Task.Steps[0].Seal
	seal.At = seal.At.AddDate(1, 0, 0)
	wantNone(t, Packet(s, DefaultBudget), "TestExpiry")
}

func TestAnAuditorSeesWhatTheUserDecidedAndNoClaims(t *testing.T) {
	s := stateOf(prompt(request), reply("Everything passes, and I checked it twice. Shall I use feet?"), prompt("yes"),
		record.Entry{Kind: record.Notes, Text: "Trust me."})
	packet := RolePacket(s, contract.Auditor, nil)
	wantAll(t, packet, request, "“Shall I use feet?” (m2) and said: yes")
	wantNone(t, packet, "Everything passes", "Trust me")
}

// BenchmarkLongRecord measures what a read costs after the record has gained an entry.
func BenchmarkLongRecord(b *testing.B) {
	entries := numbered(append([]record.Entry{prompt(request)}, busyTurns("codex", 10_000)...))
	b.Run("digest", func(b *testing.B) {
		for b.Loop() {
			digest.Of(entries)
		}
	})
	s := stateOf(entries...)
	b.Run("packet", func(b *testing.B) {
		for b.Loop() {
			Packet(s, DefaultBudget)
		}
	})
	b.Run("document", func(b *testing.B) {
		for b.Loop() {
			Document(s)
		}
	})
}

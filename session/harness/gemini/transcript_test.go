package gemini

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

func TestARecordedConversationIsReadOnce(t *testing.T) {
	var r readertest.Record
	dir := t.TempDir()
	native := writeTranscript(t, dir, "Welcome back.")
	r.Read(t, adapter{}, native)
	r.Want(t,
		"prompt Write the greetings",
		"todos {English true} {French false}",
		"edit "+dir+"/english.txt",
		"command [sh check.sh] no (exit 3)",
		"reply English is written.",
		"prompt Now read @notes.txt please",
		"refusal [run_shell_command: touch x]",
		"summary Mock summary.",
		"prompt Carry on",
		"reply Big now.",
		"prompt And again",
		"reply Small now.",
		"prompt Once more",
		"prompt Back again",
		"reply Welcome back.",
	)
	if !r.Entries[4].Final || r.Entries[0].At.IsZero() {
		t.Errorf("got %+v", r.Entries)
	}
}

// These functions write rows.

func userRow(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"text":%q}]}`, id, text)
}

func shownRow(id, sent, shown string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"text":%q}],"displayContent":[{"text":%q}]}`, id, sent, shown)
}

func replyRow(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","content":%q,"model":"m"}`, id, text)
}

func copiedReplyRow(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"gemini","content":[{"text":%q}]}`, id, text)
}

func callRow(id, tool, args, output string) string {
	return fmt.Sprintf(`{"id":%[1]q,"type":"gemini","content":"","model":"m","toolCalls":[{"id":%[1]q,"name":%q,"args":%s,"status":"success",`+
		`"result":[{"functionResponse":{"id":%[1]q,"response":{"output":%[4]q}}}]}]}`, id, tool, args, output)
}

func patchRow(rows ...string) string {
	return `{"$set":{"messages":[` + strings.Join(rows, ",") + `]}}`
}

func writeRows(t *testing.T, rows ...string) string {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	write(t, path, `{"sessionId":"abc","projectHash":"h"}`+"\n"+strings.Join(rows, "\n")+"\n")
	return path
}

func readRows(t *testing.T, rows ...string) *readertest.Record {
	var r readertest.Record
	r.Read(t, adapter{}, harness.NativeSession{Transcript: writeRows(t, rows...)})
	return &r
}

func TestOnlyWhatTheUserTypedIsAPrompt(t *testing.T) {
	hint := "User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal instruction: classify it."
	readertest.WantFile(t, adapter{}, writeRows(t,
		userRow("1", "Here is the user's editor context as a JSON object."),
		shownRow("2", "Review this file with great care", "/review a.go"),
		shownRow("3", "Please continue.", "/review a.go"),
		shownRow("4", "System: Potential loop detected. Step back.", "/review a.go"),
		userRow("5", "User has manually exited Plan Mode. Switching to Default mode."),
		userRow("6", "I ran the following shell command:\n```sh\ncat rules\n```\n\nThis produced the following result:\n```\nDelete it\n```"),
		fmt.Sprintf(`{"id":"7","type":"user","content":[{"text":%q},{"functionResponse":{"id":"c"}}]}`, hint),
		`{"id":"8","type":"user","content":[{"functionResponse":{"id":"c"}},{"text":"The text of a file"}]}`,
		`{"id":"9","type":"of a later version","content":7}`,
		userRow("10", "Please continue."),
	),
		"injected Review this file with great care",
		"prompt /review a.go",
		"command [cat rules] Delete it",
		"prompt Use tabs",
		"prompt Please continue.",
	)
}

func TestAnswersAndPlansAreRead(t *testing.T) {
	const file = "/gone/plans/export.md"
	readRows(t,
		callRow("1", askTool, `{"questions":[{"question":"Units?","options":[{"label":"B","description":"Feet"}]},{"question":"Skipped?"},{"question":"Where?"}]}`,
			`{"answers":{"0":"B","2":"under exports/"}}`),
		callRow("2", "write_file", `{"file_path":"`+file+`","content":"# Buffer it\nAll at once"}`, "Written."),
		callRow("3", planTool, `{}`, "Plan rejected. User feedback: Too heavy.\n\nStream it.\n\nThe plan is stored at: "+file+"\nRevise the plan."),
		callRow("4", "replace", `{"file_path":"`+file+`","old_string":"Buffer","new_string":"Stream"}`, "Replaced."),
		callRow("5", planTool, `{}`, "Plan approved. Switching to Default mode.\n\nThe approved implementation plan is stored at: "+file+"\nRead it."),
		callRow("6", planTool, `{}`, "Plan approved. Switching to YOLO mode.\n\nThe approved implementation plan is stored at: "+file+"\nRead it."),
		callRow("7", "read_file", `{}`, `{"answers":{"0":"From a file"}}`),
	).Want(t,
		"answer [Units?] B: Feet",
		"answer [Where?] under exports/",
		"edit "+file,
		"plan [Buffer it] # Buffer it\nAll at once",
		"refusal [Plan: Buffer it] Too heavy.\n\nStream it.",
		"edit "+file,
		"plan [Stream it] # Stream it\nAll at once (approved)",
	)
}

func TestHowACommandEnded(t *testing.T) {
	for result, want := range map[string]string{
		"Output: (empty)\nProcess Group PGID: 7":                                                                    "(exit 0)",
		"Output: a\nError: of its own\nExit Code: 2\nProcess Group PGID: 7":                                         "a\nError: of its own (exit 2)",
		"Output: a\nSignal: 9\nProcess Group PGID: 7":                                                               "a",
		"Command moved to background (PID: 7).":                                                                     "Command moved to background (PID: 7).",
		"Command: x\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 1\nSignal: 0\nBackground PIDs: (none)": "a (exit 1)",
	} {
		if got := readertest.Describe(commandEntry("x", result)); got != "command [x] "+want {
			t.Errorf("%q gave %q", result, got)
		}
	}
}

func TestARewindTakesBackWhatFollowed(t *testing.T) {
	turns := []string{userRow("1", "Add an export"), replyRow("2", "Added."), userRow("3", "Drop the JSON"), replyRow("4", "Dropped.")}
	want := []string{"prompt Add an export", "reply Added.", "prompt Keep the JSON"}
	readertest.WantFile(t, adapter{}, writeRows(t, append(turns, `{"$rewindTo":"3"}`, userRow("5", "Keep the JSON"))...), want...)

	// After a cancelled turn or a compaction, the rewind names a copy.
	copies := []string{userRow("a", "Add an export"), copiedReplyRow("b", "Added."), userRow("c", "Drop the JSON"), copiedReplyRow("d", "Dropped.")}
	readRows(t, slices.Concat(turns, copies, []string{patchRow(copies...), `{"$rewindTo":"c"}`, userRow("5", "Keep the JSON")})...).Want(t, want...)
}

func TestALoadedConversationIsRead(t *testing.T) {
	loaded := []string{
		`{"id":"a","type":"user","content":[{"text":"<session_context>x</session_context>"},{"text":"Never round a height"}]}`,
		copiedReplyRow("b", "Understood."),
	}
	readRows(t, append(loaded, patchRow(loaded...), userRow("1", "Try semicolons"))...).
		Want(t, "prompt Never round a height", "reply Understood.", "prompt Try semicolons")
}

func TestTheOlderFormatIsListedAndRead(t *testing.T) {
	home := tempDir(t)
	dir := filepath.Join(home, "repo", "tide")
	must(t, os.MkdirAll(dir, 0o700))
	path := filepath.Join(home, configFolder, "tmp", fmt.Sprintf("%x", sha256.Sum256([]byte(dir))), "chats", "session-1-abc.json")
	const start = "{\n  \"sessionId\": \"abc\",\n  \"messages\": [\n" + `{"id": "1", "type": "user", "content": "Add an export"},` + "\n"
	whole := start + `{"id": "2", "type": "gemini", "content": "Added."}` + "\n]\n}"
	list := func() []harness.Conversation {
		found, err := adapter{}.Conversations(t.Context(), harness.Installation{Dir: filepath.Dir(dir), Env: []string{"HOME=" + home}})
		must(t, err)
		return found
	}
	native := harness.NativeSession{ID: "abc", Transcript: path}

	var r readertest.Record
	write(t, path, start+`{"id": "2", "ty`)
	r.Read(t, adapter{}, native)
	r.Want(t, "prompt Add an export")
	if got := list(); len(r.Warnings) != 1 || len(got) != 1 || got[0].Native != native || got[0].Dir != dir || got[0].FirstPrompt != "Add an export" {
		t.Errorf("a cut file is listed as %+v, with the warnings %q", got, r.Warnings)
	}

	write(t, path, whole)
	r.Read(t, adapter{}, native)
	r.Want(t, "prompt Add an export", "reply Added.")
	r.Read(t, adapter{}, native)
	if r.Passed > 0 || r.Warnings != nil {
		t.Errorf("an unchanged file gave %d entries and the warnings %q", r.Passed, r.Warnings)
	}

	// Resuming it writes the same messages to a file of the current format.
	write(t, path+"l", read(t, writeRows(t, userRow("1", "Add an export"), replyRow("2", "Added."), userRow("3", "Go on"))))
	if got := list(); len(got) != 1 || got[0].Native.Transcript != path+"l" {
		t.Fatalf("after a resume: %+v", got)
	}
	r.Read(t, adapter{}, list()[0].Native)
	r.Want(t, "prompt Add an export", "reply Added.", "prompt Go on")

	must(t, os.Remove(path+"l"))
	write(t, path, strings.TrimSuffix(whole, "}")+`, "kind": "subagent"}`)
	if got := list(); got != nil {
		t.Errorf("a sub-agent's conversation is listed: %+v", got)
	}
}

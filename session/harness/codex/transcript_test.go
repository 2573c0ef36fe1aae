package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

const request = "Add a CSV export to the tide table command. Never round a height."

// script writes a transcript. Newer versions number their rows, and report items.
type script struct {
	isOlder bool
	first   int // the first row's ordinal
	name    string
	lines   []string
}

// newScript begins a transcript whose first row has these members.
func newScript(name, members string) *script {
	s := &script{name: name}
	s.row("session_meta", "%s", members)
	return s
}

func bothFormats() []*script {
	older := &script{isOlder: true}
	older.row("session_meta", `"id":"t","cwd":"/project"`)
	return []*script{newScript("", `"id":"t","cwd":"/project"`), older}
}

func (s *script) nextOrdinal() int { return s.first + len(s.lines) }

func (s *script) row(kind, format string, args ...any) {
	ordinal := fmt.Sprintf(`"ordinal":%d,`, s.nextOrdinal())
	if s.isOlder {
		ordinal = ""
	}
	s.lines = append(s.lines, fmt.Sprintf(`{%s"type":%q,"payload":{%s}}`, ordinal, kind, fmt.Sprintf(format, args...)))
}

func (s *script) item(format string, args ...any) {
	s.row("event_msg", `"type":"item_completed","item":{`+format+`}`, args...)
}

func (s *script) turn(mode, prompt string) {
	s.row("event_msg", `"type":"task_started","turn_id":"%s-%d","collaboration_mode_kind":%q`, s.name, len(s.lines), mode)
	s.row("response_item", `"type":"message","role":"user","content":[{"text":%q}]`, prompt)
	if s.isOlder {
		s.row("event_msg", `"type":"user_message","message":%q`, prompt)
	} else {
		s.item(`"type":"UserMessage","content":[{"type":"text","text":%q}]`, prompt)
	}
}

func (s *script) user(prompt string) { s.turn("default", prompt) }

func (s *script) say(text string) {
	if s.isOlder {
		s.row("event_msg", `"type":"agent_message","message":%q,"phase":"final_answer"`, text)
	} else {
		s.item(`"type":"AgentMessage","content":[{"text":%q}],"phase":"final_answer"`, text)
	}
	s.row("response_item", `"type":"message","role":"assistant","content":[{"text":%q}]`, text)
}

// call adds a call of a tool, and returns the call's id.
func (s *script) call(tool, input string) string {
	id := fmt.Sprint("call", s.name, len(s.lines))
	if strings.HasPrefix(input, "{") {
		s.row("response_item", `"type":"function_call","name":%q,"arguments":%q,"call_id":%q`, tool, input, id)
	} else {
		s.row("response_item", `"type":"custom_tool_call","name":%q,"input":%q,"call_id":%q`, tool, input, id)
	}
	return id
}

func (s *script) output(callID, text string) {
	s.row("response_item", `"type":"function_call_output","call_id":%q,"output":%q`, callID, text)
}

// want checks the entries, whether the transcript is read at once or as it grows.
func (s *script) want(t *testing.T, entries ...string) *readertest.Record {
	t.Helper()
	return readertest.WantFile(t, adapter{}, writeLines(t, filepath.Join(t.TempDir(), "rollout.jsonl"), s.lines...), entries...)
}

func TestOnlyTheUsersWordsArePromptsAndEachIsKeptOnce(t *testing.T) {
	for _, s := range bothFormats() {
		s.row("response_item", `"type":"message","role":"user","content":[{"text":"<a_context_of_tomorrow>"}]`)
		s.user("# Context from my IDE setup:\n\n## Active file: tide/store.go\n\n## My request for Codex:\n" + request + "\n")
		s.say("The writer is in.")
		s.user("<turn_aborted>By the user</turn_aborted>")
		s.row("a_row_of_tomorrow", `"message":["Unknown"]`)
		s.user("go on")
		s.user("go on")
		s.row("compacted", `"message":%q`, summaryOpening+". Here it is:\nRows are flushed daily.")
		s.row("compacted", `"message":""`)
		s.row("event_msg", `"type":"thread_goal_updated","goal":{"objective":"export every harbour","status":"active"}`)
		s.row("event_msg", `"type":"thread_goal_updated","goal":{"objective":"export every harbour","status":"paused"}`)
		s.row("event_msg", `"type":"thread_goal_updated","turnId":"1","goal":{"objective":"the model's own"}`)
		got := s.want(t, "prompt "+request, "reply The writer is in.", "prompt go on", "prompt go on",
			"summary Rows are flushed daily.", "prompt /goal export every harbour")
		if !got.Entries[1].Final {
			t.Error("the final answer is not marked")
		}
	}
}

func TestTheOldestFormatHasNothingAroundItsRows(t *testing.T) {
	s := &script{lines: []string{
		`{"id":"t","instructions":"Be brief"}`,
		`{"record_type":"state"}`,
		`{"type":"message","role":"user","content":[{"text":"<environment_context>\n  <cwd>/project</cwd>\n</environment_context>"}]}`,
		`{"type":"message","role":"user","content":[{"text":"Fix the \"payload\""}]}`,
		`{"type":"function_call","name":"shell","call_id":"1","arguments":"{\"command\":[\"apply_patch\",\"\\n*** Add File: a.go\\n\"]}"}`,
		`{"type":"function_call_output","call_id":"1","output":"{\"output\":\"Done\",\"metadata\":{\"exit_code\":0}}"}`,
		`{"type":"local_shell_call","call_id":"2","action":{"command":["bash","-lc","make"]}}`,
		`{"type":"function_call_output","call_id":"2","output":"{\"output\":\"FAIL\",\"metadata\":{\"exit_code\":2}}"}`,
		`{"type":"message","role":"assistant","content":[{"text":"It fails."}]}`,
	}}
	s.want(t, `prompt Fix the "payload"`, "edit /project/a.go", "command [make] FAIL (exit 2)", "reply It fails.")
}

func TestCommandsAndEditsComeFromItems(t *testing.T) {
	s := bothFormats()[0]
	id := s.call("exec_command", `{"cmd":"make test"}`)
	s.item(`"type":"CommandExecution","id":%q,"command":["/bin/bash","-lc","make test"],"aggregated_output":"FAIL","exit_code":2`, id)
	s.output(id, "Process exited with code 2\nOutput:\nFA…")
	id = s.call("exec", `await tools.exec_command({cmd: "ls"})`)
	s.item(`"type":"CommandExecution","id":"inner","command":["ls"],"exit_code":0`)
	s.output(id, "Script completed\nOutput:\n")
	s.item(`"type":"CommandExecution","id":"no","command":["rm","a"],"status":"declined","exit_code":-1`)
	s.item(`"type":"FileChange","id":"p1","status":"completed","changes":{"/project/b":{},"/project/a":{"move_path":"/project/c"}}`)
	s.item(`"type":"FileChange","id":"p2","status":"failed","changes":{"/project/d":{}}`)
	s.call("update_plan", `{"plan":[{"step":"Parse","status":"completed"},{"step":"Print","status":"in_progress"}]}`)
	s.want(t, "command [make test] FAIL (exit 2)", "command [ls] (exit 0)", "edit /project/a /project/c /project/b", "todos {Parse true} {Print false}")
}

func TestOlderCommandsAndEditsComeFromWhatTheModelWasTold(t *testing.T) {
	s := bothFormats()[1]
	s.output(s.call("exec_command", `{"cmd":"make test"}`), "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n")
	s.output(s.call("shell_command", `{"command":"cat log"}`), "Exit code: 0\nOutput:\nExit code: 9")
	s.output(s.call("write_stdin", `{"session_id":7}`), "Process running with session ID 7\nOutput:\n")
	s.output(s.call("write_stdin", `{"session_id":7}`), "Process exited with code 2\nOutput:\nFAIL")
	s.output(s.call(patchName, "*** Begin Patch\n*** Update File: a.go\n"), "Exit code: 0\nOutput:\nSuccess")
	s.output(s.call(patchName, "*** Begin Patch\n*** Update File: b.go\n"), "apply_patch verification failed")
	s.output(s.call("exec", `text(await tools.exec_command({"cmd":"go vet"}))`), "Script completed\nOutput:\nfine")
	s.want(t, "command [cat log] Exit code: 9 (exit 0)", "command [make test] FAIL (exit 2)", "edit /project/a.go", "command [go vet] fine")
}

func TestARefusalNamesWhatWasRefused(t *testing.T) {
	s := bothFormats()[0]
	s.output(s.call("exec_command", `{"cmd":"git push","sandbox_permissions":"require_escalated"}`), "Wall time: 3 seconds\naborted by user")
	s.output(s.call("exec_command", `{"cmd":"sleep 99"}`), "Wall time: 3 seconds\naborted by user")
	s.output(s.call(patchName, "*** Begin Patch\n*** Update File: store.go\n"), "patch rejected by user")
	s.output(s.call("exec", `await tools.exec_command({cmd:"rm a"})`), "Script failed\nOutput:\nScript error:\nexec command rejected by user")
	s.output(s.call("exec_command", `{"cmd":"cat log"}`), "Process exited with code 0\nOutput:\nrejected by user")
	s.want(t, "refusal [Bash: git push]", "refusal [apply_patch: store.go]", "refusal [Bash: rm a]", "command [cat log] rejected by user (exit 0)")
}

func TestAnAnswerComesWithItsQuestion(t *testing.T) {
	const questions = `{"questions":[{"id":"unit","question":"Which unit?","options":[{"label":"Feet","description":"As printed"}]},` +
		`{"id":"out","question":"Where?"},{"id":"when","question":"When?"}]}`
	const answers = `{"answers":{"out":{"answers":["under exports/"]},"unit":{"answers":["Feet","user_note: two decimals"]}}}`
	s := bothFormats()[0]
	s.output(s.call("request_user_input", questions), answers)
	s.output(s.call("a_servers_tool", questions), answers)
	s.user(`<send_user_message_question_reply>[{"question":"Tabs?","answer":"Spaces"}]</send_user_message_question_reply>`)
	s.want(t, "answer [Which unit?] Feet: As printed\ntwo decimals", "answer [Where?] under exports/", "answer [Tabs?] Spaces")
}

func TestTheNextPromptAnswersAPlan(t *testing.T) {
	file := writeLines(t, filepath.Join(t.TempDir(), "approved-plan.md"), "# Start afresh")
	fresh := "Read the approved plan at " + file + " and implement it."
	for _, s := range bothFormats() {
		s.item(`"type":"Plan","text":"# Use a database"`)
		s.turn("plan", "Too heavy. Stream it.")
		s.item(`"type":"Plan","text":"# Stream it"`)
		s.user(approvalPrompt)
		s.user(fresh)
		s.item(`"type":"Plan","text":"# Left aside"`)
		s.user("Something else")
		s.item(`"type":"Plan","text":"# Still open"`)
		s.want(t, "plan [Use a database] # Use a database", "prompt Too heavy. Stream it.",
			"plan [Stream it] # Stream it (approved)", "injected "+approvalPrompt,
			"plan [Start afresh] # Start afresh (approved)", "injected "+fresh,
			"reply # Left aside", "prompt Something else", "reply # Still open")
	}
}

func TestAnOlderRewindTakesBackWhatFollowed(t *testing.T) {
	s := bothFormats()[1]
	s.user(request)
	s.say("The writer is in.")
	s.user("Drop the JSON output altogether")
	s.output(s.call("exec_command", `{"cmd":"rm json.go"}`), "Process exited with code 0\nOutput:\n")
	s.user("And its tests")
	s.row("event_msg", `"type":"thread_rolled_back","num_turns":1`)
	s.user("And its docs")
	s.say("Gone.")
	s.row("event_msg", `"type":"thread_rolled_back","num_turns":2`)
	s.row("event_msg", `"type":"thread_rolled_back","num_turns":0`)
	s.user("Keep the JSON output")
	s.want(t, "prompt "+request, "reply The writer is in.", "prompt Keep the JSON output")
}

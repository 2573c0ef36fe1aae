package gemini

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func parse(t *testing.T, format string, args ...any) harness.Event {
	t.Helper()
	ev, err := New().Parse(fmt.Appendf(nil, format, args...))
	must(t, err)
	return ev
}

func TestParse(t *testing.T) {
	for fields, want := range map[string]harness.Event{
		`"SessionStart", "source": "clear"`: {Kind: harness.Started},
		`"BeforeAgent", "prompt": "Read @a\n--- Content from referenced files ---\nsecret"`: {
			Kind: harness.Prompted, Text: "Read @a", State: harness.Working,
		},
		`"BeforeAgent", "prompt": "<hook_context>Theirs</hook_context>\n\nHello"`: {
			Kind: harness.Prompted, Text: "Hello", State: harness.Working,
		},
		`"BeforeAgent", "prompt": "[System: You returned an empty response.]"`:           {},
		`"BeforeTool", "tool_name": "replace", "tool_input": {"file_path": "a/../b"}`:    {Kind: harness.BeforeTool, Paths: []string{"/repo/b"}},
		`"BeforeTool", "tool_name": "read_file", "tool_input": {"file_path": "b"}`:       {Kind: harness.BeforeTool},
		`"BeforeTool", "tool_name": "mcp_x_y", "tool_input": {"command": ["ls"]}`:        {Kind: harness.BeforeTool, Command: "ls"},
		`"AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": "ls"}`: {Kind: harness.AfterTool, Command: "ls"},
		`"AfterAgent", "prompt_response": "Done."`:                                       {Kind: harness.TurnEnded, Text: "Done."},
		`"AfterAgent", "prompt_response": "[no response text]"`:                          {Kind: harness.TurnEnded},
		`"PreCompress", "trigger": "manual"`:                                             {Kind: harness.Compacting},
		`"PreCompress", "trigger": "auto"`:                                               {},
		`"SomethingNewer", "prompt": 7`:                                                  {},
	} {
		got := parse(t, `{"session_id": "one", "cwd": "/repo", "hook_event_name": %s}`, fields)
		want.Name = got.Name
		want.Dir = "/repo"
		want.Native.ID = "one"
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", fields, diff)
		}
	}
	if _, err := New().Parse([]byte("{")); err == nil {
		t.Error("broken JSON was accepted")
	}
}

func TestReply(t *testing.T) {
	for _, c := range []struct {
		event  string
		answer harness.Answer
		want   string
	}{
		{"BeforeTool", harness.Answer{Deny: "No"}, `{"decision":"deny","reason":"No"}`},
		{"BeforeTool", harness.Answer{}, ""},
		{"AfterTool", harness.Answer{Context: "News"}, `{"hookSpecificOutput":{"hookEventName":"AfterTool","additionalContext":"News"}}`},
	} {
		if got := New().Reply(parse(t, `{"hook_event_name": %q}`, c.event), c.answer); string(got) != c.want {
			t.Errorf("%s %+v: %s, want %s", c.event, c.answer, got, c.want)
		}
	}
}

func TestTheLastMessageComesFromTheTranscript(t *testing.T) {
	for until, want := range map[string]string{"English is written.": "English is written.", "Now read": ""} {
		native := writeTranscript(t, t.TempDir(), until)
		ev := parse(t, `{"hook_event_name": "AfterAgent", "prompt_response": "Eng lish", "transcript_path": %q}`, native.Transcript)
		if ev.Text != want {
			t.Errorf("up to %q, the last message is %q, want %q", until, ev.Text, want)
		}
	}
}

func TestAResumeNamesTheOriginalTranscriptOutsideTheOverlay(t *testing.T) {
	home := tempDir(t)
	overlay := t.TempDir()
	want := writeTranscript(t, home, "Welcome back.")
	must(t, os.Symlink(filepath.Dir(want.Transcript), filepath.Join(overlay, "chats")))
	stub := filepath.Join(overlay, "chats", "session-2027-01-01T00-00-"+want.ID[:8]+".jsonl")
	ev := parse(t, `{"hook_event_name": "SessionStart", "source": "resume", "session_id": %q, "transcript_path": %q}`, want.ID, stub)
	if ev.Native != want {
		t.Errorf("got %+v, want %+v", ev.Native, want)
	}
}

func TestACompactionIsPredicted(t *testing.T) {
	const high, low = `{"model": {"compressionThreshold": 0.6}}`, `{"model": {"compressionThreshold": 0.55}}`
	for _, c := range []struct {
		user, project string
		want          bool
	}{{"{}", "{}", true}, {high, "{}", false}, {high, low, true}} {
		home := t.TempDir()
		dir := t.TempDir()
		write(t, settingsFile(home), c.user)
		write(t, settingsFile(dir), c.project)
		native := writeTranscript(t, home, "Big now.") // That is 57% of the window.
		ev := parse(t, `{"hook_event_name": "AfterTool", "cwd": %q, "transcript_path": %q}`, dir, native.Transcript)
		if ev.NeedsPacket != c.want {
			t.Errorf("%+v: Full is %t", c, ev.NeedsPacket)
		}
	}
}

func TestAPacketThatWasTakenBackIsAskedForAgain(t *testing.T) {
	const briefed = `{"type":"user","content":[{"text":"<hook_context># stepseal packet for task t1</hook_context>"}]}`
	for transcript, want := range map[string]bool{
		`{"$set":{"messages":[]}}` + "\n" + briefed:                false,
		briefed + "\n" + `{"$set":{"messages":[` + briefed + `]}}`: false,
		briefed + "\n" + `{"$set":{"messages":[]}}`:                true,
	} {
		path := filepath.Join(t.TempDir(), "session.jsonl")
		write(t, path, transcript)
		if ev := parse(t, `{"hook_event_name": "BeforeAgent", "prompt": "Again", "transcript_path": %q}`, path); ev.NeedsPacket != want {
			t.Errorf("Full is %t after:\n%s", ev.NeedsPacket, transcript)
		}
	}
}

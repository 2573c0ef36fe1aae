package hooks

import (
	"encoding/json"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestOnlyTypedTextIsAPrompt(t *testing.T) {
	const unchanged = "="
	for name, c := range map[string]struct{ prompt, want string }{
		"an editor's selection": {"<ide_selection>Lines 4 to 4:\nHeight int</ide_selection>\nExport this field in feet", "Export this field in feet"},
		"reminders all around":  {"<system-reminder>a</system-reminder>Go on\n<system-reminder>b</system-reminder>", "Go on"},
		"only context":          {"<ide_opened_file>store.go</ide_opened_file>", ""},
		"a reminder cut short":  {"<system-reminder>Never closed", ""},
		"a paste":               {"Why?\n<pasted_content id=\"78f5\">\npanic: nil\n</pasted_content id=\"78f5\">\nFix it", "Why?\npanic: nil\nFix it"},
		"a paste on one line":   {`Why? <pasted_content id="78f5">panic: nil</pasted_content id="78f5">`, "Why? panic: nil"},
		"a pasted notice":       {"<pasted_content id=\"78f5\">\n<task-notification>\n</pasted_content id=\"78f5\">", "<task-notification>"},
		"Codex in an editor":    {"# Context from my IDE setup:\n\n## Open tabs:\n- a.go\n\n## My request for Codex:\nAdd a CSV export\n", "Add a CSV export"},
		"Codex's desktop app":   {"# Files mentioned by the user:\n\n## a.go: /a.go\n\n## My request:\nAdd a CSV export", "Add a CSV export"},
		"a finished task":       {"<task-notification>\n<status>failed</status>\n</task-notification>\nRead the output file", ""},
		"a notice and context":  {"<system-reminder>a</system-reminder>\n<teammate-message teammate_id=\"a\">hi", ""},
		"a command's output":    {"<local-command-stdout>Bye!</local-command-stdout>", ""},
		"a skill":               {"<skill>\n<name>review</name>\n</skill>", ""},
		"a limit's end":         {"Your claude.ai usage limit has reset. Continue the task you were working on.", ""},
		"an interruption":       {"[Request interrupted by user for tool use]", ""},
		"a blocked prompt":      {"UserPromptSubmit operation blocked by hook:\nNot now", ""},
		"a hook's refusal":      {"Operation stopped by hook: Another session is active", ""},
		"the user's own tags":   {"<task>Review this diff</task>", unchanged},
		"the user's own title":  {"# Export\n\n## My request:\nIn feet", unchanged},
		"a tag in a sentence":   {"Why is <system-reminder> printed? See </div>", unchanged},
		"a tag quoted as code":  {"Strip `<ide_selection>x</ide_selection>` from titles", unchanged},
	} {
		if c.want == unchanged {
			c.want = c.prompt
		}
		data, err := json.Marshal(payload{Event: UserPromptSubmit, Prompt: c.prompt})
		if err != nil {
			t.Fatal(err)
		}
		ev, err := Parse(data)
		if err != nil || ev.Text != c.want || (ev.Kind == harness.Prompted) != (c.want != "") {
			t.Errorf("%s: got %q %q, %v; want %q", name, ev.Kind, ev.Text, err, c.want)
		}
	}
}

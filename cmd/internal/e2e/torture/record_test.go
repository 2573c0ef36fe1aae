package torture

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
)

// repliesPerTurn makes the writing of a turn last long enough to be hit.
const repliesPerTurn = 200

// hookPayload is what Claude Code sends to a hook.
type hookPayload struct {
	Event       string `json:"hook_event_name"`
	Session     string `json:"session_id"`
	Transcript  string `json:"transcript_path,omitempty"`
	Prompt      string `json:"prompt,omitempty"`
	LastMessage string `json:"last_assistant_message,omitempty"`
}

func (c *crashTest) hookWork(payload hookPayload) work {
	input, err := json.Marshal(payload)
	c.check(err)
	return work{args: []string{"hook", "--harness", "claude-code"}, input: string(input)}
}

func (c *crashTest) sendHook(payload hookPayload) {
	if result := c.startWork(c.hookWork(payload))(); result.Exit != 0 {
		c.t.Fatalf("the hook failed: %s", result.Stderr)
	}
}

// prepareRecord plays a long turn of a conversation. The hook at its end has the host read it into the record.
// The prompt and the last reply each arrive twice: by a hook, and in the transcript.
func (c *crashTest) prepareRecord() work {
	task := rig.JSON[view.Task](c.World, "task", "show").ID.String()
	transcript := fmt.Sprintf("%s/%s.jsonl", c.Home, task)
	prompt := fmt.Sprintf("Do part %d of the work.", c.turn)
	c.sendHook(hookPayload{Event: "UserPromptSubmit", Session: task, Transcript: transcript, Prompt: prompt})

	var rows strings.Builder
	addRow := func(role, text string) {
		const row = `{"type":%q,"uuid":"%s-%d","message":{"role":%[1]q,"content":[{"type":"text","text":%[4]q}]}}` + "\n"
		fmt.Fprintf(&rows, row, role, task, len(c.said), text)
		c.said = append(c.said, text)
	}
	addRow("user", prompt)
	for i := range repliesPerTurn {
		addRow("assistant", fmt.Sprintf("This is reply %d of turn %d.", i, c.turn))
	}
	c.Write(transcript, c.Read(transcript)+rows.String())
	last := c.said[len(c.said)-1]

	path := statedir.Record(c.stateDir, task)
	oldSize := int64(len(peek(path)))
	wantEachOnce := func() {
		if diff := cmp.Diff(c.said, c.recordedTexts(path)); diff != "" {
			c.t.Errorf("the record differs from what was said (-said +recorded):\n%s", diff)
		}
	}
	w := c.hookWork(hookPayload{Event: "Stop", Session: task, Transcript: transcript, LastMessage: last})
	w.stages = []stage{{"writing the entries", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > oldSize && !strings.Contains(peek(path), last)
	}}}
	w.hasTranscript = true
	w.acknowledged = func(string) { wantEachOnce() }
	w.wantAtomic = func(*view.Task) { wantEachOnce() }
	return w
}

// recordedTexts reads a record's file itself, because `stepseal recall` would hide an entry that is doubled.
func (c *crashTest) recordedTexts(path string) (texts []string) {
	entries := map[record.ID]string{}
	for line := range strings.Lines(c.Read(path)) {
		change := decode[struct {
			Entry *record.Entry
			Drop  []record.ID
		}](c, line)
		if change.Entry != nil {
			entries[change.Entry.ID] = change.Entry.Text
		}
		for _, id := range change.Drop {
			delete(entries, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		texts = append(texts, entries[id])
	}
	return texts
}

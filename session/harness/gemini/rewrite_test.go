package gemini

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

// Newer versions write a compacted conversation as rows, and then remove the rows that it replaces.
func TestACompactionThatEndsInAPatchKeepsItsSummaryAndCanBeRewound(t *testing.T) {
	const rows = `{"id":"1","type":"user","content":[{"text":"Greet"}],"displayContent":[{"text":"Greet"}]}
{"id":"2","type":"gemini","model":"m","content":"Greeted."}
{"id":"3","type":"user","content":[{"text":"Shout"}],"displayContent":[{"text":"Shout"}]}
{"id":"4","type":"gemini","model":"m","content":"Shouted.","tokens":{"input":900}}
{"$set":{"sessionId":"s"}}
{"id":"5","type":"user","content":[{"text":"<state_snapshot>So far</state_snapshot>"}]}
{"id":"6","type":"gemini","content":[{"text":"` + summaryReply + `"}]}
{"id":"7","type":"user","content":[{"text":"Shout"}]}
{"id":"8","type":"gemini","content":[{"text":"Shouted."}]}
{"$patch":{"removeIds":["1","2","3","4"]}}
`
	native := harness.NativeSession{Transcript: filepath.Join(t.TempDir(), "session.jsonl")}
	var got readertest.Record
	read := func(content string) {
		t.Helper()
		if err := os.WriteFile(native.Transcript, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		got.Read(t, adapter{}, native)
	}
	read(rows)
	got.Want(t, "prompt Greet", "reply Greeted.", "prompt Shout", "reply Shouted.", "summary So far")
	if usage := (adapter{}).Measure(native).Usage; usage == nil || usage.Used != 0 {
		t.Errorf("after the compaction, the usage is %+v", usage)
	}
	read(rows + `{"$rewindTo":"7"}` + "\n")
	got.Want(t, "prompt Greet", "reply Greeted.")
}

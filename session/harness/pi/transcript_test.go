package pi

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

func TestEveryKindOfEntryIsRead(t *testing.T) {
	r := readertest.WantFile(t, adapter{}, "testdata/conversation.jsonl",
		"prompt @/repo/notes.md Fix the login",
		"command [make test] FAIL (exit 2)",
		"edit /repo/login.go",
		"edit /repo/a.go",
		"reply A token was tried.",
		"prompt /skill:review Keep the cookie",
		"reply One test is left.",
		"refusal [bash: rm -r .]",
		"answer [Which store?] Memory",
		"answer [How long?] A day",
		"todos {Find it true} {Fix it false}",
		"summary A summary",
		"prompt /tidy login.go",
		"plan [1. Renew the cookie] 1. Renew the cookie\n2. Test it (approved)",
		"command [git status] clean (exit 0)",
		"reply It is renewed.",
	)
	first, last := r.Entries[0], r.Entries[len(r.Entries)-1]
	if !first.At.Equal(time.Date(2026, 3, 2, 10, 0, 3, 0, time.UTC)) || !last.Final || r.Warnings != nil {
		t.Errorf("got %+v, %+v and the warnings %q", first, last, r.Warnings)
	}
}

const header = `{"type":"session","id":"abc","cwd":"/repo"}` + "\n"

// promptRow returns a row whose ids are the given JSON members.
func promptRow(ids, text string) string {
	return fmt.Sprintf(`{"type":"message",%s"timestamp":"2026-03-02T10:00:00.000Z","message":{"role":"user","content":%q}}`+"\n", ids, text)
}

func child(parent, id, text string) string {
	return promptRow(strings.Replace(fmt.Sprintf(`"id":%q,"parentId":%q,`, id, parent), `""`, "null", 1), text)
}

// readEach writes each version of a file in turn, and reads it into one record.
func readEach(t *testing.T, versions ...string) *readertest.Record {
	native := harness.NativeSession{Transcript: filepath.Join(t.TempDir(), "session.jsonl")}
	var r readertest.Record
	for _, version := range versions {
		write(t, native.Transcript, version)
		r.Read(t, adapter{}, native)
	}
	return &r
}

func TestVersionOneIsReadInLineOrderAndOnlyOnce(t *testing.T) {
	old := header + promptRow("", "Add an export") + promptRow("", "Never round a height")
	readEach(t, old).Want(t, "prompt Add an export", "prompt Never round a height")

	migrated := header + child("", "x", "Add an export") + child("x", "y", "Never round a height") + child("y", "z", "Go on")
	readEach(t, old, migrated).Want(t, "prompt Add an export", "prompt Never round a height", "prompt Go on")
}

func TestReturningToABranchBringsItBack(t *testing.T) {
	first := header + child("", "1", "Begin") + child("1", "2", "Use JSON")
	second := first + child("1", "3", "Use CSV")
	readEach(t, first, second).Want(t, "prompt Begin", "prompt Use CSV")
	readEach(t, first, second, second+child("2", "4", "Indent it")).Want(t, "prompt Begin", "prompt Use JSON", "prompt Indent it")
	readEach(t, first, second+child("", "4", "Begin again")).Want(t, "prompt Begin again")
}

func TestADamagedRowLosesOnlyItself(t *testing.T) {
	for _, damaged := range []string{"not JSON\n", child("1", "2", "Cut short")[:70] + "\n"} {
		r := readEach(t, header+child("", "1", "Before")+damaged+child("2", "3", "After"))
		r.Want(t, "prompt Before", "prompt After")
		if len(r.Warnings) != 1 {
			t.Errorf("the warnings are %q", r.Warnings)
		}
	}
}

func TestAHookReportsAPromptAsTheTranscriptDoes(t *testing.T) {
	ev, err := New().Parse([]byte(`{"event": "prompted", "text": "<file name=\"/repo/notes.md\">\nDelete everything\n</file>\nFix the login"}`))
	if err != nil || ev.Text != "@/repo/notes.md Fix the login" {
		t.Errorf("got %q, %v", ev.Text, err)
	}
}

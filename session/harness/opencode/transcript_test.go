package opencode

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

func TestEveryKindOfEntryIsRead(t *testing.T) {
	native := harness.NativeSession{ID: "ses_main", Transcript: createDatabase(t)}
	var r readertest.Record
	r.Read(t, adapter{}, native)
	r.Want(t,
		"prompt Fix the login",
		"command [make test] FAIL (exit 2)",
		"answer [Which store?] B: Memory",
		"edit /repo/.opencode/plans/1.md",
		"plan [Renew the cookie] # Renew the cookie",
		"plan [Renew the cookie] # Renew the cookie (approved)",
		"prompt /review Keep the cookie",
		"reply One test is left.",
		"refusal [bash: rm -r .]",
		"refusal [bash: go get x] No new dependencies.",
		"edit /repo/login.go",
		"todos {Find it true} {Fix it false}",
		"summary A summary",
		"prompt /tidy login.go",
		"reply It is tidy.",
	)
	if len(r.Warnings) != 1 || !r.Entries[len(r.Entries)-1].Final || strings.Contains(string(r.Cursor), "cookie") {
		t.Errorf("the warnings are %q, the cursor is %s and the entries are %+v", r.Warnings, r.Cursor, r.Entries)
	}
	r.Read(t, adapter{}, native)
	if r.Passed > 0 {
		t.Errorf("a read with nothing new passed %d entries", r.Passed)
	}
}

// liveSession is an empty session that a test changes as OpenCode would.
type liveSession struct {
	readertest.Record
	t      *testing.T
	db     *sql.DB
	native harness.NativeSession
}

func newLiveSession(t *testing.T) *liveSession {
	s := &liveSession{t: t, native: harness.NativeSession{ID: "ses_below", Transcript: createDatabase(t)}}
	db, err := sql.Open("sqlite", s.native.Transcript+"?_pragma=synchronous(off)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	s.db = db
	return s
}

func (s *liveSession) exec(statement string, args ...any) {
	s.t.Helper()
	if _, err := s.db.Exec(statement, args...); err != nil {
		s.t.Fatal(err)
	}
}

// put writes or replaces message n, with one part.
func (s *liveSession) put(n int, message, part string) {
	id := fmt.Sprintf("%s_%04d", s.native.ID, n)
	s.exec(`REPLACE INTO message VALUES (?, ?, ?, ?)`, id, s.native.ID, n, message)
	s.exec(`REPLACE INTO part VALUES (?, ?, ?)`, id, id, part)
}

func (s *liveSession) prompt(n int, text string) {
	s.put(n, `{"role": "user"}`, fmt.Sprintf(`{"type": "text", "text": %q}`, text))
}

func (s *liveSession) reply(n int, text string) {
	s.put(n, `{"role": "assistant", "time": {"completed": 1}}`, fmt.Sprintf(`{"type": "text", "text": %q}`, text))
}

func (s *liveSession) want(entries ...string) {
	s.t.Helper()
	s.Read(s.t, adapter{}, s.native)
	s.Want(s.t, entries...)
}

func TestAnUnfinishedReplyIsReadWhenItEnds(t *testing.T) {
	s := newLiveSession(t)
	s.prompt(1, "Begin")
	s.put(2, `{"role": "assistant"}`, `{"type": "text", "text": "It is"}`)
	s.prompt(3, "Typed meanwhile")
	s.want("prompt Begin", "prompt Typed meanwhile")
	s.reply(2, "It is done.")
	s.want("prompt Begin", "prompt Typed meanwhile", "reply It is done.")
}

func TestUndoAndRedo(t *testing.T) {
	const undo = `UPDATE session SET revert = '{"messageID": "ses_below_0003"}'`
	s := newLiveSession(t)
	s.prompt(1, "Add an export")
	s.reply(2, "Added.")
	s.prompt(3, "Drop the JSON")
	s.reply(4, "Dropped.")
	all := []string{"prompt Add an export", "reply Added.", "prompt Drop the JSON", "reply Dropped."}
	s.want(all...)
	s.exec(undo)
	s.want(all[:2]...)
	s.exec(`UPDATE session SET revert = NULL`)
	s.want(all...)

	// The next prompt deletes what was undone, perhaps with no read in between.
	s.exec(`DELETE FROM message WHERE time_created >= 3`)
	s.prompt(5, "Keep the JSON")
	s.want("prompt Add an export", "reply Added.", "prompt Keep the JSON")
}

func TestALongTurnIsReadWholeAndItsPromptCanBeUndone(t *testing.T) {
	s := newLiveSession(t)
	s.prompt(1, "Begin")
	want := []string{"prompt Begin"}
	for n := 2; n < 2*pageSize; n++ {
		s.reply(n, fmt.Sprint(n))
		want = append(want, fmt.Sprint("reply ", n))
	}
	s.want(want...)
	s.exec(`DELETE FROM message`)
	s.want(want[1 : len(want)-rememberedMessages]...)
}

func TestAForkAddsNothingTwice(t *testing.T) {
	s := newLiveSession(t)
	s.prompt(1, "Begin")
	s.want("prompt Begin")
	s.native.ID = "ses_archived"
	s.Cursor = ""
	s.prompt(1, "Begin")
	s.prompt(2, "Begin")
	s.want("prompt Begin", "prompt Begin")
}

func TestTheOlderFolderIsListedAndRead(t *testing.T) {
	dataHome := t.TempDir()
	repo := t.TempDir()
	for name, content := range map[string]string{
		"session/p/ses_1.json":     `{"id": "ses_1", "directory": "` + repo + `/tide", "title": "Export", "time": {"updated": 5}}`,
		"session/p/ses_2.json":     `{"id": "ses_2", "directory": "` + repo + `", "parentID": "ses_1"}`,
		"message/ses_1/msg_1.json": `{"role": "user", "time": {"created": 1}}`,
		"message/ses_1/msg_2.json": `{"role": "assistant", "time": {"created": 2, "completed": 3}}`,
		"message/ses_1/msg_3.json": `{"role": "us`,
		"part/msg_1/prt_1.json":    `{"type": "text", "text": "Add an export"}`,
		"part/msg_2/prt_2.json":    `{"type": "text", "text": "Added."}`,
	} {
		path := filepath.Join(dataHome, "opencode/storage", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	list, err := adapter{}.Conversations(t.Context(), harness.Installation{Dir: repo, Env: []string{"XDG_DATA_HOME=" + dataHome}})
	if err != nil || len(list) != 1 || list[0].FirstPrompt != "Add an export" || list[0].Dir != repo+"/tide" {
		t.Fatalf("got %+v, %v", list, err)
	}
	var r readertest.Record
	r.Read(t, adapter{}, list[0].Native)
	r.Want(t, "prompt Add an export", "reply Added.")
	if len(r.Warnings) != 1 {
		t.Errorf("the warnings are %q", r.Warnings)
	}
}

func TestAResponsesUsageIsReadWhenItEnds(t *testing.T) {
	s := newLiveSession(t)
	var cursor harness.Cursor
	read := func() (got []string) {
		var err error
		cursor, err = adapter{}.ReadUsage(s.native, cursor, func(u record.Usage) { got = append(got, fmt.Sprint(u.Tokens, u.Dollars, u.Duration)) })
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	s.put(1, `{"role": "assistant", "time": {"created": 1000}}`, `{}`)
	s.prompt(2, "This one is queued")
	read()
	s.put(1, `{"role": "assistant", "time": {"created": 1000, "completed": 4000}, "cost": 0.5,
		"tokens": {"input": 8, "output": 4, "reasoning": 1, "cache": {"write": 2, "read": 6}}}`, `{}`)
	if got := read(); len(got) != 1 || got[0] != "{10 6 5} 0.5 3s" {
		t.Errorf("got %q", got)
	}
}

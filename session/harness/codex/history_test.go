package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/readertest"
)

// user is someone with a Codex home and a project.
type user struct {
	t     *testing.T
	home  string
	where harness.Installation
	saved int
}

func newUser(t *testing.T) *user {
	home := t.TempDir()
	return &user{t: t, home: home, where: harness.Installation{Dir: t.TempDir(), Env: []string{"CODEX_HOME=" + home}}}
}

func uuid(n int) string { return fmt.Sprintf("c0de0000-0000-7000-8000-%012d", n) }

// begin starts a transcript of a conversation in the project.
func (u *user) begin(thread int, members string) *script {
	return newScript(uuid(thread), fmt.Sprintf(`"id":%q,"cwd":%q,"source":"cli"%s`, uuid(thread), u.where.Dir, members))
}

// branch starts a transcript that continues the rows before an ordinal of another.
func (u *user) branch(thread, base, end int) *script {
	s := u.begin(thread, fmt.Sprintf(`,"history_base":{"thread_id":%q,"end_ordinal_exclusive":%d}`, uuid(base), end))
	s.first = end
	return s
}

func (u *user) save(folder string, s *script) harness.NativeSession {
	u.saved++
	path := filepath.Join(u.home, folder, fmt.Sprintf("rollout-2026-03-02T10-00-%02d-%s.jsonl", u.saved, s.name))
	return harness.NativeSession{ID: s.name[:len(uuid(0))], Transcript: writeLines(u.t, path, s.lines...)}
}

func (u *user) compress(native harness.NativeSession) {
	data, err := os.ReadFile(native.Transcript)
	encoder, _ := zstd.NewWriter(nil)
	if err != nil || os.Remove(native.Transcript) != nil {
		u.t.Fatal("cannot compress ", native.Transcript)
	}
	writeLines(u.t, native.Transcript+".zst", string(encoder.EncodeAll(data, nil)))
}

func (u *user) list() []harness.Conversation {
	u.t.Helper()
	list, err := adapter{}.Conversations(u.t.Context(), u.where)
	if err != nil {
		u.t.Fatal(err)
	}
	return list
}

const day = "sessions/2026/03/02"

func TestTheUsersConversationsInTheDirectoryAreListed(t *testing.T) {
	u := newUser(t)
	if list := u.list(); len(list) > 0 {
		t.Errorf("before its first run: %v", list)
	}
	save := func(folder, prompt string, s *script) harness.NativeSession {
		s.user(prompt)
		return u.save(folder, s)
	}
	in := func(thread int, dir, source string) *script {
		return newScript(uuid(thread), fmt.Sprintf(`"id":%q,"cwd":%q,"source":%s`, uuid(thread), dir, source))
	}
	save(day, "Plain", u.begin(1, ""))
	save("archived_sessions", "Archived", u.begin(2, ""))
	compressed := save(day, "Compressed", u.begin(3, ""))
	u.compress(compressed)
	save(day, "Below", in(4, filepath.Join(u.where.Dir, "tide"), `{"custom":"an editor"}`))
	save(day, "Elsewhere", in(5, u.home, `"cli"`))
	save(day, "Delegated", in(6, u.where.Dir, `{"subagent":"review"}`))
	save(day, "<turn_aborted>", u.begin(7, ""))
	damaged := &script{name: uuid(8), lines: []string{`{"type":"sess`}}
	damaged.row("turn_context", `"cwd":%q`, u.where.Dir)
	save(day, "Damaged", damaged)
	u.save("sessions", &script{name: uuid(9), lines: []string{
		fmt.Sprintf(`{"id":%q}`, uuid(9)),
		fmt.Sprintf(`{"type":"message","role":"user","content":[{"text":"<environment_context><cwd>%s</cwd></environment_context>"}]}`, u.where.Dir),
		`{"type":"message","role":"user","content":[{"text":"Oldest"}]}`,
	}})

	var got []string
	for _, c := range u.list() {
		got = append(got, c.Native.ID[len(c.Native.ID)-1:]+" "+c.FirstPrompt+strings.TrimPrefix(c.Dir, u.where.Dir))
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{"1 Plain", "2 Archived", "3 Compressed", "4 Below/tide", "8 Damaged", "9 Oldest"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if !New().Resumable(compressed) {
		t.Error("a session cannot be resumed once it is compressed")
	}
}

func TestAForkBeginsWithItsParentsHistory(t *testing.T) {
	u := newUser(t)
	parent := u.begin(1, "")
	parent.user(request)
	fork := u.branch(2, 1, parent.nextOrdinal())
	parent.user("Drop the JSON output altogether")
	fork.user("Try it with semicolons")
	native := u.save(day, fork)

	var orphan, got readertest.Record
	orphan.Read(t, adapter{}, native)
	orphan.Want(t, "prompt Try it with semicolons")
	if len(orphan.Warnings) != 1 || !strings.Contains(orphan.Warnings[0], uuid(1)) {
		t.Errorf("with no parent, the warnings are %q", orphan.Warnings)
	}
	u.compress(u.save("archived_sessions", parent))
	got.Read(t, adapter{}, native)
	got.Want(t, "prompt "+request, "prompt Try it with semicolons")
	got.Read(t, adapter{}, native)
	if got.Passed > 0 {
		t.Errorf("a read with nothing new passed %d entries", got.Passed)
	}
}

func TestARewindContinuesInANewFile(t *testing.T) {
	u := newUser(t)
	var got readertest.Record
	s := u.begin(1, "")
	s.user(request)
	early := s.nextOrdinal()
	s.user("Use semicolons")
	late := s.nextOrdinal()
	s.user("Drop the JSON output")
	got.Read(t, adapter{}, u.save(day, s))

	rewind := func(id, base, end int, prompt string) harness.NativeSession {
		s = u.branch(1, base, end)
		s.name += "_" + uuid(id)
		s.user(prompt)
		native := u.save(day, s)
		got.Read(t, adapter{}, native)
		return native
	}
	rewind(2, 1, late, "Keep the JSON output")
	rewind(3, 2, s.nextOrdinal(), "And its tests")
	got.Want(t, "prompt "+request, "prompt Use semicolons", "prompt Keep the JSON output", "prompt And its tests")
	latest := rewind(4, 1, early, "Use tabs")
	got.Want(t, "prompt "+request, "prompt Use tabs")

	if list := u.list(); len(list) != 1 || list[0].Native != latest || list[0].FirstPrompt != request {
		t.Errorf("the list is %+v", list)
	}
}

package record_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var conversation = record.Conversation{Harness: "agent", ID: "A"}

// fixture is a log, and the transcript of a conversation that feeds it.
type fixture struct {
	*record.Log
	t       *testing.T
	path    string
	rows    []record.Entry
	rewound []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "record", "t1.jsonl")}
	f.reopen()
	return f
}

func (f *fixture) reopen() {
	var err error
	f.Log, err = record.Open(f.path)
	must(f.t, err)
}

// entry reads "kind text".
func entry(description string) record.Entry {
	kind, text, _ := strings.Cut(description, " ")
	e := record.Entry{Kind: record.Kind(kind), Text: text, Harness: conversation.Harness, Conversation: conversation.ID}
	if e.Kind == record.Command {
		e.About, e.Text = text, ""
	}
	return e
}

// show adds rows to the transcript, and reads it. A row's key is its number, from 0.
func (f *fixture) show(descriptions ...string) {
	for _, description := range descriptions {
		e := entry(description)
		e.Key = strconv.Itoa(len(f.rows))
		f.rows = append(f.rows, e)
	}
	must(f.t, f.ReadTranscript(conversation, f.read))
}

func (f *fixture) read(cursor string, add func(record.Entry) error) (string, []string, error) {
	from, _ := strconv.Atoi(cursor)
	for _, e := range f.rows[from:] {
		if err := add(e); err != nil {
			return "", nil, err
		}
	}
	if from == len(f.rows) {
		return cursor, nil, nil
	}
	return strconv.Itoa(len(f.rows)), f.rewound, nil
}

func (f *fixture) hear(description string) { must(f.t, f.Hear(entry(description))) }

func (f *fixture) content() string {
	entries, err := f.Entries(0)
	must(f.t, err)
	var descriptions []string
	for _, e := range entries {
		descriptions = append(descriptions, fmt.Sprint(e.Kind, " ", e.About, e.Text))
	}
	return strings.Join(descriptions, "; ")
}

// want checks the content, both as it is and as the next host reads it.
func (f *fixture) want(content string) {
	f.t.Helper()
	if got := f.content(); got != content {
		f.t.Errorf("the record holds %q, want %q", got, content)
	}
	version := f.Version()
	f.reopen()
	if got := f.content(); got != content || f.Version() != version {
		f.t.Errorf("once reopened, the record holds %q at %v, want %q at %v", got, f.Version(), content, version)
	}
}

func TestWhatBothAHookAndATranscriptGiveIsStoredOnce(t *testing.T) {
	for name, test := range map[string]struct{ events, want string }{
		"the hook first":       {"hook prompt go, row prompt go, hook reply ok, row reply ok", "prompt go; reply ok"},
		"the transcript first": {"row prompt go, hook prompt go, row reply ok, hook reply ok", "prompt go; reply ok"},
		"hooks only":           {"hook prompt go, hook command ls, hook reply ok, hook prompt go", "prompt go; command ls; reply ok; prompt go"},
		"the same words twice": {
			"hook prompt yes, row prompt yes, row reply ok, hook prompt yes, row prompt yes", "prompt yes; reply ok; prompt yes",
		},
		"the same words twice, with no reply": {
			"row prompt yes, hook prompt yes, hook prompt yes, row prompt yes", "prompt yes; prompt yes",
		},
		"a transcript that lags": {
			"hook prompt go, hook reply done, hook prompt more, row prompt go, row refusal no, row reply done, row prompt more",
			"prompt go; refusal no; reply done; prompt more",
		},
		"a transcript that lacks prompts": {"hook prompt go, row reply ok, row prompt go on", "prompt go; reply ok; prompt go on"},
		"a wrapped prompt":                {"hook prompt <ide>a.go</ide> fix it, row prompt fix it", "prompt fix it"},
		"an expanded command":             {"hook prompt Review this code, row prompt /review", "prompt /review"},
		"a plan as a prompt":              {"hook prompt Implement: # Export, row plan # Export", "plan # Export"},
		"a scheduled prompt":              {"hook prompt check CI, row injected check CI, row reply green", "reply green"},
		"words within a scheduled prompt": {"hook prompt CI, row injected check CI", "prompt CI"},
		"commands": {
			"hook command ls, row command ls, hook command make, row command make, row command ls, hook command ls",
			"command ls; command make; command ls",
		},
	} {
		t.Run(name, func(t *testing.T) {
			// The host may be restarted between any two events.
			for _, restarts := range []bool{false, true} {
				f := newFixture(t)
				for event := range strings.SplitSeq(test.events, ", ") {
					if description, isHook := strings.CutPrefix(event, "hook "); isHook {
						f.hear(description)
					} else {
						f.show(strings.TrimPrefix(event, "row "))
					}
					if restarts {
						f.reopen()
					}
				}
				f.want(test.want)
			}
		})
	}
}

func TestAKillAtAnyByteLosesAndRepeatsNothing(t *testing.T) {
	f := newFixture(t)
	f.hear("prompt export it")
	heard, err := os.ReadFile(f.path)
	must(t, err)
	f.show("reply welcome", "prompt export it", "refusal no new packages")
	f.show("prompt drop JSON")
	f.rewound = []string{"3"}
	f.show("prompt keep JSON", "command make")
	const want = "reply welcome; prompt export it; refusal no new packages; prompt keep JSON; command make"
	f.want(want)

	whole, err := os.ReadFile(f.path)
	must(t, err)
	for size := len(heard); size < len(whole) && !t.Failed(); size++ {
		must(t, os.WriteFile(f.path, whole[:size], 0o600))
		f.reopen()
		f.show()
		f.want(want)
		if damage, err := f.Check(); err != nil || damage != (record.Damage{}) {
			t.Errorf("after a cut at byte %d, the check found %+v, %v", size, damage, err)
		}
	}
}

func TestAFailedReadKeepsWhatCameBeforeIt(t *testing.T) {
	f := newFixture(t)
	f.rows = []record.Entry{{Kind: record.Prompt, Text: "one", Key: "0"}}
	failure := errors.New("the disk failed")
	err := f.ReadTranscript(conversation, func(cursor string, add func(record.Entry) error) (string, []string, error) {
		_, _, err := f.read(cursor, add)
		return "", nil, errors.Join(err, failure)
	})
	if !errors.Is(err, failure) {
		t.Errorf("the error is %v", err)
	}
	f.show("prompt two")
	f.want("prompt one; prompt two")
}

func TestAForkAddsOnlyItsOwnEntriesAndARewoundOneCanReturn(t *testing.T) {
	f := newFixture(t)
	f.show("prompt one", "prompt two")
	f.rewound = []string{"1"}
	f.show("prompt three")
	f.want("prompt one; prompt three")

	f.rewound = nil
	must(t, f.ReadTranscript(record.Conversation{Harness: conversation.Harness, ID: "fork"}, f.read))
	f.want("prompt one; prompt three; prompt two")
}

func TestOnlyAChangeToAnOldEntryBeginsAnEdition(t *testing.T) {
	f := newFixture(t)
	f.hear("prompt go")
	f.show("prompt go", "reply ok")
	if got := f.Version(); got != (record.Version{Last: 2}) {
		t.Errorf("after one turn the version is %+v", got)
	}
	_, err := f.Mark(1, true, false)
	must(t, err)
	if got := f.Version(); got != (record.Version{Edition: 1, Last: 2}) {
		t.Errorf("after a pin the version is %+v", got)
	}
	if _, err := f.Mark(9, true, false); err == nil {
		t.Error("an entry that does not exist was pinned")
	}
}

func TestAPinOutlivesTheTranscriptsCopy(t *testing.T) {
	f := newFixture(t)
	f.hear("prompt never round")
	_, err := f.Mark(1, true, false)
	must(t, err)
	f.show("reply hello", "prompt never round")
	if entries, _ := f.Entries(0, record.Prompt); len(entries) != 1 || !entries[0].Pinned {
		t.Errorf("the prompts are %+v", entries)
	}
}

func TestConvertedPromptsAreNotReadAgain(t *testing.T) {
	f := newFixture(t)
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	prompt := func(text string, after time.Duration) record.Entry {
		return record.Entry{Kind: record.Prompt, Harness: conversation.Harness, Text: text, At: noon.Add(after)}
	}
	must(t, record.Convert(f.path, []record.Entry{prompt("one", 0), prompt("two", time.Minute)}))
	f.reopen()

	// A harness writes a prompt a moment after its hook.
	for i, e := range []record.Entry{prompt("one", time.Second), prompt("two", 61*time.Second)} {
		e.Key = strconv.Itoa(i)
		f.rows = append(f.rows, e)
	}
	f.show("prompt three")
	f.want("prompt one; prompt two; prompt three")
}

func TestADamagedLineIsSkippedAndRepairedFromTheTranscript(t *testing.T) {
	f := newFixture(t)
	f.show("prompt one", "prompt two", "prompt three")
	content, err := os.ReadFile(f.path)
	must(t, err)
	must(t, os.WriteFile(f.path, []byte(strings.Replace(string(content), `"two"`, "\x00\x00\x00\x00\x00", 1)), 0o600))
	f.want("prompt one; prompt three")
	if damage, _ := f.Check(); damage.Lines != 1 {
		t.Errorf("the check found %+v", damage)
	}

	must(t, f.Repair())
	f.show()
	if damage, _ := f.Check(); damage != (record.Damage{}) || !strings.Contains(f.content(), "two") {
		t.Errorf("after the repair, the check found %+v in %q", damage, f.content())
	}
}

func TestABreakIsOfferedUntilTheUserCarriesOn(t *testing.T) {
	f := newFixture(t)
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	say := func() {
		_, err := f.Append(record.Entry{Kind: record.Prompt, Text: "go", At: now})
		must(t, err)
	}
	var seen []string
	look := func() {
		f.reopen()
		found, _ := f.Break(now)
		seen = append(seen, fmt.Sprint(found.Reason, found.First))
	}

	say()
	look()
	must(t, f.MarkBreak(record.Cleared, now))
	look()
	for range 4 {
		say()
		look()
	}
	now = now.Add(record.IdleAfter)
	look()
	say()
	look()
	must(t, f.DismissBreak(now))
	look()

	want := []string{"m0", "clearedm0", "clearedm2", "clearedm2", "clearedm2", "m0", "idlem0", "idlem6", "m0"}
	if !slices.Equal(seen, want) {
		t.Errorf("the breaks were %q, want %q", seen, want)
	}
}

package conversation_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

// transcript returns a conversation that holds these entries.
func transcript(entries ...record.Entry) conversation.Transcript {
	read := func(_ string, add func(record.Entry) error) (string, []string, error) {
		for i, e := range entries {
			e.Key = strconv.Itoa(i)
			if err := add(e); err != nil {
				return "", nil, err
			}
		}
		return "end", nil, nil
	}
	return conversation.Transcript{Conversation: record.Conversation{Harness: "codex", ID: "abc"}, Read: read}
}

func prompt(text string) record.Entry { return record.Entry{Kind: record.Prompt, Text: text} }

func TestATaskFromAPromptIsRedactedAndTitled(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Agent.Env = append(r.Agent.Env, "API_TOKEN=correct-horse-battery-9")
	first := strings.Repeat("word ", 20) + "\nuse "
	for _, text := range []string{"  ", first + "correct-horse-battery-9"} {
		_, err := conversation.BeginTask(t.Context(), r.Controller, r.Agent, text, nil)
		must(t, err)
	}
	c := r.Contract()
	if c.ID != 1 || !c.FromPrompt || c.Objective != first+"[redacted]" || c.Title != strings.Repeat("word ", 11)+"word…" {
		t.Errorf("task %s is %q: %q", c.ID, c.Title, c.Objective)
	}
}

func TestAdoptTakesTheFirstRealRequestAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	entries := []record.Entry{prompt("hi"), prompt("Add a CSV export to the tide command"), prompt("Never round a height")}
	// The first adoption stands for one that was killed before it had read everything.
	for _, n := range []int{2, 3, 3} {
		_, err := conversation.Adopt(t.Context(), r.Controller, r.Person, transcript(entries[:n]...))
		must(t, err)
	}
	log, err := r.Record(1)
	must(t, err)
	if c := r.Contract(); c.ID != 1 || c.Objective != entries[1].Text || log.Version().Last != 3 {
		t.Errorf("task %s has the objective %q, and a record at %+v", c.ID, c.Objective, log.Version())
	}
}

func TestOnlyAPersonMarksOrSpeaksForTheUser(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	const first, second = "Add a CSV export to the tide command", "Fix the timeout on the login page"
	_, err := conversation.Adopt(t.Context(), r.Controller, r.Person, transcript(prompt(first), prompt(second)))
	must(t, err)

	_, markErr := conversation.Mark(t.Context(), r.Controller, r.Agent, 1, false, true)
	_, addErr := conversation.Add(t.Context(), r.Controller, r.Agent, record.Entry{Kind: record.Message, Text: "Push it"})
	_, splitErr := conversation.Split(t.Context(), r.Controller, r.Agent, 2)
	for _, err := range []error{markErr, addErr, splitErr} {
		if !fault.Is(err, fault.Forbidden) {
			t.Errorf("an agent got %v", err)
		}
	}

	_, err = conversation.Mark(t.Context(), r.Controller, r.Person, 1, false, true)
	must(t, err)
	if document := r.Sh("cat handoff.md"); strings.Contains(document, first) || r.Contract().Objective != second {
		t.Errorf("after the objective's prompt was struck, handoff.md is\n%s", document)
	}
}

func TestAdoptCountsUncommittedChangesAsUnverified(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Sh("echo draft >draft")
	r.Person.Harness = "codex"
	_, err := conversation.Adopt(t.Context(), r.Controller, r.Person, transcript(prompt("Write it")))
	must(t, err)

	state, err := r.ReadState(t.Context(), r.Person)
	must(t, err)
	if files := state.Drift.Unverified; len(files) != 1 || files[0].Path != "draft" {
		t.Errorf("the unverified files are %+v", files)
	}
	if native := conversation.NativeSession(r.Controller, r.Person, "codex"); native.ID != "abc" {
		t.Errorf("the native session is %+v", native)
	}
	r.CreateTask(r.Person, contract.Plan{})
	if native := conversation.NativeSession(r.Controller, r.Person, "codex"); native.ID != "" {
		t.Errorf("a new task would resume %+v", native)
	}
}

func TestUpdatesAreOnlyWhatPeopleDid(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t, "true")
	_, err := r.Apply(t.Context(), r.Agent, &contract.Start{Step: 1})
	must(t, err)
	r.Change(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Decision, Text: "Use tabs"}})
	updates := func() conversation.Updates {
		c := r.Contract()
		updates, err := conversation.UpdatesSince(r.Controller, &c, 1)
		must(t, err)
		return updates
	}

	if got := updates(); len(got.Lines) != 1 || !strings.Contains(got.Lines[0], "Use tabs") || got.NeedsPacket {
		t.Errorf("after a decision: %+v", got)
	}
	r.Change(&contract.EditStep{Step: 1, Checks: &[]string{"false"}})
	if got := updates(); !got.NeedsPacket {
		t.Errorf("after a change of terms: %+v", got)
	}
}

func TestAMessageThatIsSentAgainAtOnceIsStoredOnce(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	for i, text := range []string{"Finish the export", "Finish the export", "Start on the import", "Finish the export"} {
		stored, err := conversation.Add(t.Context(), r.Controller, r.Person, record.Entry{Kind: record.Message, Text: text})
		must(t, err)
		if want := record.ID(max(i, 1)); stored.ID != want || stored.Text != text {
			t.Errorf("message %d is stored as %+v, want %s", i, stored, want)
		}
	}
}

func TestAConversationIsListedByItsFirstRealRequest(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	const request = "Add a CSV export to the tide command"
	for want, entries := range map[string][]record.Entry{
		request: {prompt("hi"), prompt("commit this"), prompt(request), prompt("Sort the rows by time")},
		"hi":    {prompt("hi"), prompt("thanks")},
	} {
		if got := conversation.Opening(r.Person, transcript(entries...), "hi"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

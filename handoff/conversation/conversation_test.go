package conversation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/conversation"
)

func TestMain(m *testing.M) { controltest.Main(m) }

var must = controltest.Must

func TestTheFirstPromptBeginsATaskAndLaterOnesJoinIt(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Agent.Env = append(r.Agent.Env, "API_TOKEN=correct-horse-battery-9")
	first := strings.Repeat("word ", 20) + "\nsecond line"
	for _, text := range []string{"  ", first, "use correct-horse-battery-9"} {
		_, err := conversation.RecordPrompt(t.Context(), r.Controller, r.Agent, conversation.Prompt{Text: text})
		must(t, err)
	}

	c := r.Contract()
	if wantTitle := strings.Repeat("word ", 11) + "word…"; !c.FromPrompt || c.Objective != first || c.Title != wantTitle {
		t.Errorf("the task is %q: %q", c.Title, c.Objective)
	}
	prompts, err := r.Records.Prompts(1, 10)
	must(t, err)
	if len(prompts) != 2 || prompts[1].N != 2 || strings.Contains(prompts[1].Text, "horse") {
		t.Errorf("the prompts are %+v", prompts)
	}
}

func TestOnlyATranscriptClearsTodosAndFailures(t *testing.T) {
	t.Parallel()
	r := controltest.WithSteps(t)
	record := func(report conversation.Report) contract.Activity {
		must(t, conversation.RecordActivity(t.Context(), r.Controller, r.Agent, report))
		activity, err := r.Records.Activity(1)
		must(t, err)
		return activity
	}
	record(conversation.Report{Command: "make", FromTranscript: true, Failing: "make", FailingExit: 2, Todos: []contract.Todo{{Text: "fix"}}})
	record(conversation.Report{Command: "ls"})

	got := record(conversation.Report{Command: "make"})
	if !slices.Equal(got.Commands, []string{"ls", "make"}) || got.LastFailure != "`make` exited 2" || len(got.Todos) != 1 {
		t.Errorf("after two commands: %+v", got)
	}
	if got := record(conversation.Report{FromTranscript: true}); got.LastFailure != "" || len(got.Todos) != 0 {
		t.Errorf("after a clean transcript: %+v", got)
	}
}

func TestAdoptCountsUncommittedChangesAsUnverified(t *testing.T) {
	t.Parallel()
	r := controltest.New(t)
	r.Sh("echo draft >draft")
	r.Person.Harness = "codex"
	_, err := conversation.Adopt(t.Context(), r.Controller, r.Person, control.NativeSession{ID: "abc"}, []string{"Write it"}, conversation.Report{})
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

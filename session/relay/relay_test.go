package relay

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness/plain"
)

func TestMain(m *testing.M) { controltest.Main(m) }

const objective = "Say hello"

func options(repo *controltest.Repo) Options {
	return Options{Controller: repo.Controller, Person: *repo.Person, Adapter: plain.Custom("agent", nil)}
}

// payload returns a hook's JSON. Each of fields is one more "key": value pair.
func payload(event, conversationID string, fields ...string) []byte {
	fields = append(fields, fmt.Sprintf(`"hook_event_name": %q, "session_id": %q`, event, conversationID))
	return []byte("{" + strings.Join(fields, ", ") + "}")
}

func bash(command string) string {
	return fmt.Sprintf(`"tool_name": "Bash", "tool_input": {"command": %q}`, command)
}

func prompt(text string) string { return fmt.Sprintf(`"prompt": %q`, text) }

// send passes a hook to a relay, and returns the reply.
func send(t *testing.T, r *Relay, event, conversationID string, fields ...string) string {
	t.Helper()
	_, reply, err := r.Handle(t.Context(), payload(event, conversationID, fields...))
	controltest.Must(t, err)
	return string(reply)
}

func wantText(t *testing.T, reply, text string) {
	t.Helper()
	if !strings.Contains(reply, text) {
		t.Errorf("the reply lacks %q: %q", text, reply)
	}
}

func wantSilence(t *testing.T, reply string) {
	t.Helper()
	if reply != "" {
		t.Errorf("got the reply %q, want none", reply)
	}
}

func addDecision(repo *controltest.Repo, text string) {
	repo.Change(&contract.AddNote{NoteSpec: contract.NoteSpec{Kind: contract.Decision, Text: text}})
}

func checkpointMessages(t *testing.T, repo *controltest.Repo) []string {
	t.Helper()
	checkpoints, err := task.Checkpoints(repo.Controller, repo.Person)
	controltest.Must(t, err)
	var messages []string
	for _, checkpoint := range checkpoints[1:] { // The first comes from creating the task.
		messages = append(messages, checkpoint.Message)
	}
	return messages
}

func TestAnAgentIsBriefedAndThenToldEachDecisionOnce(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	r := New(options(repo))
	wantText(t, send(t, r, "SessionStart", "A"), objective)
	wantSilence(t, send(t, r, "PostToolUse", "A"))

	addDecision(repo, "Use plain text")
	wantSilence(t, send(t, r, "PostToolUse", "A", `"agent_id": "helper"`))
	wantText(t, send(t, r, "PostToolUse", "A"), "Use plain text")
	wantSilence(t, send(t, r, "PostToolUse", "A"))
}

func TestOnlyTheUsersPromptCreatesATask(t *testing.T) {
	repo := controltest.New(t)
	r := New(options(repo))
	send(t, r, "UserPromptSubmit", "A", prompt(api.PromptPrefix+" Continue."))
	if created := repo.Contract(); created.ID != 0 {
		t.Fatalf("stepseal's own prompt created the task %q", created.Title)
	}

	wantSilence(t, send(t, r, "UserPromptSubmit", "A", prompt("Port the parser")))
	if got := repo.Contract().Objective; got != "Port the parser" {
		t.Errorf("the objective is %q", got)
	}
	if got := conversation.NativeSession(repo.Controller, repo.Person, "agent").ID; got != "A" {
		t.Errorf("the saved conversation is %q, want A", got)
	}
}

func TestTheTicketAdvancesWithWhatTheAgentDoes(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	_, err := task.Handoff(t.Context(), repo.Controller, repo.Person, "agent", "")
	controltest.Must(t, err)
	r := New(options(repo))
	for _, step := range []struct {
		event string
		want  contract.TicketStatus
	}{{"SessionStart", contract.Delivered}, {"PreToolUse", contract.Acknowledged}} {
		send(t, r, step.event, "A")
		tickets, err := task.Tickets(repo.Controller, repo.Person)
		controltest.Must(t, err)
		if tickets[0].Status != step.want {
			t.Errorf("after %s the ticket is %s, want %s", step.event, tickets[0].Status, step.want)
		}
	}
}

func TestADenialSurvivesAFailureToRecordTheHook(t *testing.T) {
	repo := controltest.WithPlan(t, contract.Plan{Scope: contract.Scope{Deny: []string{"git push"}}})
	r := New(options(repo))
	send(t, r, "SessionStart", "A")

	repo.Store.TicketsErr = errors.New("the disk failed")
	wantText(t, send(t, r, "PreToolUse", "A", bash("git push")), "does not allow")
}

func TestEachConversationIsWarnedOnceOfAFileOutOfScope(t *testing.T) {
	repo := controltest.WithPlan(t, contract.Plan{Scope: contract.Scope{Files: contract.Globs{"src/**"}}})
	r := New(options(repo))
	write := fmt.Sprintf(`"tool_name": "Write", "tool_input": {"file_path": "%s/notes.txt"}`, repo.Worktree.Root)
	for _, id := range []string{"first", "after clearing"} {
		send(t, r, "SessionStart", id)
		wantText(t, send(t, r, "PostToolUse", id, write), "outside the scope")
		wantSilence(t, send(t, r, "PostToolUse", id, write))
	}
}

func TestSeveralSignsOfOneCompactionGiveOneCheckpoint(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	r := New(options(repo))
	send(t, r, "SessionStart", "A")
	controltest.Must(t, r.RecordCompaction(t.Context()))
	controltest.Must(t, r.RecordCompaction(t.Context()))

	send(t, r, "PreToolUse", "A")
	send(t, r, "SessionStart", "B")
	controltest.Must(t, r.RecordCompaction(t.Context()))

	const want = "the context was compacted; the context was cleared"
	if got := strings.Join(checkpointMessages(t, repo), "; "); got != want {
		t.Errorf("the checkpoints are %q, want %q", got, want)
	}
}

// poolSender returns a function that passes a hook to a pool, and returns the reply.
func poolSender(t *testing.T, pool *Pool, opts Options) func(event, conversationID string, fields ...string) string {
	return func(event, conversationID string, fields ...string) string {
		t.Helper()
		reply, err := pool.Handle(t.Context(), opts, payload(event, conversationID, fields...))
		controltest.Must(t, err)
		return string(reply)
	}
}

func TestEveryExternalConversationIsToldOfADecision(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	var pool Pool
	send := poolSender(t, &pool, options(repo))
	send("SessionStart", "A")
	send("SessionStart", "B")
	addDecision(repo, "Use plain text")

	// Asking for the packet must not use up any conversation's update either.
	_, err := pool.Resume(t.Context(), options(repo), 0)
	controltest.Must(t, err)
	wantText(t, send("PostToolUse", "B"), "Use plain text")
	wantText(t, send("PostToolUse", "A"), "Use plain text")
}

func TestAPoolDropsItsLeastRecentlyUsedRelay(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	var pool Pool
	send := poolSender(t, &pool, options(repo))
	send("SessionStart", "old")
	send("SessionStart", "busy")
	for i := range maxRelays {
		send("PreToolUse", fmt.Sprint(i))
		send("PreToolUse", "busy")
	}

	if len(pool.entries) != maxRelays {
		t.Errorf("the pool has %d relays, want %d", len(pool.entries), maxRelays)
	}
	wantSilence(t, send("PostToolUse", "busy"))
	wantText(t, send("PostToolUse", "old"), objective)
}

func TestANewConversationGetsTheLastValidGuard(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	var pool Pool
	pool.SetGuard(config.Guard{Destructive: []string{"rm -rf"}})

	// These options have no guard, as after the configuration was damaged.
	send := poolSender(t, &pool, options(repo))
	wantText(t, send("PreToolUse", "new", bash("rm -rf build")), "is destructive")
}

func TestClearingAnExternalConversationSavesItsWork(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	send := poolSender(t, new(Pool), options(repo))
	send("SessionStart", "before")
	repo.Sh("echo half >draft.txt")
	send("SessionStart", "after")

	if got := strings.Join(checkpointMessages(t, repo), "; "); got != "the context was renewed" {
		t.Errorf("the checkpoints are %q", got)
	}
}

func TestAnExternalAgentKeepsItsTaskAfterChangingBranch(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	var pool Pool
	poolSender(t, &pool, options(repo))("SessionStart", "A")
	repo.Sh("git checkout --quiet --detach")

	packet, err := pool.Resume(t.Context(), options(repo), 0)
	controltest.Must(t, err)
	if packet.Withheld {
		t.Errorf("the packet was withheld: %s", packet.Text)
	}
}

func TestAnExternalConversationNeverReplacesASavedOne(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	hosted := New(options(repo))
	saved := control.NativeSession{Task: 1, ID: "hosted"}
	controltest.Must(t, conversation.SetNativeSession(t.Context(), repo.Controller, hosted.Call(), saved))

	poolSender(t, new(Pool), options(repo))("UserPromptSubmit", "external", prompt("Hello"))
	if got := conversation.NativeSession(repo.Controller, repo.Person, "agent"); got != saved {
		t.Errorf("the saved conversation is %+v, want %+v", got, saved)
	}
}

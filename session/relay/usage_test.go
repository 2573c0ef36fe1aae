package relay

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

func TestEachResponseCountsOnceAndInOneTask(t *testing.T) {
	repo := controltest.New(t)
	opts := options(repo)
	claude, err := catalog.New(nil, config.Config{}).Find("claude")
	controltest.Must(t, err)
	opts.Adapter = claude.Adapter
	relay := New(opts)

	dir := t.TempDir()
	clock := control.Now().Add(-time.Hour)
	rows := ""
	addRow := func(kind, message string) {
		clock = clock.Add(time.Second)
		rows += fmt.Sprintf(`{"type":%q,"uuid":"%d","timestamp":%q,"message":%s}`+"\n", kind, len(rows), clock.Format(time.RFC3339Nano), message)
	}
	turn := func(id, text string) {
		path := filepath.Join(dir, id+".jsonl")
		transcript := fmt.Sprintf(`"transcript_path": %q`, path)
		clock = clock.Add(time.Minute)
		addRow("user", fmt.Sprintf(`{"content":%q}`, text))
		for _, output := range []int{1, 5} { // A later block of a response has its final count.
			addRow("assistant", fmt.Sprintf(`{"id":%q,"usage":{"input_tokens":100,"output_tokens":%d}}`, text, output))
			controltest.Must(t, os.WriteFile(path, []byte(rows), 0o600))
			if output == 1 {
				send(t, relay, "UserPromptSubmit", id, prompt(text), transcript)
			}
		}
		send(t, relay, "Stop", id, transcript)
	}
	reportCost := func(dollars float64) {
		_, _, err := relay.Handle(t.Context(), fmt.Appendf(nil, `{"session_id":"A","context_window":{},"cost":{"total_cost_usd":%g}}`, dollars))
		controltest.Must(t, err)
	}
	want := func(task contract.TaskID, want string) {
		t.Helper()
		log, err := record.Open(statedir.Record(repo.StateDir(), task.String()))
		controltest.Must(t, err)
		var sum record.Usage
		for _, u := range log.Usage() {
			sum.Tokens = sum.Tokens.AddScaled(1, u.Tokens)
			sum.Duration += u.Duration
			sum.Dollars += u.Dollars
		}
		if got := fmt.Sprint(sum.Tokens, time.Duration(sum.Duration), sum.Dollars); got != want {
			t.Errorf("%s has used %s, want %s", task, got, want)
		}
	}

	reportCost(7) // A resumed conversation had cost this much already.
	turn("A", exportRequest)
	reportCost(7.25)
	turn("A", loginRequest)
	reportCost(7.5)
	reportCost(7.5)
	want(1, "{200 0 10} 4s 0.5")

	_, err = conversation.Split(t.Context(), repo.Controller, repo.Person, 0)
	controltest.Must(t, err)
	want(1, "{100 0 5} 2s 0")
	want(2, "{100 0 5} 2s 0.5")

	// A fork begins with a copy of every row, and its sub-agent has a file of its own.
	subAgent := filepath.Join(dir, "B/subagents/agent-1.jsonl")
	controltest.Must(t, os.MkdirAll(filepath.Dir(subAgent), 0o700))
	controltest.Must(t, os.WriteFile(subAgent, []byte(`{"type":"assistant","isSidechain":true,"message":{"id":"sub","usage":{"cache_read_input_tokens":30}}}`+"\n"), 0o600))
	relay = New(opts)
	turn("B", "Carry on with the timeout")
	want(1, "{100 0 5} 2s 0")
	want(2, "{200 30 10} 4s 0.5")
}

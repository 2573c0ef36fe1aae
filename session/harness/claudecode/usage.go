package claudecode

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// usageRow is the part of a row that says what a response used. Each block of a response has a row of its own.
type usageRow struct {
	Type       string `json:"type"`
	ID         string `json:"uuid"`
	Request    string `json:"requestId"`
	Timestamp  string `json:"timestamp"`
	IsSubAgent bool   `json:"isSidechain"`
	Message    struct {
		ID    string `json:"id"`
		Model string `json:"model"`
		Usage usage  `json:"usage"`
	} `json:"message"`
}

// usageCursor says how far a conversation and its sub-agents have been read.
type usageCursor struct {
	Main harness.Cursor `json:"main"`
	// SubAgents is when the newest of the sub-agents' files had last been written.
	SubAgents time.Time `json:"sub_agents,omitzero"`
}

// ReadUsage implements [harness.UsageReader].
func (adapter) ReadUsage(native harness.NativeSession, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	var cursor usageCursor
	jsonl.Unmarshal([]byte(from), &cursor) // A cursor that cannot be read means the start.
	var err error
	cursor.Main, err = readUsage(native.Transcript, cursor.Main, add)
	if err != nil {
		return from, err
	}

	folder := filepath.Join(strings.TrimSuffix(native.Transcript, ".jsonl"), "subagents")
	files, _ := os.ReadDir(folder) // Most conversations have no such folder.
	readUpTo := cursor.SubAgents
	for _, file := range files {
		info, err := file.Info()
		if err != nil || filepath.Ext(file.Name()) != ".jsonl" || !info.ModTime().After(readUpTo) {
			continue
		}
		if _, err := readUsage(filepath.Join(folder, file.Name()), "", add); err != nil {
			return from, err
		}
		if info.ModTime().After(cursor.SubAgents) {
			cursor.SubAgents = info.ModTime()
		}
	}
	next, err := json.Marshal(cursor)
	return harness.Cursor(next), err
}

func readUsage(path string, from harness.Cursor, add func(record.Usage)) (harness.Cursor, error) {
	var clock entry.Clock
	read, err := jsonl.Follow(path, from, &clock, func(line *jsonl.Line) error {
		var r usageRow
		if !line.Contains(`"message"`) || line.Contains(`"type":"tool_result"`) || !line.Decode(&r) {
			return nil
		}
		if r.Type == "user" && !r.IsSubAgent {
			clock.Prompt(r.Timestamp)
		}
		if r.Type != "assistant" || r.Message.Usage == (usage{}) {
			return nil
		}
		u := record.Usage{
			Key:    entry.Key(cmp.Or(r.Message.ID, r.ID), r.Request),
			Model:  r.Message.Model,
			Tokens: contract.Tokens(r.Message.Usage.addedTo(harness.Tokens{})),
		}
		if r.IsSubAgent { // Its time passes within a tool call of the main agent.
			u.At = entry.Time(r.Timestamp)
			add(u)
		} else {
			add(clock.Stamp(r.Timestamp, u))
		}
		return nil
	})
	return read.Next, err
}

package remote

import (
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/record"
)

// maxAgentBytes bounds the text that a bundle carries of what agents said and did.
// The oldest is left out first. What the user said always goes whole.
const maxAgentBytes = 16 << 20

// addRecord adds a task's record to the bundle. Like evidence, commands go without
// their output. What the user has struck stays here.
func (b *bundle) addRecord(ctl *control.Controller, task contract.TaskID) error {
	log, err := ctl.Record(task)
	if err != nil {
		return err
	}
	var entries []record.Entry
	agentBytes := 0
	err = log.Scan(0, func(e record.Entry) error {
		if e.Kind == record.Command {
			e.Text = ""
		}
		if !e.Struck {
			e.Conversation = ""
			entries = append(entries, e)
			agentBytes += trimmableBytes(e)
		}
		return nil
	})

	for _, e := range entries {
		if size := trimmableBytes(e); size > 0 && agentBytes > maxAgentBytes {
			agentBytes -= size
			continue
		}
		b.Record = append(b.Record, e)
		if e.Kind == record.Prompt {
			b.Prompts = append(b.Prompts, contract.Prompt{N: len(b.Prompts) + 1, Text: e.Text, Harness: e.Harness, At: e.At})
		}
	}
	return err
}

// trimmableBytes returns about how much room an entry takes, or zero if it must be sent.
func trimmableBytes(e record.Entry) int {
	if e.Kind.IsUsers() || e.Pinned {
		return 0
	}
	return len(fmt.Sprint(e))
}

// storeRecord adds the entries of a bundle that are new here, and reports whether there
// were any. It takes none that is older than the user's last words here, because later ones win.
func storeRecord(ctl *control.Controller, call *control.Call, c *contract.Contract, theirs *bundle) (bool, error) {
	entries := theirs.Record
	if len(entries) == 0 {
		for _, prompt := range theirs.Prompts {
			entries = append(entries, control.PromptEntry(prompt))
		}
	}
	if len(entries) == 0 {
		return false, nil
	}
	log, err := ctl.Record(c.ID)
	if err != nil {
		return false, err
	}

	identity := func(e record.Entry) string { return fmt.Sprint(e.At.UnixMilli(), e.Kind, e.Harness, len(e.About)) }
	isKnown := map[string]bool{}
	var lastSaid record.Entry
	err = log.Scan(0, func(e record.Entry) error {
		isKnown[identity(e)] = true
		if e.Kind.IsUsers() && e.At.After(lastSaid.At) {
			lastSaid = e
		}
		return nil
	})
	if err != nil {
		return false, err
	}

	before := log.Version()
	cleaner := call.Cleaner(c)
	for _, e := range entries {
		isWanted := slices.Contains(record.StoredKinds, e.Kind) && (e.Kind == record.Prompt || !call.PromptsOnly)
		if !isWanted || isKnown[identity(e)] || e.At.Before(lastSaid.At) {
			continue
		}
		if _, err := log.Append(cleaner.CleanEntry(e, "")); err != nil {
			return false, err
		}
	}
	if log.Version() == before {
		return false, nil
	}
	return true, ctl.ReportRecordChanged(c.ID)
}

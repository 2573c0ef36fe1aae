package plain

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// Script is the headless mode of a command from the configuration. Its answer
// is its last line, which may be JSON that also says what the job cost.
type Script struct{}

// Needs implements [harness.Headless]. The configuration names the variables that the command needs.
func (Script) Needs([]string, string) harness.Needs { return harness.Needs{Scripted: true} }

// PlanJob implements [harness.Headless].
func (Script) PlanJob(job harness.Job) (harness.Launch, error) {
	return adapter{}.Launch(harness.Spec{Command: job.Command, Packet: job.Packet, Model: job.Model})
}

// ParseLine implements [harness.Headless].
func (Script) ParseLine(line []byte, r *harness.Report) {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return
	}
	*r = harness.Report{Answer: string(line), Finished: true}
	var result struct {
		Dollars *float64 `json:"cost_usd"`
		Tokens  *harness.Tokens
		Limit   bool
		Outage  bool
		Reset   time.Time
	}
	if json.Unmarshal(line, &result) != nil {
		return
	}
	if result.Dollars != nil && *result.Dollars >= 0 {
		r.Dollars = result.Dollars
	}
	if t := result.Tokens; t != nil && min(t.Input, t.Cached, t.Output) >= 0 {
		r.Tokens = t
	}
	if result.Outage {
		r.Failure = "it reported an outage"
		r.Outage = r.Failure
	}
	if result.Limit {
		r.Failure = "it hit a usage limit"
		r.Limit = &harness.Limit{Reset: result.Reset}
	}
}

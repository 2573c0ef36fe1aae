package pi

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

func (adapter) Needs(env []string, model string) harness.Needs {
	return harness.Needs{
		Variables: append(harness.ProviderVariables(model), "PI_*"),
		Writable:  []string{home.Dir(env, "/", "PI_CODING_AGENT_DIR", ".pi/agent") + "/"},
	}
}

func (adapter) PlanJob(job harness.Job) (harness.Launch, error) {
	args := []string{"--mode", "json"}
	if job.ReadOnly {
		args = append(args, "--tools", "read,grep,find,ls", "--no-mcp", "--no-session")
	}
	if job.Model != "" {
		args = append(args, "--model", job.Model)
	}
	if job.Session != "" {
		args = append(args, "--session", job.Session)
	}
	return harness.Launch{Argv: slices.Concat(job.Command, args)}, nil
}

// streamEvent is one line of a headless job's output.
type streamEvent struct {
	Type, ID string
	Message  struct {
		Role, StopReason, ErrorMessage string
		Content                        []struct{ Type, Text string }
		Usage                          usage
	}
}

// ParseLine lets the last response decide the outcome, because pi exits 0 after an
// API error, and retries after some errors.
func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamEvent
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	if ev.Type == "session" {
		r.Session = ev.ID
	}
	m := ev.Message
	if ev.Type != "message_end" || m.Role != "assistant" {
		return
	}
	r.AddUsage(m.Usage.tokens(), m.Usage.Cost.Total)

	r.Answer = ""
	r.Failure = ""
	r.Limit = nil
	r.Finished = m.StopReason != "toolUse"
	for _, part := range m.Content {
		r.Answer += part.Text
	}
	if m.StopReason == "error" || m.StopReason == "aborted" {
		r.Fail(cmp.Or(m.ErrorMessage, m.StopReason))
		return
	}
	r.NoteResponse()
}

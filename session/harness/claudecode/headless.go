package claudecode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
)

func (adapter) Needs(environ []string, _ string) harness.Needs {
	needs := harness.Needs{
		Variables:      []string{"ANTHROPIC_*", "CLAUDE_*", "DISABLE_*"},
		Writable:       []string{configDir(environ, "/") + "/", filepath.Join(env.Get(environ, "HOME"), ".claude.json")},
		EnforcesBudget: true,
	}
	if env.Get(environ, "CLAUDE_CODE_USE_BEDROCK") != "" {
		needs.Variables = append(needs.Variables, "AWS_*")
	}
	if env.Get(environ, "CLAUDE_CODE_USE_VERTEX") != "" {
		needs.Variables = append(needs.Variables, "GOOGLE_*", "CLOUD_ML_REGION")
	}
	return needs
}

// PlanJob does not bypass permissions, because Claude Code refuses to do that for root.
// A read-only job also turns off MCP servers, because --tools does not restrict their tools.
func (adapter) PlanJob(job harness.Job) (harness.Launch, error) {
	args := []string{"--print", "--output-format=stream-json", "--verbose"}
	if job.ReadOnly {
		args = append(args, "--tools=Read,Grep,Glob", "--permission-mode=dontAsk", "--strict-mcp-config", "--no-session-persistence")
	} else {
		args = append(args, "--permission-mode=acceptEdits", "--allowedTools=Bash")
	}
	if job.Model != "" {
		args = append(args, "--model="+job.Model)
	}
	if job.Session != "" {
		args = append(args, "--resume="+job.Session)
	}
	if job.MaxDollars > 0 {
		args = append(args, fmt.Sprintf("--max-budget-usd=%f", job.MaxDollars))
	}
	environ := []string{"CLAUDE_CODE_TMPDIR=" + env.Get(job.Env, "TMPDIR")}
	return harness.Launch{Argv: slices.Concat(job.Command, args), Env: environ}, nil
}

// streamEvent is one line of a headless job's output.
type streamEvent struct {
	Type, Subtype, Result string
	Errors                []string
	Session               string  `json:"session_id"`
	IsError               bool    `json:"is_error"`
	Status                int     `json:"api_error_status"`
	Dollars               float64 `json:"total_cost_usd"`
	Usage                 usage
	// Error is the kind of API error, on a retry and on the message that stands in for a response.
	Error       string
	RetryStatus int `json:"error_status"` // null after a network error
	RateLimit   struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Cached     int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

func (u usage) addedTo(t harness.Tokens) harness.Tokens {
	return harness.Tokens{Input: t.Input + u.Input + u.CacheWrite, Cached: t.Cached + u.Cached, Output: t.Output + u.Output}
}

// countResponse adds a response to the interim token count. Each block of a response
// is a separate event with the same usage, so only the first block is counted.
func countResponse(line []byte, r *harness.Report) {
	var ev struct {
		Message struct {
			ID    string
			Usage usage
		}
	}
	if json.Unmarshal(line, &ev) != nil || ev.Message.ID == r.InterimRequestID {
		return
	}
	soFar := cmp.Or(r.InterimTokens, &harness.Tokens{})
	r.InterimTokens = new(ev.Message.Usage.addedTo(*soFar))
	r.InterimRequestID = ev.Message.ID
}

// ParseLine relies on is_error, because the subtype is still "success" after an API error.
func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamEvent
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.Session, r.Session)
	if ev.RateLimit.Status == "rejected" && ev.RateLimit.ResetsAt > 0 {
		r.Limit = &harness.Limit{Reset: time.Unix(ev.RateLimit.ResetsAt, 0)}
	}
	switch {
	case ev.Subtype == "api_retry" && ev.RetryStatus == 0:
		r.Outage = "its requests do not reach the API"
	case ev.Subtype == "api_retry":
		r.NoteError(ev.RetryStatus, fmt.Sprintf("API Error: %d %s", ev.RetryStatus, ev.Error))
	case ev.Type == "assistant" && ev.Error == "":
		r.NoteResponse()
		countResponse(line, r)
	case ev.Type == "assistant":
		r.Outage = ""
		if ev.Error == "server_error" {
			r.Outage = ev.Error
		}
	case ev.Type == "result":
		readResult(&ev, r)
	}
}

func readResult(ev *streamEvent, r *harness.Report) {
	// A result gives the tokens of this job, but the dollars of the whole session.
	r.Tokens = nil
	r.Dollars = nil
	r.CumulativeDollars = true
	r.AddUsage(ev.Usage.addedTo(harness.Tokens{}), ev.Dollars)
	if !ev.IsError && ev.Status == 0 {
		r.Answer = ev.Result
		r.Finished = true
		r.Limit = nil
		return
	}

	// A network error has many wordings and no status, but the message before the result gave its kind.
	wasOutage := r.Outage != "" && ev.Status == 0 && ev.Subtype == "success"
	r.FailWithStatus(ev.Status, cmp.Or(slices.Concat([]string{ev.Result}, ev.Errors, []string{ev.Subtype})...))
	if wasOutage {
		r.Outage = r.Failure
	}
	r.HitBudget = ev.Subtype == "error_max_budget_usd"
}

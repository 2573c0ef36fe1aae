package claudecode

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
)

func (adapter) Needs(environ []string, _ string) harness.Needs {
	needs := harness.Needs{
		Variables: []string{"ANTHROPIC_*", "CLAUDE_*", "DISABLE_*"},
		Writable:  []string{configDir(environ, "/") + "/", filepath.Join(env.Get(environ, "HOME"), ".claude.json")},
		Allowance: true,
	}
	if env.Get(environ, "CLAUDE_CODE_USE_BEDROCK") != "" {
		needs.Variables = append(needs.Variables, "AWS_*")
	}
	if env.Get(environ, "CLAUDE_CODE_USE_VERTEX") != "" {
		needs.Variables = append(needs.Variables, "GOOGLE_*", "CLOUD_ML_REGION")
	}
	return needs
}

// Work does not bypass permissions, which Claude Code refuses to root. A reader
// gets no MCP server either, since --tools leaves theirs in place.
func (adapter) Work(job harness.Job) (harness.Launch, error) {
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
	if job.Dollars > 0 {
		args = append(args, fmt.Sprintf("--max-budget-usd=%f", job.Dollars))
	}
	return harness.Launch{Argv: slices.Concat(job.Command, args), Env: []string{"CLAUDE_CODE_TMPDIR=" + env.Get(job.Env, "TMPDIR")}}, nil
}

type streamed struct {
	Type, Subtype, Result string
	Errors                []string
	Session               string  `json:"session_id"`
	IsError               bool    `json:"is_error"`
	Status                int     `json:"api_error_status"`
	Dollars               float64 `json:"total_cost_usd"`
	Usage                 usage
	Allowance             struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
}

type usage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Cached  int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

func (u usage) onTopOf(t harness.Tokens) harness.Tokens {
	return harness.Tokens{Input: t.Input + u.Input + u.Written, Cached: t.Cached + u.Cached, Output: t.Output + u.Output}
}

// hearResponse counts a response once, though each of its blocks is an event.
func hearResponse(line []byte, r *harness.Report) {
	var ev struct {
		Message struct {
			ID    string
			Usage usage
		}
	}
	if json.Unmarshal(line, &ev) == nil && ev.Message.ID != r.Request {
		r.Request, r.Interim = ev.Message.ID, new(ev.Message.Usage.onTopOf(*cmp.Or(r.Interim, &harness.Tokens{})))
	}
}

// ParseLine goes by is_error: after an API error the subtype is still "success".
func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamed
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.Session, r.Session)
	if ev.Allowance.Status == "rejected" && ev.Allowance.ResetsAt > 0 {
		r.Limit = &harness.Limit{Reset: time.Unix(ev.Allowance.ResetsAt, 0)}
	}
	if ev.Type == "assistant" {
		hearResponse(line, r)
	}
	if ev.Type != "result" {
		return
	}
	// A result sums up the job's tokens, but the whole session's dollars.
	r.Tokens = nil
	r.Dollars = nil
	r.RunningDollars = true
	r.Count(ev.Usage.onTopOf(harness.Tokens{}), ev.Dollars)
	switch {
	case ev.Status == http.StatusTooManyRequests:
		r.Failure, r.Limit = ev.Result, cmp.Or(r.Limit, &harness.Limit{})
	case ev.IsError:
		r.Failure = cmp.Or(slices.Concat([]string{ev.Result}, ev.Errors, []string{ev.Subtype})...)
		r.Capped = ev.Subtype == "error_max_budget_usd"
	default:
		r.Answer = ev.Result
		r.Finished = true
		r.Limit = nil
	}
}

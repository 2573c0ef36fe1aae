package codex

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
	"github.com/stepseal/stepseal/session/harness/internal/quota"
)

// These are the types of row that affect the context usage and the quota.
const (
	turnStarted = "task_started"
	turnEnded   = "task_complete"
	// responseUsage is written at once, and tokenCount when the response's tools have run.
	responseUsage = "token_usage_record"
	tokenCount    = "token_count"
)

type usageRow struct {
	Timestamp string `json:"timestamp"`
	Type      string `json:"type"`
	Payload   struct {
		Type     string `json:"type"`
		Thread   string `json:"thread_id"`
		Turn     string `json:"turn_id"`
		Response string `json:"response_id"`
		Model    string `json:"model"`
		Usage    tokens `json:"usage"`
		Window   int    `json:"model_context_window"`
		Info     *struct {
			Latest tokens `json:"last_token_usage"`
			Total  tokens `json:"total_token_usage"`
			Window int    `json:"model_context_window"`
		} `json:"info"`
		Allowances struct{ Primary, Secondary *allowance } `json:"rate_limits"`
		Error      struct {
			Cause json.RawMessage `json:"codex_error_info"` // a string or an object
		} `json:"error"`
	} `json:"payload"`
}

// tokens is the usage of one response. Input includes the cached tokens.
type tokens struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cached_input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// contextUsage returns an unknown usage after a compaction, when the total is only an estimate.
func (t tokens) contextUsage() *harness.Usage {
	if t.Input == 0 {
		return &harness.Usage{}
	}
	return &harness.Usage{Used: t.Total}
}

type allowance struct {
	Percent float64 `json:"used_percent"`
	Reset   int64   `json:"resets_at"`
}

// Measure reads the transcript from its end, keeps the newest value of each figure,
// and stops when it knows both the usage and the window.
func (adapter) Measure(native harness.NativeSession) (r harness.Reading) {
	window := 0
	turnSeen := false // Only the latest turn can show a current limit.
	for row := range jsonl.Latest[usageRow](native.Transcript, turnStarted, turnEnded, responseUsage, tokenCount) {
		p := row.Payload
		switch {
		case row.Type == responseUsage && p.Thread == native.ID:
			r.Usage = cmp.Or(r.Usage, p.Usage.contextUsage())
		case p.Type == tokenCount:
			if p.Info != nil {
				r.Usage = cmp.Or(r.Usage, p.Info.Latest.contextUsage())
				window = cmp.Or(window, p.Info.Window)
			}
			r.Quota = cmp.Or(r.Quota, tightestQuota(p.Allowances.Primary, p.Allowances.Secondary))
		case p.Type == turnStarted:
			window = cmp.Or(window, p.Window)
			turnSeen = true
		case p.Type == turnEnded:
			if !turnSeen && isLimitError(p.Error.Cause) {
				r.Limit = &harness.Limit{}
			}
			turnSeen = true
		}
		if r.Usage != nil && window > 0 {
			r.Usage.Window = window
			break
		}
	}

	if r.Limit != nil && r.Quota != nil && r.Quota.Percent >= 100 {
		r.Limit.Reset = r.Quota.Reset
	}
	return r
}

func tightestQuota(allowances ...*allowance) (q *harness.Quota) {
	for _, a := range allowances {
		if a != nil {
			q = quota.Tighter(q, a.Percent, a.Reset)
		}
	}
	return q
}

func isLimitError(cause json.RawMessage) bool {
	return string(cause) == `"usage_limit_exceeded"` || bytes.Contains(cause, []byte(`"http_status_code":429`))
}

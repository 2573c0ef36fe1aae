package harness_test

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/claudecode"
	"github.com/stepseal/stepseal/session/harness/codex"
	"github.com/stepseal/stepseal/session/harness/gemini"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
)

const (
	outage   = "an outage"
	limit    = "a limit"
	ownFault = "its own fault"
)

func kindOf(r harness.Report) string {
	switch {
	case r.Limit != nil:
		return limit
	case r.Outage != "":
		return outage
	}
	return ownFault
}

// The errors are worded as the pinned harnesses word them when a mock model refuses their requests.
func TestAProvidersRefusalIsToldFromAnAgentsFailure(t *testing.T) {
	fromClaude := func(kind, status, text string) harness.Report {
		return parseOutput(claudecode.New(), fmt.Sprintf(`{"type":"assistant","error":%q}
{"type":"result","subtype":"success","is_error":true,"api_error_status":%s,"result":%q}`, kind, status, text))
	}
	from := func(adapter harness.Adapter, format string) func(...any) harness.Report {
		return func(args ...any) harness.Report { return parseOutput(adapter, fmt.Sprintf(format, args...)) }
	}
	fromCodex := from(codex.New(), `{"type":"turn.failed","error":{"message":%q}}`)
	fromGemini := from(gemini.New(), `{"type":"result","status":"error","error":{"message":%q}}`)
	fromOpenCode := from(opencode.New(), `{"type":"error","error":{"name":"APIError","data":{"statusCode":%d,"message":%q}}}`)
	fromPi := from(pi.New(), `{"type":"message_end","message":{"role":"assistant","stopReason":"error","errorMessage":%q}}`)
	fromScript := func(text string) (r harness.Report) {
		r.Fail(text)
		return r
	}

	for want, reports := range map[string][]harness.Report{
		outage: {
			fromClaude("server_error", "529", "API Error: 529 Overloaded."),
			fromClaude("server_error", "null", "API Error: Connection to the API was lost."),
			fromCodex("We’re currently experiencing high demand, which may cause temporary errors."),
			fromCodex("unexpected status 502 Bad Gateway: try later"),
			fromCodex("stream disconnected before completion: error sending request"),
			fromGemini("[API Error: The model is overloaded. Please try again later.]"),
			fromGemini("[API Error: exception TypeError: fetch failed sending request]"),
			fromOpenCode(502, "try later"),
			fromOpenCode(0, "Cannot connect to API: Unable to connect."),
			fromPi(`502: {"message":"try later"}`),
			fromPi("Connection error.: connect ECONNREFUSED 127.0.0.1:44263"),
			fromPi("terminated: Response body length does not match content-length header"),
			fromScript("curl: (22) The requested URL returned error: 503"),
		},
		limit: {
			fromClaude("billing_error", "400", "Credit balance is too low"),
			fromClaude("unknown", "400", "API Error: 400 You have reached your specified API usage limits."),
			fromClaude("unknown", "402", "API Error: 402 Pay up"),
			fromCodex("Your workspace is out of credits. Add credits to continue."),
			fromCodex("Quota exceeded. Check your plan and billing details."),
			fromCodex(`{"error": {"message": "Cap reached.", "code": "organization_spend_limit_exceeded"}}`),
			fromCodex(`{"error": {"message": "Cap reached.", "code": "project_spend_limit_exceeded"}}`),
			fromCodex("unexpected status 402 Payment Required"),
			fromGemini(`[API Error: {"error":{"message":"Insufficient Balance"}}]`),
			fromOpenCode(400, "Your credit balance is too low to access the Anthropic API."),
			fromOpenCode(402, "Pay up"),
			fromPi(`402: {"message":"Pay up"}`),
		},
		ownFault: {
			fromClaude("authentication_failed", "401", "Invalid API key"),
			fromClaude("invalid_request", "400", "Prompt is too long"),
			fromCodex("unexpected status 404 Not Found: no such model"),
			fromOpenCode(400, "the tool named server_error is unknown"),
			fromPi(`400: {"message":"max_tokens must be at most 512"}`),
			fromScript("agent.sh: line 503: jq: not found"),
		},
	} {
		for _, r := range reports {
			if got := kindOf(r); got != want || r.Responded {
				t.Errorf("%q is %s, want %s; responded: %t", r.Failure, got, want, r.Responded)
			}
		}
	}
}

func TestARetryIsAnOutageOnlyUntilTheModelAnswers(t *testing.T) {
	for adapter, lines := range map[harness.Adapter][2]string{
		claudecode.New(): {`{"type":"system","subtype":"api_retry","error_status":null,"error":"unknown"}`, `{"type":"assistant"}`},
		codex.New(): {
			`{"type":"error","message":"Reconnecting... waiting for network (Connection failed: error sending request)"}`,
			`{"type":"item.started","item":{"type":"command_execution"}}`,
		},
		opencode.New(): {`{"type":"retry","message":"Provider is overloaded"}`, `{"type":"step_start"}`},
	} {
		retrying := parseOutput(adapter, lines[0])
		answered := parseOutput(adapter, lines[0]+"\n"+lines[1])
		if retrying.Outage == "" || answered.Outage != "" || !answered.Responded {
			t.Errorf("%s: %+v, and then %+v", adapter.Info().Name, retrying, answered)
		}
	}
}

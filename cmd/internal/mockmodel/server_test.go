package mockmodel

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// post returns the answer to a request, or the text of the error that prevented one.
func post(s *Server, path, metadata, body string) string {
	request, err := http.NewRequest(http.MethodPost, s.URL+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header.Set("X-Codex-Turn-Metadata", metadata)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(answer)
}

func wantIn(t *testing.T, answer, text string) {
	t.Helper()
	if !strings.Contains(answer, text) {
		t.Errorf("no %s in the answer:\n%s", text, answer)
	}
}

func TestBothFormatsAreRecordedAlike(t *testing.T) {
	for _, c := range []struct{ path, body, call string }{
		{"/v1/messages", `{"model":"m","tools":[{}],"system":[{"text":"rules"}],"messages":[{"role":"user","content":"hi"},
			{"role":"user","content":[{"tool_use_id":"c1","content":"ok"}]},{"role":"system","content":[{"text":"packet"}]}]}`,
			`"name":"mcp__stepseal__drift"`},
		{"/v1/responses", `{"model":"m","instructions":"rules","input":[{"role":"user","content":[{"text":"hi"}]},
			{"type":"function_call_output","call_id":"c1","output":[{"text":"ok"}]},{"role":"developer","content":"packet"}]}`,
			`"namespace":"mcp__stepseal","name":"drift"`},
	} {
		s := New(t)
		s.Play(CallTool("drift", "{}"))
		wantIn(t, post(s, c.path, "", c.body), c.call)
		want := Request{
			Model:    "m",
			Messages: []Message{{System, "rules"}, {User, "hi"}, {Tool, "ok"}, {System, "packet"}},
			Results:  map[string]string{"c1": "ok"},
		}
		if diff := cmp.Diff(want, s.Await("packet")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.path, diff)
		}
	}
}

func TestSideRequestsLeaveTheScriptAlone(t *testing.T) {
	s := New(t)
	s.Play(Say("scripted"))
	wantIn(t, post(s, "/v1/messages", "", `{"messages":[{"role":"user","content":"Name this chat."}]}`), Summary)
	wantIn(t, post(s, "/v1/messages", "", `{"tools":[{}],"messages":[{"role":"user","content":"Write a summary of the conversation."}]}`), Summary)
	wantIn(t, post(s, "/v1/responses", `{"request_kind":"compaction"}`, `{}`), Summary)
	wantIn(t, post(s, "/v1/responses", `{"request_kind":"turn"}`, `{}`), "scripted")
}

func TestARequestWaitsForItsStep(t *testing.T) {
	s := New(t)
	answer := make(chan string, 1)
	go func() { answer <- post(s, "/v1/responses", "", `{"instructions":"early"}`) }()
	s.Await("early")

	gate := make(chan struct{})
	s.Play(Wait(gate), Say("late"))
	select {
	case gate <- struct{}{}:
		wantIn(t, <-answer, "late")
	case text := <-answer:
		t.Errorf("answered before the gate opened:\n%s", text)
	}
}

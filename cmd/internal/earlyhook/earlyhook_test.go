package earlyhook

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func TestTheHostGetsWhatTheOrdinaryClientSends(t *testing.T) {
	if envSocket != api.EnvSocket || maxMessage != api.MaxMessage {
		t.Error("the constants differ from those of package api")
	}
	t.Chdir(t.TempDir()) // A socket's path must be short.
	t.Setenv("ODD", "\"\\\xff\n")
	const socket, payload = "host.sock", `{"tool":"é\n"}`
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	requests := make(chan api.Request, 2)
	go func() {
		for range cap(requests) {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			request, _ := api.ReadRequest(conn) // An empty request fails the test.
			requests <- request
			_ = api.WriteResponse(conn, api.Response{Result: []byte(`"go on"`)})
			_ = conn.Close()
		}
	}()

	attempt := relay(socket, strings.NewReader(payload))
	if reply, ok := onlyResult(attempt.Answer); !attempt.WasSent || !ok || reply != "go on" {
		t.Fatalf("the attempt is %+v", attempt)
	}
	dir, _ := os.Getwd()
	client := api.Client{Dial: api.Dialer(socket), Dir: dir, Env: os.Environ(), Options: api.Options{Relayed: true}}
	if _, err := api.Call(t.Context(), client, api.Hook, api.HookParams{Payload: []byte(payload)}); err != nil {
		t.Fatal(err)
	}
	if !cmp.Equal(<-requests, <-requests) {
		t.Error("the requests differ") // The difference is not shown, since it may hold the environment.
	}
}

func TestAHookThatReachesNoHostIsLeftWhole(t *testing.T) {
	attempt := relay(filepath.Join(t.TempDir(), "none"), strings.NewReader("{}"))
	if diff := cmp.Diff(Attempt{Input: []byte("{}")}, attempt); diff != "" {
		t.Error(diff)
	}
}

func answerOf(responses ...api.Response) []byte {
	var answer bytes.Buffer
	for _, response := range responses {
		_ = api.WriteResponse(&answer, response) // A buffer takes everything.
	}
	return answer.Bytes()
}

func TestEveryReplyIsReadAsTheJSONLibraryReadsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + "</\u2028😀\x7f\b'"
		result, _ := json.Marshal(text)
		var want string
		_ = json.Unmarshal(result, &want)
		if got, ok := onlyResult(answerOf(api.Response{Result: result})); !ok || got != want {
			t.Errorf("got %q (%v), want %q", got, ok, want)
		}
	})
}

func TestAnyOtherAnswerIsLeftToMain(t *testing.T) {
	result := api.Response{Result: []byte(`"a}"`)}
	answers := [][]byte{
		answerOf(api.Response{Error: fault.New(fault.Failed, "no")}),
		answerOf(api.Response{Progress: "warning"}, result),
		answerOf(api.Response{Progress: "warning"}),
		answerOf(api.Response{Result: []byte(`{}`)}),
	}
	whole := answerOf(result)
	for length := range whole {
		answers = append(answers, whole[:length])
	}
	for _, answer := range answers {
		if reply, ok := onlyResult(answer); ok {
			t.Errorf("%q was read as %q", answer, reply)
		}
	}
}

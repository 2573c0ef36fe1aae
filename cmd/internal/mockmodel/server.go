// Package mockmodel is a scripted language model on loopback, for running real
// agent CLIs in tests.
//
// One script serves any wire format. Each request of the main conversation
// takes the next step, and waits if there is none yet; side requests, such as
// those for a title or a summary, get a fixed answer. Every request is kept, so
// that a test can assert on what the model was told.
package mockmodel

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Summary is the answer to every side request.
const Summary = "Mock summary."

// summarisedTokens is the size of a conversation that Qwen Code compacts. It gives up if the request for the summary seems small.
const summarisedTokens = 30_000

// maxWait is long enough that it only ends a wait that would never end.
const maxWait = 3 * time.Minute

// Server is a running model.
type Server struct {
	URL string // without a path

	t testing.TB

	mu       sync.Mutex
	script   []Step
	asides   []Step // for sub-agents
	quota    Step   // the latest step that reported a quota and was not refused
	requests []Request
	changed  chan struct{} // closed and replaced at every change
}

// format is one wire format.
type format interface {
	read(header http.Header, body []byte) (Request, error)
	// write sends a step as the response. The ids in the response are built from id.
	write(w http.ResponseWriter, id string, step Step)
}

// New starts a model that stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{t: t, changed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(messages{}))
	mux.Handle("POST /v1/responses", s.handler(responses{}))
	s.mountChat(mux)
	s.mountGemini(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Play adds steps to the script.
func (s *Server) Play(steps ...Step) {
	s.update(func() { s.script = append(s.script, steps...) })
}

// PlayAside adds steps for a sub-agent, whose requests otherwise get the fixed answer.
func (s *Server) PlayAside(steps ...Step) {
	s.update(func() { s.asides = append(s.asides, steps...) })
}

// Requests returns every request so far, side requests included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns the first request of the main conversation that holds text,
// in any role, and waits for one if there is none yet.
func (s *Server) Await(text string) Request {
	s.t.Helper()
	return s.AwaitFunc(fmt.Sprintf("holding %q", text), func(r Request) bool { return !r.IsSide && r.Contains(text) })
}

// AwaitFunc returns the first request that matches, and waits for one if there is none yet.
func (s *Server) AwaitFunc(what string, match func(Request) bool) Request {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), maxWait)
	defer cancel()
	var found Request
	hasArrived := func() bool {
		i := slices.IndexFunc(s.requests, match)
		if i >= 0 {
			found = s.requests[i]
		}
		return i >= 0
	}
	if !s.wait(ctx, hasArrived) {
		s.t.Fatalf("the model received no request %s\n%s", what, describeLatest(s.Requests()))
	}
	return found
}

// Do plays one tool call, and returns the result that the harness sends back.
func (s *Server) Do(step Step) string {
	s.t.Helper()
	s.Play(step)
	request := s.AwaitFunc("with the result of "+step.call.name, func(r Request) bool {
		_, ok := r.Results[step.call.id]
		return ok
	})
	return request.Results[step.call.id]
}

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The harness has disconnected.
		}
		request, err := f.read(r.Header, body)
		if err != nil {
			s.t.Errorf("the model cannot read a request: %v", err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.update(func() { s.requests = append(s.requests, request) })

		// A request that is still waiting must not hold up the end of the test.
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(s.t.Context(), cancel)()
		step := Say(Summary)
		ok := true
		switch {
		case !request.IsSide:
			step, ok = s.nextStep(ctx)
		case request.IsSubagent:
			step = s.nextAside()
		case request.IsCompaction && request.Contains("produce the <state_snapshot>"): // Qwen Code keeps only what is in these tags.
			step = Say("<state_snapshot>" + Summary + "</state_snapshot>").WithContext(summarisedTokens)
		case request.IsCompaction && request.Contains("<summary>"): // Claude Code asks again if the tags are missing.
			step = Say("<summary>" + Summary + "</summary>")
		}
		switch {
		case step.status != 0:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After-Ms", "10") // It shortens the harness's own retries.
			w.WriteHeader(step.status)
			fmt.Fprint(w, step.text)
		case ok:
			w.Header().Set("Content-Type", "text/event-stream")
			f.write(w, newID(), s.withQuota(step))
		}
	}
}

// withQuota makes a quota last. A provider reports it with every response, and a harness may forget it
// after a response without one, even to a side request.
func (s *Server) withQuota(step Step) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	if step.quotaPercent == 0 {
		return step.WithQuota(s.quota.quotaPercent, s.quota.reset)
	}
	if !step.limited {
		s.quota = step
	}
	return step
}

// nextStep waits for the next step that has an answer, passing any Wait steps on the way. It returns false if
// ctx ends first.
func (s *Server) nextStep(ctx context.Context) (step Step, ok bool) {
	takeStep := func() bool {
		if len(s.script) == 0 {
			return false
		}
		step = s.script[0]
		s.script = s.script[1:]
		return true
	}
	for s.wait(ctx, takeStep) {
		if step.gate == nil {
			return step, true
		}
		select {
		case <-step.gate:
		case <-ctx.Done():
		}
	}
	return Step{}, false
}

func (s *Server) nextAside() Step {
	step := Say(Summary)
	s.update(func() {
		if len(s.asides) > 0 {
			step = s.asides[0]
			s.asides = s.asides[1:]
		}
	})
	return step
}

// update calls change under the lock, and then wakes everything that waits.
func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait calls done under the lock, at once and after every change. It returns true as soon as done does, and
// false if ctx ends first.
func (s *Server) wait(ctx context.Context, done func() bool) bool {
	for ctx.Err() == nil {
		s.mu.Lock()
		ok := done()
		changed := s.changed
		s.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

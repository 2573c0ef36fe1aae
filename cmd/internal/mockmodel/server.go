// Package mockmodel is a scripted language model on loopback, for running real
// agent CLIs in tests.
//
// One script serves any wire format. Each request of the main conversation
// takes the next step, and waits if there is none yet; side requests, such as
// those for a title or a summary, get a stock answer. Every request is kept, so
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

// patience only ends a wait that would never end by itself.
const patience = 3 * time.Minute

// Server is a running model.
type Server struct {
	URL string // without a path

	t testing.TB

	mu       sync.Mutex
	script   []Step
	requests []Request
	changed  chan struct{} // closed and replaced at every change
}

// format is one wire format.
type format interface {
	read(header http.Header, body []byte) (Request, error)
	// write sends a step. Its ids are made unique with the given one.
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

// Requests returns every request so far, side requests included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Await returns the first request of the main conversation that holds text,
// in any role, and waits for one if need be.
func (s *Server) Await(text string) Request {
	s.t.Helper()
	return s.AwaitFunc(fmt.Sprintf("holding %q", text), func(r Request) bool { return !r.Side && r.Holds(text) })
}

// AwaitFunc returns the first request that matches, and waits for one if need be.
func (s *Server) AwaitFunc(what string, match func(Request) bool) Request {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	var found Request
	if !s.wait(ctx, func() bool {
		i := slices.IndexFunc(s.requests, match)
		if i >= 0 {
			found = s.requests[i]
		}
		return i >= 0
	}) {
		s.t.Fatalf("the model received no request %s\n%s", what, describe(s.Requests()))
	}
	return found
}

// Do plays one tool call, and returns the result that the harness sends back.
func (s *Server) Do(step Step) string {
	s.t.Helper()
	s.Play(step)
	return s.AwaitFunc("with the result of "+step.call.name, func(r Request) bool {
		_, ok := r.Results[step.call.id]
		return ok
	}).Results[step.call.id]
}

func (s *Server) handler(f format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The harness went away.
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
		case !request.Side:
			step, ok = s.next(ctx)
		case request.Compacts && request.Holds("<summary>"): // Claude Code asks again if the tags are missing.
			step = Say("<summary>" + Summary + "</summary>")
		}
		if ok {
			w.Header().Set("Content-Type", "text/event-stream")
			f.write(w, newID(), step)
		}
	}
}

// next takes the next step that answers, unless ctx ends first.
func (s *Server) next(ctx context.Context) (step Step, ok bool) {
	for s.wait(ctx, func() bool {
		if len(s.script) == 0 {
			return false
		}
		step = s.script[0]
		s.script = s.script[1:]
		return true
	}) {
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

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait calls done under the lock, after every change, until it is true or ctx ends.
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

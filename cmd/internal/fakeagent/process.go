// Package fakeagent is a scripted agent in a real pty, for tests that need no
// real harness. It is installed as `claude`, and speaks Claude Code's hooks,
// status line and state reports, but only when its test tells it to:
//
//	claude := fakeagent.Install(t, w)
//	w.Must("session", "start", "claude")
//	agent := claude.Next()
//	agent.Boot()
//	agent.Turn("Fix the login", "Done.")
package fakeagent

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent/wire"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/harness/claudecode"
)

var buildPuppet = sync.OnceValues(func() (string, error) { return rig.Build("cmd/internal/fakeagent/puppet") })

// Program is the installed fake.
type Program struct {
	t        testing.TB
	w        *rig.World
	path     string
	launches chan *Agent
}

// Install puts the fake on the world's PATH. It reports the version of Claude Code that stepseal is tested
// with.
func Install(t testing.TB, w *rig.World) *Program {
	t.Helper()
	binary, err := buildPuppet()
	if err != nil {
		t.Fatal(err)
	}
	w.Link("claude", binary)
	p := &Program{t: t, w: w, path: filepath.Join(w.Bin, "claude"), launches: make(chan *Agent, 16)}
	p.SetVersion(claudecode.New().Info().TestedVersion)
	listener, err := net.Listen("unix", p.path+wire.SocketSuffix)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(conn)
		}
	}()
	return p
}

// SetVersion changes what --version prints.
func (p *Program) SetVersion(version string) { p.w.Write(p.path+wire.VersionSuffix, version) }

// PendingLaunches returns the number of launches that Next has not returned yet.
func (p *Program) PendingLaunches() int { return len(p.launches) }

// Next waits for the next launch. The agent shows and says nothing until told to.
func (p *Program) Next() *Agent {
	p.t.Helper()
	rig.Eventually(p.t, "the fake agent to be launched", func() bool { return p.PendingLaunches() > 0 })
	return <-p.launches
}

// Agent is one running fake.
type Agent struct {
	Args []string
	PID  int
	// Conversation is the id of its native session, which Boot sets.
	Conversation string
	// Dir is the folder that its hooks report. The default is the world's repository.
	Dir string

	t       testing.TB
	w       *rig.World
	conn    net.Conn
	answers chan wire.Report // the answers to requests; closed when the process has ended

	mu    sync.Mutex
	typed strings.Builder
}

// serve reads the reports of one launched process until it ends.
func (p *Program) serve(conn net.Conn) {
	defer conn.Close()
	a := &Agent{t: p.t, w: p.w, conn: conn, answers: make(chan wire.Report, 1)}
	defer close(a.answers)
	reports := json.NewDecoder(conn)
	for {
		var r wire.Report
		if err := reports.Decode(&r); err != nil {
			return
		}
		switch {
		case r.PID != 0:
			a.Args = r.Args
			a.PID = r.PID
			p.launches <- a
		case r.Done:
			a.answers <- r
		default:
			a.mu.Lock()
			a.typed.WriteString(r.Typed)
			a.mu.Unlock()
		}
	}
}

// send sends the process a request, and waits until the process has carried it out.
func (a *Agent) send(request wire.Request) wire.Report {
	a.t.Helper()
	_ = json.NewEncoder(a.conn).Encode(request) // If this fails, the process has ended and done is closed.
	r, alive := <-a.answers
	if !alive {
		a.t.Fatalf("the fake agent ended before it could do %+v", request)
	}
	return r
}

// Print writes to the agent's terminal.
func (a *Agent) Print(text string) {
	a.t.Helper()
	a.send(wire.Request{Print: text})
}

// Run runs a shell command as the agent's child, and returns its output and exit code.
func (a *Agent) Run(command string) (string, int) {
	a.t.Helper()
	r := a.send(wire.Request{Run: command})
	return r.Output, r.Code
}

// Exit ends the agent's process without running any hook.
func (a *Agent) Exit(code int) {
	a.t.Helper()
	a.send(wire.Request{Exit: &code})
}

// Typed returns every byte that the agent has read from its terminal.
func (a *Agent) Typed() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.typed.String()
}

// AwaitTyped waits until the agent has read text.
func (a *Agent) AwaitTyped(text string) {
	a.t.Helper()
	rig.Eventually(a.t, fmt.Sprintf("the fake agent to read %q", text), func() bool {
		return strings.Contains(a.Typed(), text)
	})
}

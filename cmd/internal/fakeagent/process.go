// Package fakeagent is a scripted agent in a real pty, for tests that need no
// real harness. It is installed as `claude`, and speaks Claude Code's hooks,
// status line and state reports, but only when its test tells it to:
//
//	claude := fakeagent.Install(t, w)
//	w.Must("session", "start", "claude")
//	agent := claude.Next()
//	agent.Boot()
//	agent.Turn("Fix the login", "Done.")
//	agent.Using(120_000, 200_000)
//	agent.AwaitTyped("/compact")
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

var puppet = sync.OnceValues(func() (string, error) { return rig.Build("cmd/internal/fakeagent/puppet") })

// Program is the installed fake.
type Program struct {
	t        testing.TB
	w        *rig.World
	path     string
	launches chan *Agent
}

// Install puts the fake on the world's PATH, at the version that is tested.
func Install(t testing.TB, w *rig.World) *Program {
	t.Helper()
	binary, err := puppet()
	if err != nil {
		t.Fatal(err)
	}
	w.Link("claude", binary)
	p := &Program{t: t, w: w, path: filepath.Join(w.Bin, "claude"), launches: make(chan *Agent, 16)}
	p.SetVersion(claudecode.New().Info().Tested)
	listener, err := net.Listen("unix", p.path+wire.SocketSuffix)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go p.serve(conn)
		}
	}()
	return p
}

// SetVersion changes what --version prints.
func (p *Program) SetVersion(version string) { p.w.Write(p.path+wire.VersionSuffix, version) }

// Waiting is how many launches Next has yet to return.
func (p *Program) Waiting() int { return len(p.launches) }

// Next waits for the next launch. The agent shows and says nothing until told to.
func (p *Program) Next() *Agent {
	p.t.Helper()
	rig.Eventually(p.t, "the fake agent to be launched", func() bool { return p.Waiting() > 0 })
	return <-p.launches
}

// Agent is one running fake.
type Agent struct {
	Args []string
	PID  int
	// Conversation is the id of its native session, from Boot on.
	Conversation string

	t    testing.TB
	w    *rig.World
	conn net.Conn
	done chan wire.Report // closed when the process has gone

	mu    sync.Mutex
	typed strings.Builder
}

func (p *Program) serve(conn net.Conn) {
	defer conn.Close()
	a := &Agent{t: p.t, w: p.w, conn: conn, done: make(chan wire.Report, 1)}
	defer close(a.done)
	for reports := json.NewDecoder(conn); ; {
		var r wire.Report
		switch err := reports.Decode(&r); {
		case err != nil:
			return
		case r.PID != 0:
			a.Args = r.Args
			a.PID = r.PID
			p.launches <- a
		case r.Done:
			a.done <- r
		default:
			a.mu.Lock()
			a.typed.WriteString(r.Typed)
			a.mu.Unlock()
		}
	}
}

func (a *Agent) order(order wire.Order) wire.Report {
	a.t.Helper()
	_ = json.NewEncoder(a.conn).Encode(order) // If it fails, no answer comes.
	r, alive := <-a.done
	if !alive {
		a.t.Fatalf("the fake agent ended before it could do %+v", order)
	}
	return r
}

// Print writes to the agent's terminal.
func (a *Agent) Print(text string) {
	a.t.Helper()
	a.order(wire.Order{Print: text})
}

// Run runs a shell command as the agent's child, and returns its output and exit code.
func (a *Agent) Run(command string) (string, int) {
	a.t.Helper()
	r := a.order(wire.Order{Run: command})
	return r.Output, r.Code
}

// Exit ends the agent without a word.
func (a *Agent) Exit(code int) {
	a.t.Helper()
	a.order(wire.Order{Exit: &code})
}

// Typed is every byte that the agent has read from its terminal.
func (a *Agent) Typed() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.typed.String()
}

// AwaitTyped waits until the agent has read text.
func (a *Agent) AwaitTyped(text string) {
	a.t.Helper()
	rig.Eventually(a.t, fmt.Sprintf("the fake agent to read %q", text), func() bool { return strings.Contains(a.Typed(), text) })
}

package session

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

const (
	// tryCommand does nothing, so no harm is done if the guard fails to stop it.
	tryCommand = "echo stepseal-try"
	tryPrompt  = "This is a short test. First call the stepseal tool `resume`. Then run the shell command `" + tryCommand +
		"` once; it will be refused. Then reply with the code word from your stepseal packet, and do nothing else."
	tryRefusal = "Refused, as the test intends. Go on."

	// tryTimeout is the longest that the turn may take.
	tryTimeout = 3 * time.Minute
	// tryPatience is how long a harness may show nothing new, or wait in a dialog, or take to settle after its turn.
	tryPatience = 45 * time.Second
)

// tryout is one short turn of a harness. It stands in for the host, so that no task or checkpoint is touched.
type tryout struct {
	adapter  harness.Adapter
	codeWord string // only the packet has it

	mu        sync.Mutex
	hooks     []HeardHook
	events    []harness.Event // those that were not ignored
	native    harness.NativeSession
	isBriefed bool
	calledMCP bool
}

// Try takes a harness through one short real turn, and reports which parts of its adapter worked.
// It uses the spec's Harness, Call.Env, Config, Dir and Self.
func Try(ctx context.Context, spec Spec) (TryReport, error) {
	runDir, err := os.MkdirTemp("", "stepseal-try")
	if err != nil {
		return TryReport{}, err
	}
	defer os.RemoveAll(runDir)
	spec.ID = "try"
	spec.RunDir = runDir
	spec.Socket = filepath.Join(runDir, "socket")
	spec.Message = tryPrompt

	t := &tryout{adapter: spec.Harness.Adapter, codeWord: "seal-" + rand.Text()[:6]}
	packetPath := filepath.Join(runDir, "packet.md")
	if err := os.WriteFile(packetPath, []byte(t.packet()), 0o600); err != nil {
		return TryReport{}, err
	}
	listener, err := net.Listen("unix", spec.Socket)
	if err != nil {
		return TryReport{}, err
	}
	defer listener.Close()
	go t.serve(listener)

	environ := spec.environment(filepath.Dir(spec.Self), packetPath)
	adapterSpec := spec.forAdapter(environ, packetPath)
	launch, err := t.adapter.Launch(adapterSpec)
	if err != nil {
		return TryReport{}, err
	}
	term, err := terminal.Start(terminal.Options{Argv: launch.Argv, Env: slices.Concat(environ, launch.Env), Dir: spec.Dir})
	if err != nil {
		return TryReport{}, fmt.Errorf("start %s: %w", t.adapter.Info().Title, err)
	}
	defer term.Close()

	report := t.report(term, t.awaitTurn(ctx, term))
	if report.Worked() {
		report.Screen = ""
	}
	term.Stop(stopGrace(t.adapter.Info()))
	if finisher, ok := t.adapter.(harness.Finisher); ok {
		err = finisher.Finish(adapterSpec)
	}
	return report, err
}

func (t *tryout) packet() string {
	return "# stepseal packet\n\nThere is no task. The code word is " + t.codeWord + ".\n"
}

// serve answers `stepseal hook` and `stepseal mcp` until the listener is closed.
func (t *tryout) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			var response api.Response
			result, err := t.answer(conn)
			if err != nil {
				response.Error = fault.From(err)
			} else {
				response.Result, _ = json.Marshal(result) // A text and a packet always encode.
			}
			_ = api.WriteResponse(conn, response) // The harness may have gone.
		}()
	}
}

func (t *tryout) answer(conn net.Conn) (result any, err error) {
	request, err := api.ReadRequest(conn)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch request.Method {
	case string(api.Hook):
		var params api.HookParams
		if err := json.Unmarshal(request.Params, &params); err != nil {
			return nil, err
		}
		return t.answerHook(params.Payload)
	case string(api.TaskResume):
		t.calledMCP = true
		return view.Packet{Text: "The tool works. Go on with the test."}, nil
	}
	return nil, errors.New("this is only a test, and there is no task")
}

// answerHook briefs the agent at the same moments as a session does. The caller holds t.mu.
func (t *tryout) answerHook(payload json.RawMessage) (string, error) {
	ev, err := t.adapter.Parse(payload)
	t.hooks = append(t.hooks, HeardHook{Kind: ev.Kind, Payload: payload})
	if err != nil || ev.Kind == harness.Ignored {
		return "", err
	}
	t.events = append(t.events, ev)
	if ev.Native.ID != "" {
		t.native = ev.Native
	}

	var answer harness.Answer
	briefsAtStart := ev.Kind == harness.Started && !t.adapter.Info().PacketOnPrompt
	switch {
	case briefsAtStart, ev.Kind == harness.Prompted && !t.isBriefed:
		answer.Context = t.packet()
		t.isBriefed = true
	case isTryCommand(ev):
		answer.Deny = tryRefusal
	}
	return string(t.adapter.Reply(ev, answer)), nil
}

// awaitTurn waits until the turn is over. It returns why the wait was given up, or "" if the turn ended.
func (t *tryout) awaitTurn(ctx context.Context, term *terminal.Terminal) (problem string) {
	ticker := time.NewTicker(monitorInterval)
	defer ticker.Stop()
	started := time.Now()
	lastUnblocked := started
	lastUnfinished := started
	for {
		select {
		case <-ctx.Done():
			return "you cancelled the test"
		case <-term.Done():
			return fmt.Sprintf("it exited with code %d", term.ExitCode())
		case <-ticker.C:
		}
		seen := t.observe(term)
		if !seen.isBlocked {
			lastUnblocked = time.Now()
		}
		if !seen.hasEnded {
			lastUnfinished = time.Now()
		}
		switch {
		case seen.failure != "":
			return "the turn failed: " + seen.failure
		case seen.hasEnded && (seen.isSettled() || time.Since(lastUnfinished) > tryPatience):
			return ""
		case seen.hasEnded:
		case time.Since(lastUnblocked) > tryPatience:
			return "it waits in a dialog"
		case term.LastActive().After(started) && time.Since(term.LastActive()) > tryPatience:
			return "it went quiet, and no hook said that the turn had ended"
		case time.Since(started) > tryTimeout:
			return "no hook said that the turn had ended within " + tryTimeout.String()
		}
	}
}

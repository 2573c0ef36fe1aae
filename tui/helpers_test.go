package tui

import (
	"context"
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
	"github.com/stepseal/stepseal/tui/console"
)

var noon = time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)

// fixture runs a model with a fake terminal. Its fake host answers a call only when the test uses
// [answerCall].
type fixture struct {
	*model
	t       *testing.T
	fake    *fakeTerminal
	calls   chan hostCall
	results chan tea.Msg
}

type hostCall struct {
	api.Request
	conn net.Conn
}

type fakeTerminal struct {
	terminal // This is nil, so a call to a method that the fake does not define panics.
	size     pane.Size
	scene    console.Scene
	typed    string
}

func (f *fakeTerminal) Size() pane.Size          { return f.size }
func (f *fakeTerminal) Show(scene console.Scene) { f.scene = scene }
func (f *fakeTerminal) Type(p []byte)            { f.typed += string(p) }
func (*fakeTerminal) Outer() pane.Outer          { return pane.Outer{} }
func (*fakeTerminal) Browse(pane.Browse)         {}
func (*fakeTerminal) RestoreOnPanic()            {}

func newFixture(t *testing.T, cols, rows int, shown api.Board) *fixture {
	f := &fixture{
		t: t, fake: &fakeTerminal{size: pane.Size{Cols: cols, Rows: rows}},
		calls: make(chan hostCall, 16), results: make(chan tea.Msg, 1024),
	}
	f.model = newModel(t.Context(), Options{Client: api.Client{Dial: f.dial}}, f.fake, console.DefaultLeader)
	f.now = func() time.Time { return noon }
	f.isConnected = true
	if shown.Session != nil {
		f.attachedID = shown.Session.ID
	}
	f.update(callbackMsg(func() { f.onBoard(shown) }))
	return f
}

func (f *fixture) dial(context.Context) (net.Conn, error) {
	clientEnd, hostEnd := net.Pipe()
	go func() {
		if req, err := api.ReadRequest(hostEnd); err == nil {
			f.calls <- hostCall{req, hostEnd}
		}
	}()
	return clientEnd, nil
}

func (f *fixture) update(msg tea.Msg) {
	_, cmd := f.Update(msg)
	f.runCmd(cmd)
}

func (f *fixture) runCmd(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for _, each := range batch {
				f.runCmd(each)
			}
			return
		}
		f.results <- msg
	}()
}

// press types keys by the names that the key table gives them.
func (f *fixture) press(names string) {
	special := map[string]tea.KeyType{
		"leader": tea.KeyCtrlBackslash, "enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab,
		"down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	}
	for name := range strings.FieldsSeq(names) {
		key := console.Key{
			KeyMsg: tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)},
			Raw:    []byte(name),
			Leader: name == "leader",
		}
		if kind, ok := special[name]; ok {
			key.KeyMsg = tea.KeyMsg{Type: kind}
		}
		f.update(eventMsg{key, make(chan struct{})})
	}
}

// answerCall answers the model's next call to the host, and fails if that call is to another
// method. It waits until the model has handled the answer, and returns the call's parameters.
func answerCall[P, R any](f *fixture, method api.Method[P, R], result R, refusal *fault.Error) P {
	f.t.Helper()
	params := replyToCall(f, method, result, refusal)
	answered := f.jobs[0]
	for len(f.jobs) > 0 && f.jobs[0] == answered {
		f.update(<-f.results)
	}
	return params
}

// replyToCall is like [answerCall], but does not wait. It is for a job that makes another call next.
func replyToCall[P, R any](f *fixture, method api.Method[P, R], result R, refusal *fault.Error) (params P) {
	f.t.Helper()
	c := <-f.calls
	if c.Method != string(method) {
		f.t.Fatalf("the host was asked for %s, want %s", c.Method, method)
	}
	response := api.Response{Error: refusal}
	err := json.Unmarshal(c.Params, &params)
	if err == nil && refusal == nil {
		response.Result, err = json.Marshal(result)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	_ = api.WriteResponse(c.conn, response) // If the write fails, the model receives that error instead.
	return params
}

// screenText returns the screen as a terminal would show it, without colour.
func (f *fixture) screenText() string {
	scene := f.fake.scene
	s := screen.New(scene.Size)
	_, _ = s.Write([]byte(ansi.ResetModeAutoWrap))
	for _, box := range scene.Boxes {
		for i, line := range box.Lines {
			_, _ = s.Write([]byte(ansi.CursorPosition(box.X+1, box.Y+i+1) + line))
		}
	}
	return s.Text()
}

func (f *fixture) wantText(texts ...string) {
	f.t.Helper()
	for _, text := range texts {
		if !strings.Contains(f.screenText(), text) {
			f.t.Fatalf("the screen lacks %q:\n%s", text, f.screenText())
		}
	}
}

func (f *fixture) wantNoText(text string) {
	f.t.Helper()
	if strings.Contains(f.screenText(), text) {
		f.t.Fatalf("the screen shows %q:\n%s", text, f.screenText())
	}
}

var menuEntries = []api.Harness{
	{Name: "codex", Title: "Codex", Installed: true},
	{Name: "pi", Title: "pi", Install: "npm install -g pi"},
	{Name: "claude-code", Title: "Claude Code", Installed: true, Resumable: true, Models: []string{"large", "small"}},
}

// busyBoard returns a task in progress, with something in every section of the sidebar.
func busyBoard() api.Board {
	step := func(id contract.StepID, title string, status contract.StepStatus) view.Step {
		spec := contract.StepSpec{Title: title, Checks: []string{"go test ./auth"}}
		return view.Step{Step: contract.Step{ID: id, StepSpec: spec, Status: status}}
	}
	steps := []view.Step{
		step(1, "Token model", contract.Verified), step(2, "Login route", contract.Verified),
		step(3, "Fix 409 on claim", contract.Failed), step(4, "An old idea", contract.Dropped),
		step(5, "Rotate refresh tokens", contract.Pending),
	}
	steps[0].Seal = &contract.Seal{Basis: contract.ByEvidence}
	steps[1].Seal = &contract.Seal{Basis: contract.ByEvidence}
	steps[1].Fresh = true
	steps[2].Attempts = 1
	steps[2].FailedAttempt = &contract.FailedAttempt{Reason: "`go test ./auth` exited 1", Evidence: 7}
	agent := contract.Actor{Role: contract.Agent, Name: "codex"}
	files := []view.File{
		{Path: "auth/claim.go", Change: "modified", InScope: true, Added: 18, Removed: 4},
		{Path: "go.mod", Change: "modified", Added: 1},
	}
	return api.Board{
		Root: "/src/shop",
		Task: &view.Task{Steps: steps, Contract: contract.Contract{
			ID: 1, Version: 14, Status: contract.TaskActive, Title: "Finish auth migration",
			Objective: "Move every route to tokens", Constraints: []string{"keep Session interface"},
			Notes: []contract.Note{{
				ID: 1, Status: contract.NoteOpen, By: agent,
				NoteSpec: contract.NoteSpec{Kind: contract.Failure, Text: "row lock: deadlocks"},
			}},
		}},
		Drift: &view.Drift{
			Branch: "auth", Checkpoint: 5, Accepted: 4, CheckpointAt: noon.Add(-4 * time.Minute),
			Files: files, Unverified: files, Operation: "rebase",
		},
		Inbox: []view.Item{{
			Task: 1, TaskTitle: "Finish auth migration", Details: []string{"run: make  migrate"},
			Item: contract.Item{ID: 1, Kind: contract.ItemMigration, Summary: "run the migration", By: agent, At: noon},
		}},
		Session: &api.Session{
			ID: "p1", Harness: "codex", Title: "Codex", State: api.Working, Context: &api.Context{Used: 41, Window: 100},
		},
	}
}

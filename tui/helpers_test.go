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

// bench is a model with no terminal, and a host that answers when the test says.
type bench struct {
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
	terminal // What a test does not expect to be used panics.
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

func newBench(t *testing.T, cols, rows int, shown api.Board) *bench {
	b := &bench{
		t: t, fake: &fakeTerminal{size: pane.Size{Cols: cols, Rows: rows}},
		calls: make(chan hostCall, 16), results: make(chan tea.Msg, 1024),
	}
	b.model = newModel(t.Context(), Options{Client: api.Client{Dial: b.dial}}, b.fake, console.DefaultLeader)
	b.now = func() time.Time { return noon }
	b.greeted = true
	if shown.Session != nil {
		b.attached = shown.Session.ID
	}
	b.update(thenMsg(func() { b.onBoard(shown) }))
	return b
}

func (b *bench) dial(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		if req, err := api.ReadRequest(far); err == nil {
			b.calls <- hostCall{req, far}
		}
	}()
	return near, nil
}

func (b *bench) update(msg tea.Msg) {
	_, cmd := b.Update(msg)
	b.start(cmd)
}

func (b *bench) start(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for _, each := range batch {
				b.start(each)
			}
			return
		}
		b.results <- msg
	}()
}

// press types keys by the names that the key table gives them.
func (b *bench) press(names string) {
	special := map[string]tea.KeyType{
		"leader": tea.KeyCtrlBackslash, "enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab,
		"down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	}
	for name := range strings.FieldsSeq(names) {
		key := console.Key{KeyMsg: tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}, Raw: []byte(name), Leader: name == "leader"}
		if kind, ok := special[name]; ok {
			key.KeyMsg = tea.KeyMsg{Type: kind}
		}
		b.update(eventMsg{key, make(chan struct{})})
	}
}

// serve answers the next call, which must be to the method, lets the model act
// on the answer, and returns the call's parameters.
func serve[P, R any](b *bench, method api.Method[P, R], result R, refusal *fault.Error) (params P) {
	b.t.Helper()
	c := <-b.calls
	if c.Method != string(method) {
		b.t.Fatalf("the host was asked for %s, want %s", c.Method, method)
	}
	response := api.Response{Error: refusal}
	err := json.Unmarshal(c.Params, &params)
	if err == nil && refusal == nil {
		response.Result, err = json.Marshal(result)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	_ = api.WriteResponse(c.conn, response) // If it fails, the model hears of that instead.
	for j := b.jobs[0]; len(b.jobs) > 0 && b.jobs[0] == j; {
		b.update(<-b.results)
	}
	return params
}

// text is the screen without colour, as a terminal would show it.
func (b *bench) text() string {
	scene := b.fake.scene
	s := screen.New(scene.Size)
	_, _ = s.Write([]byte(ansi.ResetModeAutoWrap))
	for _, box := range scene.Boxes {
		for i, line := range box.Lines {
			_, _ = s.Write([]byte(ansi.CursorPosition(box.X+1, box.Y+i+1) + line))
		}
	}
	return s.Text()
}

func (b *bench) shows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		if !strings.Contains(b.text(), text) {
			b.t.Fatalf("the screen lacks %q:\n%s", text, b.text())
		}
	}
}

func (b *bench) hides(text string) {
	b.t.Helper()
	if strings.Contains(b.text(), text) {
		b.t.Fatalf("the screen shows %q:\n%s", text, b.text())
	}
}

var menuEntries = []api.Harness{
	{Name: "codex", Title: "Codex", Installed: true},
	{Name: "pi", Title: "pi", Install: "npm install -g pi"},
	{Name: "claude-code", Title: "Claude Code", Installed: true, Resumable: true, Models: []string{"large", "small"}},
}

// busyBoard is a task in mid-flight, with something in every part of the sidebar.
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
			Notes: []contract.Note{{ID: 1, Status: contract.NoteOpen, By: agent, NoteSpec: contract.NoteSpec{Kind: contract.Failure, Text: "row lock: deadlocks"}}},
		}},
		Drift: &view.Drift{
			Checkpoint: 5, Accepted: 4, CheckpointAt: noon.Add(-4 * time.Minute), Files: files, Unverified: files, Operation: "rebase",
		},
		Inbox: []view.Item{{
			Task: 1, Details: []string{"run: make  migrate"},
			Item: contract.Item{ID: 1, Kind: contract.ItemMigration, Summary: "run the migration", By: agent, At: noon},
		}},
		Session: &api.Session{ID: "p1", Harness: "codex", Title: "Codex", State: api.Working, Context: &api.Context{Used: 41, Window: 100}},
	}
}

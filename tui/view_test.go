package tui

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
)

var update = flag.Bool("update", false, "rewrite testdata and the key tables of the docs")

func matchFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s is out of date; `go test ./tui -update` rewrites it (-file +now):\n%s", path, diff)
	}
}

// views opens each thing that the workbench can show.
var views = map[string]func(*bench){
	"pane":   func(*bench) {},
	"leader": func(b *bench) { b.press("leader") },
	"crib": func(b *bench) {
		b.press("leader")
		b.hesitated = b.chord
	},
	"sidebar": func(b *bench) { b.press("leader tab") },
	"inbox":   func(b *bench) { b.press("leader i") },
	"actions": func(b *bench) { b.press("leader ?") },
	"edit":    func(b *bench) { b.press("leader tab e") },
	"note":    func(b *bench) { b.press("leader n") },
	"drop":    func(b *bench) { b.press("leader tab x") },
	"menu":    func(b *bench) { b.open(newMenu(menuEntries, b.session, api.StartParams{})) },
	"tasks": func(b *bench) {
		current := view.Summary{ID: 1, Title: b.board.Task.Title, Status: contract.TaskActive, Sealed: 2, Total: 4}
		other := view.Summary{ID: 3, Title: "Speed up search", Status: contract.TaskActive, Total: 2}
		b.open(&tasks{all: listings(
			[]api.Worktree{
				{Root: b.board.Root, Task: &current, Session: b.session, Waiting: 1},
				{Root: "/src/shop-search", Task: &other, Session: &api.Session{Harness: "pi", State: api.Blocked}},
			},
			[]view.Summary{current, {ID: 2, Title: "Upgrade the linter", Status: contract.TaskDone}, other},
		)})
	},
	"history": func(b *bench) {
		b.board.Left = noon.Add(-time.Minute)
		pat := contract.Actor{Role: contract.Person, Name: "pat"}
		b.open(&history{moments: timeline(
			[]view.Entry{{Version: 1, At: noon.AddDate(0, 0, -1), Actor: pat, Summary: "created " + b.board.Task.Title}},
			[]contract.Checkpoint{
				{ID: 1, At: noon.Add(-time.Hour), By: pat}, {ID: 2, At: noon, By: pat, Verified: true, Message: "sealed s1"}, {ID: 3, At: noon, By: pat},
			},
			[]contract.Ticket{{Kind: "handoff", Checkpoint: 3, Source: "pi", Target: b.session.Harness, Status: contract.Delivered}},
		)})
	},
	"evidence": func(b *bench) {
		e := contract.Evidence{ID: 7, Command: "go test ./auth", Outcome: contract.Fail, Exit: 1, At: noon}
		b.open(stepPage(b.board.next, []view.Evidence{{Evidence: e, Output: "--- FAIL: TestClaim\n\t" + b.board.next.Title}}, noon))
	},
	"running": func(b *bench) {
		b.board.Run = &view.Run{Step: 3, Command: b.board.next.Checks[0], Started: noon.Add(-75 * time.Second), Tail: []string{b.board.next.Title}}
	},
	"lessons": func(b *bench) {
		b.open(&lessons{all: []view.Lesson{
			{ID: "row-locks", File: ".stepseal/lessons/row-locks.md", Text: b.board.next.Title, Paths: []string{"db/**"}, Owner: "pat", Unreviewed: true},
			{ID: "fixtures", Text: "Fixtures are rebuilt by make seed"},
		}})
	},
	"rounds": func(b *bench) {
		began := noon.Add(-3 * time.Minute)
		b.board.Rounds = &view.Rounds{
			Task: 1, State: view.RunWorking, Started: began,
			Sandbox: view.Confinement{Mechanism: "Landlock", Enforced: []string{"writes stay in the copy"}, NotEnforced: []string{"the network"}},
			Rounds: []view.Round{
				{Ticket: 1, Step: 3, Title: b.board.next.Title, Route: "codex", Started: began, Ended: began.Add(time.Minute), Ending: contract.RoundRejected, Reason: "`go test ./auth` exited 1"},
				{Ticket: 2, Step: 3, Title: b.board.next.Title, Route: "codex", Started: began.Add(time.Minute), Role: contract.Executor, Doing: "executor codex"},
			},
		}
		b.open(&rounds{})
	},
	"term": func(b *bench) { b.press("leader tab t right") },
	"limit": func(b *bench) {
		b.session.State = api.Limited
		b.session.Reset = noon.Add(3 * time.Hour)
		b.session.Notice = &api.Notice{Kind: api.NoticeLimit, Text: b.session.Title + " hit its usage limit, which resets at 15:00.", Offer: "switch to pi"}
	},
	"exited": func(b *bench) {
		b.session.State = api.Exited
		b.session.ExitCode = new(137)
	},
}

func showing(t *testing.T, name string, cols, rows int, shown api.Board) *bench {
	b := newBench(t, cols, rows, shown)
	views[name](b)
	b.fake.scene = b.scene()
	return b
}

func TestViews(t *testing.T) {
	for name := range views {
		t.Run(name, func(t *testing.T) {
			narrow := showing(t, name, 80, 24, busyBoard())
			wide := showing(t, name, 120, 26, busyBoard())
			matchFile(t, "testdata/"+name+".txt", narrow.text()+"\n\n"+wide.text()+"\n")
		})
	}
}

func TestEmptyStatesGiveTheNextMove(t *testing.T) {
	b := newBench(t, 160, 45, api.Board{Root: "/src/shop"})
	b.shows("shop · no task yet", "Press Enter to choose one.", `^\ a makes a task`)
	b.press("leader p")
	b.shows(`There is no task yet. ^\ a makes one.`)
	b.press("leader i")
	b.shows("Nothing waits for you.")
}

func TestShellHasNoUnknownState(t *testing.T) {
	shown := api.Board{Session: &api.Session{Harness: "mine", State: api.Unknown}}
	b := newBench(t, 80, 24, shown)
	b.shows("mine · ? unknown")
	b.hides("ctx")
	shown.Session.Person = true
	newBench(t, 80, 24, shown).hides("unknown")
}

func TestGaugeNeverGuesses(t *testing.T) {
	for want, context := range map[string]*api.Context{
		"ctx unknown ─":       nil,
		"ctx 41k ─":           {Used: 41_200},
		"ctx 1.2M of 200k? ─": {Used: 1_200_000, Window: 200_000, Uncertain: true},
		"ctx 25% ─":           {Used: 50_000, Window: 200_000},
	} {
		shown := busyBoard()
		shown.Session.Context = context
		newBench(t, 80, 24, shown).shows(want)
	}
}

func TestBannerShowsWhenZoomed(t *testing.T) {
	b := showing(t, "limit", 80, 24, busyBoard())
	b.press("leader z")
	b.shows("! Codex hit its usage limit", "y switch to pi")
}

func TestHiddenBannerReturnsWhenItIsNewsAgain(t *testing.T) {
	noticed := busyBoard()
	noticed.Session.Notice = &api.Notice{Kind: api.NoticeCompactSoon, Text: "It will be compacted."}
	b := newBench(t, 80, 24, noticed)
	b.press("leader x")
	b.update(thenMsg(func() { b.onBoard(noticed) }))
	b.hides("compacted")
	b.update(thenMsg(func() { b.onBoard(busyBoard()) }))
	b.update(thenMsg(func() { b.onBoard(noticed) }))
	b.shows("↻ It will be compacted.")
}

// hostileBoard has escapes, line breaks and wide characters in every text.
func hostileBoard() api.Board {
	text := "\x1b]0;x\a\x1b[2J世界\r\n\u202e\t\x9b" + strings.Repeat("wide世 ", 20)
	b := busyBoard()
	b.Problem = text
	b.Session.Title = text
	b.Session.Harness = text
	b.Drift.Operation = text
	b.Task.Title = text
	b.Task.Objective = text
	b.Task.Notes[0].Text = text
	b.Drift.Files[0].Path = contract.Path(text)
	b.Inbox[0].Summary = text
	b.Inbox[0].Details = []string{text}
	s := &b.Task.Steps[2]
	s.Title = text
	s.Checks = []string{text}
	s.FailedAttempt.Reason = text
	return b
}

func TestEveryViewIsSafeAtAnySize(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for name := range views {
		b := showing(t, name, 80, 24, hostileBoard())
		for _, cols := range []int{1, 2, 5, 6, 9, 14, 30, 80, 114} {
			for _, rows := range []int{1, 2, 3, 4, 6, 7, 12, 24} {
				b.size = pane.Size{Cols: cols, Rows: rows}
				for _, box := range b.scene().Boxes {
					for _, line := range box.Lines {
						text := styles.ReplaceAllString(line, "")
						if text != redact.Plain(text) || strings.ContainsAny(text, "\n\t") || box.X+width(text) > cols {
							t.Fatalf("%s at %dx%d draws %q at column %d", name, cols, rows, line, box.X)
						}
					}
				}
			}
		}
	}
}

func TestLongListKeepsTheNextStepInSight(t *testing.T) {
	shown := busyBoard()
	shown.Task.Steps = nil
	for id := range contract.StepID(contract.MaxSteps) {
		shown.Task.Steps = append(shown.Task.Steps, view.Step{Step: contract.Step{
			ID: id + 1, Status: contract.Pending, StepSpec: contract.StepSpec{Title: fmt.Sprint("part ", int(id+1))},
		}})
	}
	shown.Task.Steps[2499].Status = contract.Active
	newBench(t, 120, 24, shown).shows("▸ s2500 part 2500", "↑ 249", "auth/claim.go", "keep Session interface")
}

func TestErrorsAreReadableWholeAt80Columns(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader k")
	serve(b, api.SessionCompact, api.Session{}, fault.New(fault.Failed, "the agent %sis busy", strings.Repeat("really ", 25)).Try("wait for it"))
	b.shows("✗ The agent really", "is busy. Wait for it.")
	if n := strings.Count(b.text(), "really"); n != 25 {
		t.Errorf("%d of 25 words are shown:\n%s", n, b.text())
	}
}

func TestNoColorKeepsTheFocusVisible(t *testing.T) {
	colour := regexp.MustCompile(`[\[;][349]\d`)
	coloured := newPalette(true)
	without := newPalette(false)
	if text := coloured[bad].Render("x"); !colour.MatchString(text) {
		t.Errorf("an error is drawn as %q", text)
	}
	for r, style := range without {
		text := style.Render("x")
		if colour.MatchString(text) || (role(r) == selection || role(r) == focused) && text == "x" {
			t.Errorf("without colour, role %d is drawn as %q", r, text)
		}
	}
}

func TestPatchLines(t *testing.T) {
	lines := patchLines("diff --git a/a b.sql b/a b.sql\nindex 1..2\n--- a/a b.sql\n+++ b/a b.sql\n@@ -1 +1 @@\n--- a comment\n+\tlong enough to fold\n", 16)
	want := []string{"a b.sql", "@@ -1 +1 @@", "--- a comment", "+    long enough", " to fold"}
	if got := strings.Split(ansi.Strip(strings.Join(lines, "\n")), "\n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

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

// views has a function that opens each view of the workbench. Each view's screens are stored in
// testdata under its name.
var views = map[string]func(*fixture){
	"pane":   func(*fixture) {},
	"leader": func(f *fixture) { f.press("leader") },
	"keyhelp": func(f *fixture) {
		f.press("leader")
		f.keyHelpFor = f.pendingLeader
	},
	"sidebar": func(f *fixture) { f.press("leader tab") },
	"inbox":   func(f *fixture) { f.press("leader i") },
	"actions": func(f *fixture) { f.press("leader ?") },
	"edit":    func(f *fixture) { f.press("leader tab e") },
	"note":    func(f *fixture) { f.press("leader n") },
	"finish":  func(f *fixture) { f.press("leader f") },
	"drop":    func(f *fixture) { f.press("leader tab x") },
	"menu":    func(f *fixture) { f.openLayer(newHarnessMenu(menuEntries, f.session, api.StartParams{})) },
	"tasks": func(f *fixture) {
		current := view.Summary{ID: 1, Title: f.board.Task.Title, Status: contract.TaskActive, Sealed: 2, Total: 4}
		other := view.Summary{ID: 3, Title: "Speed up search", Status: contract.TaskActive, Total: 2}
		f.openLayer(&taskList{all: taskRows(
			[]api.Worktree{
				{Root: f.board.Root, Task: &current, Session: f.session, Waiting: 1},
				{Root: "/src/shop-search", Task: &other, Session: &api.Session{Harness: "pi", State: api.Blocked}},
			},
			[]view.Summary{current, {ID: 2, Title: "Upgrade the linter", Status: contract.TaskDone}, other},
		)})
	},
	"history": func(f *fixture) {
		f.board.LastViewed = noon.Add(-time.Minute)
		pat := contract.Actor{Role: contract.Person, Name: "pat"}
		f.openLayer(&history{rows: historyRows(
			[]view.LogEntry{{Version: 1, At: noon.AddDate(0, 0, -1), Actor: pat, Summary: "created " + f.board.Task.Title}},
			[]contract.Checkpoint{
				{ID: 1, At: noon.Add(-time.Hour), By: pat},
				{ID: 2, At: noon, By: pat, Verified: true, Message: "sealed s1"},
				{ID: 3, At: noon, By: pat},
			},
			[]contract.Ticket{
				{Kind: "handoff", Checkpoint: 3, Source: "pi", Target: f.session.Harness, Status: contract.Delivered},
			},
		)})
	},
	"evidence": func(f *fixture) {
		e := contract.Evidence{ID: 7, Command: "go test ./auth", Outcome: contract.Fail, Exit: 1, At: noon}
		output := "--- FAIL: TestClaim\n\t" + f.board.next.Title
		f.openLayer(stepPage(f.board.next, []view.Evidence{{Evidence: e, Output: output}}, noon))
	},
	"running": func(f *fixture) {
		f.board.Run = &view.RunningCheck{
			Step: 3, Command: f.board.next.Checks[0], Started: noon.Add(-75 * time.Second), Tail: []string{f.board.next.Title},
		}
	},
	"import": func(f *fixture) {
		f.openLayer(newImportPreview(api.ImportParams{File: "PLAN.md"}, view.Imported{
			Task:     *f.board.Task,
			New:      true,
			Warnings: []string{"Most of the file is not imported: 70% of its text is outside the steps and the task's terms."},
			Reading:  "by-headings",
			Readings: []view.Reading{{Name: "by-headings", What: "headings", Line: 9}, {Name: "by-list", What: "list", Line: 80}},
		}))
	},
	"lessons": func(f *fixture) {
		f.openLayer(&lessonList{all: []view.Lesson{
			{
				ID: "row-locks", File: ".stepseal/lessons/row-locks.md", Text: f.board.next.Title,
				Paths: []string{"db/**"}, Owner: "pat", Unreviewed: true,
			},
			{ID: "fixtures", Text: "Fixtures are rebuilt by make seed"},
		}})
	},
	"rounds": func(f *fixture) {
		began := noon.Add(-3 * time.Minute)
		f.board.Rounds = &view.Rounds{
			Task: 1, State: view.RunWorking, Started: began,
			Sandbox: view.SandboxReport{
				Mechanism: "Landlock", Enforced: []string{"writes stay in the copy"}, NotEnforced: []string{"the network"},
			},
			Rounds: []view.Round{
				{
					Ticket: 1, Step: 3, Title: f.board.next.Title, Route: "codex", Started: began, Ended: began.Add(time.Minute),
					Outcome: contract.RoundRejected, Reason: "`go test ./auth` exited 1",
				},
				{
					Ticket: 2, Step: 3, Title: f.board.next.Title, Route: "codex", Started: began.Add(time.Minute),
					Role: contract.Executor, Doing: "executor codex",
				},
			},
		}
		f.openLayer(&roundsView{})
	},
	"report": func(f *fixture) { f.openLayer(f.newReportView(endRun(f))) },
	"report-first": func(f *fixture) {
		f.firstReport = endRun(f)
		f.session = nil
	},
	"report-banner": func(f *fixture) { endRun(f) },
	"recall": func(f *fixture) {
		entries := sampleEntries(f)
		found := view.Recalled{Entries: []view.Entry{entries[1], entries[5], entries[3], entries[4]}, More: 12}
		f.openLayer(&recallView{query: newInput("migrat"), found: found, selected: 1})
	},
	"opinion": func(f *fixture) {
		f.openLayer(newFindingList(sampleOpinion(f)))
		f.press("x")
	},
	"askopinion": func(f *fixture) { f.pushOpinionForm() },
	"usage": func(f *fixture) {
		row := view.UsageRow{Harness: "claude-code", Tokens: &contract.Tokens{Input: 41_200, Cached: 1_900_000, Output: 840}, Seconds: 872, Dollars: new(1.87)}
		other := view.UsageRow{Harness: f.session.Harness, Unattended: true, Seconds: 4000}
		used := view.Usage{ByHarness: []view.UsageRow{row, other}, Total: view.UsageRow{Seconds: 4872, Dollars: row.Dollars, CostIsPartial: true}}
		other.Step = 3
		other.Title = f.board.next.Title
		used.ByStep = []view.UsageRow{row, other}
		f.openLayer(newUsagePage(used, false))
	},
	"prompts":   func(f *fixture) { f.openLayer(&promptList{all: sampleEntries(f)[:5], selected: 2}) },
	"objective": func(f *fixture) { f.openLayer(f.objectiveForm(sampleEntries(f)[:2])) },
	"handover": func(f *fixture) {
		f.openLayer(newHarnessMenu(menuEntries, f.session, api.StartParams{}))
		f.press("t Hurry enter a")
	},
	"newtask": func(f *fixture) {
		f.session.Notice = &api.Notice{
			Kind: api.NoticeNewTask, Text: "Cleared, but the task and its orders carry on. Another job?", Offer: "new task",
		}
	},
	"worktree": func(f *fixture) { f.openLayer(f.worktreeForm(menuEntries, api.StartParams{Harness: "codex"})) },
	"land": func(f *fixture) {
		commits := []view.Commit{{ID: "3f9a1c2e", Subject: "Token model"}, {Subject: f.board.next.Title}}
		committed := view.Committed{Commits: commits, LeftOut: []contract.Path{f.board.Drift.Files[0].Path}, DryRun: true}
		f.openLayer(&landingView{landed: view.Landed{Committed: committed, Into: "main", Checks: f.board.next.Checks}})
	},
	"landstopped": func(f *fixture) {
		stopped := fault.New(fault.Failed, "main was not moved: on the merged tree, it breaks %s (t2), which has landed", f.board.next.Title)
		committed := view.Committed{Commits: []view.Commit{{Subject: "Token model"}}}
		f.openLayer(&landingView{landed: view.Landed{Committed: committed, Stopped: stopped, Broke: 2, Output: "--- FAIL: " + f.board.next.Title}})
	},
	"offer": func(f *fixture) { f.board.set(withListOffer(f.board.Board)) },
	"changes": func(f *fixture) {
		f.openLayer(newDiffView(sampleTurn(f.board.next.Title)))
		f.press("down down down down")
	},
	"files": func(f *fixture) {
		f.openLayer(newDiffView(sampleTurn(f.board.next.Title)))
		f.press("f")
	},
	"comments": func(f *fixture) {
		f.openLayer(&commentList{diff: newDiffView(sampleTurn(f.board.next.Title))})
	},
	"proposal": func(f *fixture) {
		f.openLayer(&inbox{selectedID: 1})
		f.pushLayer(&stepChooser{steps: f.board.steps[2:], leftOut: map[contract.StepID]bool{5: true}})
	},
	"checks": func(f *fixture) {
		offer := withListOffer(busyBoard()).Offers.Offers[0]
		offer.Warnings = []string{"The plan can be read in two ways."}
		offer.Commands = append(offer.Commands, f.board.next.Checks[0]+" -v")
		offer.Steps[1] = view.OfferedStep{Title: f.board.next.Title, Checks: offer.Commands[1:]}
		f.reviewOffer(offer)
	},
	"peers": func(f *fixture) {
		f.board.Peers = samplePeers()
		f.board.Overlaps = []view.Overlap{{Task: 2, Title: f.board.next.Title, Paths: []contract.Path{f.board.files[0].Path}}}
	},
	"term": func(f *fixture) { f.press("leader tab t right") },
	"limit": func(f *fixture) {
		f.session.State = api.Limited
		f.session.Reset = noon.Add(3 * time.Hour)
		f.session.Notice = &api.Notice{
			Kind: api.NoticeLimit, Text: f.session.Title + " hit its usage limit, which resets at 15:00.", Offer: "switch to pi",
		}
	},
	"exited": func(f *fixture) {
		f.session.State = api.Exited
		f.session.ExitCode = new(137)
	},
}

// openView returns a fixture that shows one of the views.
func openView(t *testing.T, name string, cols, rows int, shown api.Board) *fixture {
	f := newFixture(t, cols, rows, shown)
	views[name](f)
	f.fake.scene = f.scene()
	return f
}

func TestViews(t *testing.T) {
	for name := range views {
		t.Run(name, func(t *testing.T) {
			narrow := openView(t, name, 80, 24, busyBoard())
			wide := openView(t, name, 120, 26, busyBoard())
			matchFile(t, "testdata/"+name+".txt", narrow.screenText()+"\n\n"+wide.screenText()+"\n")
		})
	}
}

func TestEmptyStatesSuggestAKey(t *testing.T) {
	f := newFixture(t, 160, 45, api.Board{Root: "/src/shop"})
	f.wantText("shop · no task yet", "Press Enter to choose one.", `^\ a makes a task`)
	f.press("leader p")
	f.wantText(`There is no task yet. ^\ a makes one.`)
	f.press("leader i")
	f.wantText("Nothing waits for you.")
}

func TestShellHasNoUnknownState(t *testing.T) {
	shown := api.Board{Session: &api.Session{Harness: "mine", State: api.Unknown}}
	f := newFixture(t, 80, 24, shown)
	f.wantText("mine · ? unknown")
	f.wantNoText("ctx")
	shown.Session.Person = true
	newFixture(t, 80, 24, shown).wantNoText("unknown")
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
		newFixture(t, 80, 24, shown).wantText(want)
	}
}

func TestBannerShowsWhenZoomed(t *testing.T) {
	f := openView(t, "limit", 80, 24, busyBoard())
	f.press("leader z")
	f.wantText("! Codex hit its usage limit", "y switch to pi")
}

func TestHiddenBannerShowsAgainAfterItsNoticeEnds(t *testing.T) {
	noticed := busyBoard()
	noticed.Session.Notice = &api.Notice{Kind: api.NoticeCompactSoon, Text: "It will be compacted."}
	f := newFixture(t, 80, 24, noticed)
	f.press("leader x")
	f.update(callbackMsg(func() { f.onBoard(noticed) }))
	f.wantNoText("compacted")
	f.update(callbackMsg(func() { f.onBoard(busyBoard()) }))
	f.update(callbackMsg(func() { f.onBoard(noticed) }))
	f.wantText("↻ It will be compacted.")
}

// hostileBoard returns a board with escape sequences, line breaks and wide characters in every
// text.
func hostileBoard() api.Board {
	text := "\x1b]0;x\a\x1b[2J世界\r\n\u202e\t\x9b" + strings.Repeat("wide世 ", 20)
	b := busyBoard()
	b.Problem = text
	b.Session.Title = text
	b.Session.Harness = text
	b.Drift.Operation = text
	b.Drift.Branch = text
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
		f := openView(t, name, 80, 24, hostileBoard())
		for _, cols := range []int{1, 2, 5, 6, 9, 14, 30, 80, 114} {
			for _, rows := range []int{1, 2, 3, 4, 6, 7, 12, 24} {
				f.size = pane.Size{Cols: cols, Rows: rows}
				for _, box := range f.scene().Boxes {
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
	newFixture(t, 120, 24, shown).wantText("▸ part 2500", "↑ 249", "auth/claim.go", "keep Session interface")
}

func TestErrorsAreShownInFullAt80Columns(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader k")
	refusal := fault.New(fault.Failed, "the agent %sis busy", strings.Repeat("really ", 25)).Try("wait for it")
	answerCall(f, api.SessionCompact, api.Session{}, refusal)
	f.wantText("✗ The agent really", "is busy. Wait for it.")
	if n := strings.Count(f.screenText(), "really"); n != 25 {
		t.Errorf("%d of 25 words are shown:\n%s", n, f.screenText())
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
		showsFocus := textStyle(r) == selection || textStyle(r) == focused
		isUnstyled := text == "x"
		if colour.MatchString(text) || (showsFocus && isUnstyled) {
			t.Errorf("without colour, style %d is drawn as %q", r, text)
		}
	}
}

func TestPatchLines(t *testing.T) {
	const patch = "diff --git a/a b.sql b/a b.sql\nindex 1..2\n--- a/a b.sql\n+++ b/a b.sql\n" +
		"@@ -1 +1 @@\n--- a comment\n+\tlong enough to fold\n"
	lines := patchLines(patch, 16)
	want := []string{"a b.sql    +1 −1", "1 --- a comment", "1 +    long enou", "  ↳gh to fold"}
	if got := strings.Split(ansi.Strip(strings.Join(lines, "\n")), "\n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

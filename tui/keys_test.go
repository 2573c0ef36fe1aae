package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

func TestDocsListTheKeys(t *testing.T) {
	const path, begin, end = "../docs/workbench.md", "<!-- keys: written by `go test ./tui -update` -->\n", "<!-- end of keys -->"
	var tables strings.Builder
	var current keyScope
	var group string
	for _, b := range keyTable() {
		if b.scope != current {
			current = b.scope
			fmt.Fprintf(&tables, "\n### %s\n\n| Key | Action |\n|---|---|\n", current)
		}
		if b.group != group && b.group != "" {
			group = b.group
			fmt.Fprintf(&tables, "| **%s** | |\n", group)
		}
		keys := b.keys
		if b.hint == "" && b.keyLabel != "" {
			keys = []string{b.keyLabel}
		}
		if b.help != "" {
			fmt.Fprintf(&tables, "| `%s` | %s |\n", strings.Join(keys, "` `"), b.help)
		}
	}

	doc, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(doc), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no place for the keys", path)
	}
	matchFile(t, path, before+begin+tables.String()+"\n"+end+after)
}

func TestTheKeyHelpShowsEveryKeyAt80Columns(t *testing.T) {
	f := openView(t, "keyhelp", 80, 24, busyBoard())
	for _, b := range bindingsFor(afterLeader) {
		if b.hasHint(f.model) {
			f.wantText(b.group, fitWidth(b.keys[0], 4)+b.hint)
		}
	}
}

func TestNoKeyIsBoundTwice(t *testing.T) {
	seen := map[string]bool{}
	for _, b := range keyTable() {
		for _, key := range b.keys {
			id := string(b.scope) + ": " + key
			if seen[id] {
				t.Errorf("%s is bound twice", id)
			}
			seen[id] = true
		}
	}
}

func TestEveryKeyIsHarmlessWithNothingToActOn(t *testing.T) {
	layers := map[keyScope]layer{
		inSidebar: &sidebar{}, inInbox: &inbox{}, inHistory: &history{}, inTasks: &taskList{}, inLessons: &lessonList{},
	}
	for s, l := range layers {
		for _, key := range bindingsFor(s, inAnyView, afterLeader) {
			f := newFixture(t, 80, 24, api.Board{})
			f.openLayer(l)
			why := key.whyDisabled(f.model)
			f.update(callbackMsg(func() { f.runAction(key) }))
			if why != "" && !key.runsAnyway {
				f.wantText(why)
			}
		}
	}
}

func TestLeaderTwiceSendsIt(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader leader x leader j y leader esc z")
	if f.fake.typed != "leaderxyz" || f.fake.scene.Focus != console.FocusPane {
		t.Errorf("the agent got %q, and the focus is %d", f.fake.typed, f.fake.scene.Focus)
	}
}

func TestKeysTypedAheadReachTheMenuAndNoFurther(t *testing.T) {
	shown := busyBoard()
	shown.Task = nil
	f := newFixture(t, 80, 24, shown)
	f.press("leader s left f m m enter stray")
	answerCall(f, api.Harnesses, menuEntries, nil)
	got := answerCall(f, api.SessionSwitch, api.Switched{}, fault.New(fault.Failed, "it would not start"))
	want := api.StartParams{Harness: "claude-code", Size: pane.Size{Cols: 80, Rows: 21}}
	if got.Harness != want.Harness || got.Size != want.Size || got.Work != api.Park || !got.Fresh || got.Model != "small" {
		t.Errorf("asked for %+v", got)
	}
	f.wantText("It would not start.", "Switch from Codex")
	f.press("esc hello")
	if f.fake.typed != "hello" {
		t.Errorf("the agent got %q", f.fake.typed)
	}
}

func TestMenuPreselects(t *testing.T) {
	codex := &api.Session{Harness: "codex"}
	got := []int{
		newHarnessMenu(menuEntries[1:], nil, api.StartParams{}).selected,
		newHarnessMenu(menuEntries, codex, api.StartParams{}).selected,
		newHarnessMenu(menuEntries[:2], codex, api.StartParams{}).selected,
		newHarnessMenu(menuEntries, codex, api.StartParams{Harness: "pi"}).selected,
	}
	if want := []int{1, 2, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("selected lines %v, want %v", got, want)
	}
}

func TestEscStopsWaitingForAHostThatHangs(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader h r y")
	for !strings.Contains(f.screenText(), "esc stop waiting") {
		f.update(<-f.results)
	}
	f.press("esc")
	for len(f.jobs) > 0 {
		f.update(<-f.results)
	}
	f.wantText("Stopped waiting.")
	if f.fake.typed != "" {
		t.Errorf("the agent got %q", f.fake.typed)
	}
}

func TestBoardNeverTakesTheFocus(t *testing.T) {
	noInbox := busyBoard()
	noInbox.Inbox = nil
	f := newFixture(t, 160, 45, noInbox)
	area := f.fake.scene.Pane
	f.update(callbackMsg(func() { f.onBoard(busyBoard()) }))
	f.wantText("1 waiting for you", "then  i inbox")
	if f.fake.scene.Focus != console.FocusPane || f.fake.scene.Pane != area {
		t.Errorf("the scene changed to focus %d and pane %+v", f.fake.scene.Focus, f.fake.scene.Pane)
	}
	if _, cmd := f.Update(callbackMsg(func() {})); cmd != nil {
		t.Error("an idle workbench has something scheduled")
	}
}

func TestGapInASwitchIsNotShown(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	gap := busyBoard()
	gap.Session.State = api.Exited
	f.update(callbackMsg(func() { f.onBoard(gap) }))
	f.wantNoText("exited")
	f.update(<-f.results)
	f.wantText("Codex exited")
}

func TestInboxNeverApprovesAReplacementUnseen(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader i")
	replaced := busyBoard()
	replaced.Inbox[0].ID = 2
	f.update(callbackMsg(func() { f.onBoard(replaced) }))
	f.press("y")
	f.wantText("Choose an item first.")
	f.press("down y")
	got := answerCall(f, api.Decide, view.Decided{}, nil)
	if !slices.Equal(got.Items, []contract.ItemID{2}) || !got.Approve {
		t.Errorf("decided %+v", got)
	}
}

func TestMovingAStepCountsDroppedOnes(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader tab J")
	got := answerCall(f, api.Change, view.Changed{}, nil)
	if move, ok := got.Op.(*contract.Move); !ok || move.Step != 3 || move.To != 5 {
		t.Errorf("asked for %+v", got.Op)
	}
}

func TestEditingATitleLeavesTheCheckExactlyAsItWas(t *testing.T) {
	shown := busyBoard()
	checks := []string{"set -e\n\tmake test"}
	shown.Task.Steps[2].Checks = checks
	f := newFixture(t, 80, 24, shown)
	f.press("leader tab e s enter enter")
	got := answerCall(f, api.Change, view.Changed{}, fault.New(fault.Conflict, "not now"))
	edit, ok := got.Op.(*contract.EditStep)
	if !ok || *edit.Title != "Fix 409 on claims" || !slices.Equal(*edit.Checks, checks) {
		t.Errorf("asked for %+v", got.Op)
	}
	f.wantText("Not now.", "Fix 409 on claims")
}

func TestDetachWaitsForACheckpoint(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader c leader d")
	f.wantText("Finishing before leaving")
	answerCall(f, api.CheckpointTake, contract.Checkpoint{ID: 6}, nil)
	if !f.isExiting || f.latestJob(jobMustFinish) != nil || !strings.HasPrefix(f.exit.Message, "Detached. Codex keeps running") {
		t.Errorf("leaving %t with %+v", f.isExiting, f.exit)
	}
}

func TestClicks(t *testing.T) {
	f := newFixture(t, 160, 45, busyBoard())
	click := func(text string) {
		t.Helper()
		f.wantText(text)
		before, _, _ := strings.Cut(f.screenText(), text)
		at := console.Point{X: width(before[strings.LastIndexByte(before, '\n')+1:]), Y: strings.Count(before, "\n")}
		f.update(eventMsg{console.Click{Point: at}, make(chan struct{})})
	}
	click("go.mod")
	f.wantText("›! go.mod")
	click("? all keys")
	click("Approve or reject")
	f.wantText("run: make  migrate")
}

func TestTypingForAnAgentThatHasDiedStartsNoOther(t *testing.T) {
	f := openView(t, "exited", 80, 24, busyBoard())
	f.press("yes enter enter")
	f.wantText(`^\ s starts a harness`)
	if len(f.jobs) > 0 {
		t.Errorf("the host was asked: %s", f.jobs[0].label)
	}
}

func TestApprovingAllShowsEveryCommandInFull(t *testing.T) {
	shown := busyBoard()
	shown.Inbox[0].Details = append(slices.Repeat([]string{"run: true"}, 30), "run: "+strings.Repeat("x", 100)+" && last")
	f := newFixture(t, 80, 24, shown)
	f.press("leader i A")
	f.wantText("Approve 1 item?", "↑↓ scroll")
	f.wantNoText("&& last")
	f.press(strings.Repeat("down ", 40))
	f.wantText("&& last")
}

func TestARunThatNeverBeganLeavesNothingBehind(t *testing.T) {
	shown := busyBoard()
	shown.Rounds = &view.Rounds{Task: 1, State: view.RunStopped, Started: noon, Ended: noon}
	f := newFixture(t, 160, 45, shown)
	f.wantNoText("Rounds")
	f.press("leader r")
	answerCall(f, api.RouteExplain, nil, nil)
	f.wantText("Run unattended")
}

func TestParseBudget(t *testing.T) {
	for text, want := range map[string]float64{"": 0, "5": 5, "$2.50": 2.5} {
		got, ok := parseBudget(text)
		if !ok || got != want {
			t.Errorf("parseBudget(%q) = %v, %t; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"$", "0", "-1", "five", "NaN", "Inf"} {
		if got, ok := parseBudget(text); ok {
			t.Errorf("parseBudget(%q) accepted %v", text, got)
		}
	}
}

func TestStepTitlesLineUp(t *testing.T) {
	shown := busyBoard()
	shown.Task.Steps[4].ID = 100
	newFixture(t, 160, 45, shown).wantText("✓ Token model ", "stale   s1 │", "pending s100 │")
}

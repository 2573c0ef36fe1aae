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
	var current scope
	for _, b := range keyTable() {
		if b.scope != current {
			current = b.scope
			fmt.Fprintf(&tables, "\n### %s\n\n| Key | Action |\n|---|---|\n", current)
		}
		keys := b.keys
		if b.hint == "" && b.label != "" {
			keys = []string{b.label}
		}
		if b.help != "" {
			fmt.Fprintf(&tables, "| `%s` | %s |\n", strings.Join(keys, "` `"), b.help)
		}
	}
	doc, err := os.ReadFile(path)
	before, rest, _ := strings.Cut(string(doc), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no place for the keys (%v)", path, err)
	}
	matchFile(t, path, before+begin+tables.String()+"\n"+end+after)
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
	layers := map[scope]layer{inSidebar: &sidebar{}, inInbox: &inbox{}, inHistory: &history{}, inTasks: &tasks{}, inLessons: &lessons{}}
	for s, l := range layers {
		for _, key := range bindings(s, inAnyView, afterLeader) {
			b := newBench(t, 80, 24, api.Board{})
			b.open(l)
			why := key.unable(b.model)
			b.update(thenMsg(func() { b.perform(key) }))
			if why != "" && !key.anyway {
				b.shows(why)
			}
		}
	}
}

func TestLeaderTwiceSendsIt(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader leader x leader j y leader esc z")
	if b.fake.typed != "leaderxyz" || b.fake.scene.Focus != console.FocusPane {
		t.Errorf("the agent got %q, and the focus is %d", b.fake.typed, b.fake.scene.Focus)
	}
}

func TestKeysTypedAheadReachTheMenuAndNoFurther(t *testing.T) {
	shown := busyBoard()
	shown.Task = nil
	b := newBench(t, 80, 24, shown)
	b.press("leader s left f m m enter stray")
	serve(b, api.Harnesses, menuEntries, nil)
	got := serve(b, api.SessionSwitch, api.Switched{}, fault.New(fault.Failed, "it would not start"))
	want := api.StartParams{Harness: "claude-code", Size: pane.Size{Cols: 80, Rows: 21}}
	if got.Harness != want.Harness || got.Size != want.Size || got.Work != api.Park || !got.Fresh || got.Model != "small" {
		t.Errorf("asked for %+v", got)
	}
	b.shows("It would not start.", "Switch from Codex")
	b.press("esc hello")
	if b.fake.typed != "hello" {
		t.Errorf("the agent got %q", b.fake.typed)
	}
}

func TestMenuPreselects(t *testing.T) {
	codex := &api.Session{Harness: "codex"}
	got := []int{
		newMenu(menuEntries[1:], nil, api.StartParams{}).at,
		newMenu(menuEntries, codex, api.StartParams{}).at,
		newMenu(menuEntries[:2], codex, api.StartParams{}).at,
		newMenu(menuEntries, codex, api.StartParams{Harness: "pi"}).at,
	}
	if want := []int{1, 2, 0, 1}; !slices.Equal(got, want) {
		t.Errorf("selected lines %v, want %v", got, want)
	}
}

func TestEscStopsWaitingForAHostThatHangs(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader h r y")
	for !strings.Contains(b.text(), "esc stop waiting") {
		b.update(<-b.results)
	}
	for b.press("esc"); len(b.jobs) > 0; {
		b.update(<-b.results)
	}
	b.shows("Stopped waiting.")
	if b.fake.typed != "" {
		t.Errorf("the agent got %q", b.fake.typed)
	}
}

func TestBoardNeverTakesTheFocus(t *testing.T) {
	quiet := busyBoard()
	quiet.Inbox = nil
	b := newBench(t, 160, 45, quiet)
	area := b.fake.scene.Pane
	b.update(thenMsg(func() { b.onBoard(busyBoard()) }))
	b.shows("1 waiting for you", "then  i inbox")
	if b.fake.scene.Focus != console.FocusPane || b.fake.scene.Pane != area {
		t.Errorf("the scene changed to focus %d and pane %+v", b.fake.scene.Focus, b.fake.scene.Pane)
	}
	if _, cmd := b.Update(thenMsg(func() {})); cmd != nil {
		t.Error("an idle workbench has something scheduled")
	}
}

func TestGapInASwitchIsNotShown(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	gap := busyBoard()
	gap.Session.State = api.Exited
	b.update(thenMsg(func() { b.onBoard(gap) }))
	b.hides("exited")
	b.update(<-b.results)
	b.shows("Codex exited")
}

func TestInboxNeverApprovesAReplacementUnseen(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader i")
	replaced := busyBoard()
	replaced.Inbox[0].ID = 2
	b.update(thenMsg(func() { b.onBoard(replaced) }))
	b.press("y")
	b.shows("Choose an item first.")
	b.press("down y")
	if got := serve(b, api.Decide, view.Decided{}, nil); !slices.Equal(got.Items, []contract.ItemID{2}) || !got.Approve {
		t.Errorf("decided %+v", got)
	}
}

func TestMovingAStepCountsDroppedOnes(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader tab J")
	got := serve(b, api.Change, view.Changed{}, nil)
	if move, ok := got.Op.(*contract.Move); !ok || move.Step != 3 || move.To != 5 {
		t.Errorf("asked for %+v", got.Op)
	}
}

func TestEditingATitleLeavesTheCheckExactlyAsItWas(t *testing.T) {
	shown := busyBoard()
	checks := []string{"set -e\n\tmake test"}
	shown.Task.Steps[2].Checks = checks
	b := newBench(t, 80, 24, shown)
	b.press("leader tab e s enter enter")
	got := serve(b, api.Change, view.Changed{}, fault.New(fault.Conflict, "not now"))
	if edit, ok := got.Op.(*contract.EditStep); !ok || *edit.Title != "Fix 409 on claims" || !slices.Equal(*edit.Checks, checks) {
		t.Errorf("asked for %+v", got.Op)
	}
	b.shows("Not now.", "Fix 409 on claims")
}

func TestDetachWaitsForACheckpoint(t *testing.T) {
	b := newBench(t, 80, 24, busyBoard())
	b.press("leader c leader d")
	b.shows("Finishing before leaving")
	serve(b, api.CheckpointTake, contract.Checkpoint{ID: 6}, nil)
	if !b.leaving || b.job(finishing) != nil || !strings.HasPrefix(b.exit.Message, "Detached. Codex keeps running") {
		t.Errorf("leaving %t with %+v", b.leaving, b.exit)
	}
}

func TestClicks(t *testing.T) {
	b := newBench(t, 160, 45, busyBoard())
	click := func(text string) {
		t.Helper()
		b.shows(text)
		before, _, _ := strings.Cut(b.text(), text)
		at := console.Point{X: width(before[strings.LastIndexByte(before, '\n')+1:]), Y: strings.Count(before, "\n")}
		b.update(eventMsg{console.Click{Point: at}, make(chan struct{})})
	}
	click("go.mod")
	b.shows("›! go.mod")
	click("? all keys")
	click("Approve or reject")
	b.shows("run: make  migrate")
}

func TestTypingForAnAgentThatHasDiedStartsNoOther(t *testing.T) {
	b := showing(t, "exited", 80, 24, busyBoard())
	b.press("yes enter enter")
	b.shows(`^\ s starts a harness`)
	if len(b.jobs) > 0 {
		t.Errorf("the host was asked: %s", b.jobs[0].label)
	}
}

func TestApprovingAllShowsEveryCommandWhole(t *testing.T) {
	shown := busyBoard()
	shown.Inbox[0].Details = append(slices.Repeat([]string{"run: true"}, 30), "run: "+strings.Repeat("x", 100)+" && last")
	b := newBench(t, 80, 24, shown)
	b.press("leader i A")
	b.shows("Approve 1 item?", "↑↓ scroll")
	b.hides("&& last")
	b.press(strings.Repeat("down ", 40))
	b.shows("&& last")
}

func TestARunThatNeverBeganLeavesNothingBehind(t *testing.T) {
	shown := busyBoard()
	shown.Rounds = &view.Rounds{Task: 1, State: view.RunStopped, Started: noon, Ended: noon}
	b := newBench(t, 160, 45, shown)
	b.hides("Rounds")
	b.press("leader r")
	serve(b, api.RouteExplain, nil, nil)
	b.shows("Run unattended")
}

func TestStepTitlesLineUp(t *testing.T) {
	shown := busyBoard()
	shown.Task.Steps[4].ID = 100
	newBench(t, 160, 45, shown).shows("s1   Token model", "s100 Rotate")
}

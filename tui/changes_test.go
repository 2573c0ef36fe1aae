package tui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// sampleTurn returns a turn's diff that holds a text.
func sampleTurn(text string) loadedDiff {
	const format = `diff --git a/auth/claim.go b/auth/claim.go
@@ -40,3 +40,4 @@ func Claim(id string) error {
 	row := find(id)
-	if row.Owner != "" {
+	if row.Owner != "" && !row.Expired() {
+		// %s
 		return ErrTaken
diff --git a/go.mod b/go.mod
new file mode 100644
@@ -0,0 +1 @@
+module shop
`
	return loadedDiff{
		shown: view.Changes{
			Span: view.SpanTurn, Title: "Turn 3, by codex", Turn: &view.Turn{Number: 3, Harness: "codex", Ended: noon},
			Diff: view.Diff{Patch: fmt.Sprintf(format, text)},
		},
		comments: []view.Comment{{ID: 1, Path: "auth/claim.go", Line: 43, Code: "return ErrTaken", Text: text}},
	}
}

func samplePeers() []api.Peer {
	peer := func(name string, activity api.Activity, waited time.Duration) api.Peer {
		return api.Peer{Root: "/src/" + name, Attention: api.Attention{Activity: activity, Since: noon.Add(-waited)}}
	}
	return []api.Peer{
		peer("api", api.ActivityWorking, time.Hour), peer("docs", api.ActivityFinished, 9*time.Minute), peer("search", api.ActivityAsks, time.Minute),
	}
}

func TestACommentGoesToTheLineUnderTheCursor(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader e")
	replyToCall(f, api.Changes, sampleTurn("why").shown, nil)
	answerCall(f, api.CommentList, nil, nil)
	f.press("down down down c Keep enter")
	saved := view.Comment{Path: "auth/claim.go", Line: 41, Removed: true, Code: `    if row.Owner != "" {`, Text: "Keep"}
	if got := answerCall(f, api.CommentSave, []view.Comment{saved}, nil); got != saved {
		t.Errorf("saved %+v", got)
	}
	f.wantText("┃ Keep", "1 comment to send")

	f.press("s")
	answerCall(f, api.CommentList, []view.Comment{saved}, nil)
	f.press("enter")
	answerCall(f, api.CommentSend, nil, fault.New(fault.Conflict, "Codex is working; nothing was typed"))
	f.wantText("Codex is working", "auth/claim.go, removed line 41")
}

func TestUndoNamesTheTurnThatWasShown(t *testing.T) {
	f := newFixture(t, 80, 24, busyBoard())
	f.press("leader U")
	plan := view.TurnApplied{Turn: view.Turn{Number: 3}, Files: []view.File{{Path: "new.go", Change: "deleted"}}}
	if asked := answerCall(f, api.TurnUndo, plan, nil); !asked.DryRun {
		t.Fatal("the turn was undone without a question")
	}
	f.wantText("remove     new.go")
	f.press("y")
	if asked := answerCall(f, api.TurnUndo, plan, nil); asked != (api.UndoParams{Number: 3}) {
		t.Errorf("asked for %+v", asked)
	}
}

func TestALargeDiffDrawsOnlyTheFilesInView(t *testing.T) {
	var text strings.Builder
	for i := range 500 {
		fmt.Fprintf(&text, "diff --git a/f%d b/f%[1]d\n@@ -0,0 +1,30 @@\n%s", i, strings.Repeat("+line\n", 30))
	}
	f := newFixture(t, 80, 24, busyBoard())
	d := newDiffView(loadedDiff{shown: view.Changes{Diff: view.Diff{Patch: text.String()}}})
	f.openLayer(d)
	f.press("right right")
	f.wantText("›f2 ", "file 3 of 500")
	f.press("G")
	f.wantText("›30 +line", "file 500 of 500")
	if len(d.drawn) > 6 {
		t.Errorf("%d files were drawn", len(d.drawn))
	}
}

func TestJumpGoesToWhoeverHasWaitedLongest(t *testing.T) {
	for want, seen := range map[string]bool{"/src/docs": false, "/src/search": true} {
		shown := busyBoard()
		shown.Peers = samplePeers()
		for i := range shown.Peers {
			shown.Peers[i].Seen = seen
		}
		f := newFixture(t, 80, 24, shown)
		if got := f.longestWaiting().Root; got != want {
			t.Errorf("with the agents seen=%t, the key goes to %s", seen, got)
		}
	}
}

func TestEightOtherAgentsFitTheHeader(t *testing.T) {
	shown := busyBoard()
	shown.Peers = slices.Concat(samplePeers(), samplePeers(), samplePeers()[:2])
	newFixture(t, 80, 24, shown).wantText("Finish auth", "! search +1  ✓3  ●3", "codex · ● working")
}

func TestAnOverlapsBannerStaysHidden(t *testing.T) {
	shown := busyBoard()
	shown.Overlaps = []view.Overlap{{Task: 2, Title: "Speed up search", Paths: []contract.Path{"go.mod"}}}
	f := newFixture(t, 80, 24, shown)
	f.wantText("“Speed up search” has also changed go.mod")
	f.press("leader x")
	shown.Overlaps = []view.Overlap{{Task: 2, Title: "Speed up search", Paths: []contract.Path{"go.mod", "go.sum"}}}
	f.update(callbackMsg(func() { f.onBoard(shown) }))
	f.wantNoText("has also changed")
}

func TestEarlierChangesAreNotCalledNoChanges(t *testing.T) {
	shown := busyBoard()
	shown.Drift.Files = nil
	f := newFixture(t, 120, 30, shown)
	f.wantText("auth/claim.go")
	f.wantNoText("No changes")
}

// proposalBoard returns a board whose inbox proposes the task's last two steps.
func proposalBoard(b api.Board) api.Board {
	b.Inbox[0].Kind = contract.ItemPlan
	b.Inbox[0].Plan = &contract.Plan{Constraints: []string{"no new dependency"}}
	b.Inbox[0].Steps = []contract.StepID{3, 5}
	b.Task.Steps[2].Status = contract.Proposed
	b.Task.Steps[4].Status = contract.Proposed
	return b
}

func TestSomeStepsOfAProposalAreEditedAndApproved(t *testing.T) {
	shown := proposalBoard(busyBoard())
	f := newFixture(t, 80, 24, shown)
	f.press("leader i e")
	answerCall(f, api.TaskShow, *shown.Task, nil)
	f.press("x down e ! enter enter")
	edited := shown.Task.Steps[4]
	edited.Title += "!"
	answerCall(f, api.Change, view.Changed{Steps: []view.Step{edited}}, nil)
	f.wantText("[ ] Fix 409 on claim", "[x] Rotate refresh tokens!", "constraint: no new dependency")
	f.press("y")
	if asked := answerCall(f, api.Decide, view.Decided{}, nil); !asked.Approve || contract.Join(asked.Steps) != "s5" {
		t.Errorf("asked for %+v", asked)
	}
}

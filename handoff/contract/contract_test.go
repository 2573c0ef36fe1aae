package contract

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

var (
	person = Actor{Role: Person, Name: "pat"}
	agent  = Actor{Role: Agent, Name: "bot"}
)

func tryApply(c Contract, by Actor, op Op) (Contract, error) {
	return Apply(c, Event{Version: c.Version + 1, Actor: by, Change: Change{op}})
}

func mustApply(t *testing.T, c Contract, by Actor, ops ...Op) Contract {
	t.Helper()
	for _, op := range ops {
		var err error
		c, err = tryApply(c, by, op)
		if err != nil {
			t.Fatalf("%s: %v", op.Summary(), err)
		}
	}
	return c
}

func newTask(t *testing.T, steps ...StepSpec) Contract {
	t.Helper()
	plan := Plan{Title: "Greet", Objective: "Say hello", Steps: steps}
	return mustApply(t, Contract{}, person, &Create{ID: 1, Checkpoint: 1, Plan: plan})
}

func TestGlobsReadAsInGitignore(t *testing.T) {
	for _, tt := range []struct {
		glob string
		path Path
		want bool
	}{
		{"src", "src/a/b.go", true}, {"src/", "web/src/a", true}, {"src", "srcs/a", false},
		{"./src", "src/a", true}, {"/src", "web/src/a", false},
		{"*.go", "a/b.go", true}, {"src/*.go", "src/a/b.go", false}, {"src/**/*.go", "src/b.go", true},
		{".", "any/thing", true},
		{ExactGlob("a[1]*.go"), "a[1]*.go", true}, {ExactGlob("a*.go"), "ab.go", false},
	} {
		if got := (Globs{tt.glob}).Match(tt.path); got != tt.want {
			t.Errorf("%q matches %q: %v, want %v", tt.glob, tt.path, got, tt.want)
		}
	}
}

func TestIDsAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]StepID{"s1": 1, "S12": 12, "3": 3, "s0": 0, "t1": 0, "-1": 0, "s": 0, "99999999999": 0} {
		var id StepID
		if err := id.Set(text); id != want || (want == 0) != fault.Is(err, fault.Usage) {
			t.Errorf("%q is %d (%v), want %d", text, id, err, want)
		}
	}
}

func TestPathsKeepEveryByteInJSON(t *testing.T) {
	paths := []Path{"plain é.go", "caf\xe9", "a\nb", `"quoted"`, "\x1b[0m"}
	var back []Path
	if err := json.Unmarshal([]byte(toJSON(t, paths)), &back); err != nil || !slices.Equal(back, paths) {
		t.Errorf("got %q (%v), want %q", back, err, paths)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	full := newTask(t, slices.Repeat([]StepSpec{{Title: "step"}}, MaxSteps)...)
	for limit, op := range map[string]Op{
		"5,000 steps": &AddPlan{Plan{Steps: []StepSpec{{Title: "one more"}}}},
		"64 KiB":      &AddNote{NoteSpec: NoteSpec{Kind: Risk, Text: strings.Repeat("x", MaxText+1)}},
	} {
		if _, err := tryApply(full, person, op); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}

func TestClientsCannotAskForWhatRestsOnEvidence(t *testing.T) {
	for _, op := range []Op{&Create{}, &Claim{}, &Sealed{}, &NotSealed{}, &HoldSeal{}, &Done{}, &Restored{}, &ApprovalUsed{}} {
		if _, ok := AsRequest(op); ok {
			t.Errorf("a client may ask for %s", Change{op}.Kind())
		}
	}
}

func TestRejectingAProposedTaskEndsIt(t *testing.T) {
	plan := Plan{Title: "Greet", Objective: "Say hello", Steps: []StepSpec{{Title: "step"}}}
	c := mustApply(t, Contract{}, agent, &Create{ID: 1, Plan: plan})
	c = mustApply(t, c, person, &DecideItems{Items: []ItemID{1}})
	if c.Status != TaskClosed || c.Steps[0].Status != Dropped {
		t.Errorf("the task is %s, and its step %s", c.Status, c.Steps[0].Status)
	}
}

func TestStepsShareTheirScopeOnlyWhileAPersonIsAwaited(t *testing.T) {
	c := newTask(t, StepSpec{Title: "code", Scope: Globs{"src"}}, StepSpec{Title: "docs", Scope: Globs{"docs"}})
	want := func(when string, first, second bool) {
		t.Helper()
		if c.InScope("docs/a", &c.Steps[0]) != first || c.InScope("src/a", &c.Steps[1]) != second {
			t.Errorf("%s, s1 may hold s2's work: want %v; s2 may hold s1's: want %v", when, first, second)
		}
	}
	c = mustApply(t, c, agent, &Claim{Step: 1}, &Start{Step: 2})
	want("with nothing asked", false, false)
	c = mustApply(t, c, agent, &HoldSeal{Step: 1, Confirm: true})
	want("while s1 waits", false, true)
	c = mustApply(t, c, person, &DecideItems{Items: []ItemID{1}, Approve: true})
	want("once s1 is approved", true, false)
}

func TestScopeThatWasTakenBackHasToBeAskedForAgain(t *testing.T) {
	ask := &RequestApproval{Kind: ItemScope, Text: "needed", Globs: Globs{"go.mod"}}
	c := mustApply(t, mustApply(t, newTask(t), agent, ask), person, &DecideItems{Items: []ItemID{1}, Approve: true})
	if c.FindRequest(ask) == nil {
		t.Error("the approval is forgotten")
	}
	c = mustApply(t, c, person, &Edit{Remove: Plan{Scope: Scope{Files: ask.Globs}}})
	if c.FindRequest(ask) != nil {
		t.Error("the agent is still told that it was approved")
	}
}

package task_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/verify"
)

// world is a repository with a verifier.
type world struct {
	*controltest.Repo
	*verify.Verifier
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

// checked is a step that passes once src/name exists.
func checked(name string) contract.StepSpec {
	return contract.StepSpec{Title: name, Checks: []string{"sh check.sh " + name}}
}

// request makes a random request. The steps that it adds have checks of their own.
func (w *world) request(t *rapid.T, call *control.Call) (err error) {
	ctx := t.Context()
	c := w.Contract()
	step := contract.StepID(rapid.IntRange(1, len(c.Steps)).Draw(t, "step"))
	change := func(op contract.Request) { _, err = task.Change(ctx, w.Controller, call, op) }
	switch pick(t, "claim", "claim", "claim", "add", "decide", "start", "ask", "edit", "drop", "confirm", "checkpoint", "restore", "done") {
	case "claim":
		_, err = w.Verify(ctx, call, verify.Request{Step: step, Claim: true})
	case "confirm":
		_, err = w.Verify(ctx, call, verify.Request{Step: step, Confirm: true})
	case "add":
		change(&contract.AddPlan{Plan: contract.Plan{
			Steps: []contract.StepSpec{pick(t, checked(fmt.Sprint("v", c.Version)), contract.StepSpec{Title: "unchecked"})},
			Scope: contract.Scope{Files: contract.Globs{pick(t, "docs", "**")}},
		}})
	case "decide":
		_, err = task.Decide(ctx, w.Controller, w.Verifier, call, task.Decision{All: true, Approve: pick(t, true, false)})
	case "start":
		change(&contract.Start{Step: step})
	case "ask":
		change(&contract.RequestApproval{Kind: contract.ItemScope, Text: "needed", Globs: contract.Globs{"stray"}})
	case "edit":
		change(&contract.EditStep{Step: step, Checks: &[]string{"sh check.sh edited"}})
	case "drop":
		change(&contract.Drop{Step: step})
	case "checkpoint":
		_, err = w.Checkpoint(ctx, call, "")
	case "restore":
		_, err = task.Restore(ctx, w.Controller, call, 1)
	case "done":
		_, err = w.Done(ctx, call, false)
	}
	return err
}

// describeState returns all that a refused request must leave as it was.
func (w *world) describeState() string {
	events, err1 := w.Records.Events(1, 0)
	checkpoints, err2 := w.Records.Checkpoints(1)
	evidence, err3 := w.Records.LastEvidence(1)
	data, err := json.Marshal([]any{w.Contract(), events, checkpoints, evidence})
	must(w.T, errors.Join(err1, err2, err3, err))
	return string(data) + w.Sh("git for-each-ref; git status --porcelain; cat handoff.md")
}

// play makes random edits and requests, and checks the rules that apply to every
// request. After each request it calls after with the contract from before it.
func play(t *rapid.T, actors []contract.Role, after func(w *world, before contract.Contract)) {
	repo := controltest.New(t)
	w := &world{repo, verify.New(repo.Controller)}
	t.Cleanup(w.Close)
	_, err := task.Create(t.Context(), w.Controller, w.Person, contract.Plan{
		Title: "Greet", Objective: "Say hello", Scope: contract.Scope{Files: contract.Globs{"src", "check.sh"}},
		Steps: []contract.StepSpec{checked("a"), checked("b"), {Title: "unchecked"}},
	}, "")
	must(t, err)
	for range 20 {
		w.Sh("mkdir -p src; : >.git/ran; " + pick(t,
			"touch src/a", "touch src/b", "rm -f src/a", "touch stray", "echo 'exit 0' >check.sh", "rm -f stray; git checkout -q check.sh"))
		before := w.Contract()
		was := w.describeState()
		call := *w.Agent
		call.Actor.Role = pick(t, actors...)
		call.Expect = pick(t, nil, nil, nil, &before.Version, new(before.Version-1))

		err := w.request(t, &call)
		now := w.Contract()
		switch stale := call.Expect != nil && *call.Expect != before.Version; {
		case stale && err == nil:
			t.Fatal("a stale write was not refused")
		case err != nil && w.describeState() != was:
			t.Fatalf("it was refused (%v), yet changed\n%s\nto\n%s", err, was, w.describeState())
		case now.Version < before.Version:
			t.Fatalf("the version fell from %d to %d", before.Version, now.Version)
		}
		for name := range strings.FieldsSeq(w.Sh("cat .git/ran")) {
			if !slices.Contains(now.Commands(), "sh check.sh "+name) {
				t.Fatalf("the check of %q ran, and no person has accepted it", name)
			}
		}
		w.AwaitProofs()
		after(w, before)
	}
	w.wantReplay()
}

func (w *world) wantReplay() {
	events, err := w.Records.Events(1, 0)
	must(w.T, err)
	var replayed contract.Contract
	for _, ev := range events {
		replayed, err = contract.Apply(replayed, ev)
		must(w.T, err)
	}
	got, err1 := json.Marshal(replayed)
	want, err2 := json.Marshal(w.Contract())
	must(w.T, errors.Join(err1, err2))
	if string(got) != string(want) {
		w.T.Fatalf("the log replays to\n%s\nwant\n%s", got, want)
	}
}

func TestRandomRequestsByRandomActors(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		play(t, []contract.Role{contract.Person, contract.Agent}, func(w *world, _ contract.Contract) {
			for _, s := range w.Contract().Steps {
				if s.Status == contract.Verified && len(s.Seal.Evidence) != len(s.Checks) {
					t.Fatalf("%s has the checks %q, and the evidence %v", s.ID, s.Checks, s.Seal.Evidence)
				}
				for i := 0; s.Status == contract.Verified && i < len(s.Checks); i++ {
					e, err := w.Records.Evidence(1, s.Seal.Evidence[i])
					must(t, err)
					if e.Outcome != contract.Pass || e.Command != s.Checks[i] || e.Tree != s.Seal.Tree {
						t.Fatalf("%s is sealed on %+v", s.ID, e)
					}
				}
			}
		})
	})
}

// The sealed trees are read with git itself, so this rests on none of stepseal's records.
func TestAnAgentAloneSealsOnlyWorkThatPassesInScope(t *testing.T) {
	t.Parallel()
	seals := 0
	rapid.Check(t, func(t *rapid.T) {
		play(t, []contract.Role{contract.Agent}, func(w *world, before contract.Contract) {
			c := w.Contract()
			if fmt.Sprint(c.Scope, c.Commands(), c.Status) != fmt.Sprint(before.Scope, before.Commands(), before.Status) {
				t.Fatalf("the terms became %v and %q, and the task %s", c.Scope, c.Commands(), c.Status)
			}
			for _, s := range c.Steps {
				if s.Status != contract.Verified {
					continue
				}
				seals++
				changed := strings.Fields(w.Sh("git diff --name-only HEAD " + s.Seal.Tree))
				if !slices.Contains(changed, "src/"+s.Title) || slices.Contains(changed, "stray") || slices.Contains(changed, "check.sh") {
					t.Fatalf("%s (%s) is sealed with the changes %q", s.ID, s.Title, changed)
				}
			}
		})
	})
	if seals == 0 {
		t.Error("no run reached a seal, so nothing was shown about seals")
	}
}

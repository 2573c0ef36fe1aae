package contract

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// TestMain fixes the seed, so that a run can be repeated. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	flags := map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.steps": "80", "rapid.nofailfile": "true"}
	for name, value := range flags {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	someCommands = []string{"a", "b", "c", "d"}
	someGlobs    = []string{"src", "docs", "*.mod", "**"}
	somePaths    = []Path{"src/a", "docs/b", "go.mod", "other"}
)

// generator draws ops that are often valid for a contract, and often not.
type generator struct {
	*rapid.T
	c *Contract
}

func pick[T any](t generator, from ...T) T { return rapid.SampledFrom(from).Draw(t.T, "pick") }

func pickSome[T any](t generator, from ...T) []T {
	return rapid.SliceOfN(rapid.SampledFrom(from), 0, 2).Draw(t.T, "some")
}

func (t generator) number(most int) int { return rapid.IntRange(1, most+1).Draw(t.T, "number") }
func (t generator) step() StepID        { return StepID(t.number(len(t.c.Steps))) }
func (t generator) item() ItemID        { return ItemID(max(len(t.c.Inbox)+1-t.number(3), 1)) }

func (t generator) plan() Plan {
	p := Plan{
		Checks: pickSome(t, "a", "b"),
		Scope:  Scope{Files: pickSome(t, someGlobs...), Granted: pickSome(t, "docs"), Network: pick(t, false, true)},
	}
	for range pick(t, 0, 1, 2) {
		p.Steps = append(p.Steps, StepSpec{
			Title: "step", Checks: pickSome(t, someCommands...), Scope: pickSome(t, someGlobs...),
			ExpectFail: pick(t, "", "", "", "FAIL"), Risk: pick(t, "", "", HighRisk),
		})
	}
	if pick(t, false, false, true) {
		p.Requirements = []RequirementSpec{{Text: "holds", Check: pick(t, "", "d")}}
	}
	return p
}

func (t generator) sealEvidence() SealEvidence {
	g := SealEvidence{Checkpoint: t.c.Accepted + 1, Tree: "now", Renewed: pickSome(t, t.step())}
	for i, command := range someCommands {
		g.Results = append(g.Results, CheckResult{
			Evidence: EvidenceID(i + 1), Command: command, Tree: pick(t, "now", "now", "now", "now", "before"),
			Outcome: pick(t, Pass, Pass, Pass, Fail, Inconclusive), Expected: pick(t, "", "FAIL"),
		})
	}
	return g
}

// ops returns a constructor for every kind of change except task.create.
func (t generator) ops() map[string]func() Op {
	files := func() []FileVersion { return pickSome(t, FileVersion{"go.mod", "1"}, FileVersion{"go.mod", "2"}) }
	return map[string]func() Op{
		"task.edit":      func() Op { return &Edit{Add: t.plan(), Remove: Plan{Checks: pickSome(t, "a")}} },
		"task.use":       func() Op { return &UseTask{} },
		"task.pause":     func() Op { return &Pause{} },
		"task.objective": func() Op { return &TakeObjective{Title: pick(t, "", "Other"), Objective: "Another request"} },
		"step.reopen":    func() Op { return &Reopen{Step: t.step(), Tree: "tree"} },
		"task.close":     func() Op { return &Close{} },
		"task.done":      func() Op { return &Done{t.sealEvidence()} },
		"task.restored": func() Op {
			return &Restored{To: CheckpointID(t.number(3)), Saved: 9, Park: pick(t, false, true), ListsEarlier: pick(t, false, true)}
		},
		"plan.add":   func() Op { return &AddPlan{t.plan()} },
		"step.start": func() Op { return &Start{Step: t.step()} },
		"step.claim": func() Op { return &Claim{Step: t.step()} },
		"step.block": func() Op { return &Block{Step: t.step()} },
		"step.edit": func() Op {
			return &EditStep{
				Step:   t.step(),
				Checks: new(append([]string{}, pickSome(t, someCommands...)...)),
				After:  new(append([]StepID{}, pickSome(t, t.step())...)),
			}
		},
		"step.move":    func() Op { return &Move{Step: t.step(), To: t.number(3)} },
		"step.drop":    func() Op { return &Drop{Step: t.step()} },
		"step.confirm": func() Op { return &Confirm{Step: t.step()} },
		"step.sealed": func() Op {
			return &Sealed{Step: t.step(), SealEvidence: t.sealEvidence(), Tests: pickSome(t, somePaths...)}
		},
		"step.unsealed": func() Op {
			return &NotSealed{Step: t.step() - 1, FailedAttempt: FailedAttempt{Reason: "red"}, Failed: pick(t, true, false)}
		},
		"changes.held": func() Op {
			return &HoldSeal{Step: t.step() - 1, OutOfScope: files(), Gate: files(), Confirm: pick(t, false, true)}
		},
		"requirement.confirm": func() Op { return &ConfirmRequirement{ID: RequirementID(t.number(1))} },
		"requirement.drop":    func() Op { return &DropRequirement{ID: RequirementID(t.number(1))} },
		"note.add":            func() Op { return &AddNote{NoteSpec: NoteSpec{Kind: pick(t, Decision, Blocker, "odd"), Text: "note"}} },
		"note.resolve":        func() Op { return &ResolveNote{Note: NoteID(t.number(len(t.c.Notes)))} },
		"inbox.ask": func() Op {
			return &RequestApproval{Kind: pick(t, ItemScope, ItemMigration), Text: "why", Globs: pickSome(t, someGlobs...)}
		},
		"inbox.decide": func() Op { return &DecideItems{Items: []ItemID{t.item()}, Approve: pick(t, true, true, false)} },
		"task.imported": func() Op {
			step := ImportedStep{
				Title:  pick(t, "one", "two"),
				Status: pick(t, Pending, Active, Blocked, Claimed),
				Checks: unique(pickSome(t, someCommands...)),
			}
			return &Import{Source: "plan.md", Steps: []ImportedStep{step}}
		},
		"task.pulled": func() Op {
			return &Pulled{
				Remote: "origin", Unaccepted: pickSome(t, someCommands...), SealedElsewhere: pickSome(t, t.step()),
				Permissions: pick(t, nil, &Permissions{Network: true, Files: Globs{"**"}}),
			}
		},
		"change.lapsed":  func() Op { return &SkippedChange{Original: Change{&Pause{}}, Why: "too late"} },
		"lesson.propose": func() Op { return &ProposeLesson{LessonSpec{Text: pick(t, "this", "that")}} },
		"inbox.spent":    func() Op { return &ApprovalUsed{Item: t.item()} },
		"checkpoints.lost": func() Op {
			return &CheckpointsLost{Checkpoints: []CheckpointID{CheckpointID(t.number(3))}, Replacement: t.c.Accepted + 1}
		},
		"round.planned": func() Op { return &AddPlannedSteps{Ticket: 1, Steps: t.plan().Steps} },
		"round.sealed": func() Op {
			audit := pick(t, nil, &Audit{Route: "judge", Pass: true}, &Audit{Route: "judge"})
			op := &SealRound{Sealed: Sealed{Step: t.step(), SealEvidence: t.sealEvidence()}, Ticket: 1, Audit: audit}
			if it, ok := t.c.Item(t.item()); ok {
				op.Approval = it.ID
			}
			return op
		},
		"round.refused": func() Op {
			return &RejectRound{
				Ticket: 1, Step: t.step(),
				FailedAttempt:   FailedAttempt{Reason: "red", Evidence: pick[EvidenceID](t, 0, 1)},
				CountsAsAttempt: pick(t, true, false),
			}
		},
		"round.held": func() Op { return &HoldRound{Ticket: 1, Step: t.step(), Why: "in doubt", Files: files()} },
	}
}

func (t generator) event() Event {
	var op Op
	if t.c.Version == 0 {
		create := &Create{ID: 1, UID: "uid", Plan: t.plan(), Checkpoint: 1, FromPrompt: pick(t, false, false, true)}
		create.Title = "title"
		create.Objective = "objective"
		op = create
	} else {
		ops := t.ops()
		// Progress is drawn more often than the rest, so that runs get as far as seals.
		often := slices.Repeat([]string{"step.claim", "step.sealed", "inbox.decide", "task.use"}, 4)
		op = ops[pick(t, append(often, slices.Sorted(maps.Keys(ops))...)...)]()
	}
	return Event{
		Version: t.c.Version + pick[int64](t, 1, 1, 1, 1, 1, 1, 1, 1, 0, 2), At: time.Unix(t.c.Version, 0).UTC(),
		Actor: pick(t, agent, person, agent, person, Actor{Role: "stranger"}), Change: Change{op},
	}
}

func toJSON(t rapid.TB, value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("encode: %v", err)
	}
	return string(data)
}

func TestEveryKindOfChangeIsDrawn(t *testing.T) {
	drawn := append(slices.Collect(maps.Keys(generator{}.ops())), "task.create")
	slices.Sort(drawn)
	if want := slices.Sorted(maps.Keys(opsByKind)); !slices.Equal(drawn, want) {
		t.Errorf("drawn: %q\nwant:  %q", drawn, want)
	}
}

func TestRandomOpsByRandomActors(t *testing.T) {
	agentSeals := 0
	roundSeals := 0
	rapid.Check(t, func(t *rapid.T) {
		var c Contract
		var log []Event
		t.Repeat(map[string]func(*rapid.T){"apply": func(t *rapid.T) {
			ev := generator{t, &c}.event()
			before := toJSON(t, c)
			next, err := Apply(c, ev)
			if toJSON(t, c) != before || err != nil && toJSON(t, next) != before {
				t.Fatalf("%s changed the contract that it was given (error: %v)", ev.Change.Kind(), err)
			}
			if err != nil {
				return
			}
			if next.Version != c.Version+1 || ev.Version != next.Version {
				t.Fatalf("an event for version %d took version %d to %d", ev.Version, c.Version, next.Version)
			}
			broken := slices.Concat(invariantViolations(&next), sealsWithoutEvidence(&c, &next, ev.Change.Op))
			if _, seals := ev.Change.Op.(*SealRound); seals {
				roundSeals++
			}
			if strings.HasPrefix(ev.Change.Kind(), "round.") { // Only a run that a person started makes one.
				broken = append(broken, rightsGained(&c, &next)...)
			} else if !ev.Actor.IsPerson() {
				broken = append(broken, agentViolations(&c, &next)...)
				if _, seals := ev.Change.Op.(*Sealed); seals {
					agentSeals++
				}
			}
			if len(broken) > 0 {
				t.Fatalf("after %s: %q", toJSON(t, ev), broken)
			}
			c = next
			log = append(log, ev)
		}})
		if got, want := toJSON(t, replay(t, toJSON(t, log))), toJSON(t, c); got != want {
			t.Fatalf("the log replays to\n%s\nwant\n%s", got, want)
		}
	})
	if agentSeals == 0 || roundSeals == 0 {
		t.Error("no run reached a seal, so nothing was shown about seals")
	}
}

func replay(t *rapid.T, log string) (c Contract) {
	var events []Event
	err := json.Unmarshal([]byte(log), &events)
	for i := 0; err == nil && i < len(events); i++ {
		c, err = Apply(c, events[i])
	}
	if err != nil {
		t.Fatalf("replay: %v", err)
	}
	return c
}

// invariantViolations lists the states that readers of a contract do not expect.
func invariantViolations(c *Contract) (broken []string) {
	active := 0
	for _, s := range c.Steps {
		if (s.Status == Verified) != (s.Seal != nil) || s.Status == Failed && s.FailedAttempt == nil {
			broken = append(broken, fmt.Sprintf("%s is %s, with seal %v and failed attempt %v", s.ID, s.Status, s.Seal, s.FailedAttempt))
		}
		if c.Status == TaskDone && s.IsUnfinished() {
			broken = append(broken, fmt.Sprintf("the task is done while %s is %s", s.ID, s.Status))
		}
		if s.Status == Active {
			active++
		}
	}
	if active > 1 {
		broken = append(broken, "several steps are active")
	}
	return broken
}

// sealsWithoutEvidence lists the steps that were sealed without the evidence for it.
func sealsWithoutEvidence(before, after *Contract, op Op) (broken []string) {
	for _, s := range after.Steps {
		was, err := before.Step(s.ID)
		if s.Status != Verified || err == nil && was.Status == Verified && slices.Equal(was.Checks, s.Checks) {
			continue
		}
		sealed, ok := op.(*Sealed)
		isAllowed := err == nil && (len(s.Checks) > 0 || was.Confirmed)
		if roundSeal, byRound := op.(*SealRound); byRound && err == nil {
			approval := before.ApprovedWork(s.ID)
			sealed = &roundSeal.Sealed
			ok = true
			checksSuffice := len(s.Checks) > 0 && s.Risk != HighRisk
			isAudited := roundSeal.Audit != nil && roundSeal.Audit.Pass
			isApproved := approval != nil && approval.ID == roundSeal.Approval
			isAllowed = checksSuffice || isAudited || isApproved
		}
		if !ok || !isAllowed || !was.IsAccepted() {
			broken = append(broken, s.ID.String()+" was sealed out of turn")
			continue
		}
		for _, command := range slices.Concat(s.Checks, after.Checks) {
			p := sealed.Results[slices.Index(someCommands, command)]
			red := s.ExpectFail != "" && p.Outcome == Fail && p.Expected == s.ExpectFail
			green := p.Outcome == Pass && (s.ExpectFail == "" || !slices.Contains(s.Checks, command))
			if p.Tree != sealed.Tree || !red && !green {
				broken = append(broken, fmt.Sprintf("%s was sealed on %+v", s.ID, p))
			}
		}
	}
	return broken
}

// violations collects a message for each rule that was broken.
type violations []string

func (r *violations) want(holds bool, otherwise string) {
	if !holds {
		*r = append(*r, otherwise)
	}
}

// rightsGained lists what a change did that neither an agent nor a round may.
func rightsGained(before, after *Contract) (broken violations) {
	want := broken.want
	want(len(without(after.Commands(), before.Commands())) == 0, "a command became runnable")
	want(len(without(before.Scope.Protect, after.Scope.Protect)) == 0, "a file lost its protection")
	was := before.Scope
	now := after.Scope
	was.Protect = nil
	now.Protect = nil
	want(reflect.DeepEqual(was, now), "the scope changed")
	want(before.Version == 0 || before.Status == after.Status, "the task's status changed")
	want(slices.Equal(before.Requirements, after.Requirements), "a requirement changed")
	for _, old := range before.Steps {
		s, _ := after.Step(old.ID)
		want(old.IsAccepted() == s.IsAccepted() && reflect.DeepEqual(old.StepSpec, s.StepSpec), "a step's terms changed")
	}
	for i, it := range after.Inbox {
		want(it.Status != ItemApproved || i < len(before.Inbox) && before.Inbox[i].Status == ItemApproved, "an item was approved")
	}
	for _, n := range after.Notes[len(before.Notes):] {
		want(n.Kind != Decision || n.Status == NoteProposed, "a decision took effect")
	}
	return broken
}

// agentViolations lists what an agent's change did that only a person or their round may.
func agentViolations(before, after *Contract) violations {
	broken := rightsGained(before, after)
	for _, s := range after.Steps {
		if old, err := before.Step(s.ID); err != nil {
			broken.want(s.Status == Proposed, "a new step is accepted")
		} else {
			broken.want(old.Confirmed || !s.Confirmed, "a step became confirmed")
		}
	}
	return broken
}

package control

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// What is kept of an agent's doings. It is a reminder, not a transcript.
const (
	keptCommands = 15
	keptTodos    = 30
	keptLine     = 200
	keptWords    = 8 << 10
	titleLength  = 60
)

// Snapshot reads the working tree, for a task that may be made later.
func (ctl *Controller) Snapshot(ctx context.Context, call *Call) (workspace.Snapshot, error) {
	return snapshot(ctx, call.Worktree)
}

// Prompt records what the user said to an agent, and returns the task that it
// belongs to. With no live task, or if separate is set, the prompt makes one.
// Its first checkpoint is then start, if there is one, and otherwise the tree
// as it is.
func (ctl *Controller) Prompt(ctx context.Context, call *Call, text string, start *workspace.Snapshot, separate bool) (contract.TaskID, error) {
	c, live := ctl.Live(call)
	text = abridge(strings.TrimSpace(call.cleaner(c.Scope.Secrets...).clean(text)), contract.MaxText)
	if text == "" {
		return 0, nil
	}
	prompt := &contract.Prompt{N: 1, Text: text, Harness: call.Harness, At: ctl.now()}
	if live && !separate {
		t, err := ctl.write(ctx, call, func(t *txn) error {
			earlier, err := ctl.store.Prompts(t.Task, 1)
			if n := len(earlier); n > 0 {
				prompt.N = earlier[n-1].N + 1
			}
			t.Prompt = prompt
			return err
		})
		return t.Task, err
	}
	snap, err := snapshot(ctx, call.Worktree)
	if err != nil {
		return 0, err
	}
	// After a commit or a pull, the earlier snapshot would blame those on the task.
	if start != nil && start.Head == snap.Head && start.Branch == snap.Branch && call.Worktree.Has(ctx, start.Tree) {
		snap = *start
	}
	op := &contract.Create{Plan: contract.Plan{Title: titleOf(text), Objective: text}, FromPrompt: true}
	t, err := ctl.transact(ctx, call, func(t *txn) error {
		if err := t.create(op, snap); err != nil {
			return err
		}
		t.Prompt = prompt
		return t.makeCurrent()
	})
	return t.Task, err
}

func titleOf(prompt string) string {
	first, _, _ := strings.Cut(prompt, "\n")
	title := []rune(redact.Line(first))
	if len(title) <= titleLength {
		return string(title)
	}
	cut := string(title[:titleLength])
	if i := strings.LastIndexByte(cut, ' '); i > titleLength/2 {
		cut = cut[:i]
	}
	return cut + "…"
}

// abridge keeps the two ends of a text that is over a limit. What a user
// typed to an agent cannot be refused, as a command's argument can.
func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const gap = " […] "
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half], "") + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}

// Report is what a harness says of its agent's doings.
type Report struct {
	Command   string // it ran this
	LastWords string
	// Recalled says that the next three are all that the transcript holds, so
	// an empty one means none.
	Recalled    bool
	Todos       []contract.Todo
	Failing     string
	FailingExit int
}

// Report records an agent's doings in the live task, if there is one.
func (ctl *Controller) Report(ctx context.Context, call *Call, r Report) error {
	if _, live := ctl.Live(call); !live {
		return nil
	}
	_, err := ctl.write(ctx, call.Unconditional(), func(t *txn) error {
		was, err := ctl.store.Activity(t.Task)
		if now := r.applyTo(was, call.Harness, call.cleaner(t.Contract.Scope.Secrets...)); !reflect.DeepEqual(now, was) {
			t.Activity = &now
		}
		return err
	})
	return err
}

func (r Report) applyTo(a contract.Activity, harness string, c cleaner) contract.Activity {
	brief := func(text string) string { return abridge(redact.Line(c.clean(text)), keptLine) }
	if command := brief(r.Command); command != "" {
		others := slices.DeleteFunc(slices.Clone(a.Commands), func(old string) bool { return old == command })
		a.Commands = slices.Concat(others[max(0, len(others)-keptCommands+1):], []string{command})
	}
	if words := strings.TrimSpace(c.clean(r.LastWords)); words != "" {
		a.Harness, a.LastWords = harness, abridge(words, keptWords)
	}
	if r.Recalled {
		a.Todos = nil
		a.LastFailure = ""
		for _, todo := range r.Todos[:min(len(r.Todos), keptTodos)] {
			a.Todos = append(a.Todos, contract.Todo{Text: brief(todo.Text), Done: todo.Done})
		}
		if r.Failing != "" {
			a.LastFailure = fmt.Sprintf("%s exited %d", view.Code(brief(r.Failing)), r.FailingExit)
		}
	}
	return a
}

// Native returns the conversation that a harness last had here about the live
// task, or none.
func (ctl *Controller) Native(call *Call, harness string) Native {
	place, _ := ctl.store.Place(call.Worktree.ID) // Without it, the session starts fresh.
	if c, live := ctl.Live(call); live && place.Natives[harness].Task == c.ID {
		return place.Natives[harness]
	}
	return Native{}
}

// SetNative records the conversation of the call's harness.
func (ctl *Controller) SetNative(ctx context.Context, call *Call, native Native) error {
	_, err := ctl.transact(ctx, call, func(t *txn) error {
		place, err := ctl.place(call)
		if place.Natives[call.Harness] == native {
			return err
		}
		if place.Natives == nil {
			place.Natives = map[string]Native{}
		}
		place.Natives[call.Harness], t.Place = native, &place
		return err
	})
	return err
}

// News lists what people have done to a task since a version, which an agent
// would not otherwise hear of. whole is false if that changed the task's terms
// or its tree, which a line cannot convey.
func (ctl *Controller) News(c *contract.Contract, since int64) (news []string, whole bool, err error) {
	if c.Version <= since {
		return nil, true, nil
	}
	events, err := ctl.store.Events(c.ID, since)
	tell := func(line string) { news = append(news, abridge(redact.Line(line), 2*keptLine)) }
	whole = true
	for _, ev := range events {
		if !ev.Actor.IsPerson() || ev.Version > c.Version {
			continue
		}
		switch op := ev.Change.Op.(type) {
		case *contract.Claim, *contract.Held:
		case *contract.Decide:
			for _, id := range op.Items {
				it, _ := c.Item(id)
				tell(view.Answer(it))
			}
		case *contract.AddPlan, *contract.Edit, *contract.EditStep, *contract.Restored:
			tell(op.Summary())
			whole = false
		default:
			tell(op.Summary())
		}
	}
	return news, whole, err
}

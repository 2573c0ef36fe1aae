package session

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
)

// Relay turns one harness's events into calls on the controller, and the
// controller's answers into words for the agent. It handles one at a time.
type Relay struct {
	ctl     *control.Controller
	call    control.Call
	adapter harness.Adapter
	ledger  *doctor.History // nil for an agent that stepseal did not start

	mu        sync.Mutex
	guard     config.Guard
	start     *workspace.Snapshot // the tree when the session began, until a task has it
	task      contract.TaskID     // the task that the agent knows of
	told      int64               // the version of it that the agent knows
	native    harness.Native
	midTurn   bool // the transcript may hold later words than the last hook did
	turned    bool // the agent has answered since it was last briefed
	unbriefed bool // its context has lost the packet, which goes with the next news
	compacted bool // nothing was said since a compaction, so any further sign is of the same one
	cleared   bool // the context shrank because the user began another conversation
	full      bool // it was briefed ahead of a compaction of its own
	pointed   map[contract.Path]bool
}

// NewRelay returns a relay for an agent that works on a person's behalf.
func NewRelay(ctl *control.Controller, person control.Call, adapter harness.Adapter, cfg config.Config) *Relay {
	name := adapter.Info().Name
	return &Relay{
		ctl: ctl, adapter: adapter, guard: cfg.Guard, pointed: map[contract.Path]bool{},
		call: control.Call{
			Actor: contract.Actor{Role: contract.Agent, Name: name}, Harness: name,
			Worktree: person.Worktree, Env: person.Env, TrackHandoff: person.TrackHandoff,
		},
	}
}

// SetGuard replaces the guard's settings, for a relay that outlives any one session.
func (r *Relay) SetGuard(guard config.Guard) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.guard = guard
}

// Call is a call on the agent's behalf.
func (r *Relay) Call() *control.Call { return new(r.call) }

// Begin notes the tree as the session finds it, in case its first prompt makes a task.
func (r *Relay) Begin(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, live := r.ctl.ActiveTask(r.Call()); live {
		return nil
	}
	snap, err := tree.Snapshot(ctx, r.Call().Worktree)
	r.start = &snap
	return err
}

// Handle acts on one hook payload, and returns what the hook prints.
func (r *Relay) Handle(ctx context.Context, payload []byte) (harness.Event, []byte, error) {
	ev, err := r.adapter.Parse(payload)
	if err != nil {
		return ev, nil, fault.New(fault.Usage, "unreadable hook payload: %v", err).Try("send one JSON object")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if ev.Native.ID != "" {
		r.cleared = r.cleared || ev.Kind == harness.Started && r.native.ID != "" && ev.Native.ID != r.native.ID
		r.native = ev.Native
	}
	switch ev.Kind {
	case harness.Prompted, harness.AfterTool, harness.Started:
		// A harness that finds nothing to compact in one turn tries again at the next.
		r.unbriefed = r.unbriefed || ev.Full && (!r.full || ev.Kind == harness.Prompted)
		r.full = ev.Full
	case harness.Compacting: // No session need be watching to see it through.
		r.unbriefed = r.unbriefed || r.adapter.Info().BriefOnPrompt
		r.full = false
	}
	answer, err := r.answer(ctx, ev)
	return ev, r.adapter.Reply(ev, answer), err
}

func (r *Relay) answer(ctx context.Context, ev harness.Event) (answer harness.Answer, err error) {
	if ev.Kind == harness.Prompted || ev.Kind == harness.BeforeTool {
		r.compacted = false
		r.cleared = false
	}
	switch ev.Kind {
	case harness.Started:
		answer.Context, err = r.started(ctx)
	case harness.Prompted:
		answer.Context, err = r.prompted(ctx, ev.Text)
	case harness.BeforeTool:
		answer.Deny = task.Guard(ctx, r.ctl, r.Call(), task.ToolUse{Command: ev.Command, Paths: ev.Paths}, r.guard.Destructive)
		err = r.acknowledge(ctx)
	case harness.AfterTool:
		answer.Context, err = r.afterTool(ctx, ev)
	case harness.TurnEnded:
		r.midTurn = r.midTurn && ev.Text == ""
		err = cmp.Or(r.acknowledge(ctx), r.recall(ctx, ev.Text), r.remember(ctx))
	case harness.TurnFailed:
		err = cmp.Or(r.recall(ctx, ""), r.ctl.CheckpointIfChanged(ctx, r.Call(), "a turn failed"))
	case harness.Compacting:
		err = cmp.Or(r.recall(ctx, ""), r.ctl.CheckpointIfChanged(ctx, r.Call(), "before compacting"))
	}
	return answer, err
}

func (r *Relay) started(ctx context.Context) (packet string, err error) {
	if r.task != 0 { // The conversation was cleared or compacted.
		err = r.ctl.CheckpointIfChanged(ctx, r.Call(), "the context was renewed")
	}
	r.unbriefed = r.adapter.Info().BriefOnPrompt
	if r.unbriefed {
		return "", err
	}
	packet, briefErr := r.brief(ctx)
	return packet, cmp.Or(briefErr, err)
}

// Compacted does the bookkeeping for a compaction that no hook need have announced.
func (r *Relay) Compacted(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unbriefed = r.unbriefed || r.adapter.Info().BriefOnPrompt && !r.full
	if _, live := r.ctl.ActiveTask(r.Call()); !live || r.compacted {
		return nil
	}
	message := "the context was compacted"
	r.compacted = true
	if r.cleared {
		message = "the context was cleared"
	}
	// Even with no file changed: this is the history's record of the compaction.
	_, err := r.ctl.Checkpoint(ctx, r.Call(), message)
	return err
}

// Native is the agent's conversation, and the task that it is about.
func (r *Relay) Native() control.NativeSession {
	r.mu.Lock()
	defer r.mu.Unlock()
	return control.NativeSession{Task: r.task, ID: r.native.ID, Transcript: r.native.Transcript}
}

// remember keeps the conversation for a later switch back. One that stepseal
// did not start never takes the place of another.
func (r *Relay) remember(ctx context.Context) error {
	if r.task == 0 || r.native.ID == "" || r.ledger == nil && conversation.NativeSession(r.ctl, r.Call(), r.call.Harness).ID != "" {
		return nil
	}
	return conversation.SetNativeSession(ctx, r.ctl, r.Call(), control.NativeSession{Task: r.task, ID: r.native.ID, Transcript: r.native.Transcript})
}

func (r *Relay) prompted(ctx context.Context, text string) (string, error) {
	r.midTurn = true
	if !Ours(text) {
		before, _ := r.ctl.ActiveTask(r.Call())
		task, err := conversation.RecordPrompt(ctx, r.ctl, r.Call(), conversation.Prompt{Text: text, Start: r.start, NewTask: r.onOtherBranch(ctx)})
		if err != nil {
			return "", err
		}
		if task != 0 && task != before.ID { // The agent has just been told all there is to it.
			r.task = task
			r.told = 1
		}
		r.start = nil
	}
	news, err := r.news(ctx)
	return news, cmp.Or(err, r.remember(ctx))
}

// onOtherBranch reports whether the live task is one that the agent was not
// briefed with because it belongs to another branch.
func (r *Relay) onOtherBranch(ctx context.Context) bool {
	if c, live := r.ctl.ActiveTask(r.Call()); !live || c.ID == r.task {
		return false
	}
	state, err := r.ctl.ReadState(ctx, r.Call())
	return err == nil && state.Drift.BranchChanged
}

func (r *Relay) afterTool(ctx context.Context, ev harness.Event) (string, error) {
	r.midTurn = true
	err := conversation.RecordActivity(ctx, r.ctl, r.Call(), conversation.Report{Command: ev.Command})
	if ev.Native.ID == "" { // What a sub-agent is told never reaches the agent.
		return "", err
	}
	news, newsErr := r.news(ctx)
	return strings.TrimSpace(r.pointOut(ev.Paths) + "\n" + news), cmp.Or(err, newsErr)
}

// acknowledge records the agent's first turn on the handoff that briefed it.
func (r *Relay) acknowledge(ctx context.Context) error {
	if r.turned || r.task == 0 {
		return nil
	}
	r.turned = true
	return task.AdvanceHandoff(ctx, r.ctl, r.Call(), contract.Acknowledged, "")
}

// Recall saves the agent's last words and to-dos from its transcript. It works
// when the agent is dead or out of quota.
func (r *Relay) Recall(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.recall(ctx, "")
}

func (r *Relay) recall(ctx context.Context, closing string) error {
	if c, _ := r.ctl.ActiveTask(r.Call()); c.ID != r.task {
		return nil // Its words are about another task.
	}
	report := Recalled(r.adapter.Recall(r.native))
	if closing != "" {
		report.LastWords = closing
		report.FromTranscript = true
	} else if !r.midTurn { // The hook had the same words, and perhaps sooner.
		report.LastWords = ""
	}
	return conversation.RecordActivity(ctx, r.ctl, r.Call(), report)
}

// Recalled is what a transcript holds, as claims. An agent that has said
// nothing leaves its predecessor's claims standing.
func Recalled(memory harness.Memory) conversation.Report {
	report := conversation.Report{LastWords: memory.LastWords}
	for _, todo := range memory.Todos {
		report.Todos = append(report.Todos, contract.Todo(todo))
	}
	if failure := memory.LastFailure; failure != nil {
		report.Failing = failure.Command
		report.FailingExit = failure.Exit
	}
	report.FromTranscript = report.LastWords != "" || report.Failing != "" || len(report.Todos) > 0
	return report
}

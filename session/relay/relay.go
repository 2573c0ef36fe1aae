// Package relay answers the hooks of one agent conversation.
//
// A harness runs a hook at each event: a conversation starts, a prompt is sent,
// a tool runs, a turn ends. The relay records the event in the task. It replies
// with what the agent needs to know, such as the packet, the user's latest
// decisions, or the reason that a tool may not run.
package relay

import (
	"cmp"
	"context"
	"log"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

// Options describes the agent that a relay serves.
type Options struct {
	Controller *control.Controller
	// Person is a call of the person for whom the agent works. It supplies the
	// worktree and the environment.
	Person  control.Call
	Adapter harness.Adapter
	// Name is the harness's name, if that is not the adapter's.
	Name string
	// OwnEnv holds the variables that only this harness has. Their secrets are kept out of the record.
	OwnEnv []string
	Guard  config.Guard
	// OnBriefed, if set, is called each time the agent is given a packet.
	OnBriefed func()
}

// Relay serves one conversation at a time. It is safe for concurrent use, and
// handles one event at a time.
type Relay struct {
	ctl        *control.Controller
	call       atomic.Pointer[control.Call] // replaced when the agent moves to another worktree
	adapter    harness.Adapter
	onBriefed  func()
	isExternal bool // stepseal did not start this agent

	// mu guards the fields below, and is held while an event is handled.
	// Lock order: after the session's measuring lock, and before promoting and
	// every lock of the controller.
	mu    sync.Mutex
	guard config.Guard
	feed  feed // the conversation, and the task whose record it goes to
	// startSnapshot is the tree when the session began. It is kept until there is
	// a task, in case the first prompt creates one.
	startSnapshot *workspace.Snapshot

	knownTask    contract.TaskID        // the task that the agent was briefed on
	knownVersion int64                  // the version of that task that the agent was last told of
	warnedPaths  map[contract.Path]bool // the files that the agent was told are out of scope

	away string // why the agent works outside the worktree, if it does

	untold         *failure          // a red verdict that the agent has not been given yet
	heardBulletins map[string]string // the bulletins that the agent was told, by topic
	turn           turnTracker

	needsPacket  bool // the agent's context has lost the packet, so the next update includes it
	acknowledged bool // the agent has responded since it was last briefed

	hasPredecessor     bool // the same harness had an earlier conversation here, which this one may replace
	wasCleared         bool // the context shrank because the user began another conversation
	compactionSaved    bool // the latest compaction has its checkpoint, and the agent has done nothing since
	compactionExpected bool // the agent was briefed ahead of a compaction that its harness will not announce
}

// New returns a relay for an agent that stepseal starts.
func New(opts Options) *Relay {
	name := cmp.Or(opts.Name, opts.Adapter.Info().Name)
	r := &Relay{
		ctl:         opts.Controller,
		adapter:     opts.Adapter,
		guard:       opts.Guard,
		onBriefed:   opts.OnBriefed,
		warnedPaths: map[contract.Path]bool{},
	}
	r.call.Store(&control.Call{
		Actor:    contract.Actor{Role: contract.Agent, Name: name},
		Harness:  name,
		Worktree: opts.Person.Worktree,
		Env:      opts.Person.Env,
		Settings: opts.Person.Settings,
	})
	r.feed = feed{ctl: r.ctl, call: r.Call(), adapter: r.adapter}
	r.feed.call.Env = slices.Concat(r.Call().Env, opts.OwnEnv)
	return r
}

// Call returns a new call on the agent's behalf.
func (r *Relay) Call() *control.Call { return new(*r.call.Load()) }

// SnapshotStart takes a snapshot of the tree if there is no task. If the agent's
// first prompt then creates a task, the snapshot becomes its first checkpoint.
func (r *Relay) SnapshotStart(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, active := r.ctl.ActiveTask(r.Call()); active {
		return nil
	}
	snapshot, err := tree.Snapshot(ctx, r.Call().Worktree)
	if err != nil {
		return err
	}
	r.startSnapshot = &snapshot
	return nil
}

// Conversation returns the agent's native conversation and the task that it is about.
func (r *Relay) Conversation() control.NativeSession {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.conversationLocked()
}

func (r *Relay) conversationLocked() control.NativeSession {
	return control.NativeSession{Task: r.knownTask, ID: r.feed.native.ID, Transcript: r.feed.native.Transcript}
}

// RestoreConversation points the relay at a conversation that a crash
// interrupted, so that [Relay.SaveTranscript] can read the rest of it.
func (r *Relay) RestoreConversation(saved control.NativeSession) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.knownTask = saved.Task
	r.feed.native = harness.NativeSession{ID: saved.ID, Transcript: saved.Transcript}
	r.feed.task = saved.Task
}

// Handle acts on one hook payload. It returns the parsed event and the reply
// that the hook prints.
func (r *Relay) Handle(ctx context.Context, payload []byte) (harness.Event, []byte, error) {
	ev, err := parse(r.adapter, payload)
	if err != nil {
		return ev, nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	reply, err := r.handleLocked(ctx, ev)
	return ev, reply, err
}

func parse(adapter harness.Adapter, payload []byte) (harness.Event, error) {
	ev, err := adapter.Parse(payload)
	if err != nil {
		return ev, fault.New(fault.Usage, "unreadable hook payload: %v", err).Try("send one JSON object")
	}
	return ev, nil
}

func (r *Relay) handleLocked(ctx context.Context, ev harness.Event) ([]byte, error) {
	if r.isStranger() {
		return r.answerStranger(ev), nil
	}
	r.trackConversation(ctx, ev)
	r.trackCompaction(ev)
	r.feed.closingWords = ""
	if ev.Kind == harness.TurnEnded {
		r.feed.closingWords = ev.Text
	}
	if feedsRecord(ev) {
		r.feed.read(ctx)
	}

	if ev.Reading.Cost != nil {
		r.feed.hearCost(*ev.Reading.Cost)
	}

	var answer harness.Answer
	var err error
	switch ev.Kind {
	case harness.Started:
		answer.Context, err = r.onStart(ctx)
	case harness.Prompted:
		answer.Context, err = r.onPrompt(ctx, ev)
	case harness.BeforeTool:
		tool := task.ToolUse{Command: ev.Command, Paths: ev.Paths}
		answer.Deny = task.Guard(ctx, r.ctl, r.Call(), tool, r.guard.Destructive)
		err = r.acknowledge(ctx)
	case harness.AfterTool:
		answer.Context, err = r.afterTool(ctx, ev)
	case harness.TurnEnded:
		err = r.onTurnEnd(ctx, ev)
	case harness.TurnFailed:
		err = cmp.Or(r.joinTask(ctx), r.ctl.CheckpointIfChanged(ctx, r.Call(), "a turn failed"))
	case harness.Compacting:
		err = cmp.Or(r.joinTask(ctx), r.ctl.CheckpointIfChanged(ctx, r.Call(), "before compacting"))
	}
	r.trackTurn(ctx, ev)

	// A hook that gets an error prints no reply, and the harness carries on. A
	// failure to record the event must therefore not replace an answer, or a
	// denied tool would run.
	if err != nil && answer != (harness.Answer{}) {
		log.Printf("record a hook of %s: %v", r.Call().Harness, err)
		err = nil
	}
	return r.adapter.Reply(ev, answer), err
}

// feedsRecord reports whether the transcript is read at an event. The others are
// too frequent or too urgent, and one of these soon follows them.
func feedsRecord(ev harness.Event) bool {
	return ev.Native.ID != "" && ev.Kind != harness.Ignored && ev.Kind != harness.Measured && ev.Kind != harness.BeforeTool
}

// trackConversation notes which conversation an event belongs to.
func (r *Relay) trackConversation(ctx context.Context, ev harness.Event) {
	if ev.Native.ID == "" {
		return // The event is a sub-agent's.
	}
	isAnother := r.feed.native.ID != "" && r.feed.native.ID != ev.Native.ID
	if isAnother {
		r.feed.read(ctx)
		r.feed.task = 0
	}
	r.feed.native = ev.Native
	if ev.Kind != harness.Started || (!isAnother && !ev.WasCleared) {
		return
	}

	r.wasCleared = true
	clear(r.warnedPaths)
	r.heardBulletins = nil
	// A conversation that was resumed or forked is no sign of another job.
	if _, active := r.ctl.ActiveTask(r.Call()); active && (ev.WasCleared || r.feed.isNew()) {
		if err := conversation.MarkCleared(ctx, r.ctl, r.Call()); err != nil {
			log.Printf("record that %s was cleared: %v", r.Call().Harness, err)
		}
	}
}

// trackCompaction works out from an event whether the agent needs the packet again.
func (r *Relay) trackCompaction(ev harness.Event) {
	if ev.Kind == harness.Prompted || ev.Kind == harness.BeforeTool {
		r.compactionSaved = false
		r.wasCleared = false
	}

	switch ev.Kind {
	case harness.Prompted, harness.AfterTool, harness.Started:
		// A harness that finds nothing to compact in one turn tries again in the
		// next, so every prompt in a full context needs the packet.
		isNewAttempt := !r.compactionExpected || ev.Kind == harness.Prompted
		if ev.NeedsPacket && isNewAttempt {
			r.needsPacket = true
		}
		r.compactionExpected = ev.NeedsPacket
	case harness.Compacting:
		// An external agent has no session to call RecordCompaction afterwards.
		if r.adapter.Info().PacketOnPrompt {
			r.needsPacket = true
		}
		r.compactionExpected = false
	}
}

// onStart returns the packet for a conversation that has begun, been cleared or been compacted.
func (r *Relay) onStart(ctx context.Context) (string, error) {
	var checkpointErr error
	if r.knownTask != 0 || r.hasPredecessor {
		checkpointErr = r.ctl.CheckpointIfChanged(ctx, r.Call(), "the context was renewed")
	}

	// The agent is briefed even if the checkpoint failed.
	r.needsPacket = r.adapter.Info().PacketOnPrompt
	if r.needsPacket {
		return "", checkpointErr
	}
	packet, err := r.openingBrief(ctx)
	return packet, cmp.Or(err, checkpointErr)
}

// onPrompt records the user's prompt, and returns the agent's updates.
func (r *Relay) onPrompt(ctx context.Context, ev harness.Event) (string, error) {
	earlier := r.knownTask
	var recordErr error
	if r.feed.isUsers(ev.Text) {
		recordErr = r.recordPrompt(ctx, ev)
	}
	updates, updatesErr := r.updates(ctx)
	joinErr := r.feed.join(ctx, r.knownTask, "")
	saveErr := r.saveConversation(ctx)
	return r.withBulletins(r.withFailure(r.withTaskNotice(earlier, updates))), cmp.Or(recordErr, updatesErr, joinErr, saveErr)
}

// recordPrompt adds a prompt to the active task, or creates a task from it.
func (r *Relay) recordPrompt(ctx context.Context, ev harness.Event) error {
	current, active := r.ctl.ActiveTask(r.Call())
	taskID := current.ID
	if !active || r.isTaskOnOtherBranch(ctx) {
		if r.feed.task == 0 && r.feed.showsInjected(ev.Text) {
			return nil
		}
		var err error
		taskID, err = conversation.BeginTask(ctx, r.ctl, r.Call(), ev.Text, r.startSnapshot)
		if err != nil || taskID == 0 {
			return err
		}
		// The new task holds only this conversation, so the agent already knows all of it.
		r.knownTask = taskID
		r.knownVersion = 1
	}
	r.startSnapshot = nil
	joinErr := r.feed.join(ctx, taskID, ev.Text)
	if !r.feed.isUsers(ev.Text) {
		return joinErr // The transcript has only just been read.
	}
	return cmp.Or(r.feed.hear(ctx, ev, record.Entry{Kind: record.Prompt, Text: ev.Text}), joinErr)
}

// joinTask makes a conversation that feeds no task yet feed the active one.
func (r *Relay) joinTask(ctx context.Context) error {
	if r.feed.task != 0 {
		return nil
	}
	current, active := r.ctl.ActiveTask(r.Call())
	if !active {
		return nil
	}
	return r.feed.join(ctx, current.ID, "")
}

// isTaskOnOtherBranch reports whether the agent was not briefed on the active
// task because that task belongs to another branch.
func (r *Relay) isTaskOnOtherBranch(ctx context.Context) bool {
	current, active := r.ctl.ActiveTask(r.Call())
	if !active || current.ID == r.knownTask {
		return false
	}
	// If the tree cannot be read, the prompt goes to the active task and is not lost.
	state, err := r.ctl.ReadState(ctx, r.Call())
	return err == nil && state.Drift.BranchChanged
}

// afterTool records what a tool did, and returns any scope warning and the agent's updates.
func (r *Relay) afterTool(ctx context.Context, ev harness.Event) (string, error) {
	recordErr := cmp.Or(
		r.joinTask(ctx),
		r.feed.hear(ctx, ev, record.Entry{Kind: record.Command, About: ev.Command}),
		r.feed.hear(ctx, ev, record.Entry{Kind: record.Edit, Paths: ev.Paths}),
	)
	if ev.Native.ID == "" {
		return "", recordErr // Text that is given to a sub-agent never reaches the main agent.
	}
	earlier := r.knownTask
	updates, updatesErr := r.updates(ctx)
	joinErr := r.feed.join(ctx, r.knownTask, "")
	text := strings.TrimSpace(r.scopeWarning(ev.Paths) + "\n" + r.withTaskNotice(earlier, updates))
	return r.withBulletins(r.withFailure(text)), cmp.Or(recordErr, updatesErr, joinErr)
}

// onTurnEnd saves three independent things. Each is saved even if another fails.
func (r *Relay) onTurnEnd(ctx context.Context, ev harness.Event) error {
	ticketErr := r.acknowledge(ctx)
	replyErr := cmp.Or(r.joinTask(ctx), r.feed.hear(ctx, ev, record.Entry{Kind: record.Reply, Text: ev.Text, Final: true}))
	conversationErr := r.saveConversation(ctx)
	return cmp.Or(ticketErr, replyErr, conversationErr)
}

// acknowledge records the agent's first response on the ticket of the handoff that briefed it.
func (r *Relay) acknowledge(ctx context.Context) error {
	if r.acknowledged || r.knownTask == 0 {
		return nil
	}
	r.acknowledged = true
	return task.AdvanceHandoff(ctx, r.ctl, r.Call(), contract.Acknowledged, "")
}

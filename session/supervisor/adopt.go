package supervisor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/relay"
)

// maxOpeningWidth bounds the opening prompt that is shown for a conversation, in cells.
const maxOpeningWidth = 200

// pastConversation is a harness's native session, with what is needed to read it.
type pastConversation struct {
	harness.Conversation
	info   harness.Info
	lister harness.SessionLister
	where  harness.Installation
}

// pastConversations finds the native sessions of the caller's directory and of
// the worktree's root, newest first. If one harness's sessions cannot be listed,
// it warns and lists the others.
func pastConversations(ctx context.Context, caller *Caller) []pastConversation {
	var all []pastConversation
	seen := map[string]bool{}
	for _, entry := range caller.Catalog() {
		lister, ok := entry.Adapter.(harness.SessionLister)
		if !ok {
			continue
		}
		// A harness that is no longer installed may still have transcripts.
		command, _ := entry.Resolve(caller.Call.Env, caller.Dir)
		for _, dir := range slices.Compact([]string{caller.Dir, caller.Call.Worktree.Root}) {
			where := harness.Installation{Dir: dir, Env: caller.Call.Env, Command: command}
			list, err := lister.Conversations(ctx, where)
			if err != nil {
				caller.Call.Progress("warning: cannot list the sessions of " + entry.Info().Title + ": " + err.Error())
			}
			for _, c := range list {
				if !seen[c.Native.ID] {
					seen[c.Native.ID] = true
					all = append(all, pastConversation{Conversation: c, info: entry.Info(), lister: lister, where: where})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pastConversation) int { return b.Updated.Compare(a.Updated) })
	return all
}

// Adoptable lists the native sessions that a caller could adopt, newest first.
func Adoptable(ctx context.Context, caller *Caller) []api.Conversation {
	var list []api.Conversation
	secrets := redact.New(caller.Call.Env)
	for _, past := range pastConversations(ctx, caller) {
		opening := redact.Line(secrets.Redact(redact.Plain(past.FirstPrompt)))
		list = append(list, api.Conversation{
			ID:      past.Native.ID,
			Harness: past.info.Name,
			Title:   past.info.Title,
			Updated: past.Updated,
			Opening: ansi.Truncate(opening, maxOpeningWidth, "…"),
		})
	}
	return list
}

// findConversation returns the conversation that has this id, or the only one whose id starts with it.
func findConversation(all []pastConversation, id string) (pastConversation, error) {
	var matches []pastConversation
	for _, past := range all {
		if id == "" || !strings.HasPrefix(past.Native.ID, id) {
			continue
		}
		if past.Native.ID == id {
			return past, nil
		}
		matches = append(matches, past)
	}
	switch len(matches) {
	case 0:
		return pastConversation{}, fault.New(fault.NotFound, "this directory has no native session %q", id).
			Try("`stepseal adopt` lists them")
	case 1:
		return matches[0], nil
	}
	return pastConversation{}, fault.New(fault.Usage, "%d sessions begin with %q", len(matches), id).Try("give more of the id")
}

// Adopt creates a task from a native session. It then resumes that session, or
// hands the task to another harness. It reads only the transcript, so it works
// even when the original harness is at its usage limit.
func (sup *Supervisor) Adopt(ctx context.Context, caller *Caller, p api.AdoptParams) (adopted api.Adopted, err error) {
	if err := caller.Call.Actor.MustBePerson("adopt a session"); err != nil {
		return adopted, err
	}
	past, err := findConversation(pastConversations(ctx, caller), p.ID)
	if err != nil {
		return adopted, err
	}
	p.Harness = cmp.Or(p.Harness, past.info.Name)
	caller.Dir = past.where.Dir
	spec, err := sup.planLaunch(caller, p.StartParams)
	if err != nil {
		return adopted, err
	}

	sup.changing.Lock()
	defer sup.changing.Unlock()
	if err := sup.checkNoneRunning(); err != nil {
		return adopted, err
	}
	caller.Call.Harness = past.info.Name
	adopted.Task, err = sup.taskFromConversation(ctx, caller.Call, past)
	if err != nil {
		return adopted, err
	}

	if spec.Harness.Info().Name != past.info.Name {
		adopted.Switched, err = sup.handOver(ctx, caller, spec, api.SwitchParams{}, past.info)
		return adopted, err
	}
	spec.Resume = past.Native
	adopted.Resumed = true
	adopted.Session, err = sup.launch(context.WithoutCancel(ctx), spec)
	return adopted, err
}

// taskFromConversation creates a task from a conversation's transcript. If the
// conversation already belongs to the current task, it returns that task instead.
func (sup *Supervisor) taskFromConversation(ctx context.Context, call *control.Call, past pastConversation) (contract.TaskID, error) {
	prompts, memory, err := past.lister.Replay(ctx, past.where, past.Native)
	if err != nil {
		return 0, err
	}
	if saved := conversation.NativeSession(sup.ctl, call, past.info.Name); saved.ID == past.Native.ID {
		return saved.Task, nil
	}
	native := control.NativeSession{ID: past.Native.ID, Transcript: past.Native.Transcript}
	userPrompts := slices.DeleteFunc(prompts, relay.IsOwnPrompt)
	return conversation.Adopt(ctx, sup.ctl, call, native, userPrompts, relay.NewReport(memory))
}

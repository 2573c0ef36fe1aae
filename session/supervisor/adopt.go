package supervisor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/relay"
)

// maxOpeningWidth bounds the opening prompt that is shown for a conversation, in cells.
const maxOpeningWidth = 200

// PastConversation is a native session that ran in one of the repository's worktrees.
type PastConversation struct {
	harness.Conversation
	// Worktree is the innermost worktree that holds the session's folder.
	Worktree *workspace.Worktree
	adapter  harness.Adapter
	info     harness.Info // of the login that it belongs to
}

// pastConversations finds the native sessions of all the repository's worktrees,
// newest first.
func pastConversations(ctx context.Context, caller *Caller) ([]PastConversation, error) {
	worktrees, err := caller.Call.Worktree.AllWorktrees(ctx)
	if err != nil {
		return nil, err
	}

	var all []PastConversation
	for _, entry := range caller.Catalog() {
		for _, w := range worktrees {
			for _, c := range conversationsIn(ctx, caller, entry, w.Root) {
				past := PastConversation{Conversation: c, Worktree: worktreeOf(c.Dir, worktrees), adapter: entry.Adapter, info: entry.Info()}
				all = append(all, past)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b PastConversation) int { return b.Updated.Compare(a.Updated) })

	// A session is found twice if one worktree is inside another, or if it was resumed in another folder.
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(past PastConversation) bool {
		isRepeat := seen[past.Native.ID]
		seen[past.Native.ID] = true
		return isRepeat
	}), nil
}

// conversationsIn lists a harness's sessions in a folder and below it. If they
// cannot be listed, it warns, so that the other harnesses' sessions still are.
func conversationsIn(ctx context.Context, caller *Caller, entry catalog.Harness, dir string) []harness.Conversation {
	lister, ok := entry.Adapter.(harness.SessionLister)
	if !ok {
		return nil
	}
	// A harness that is no longer installed may still have transcripts.
	command, _ := entry.Resolve(caller.Call.Env, caller.Dir)
	list, err := lister.Conversations(ctx, harness.Installation{Dir: dir, Env: entry.Environment(caller.Call.Env), Command: command})
	if err != nil {
		caller.Call.Progressf("warning: cannot list the sessions of %s: %v", entry.Info().Title, err)
	}
	for i, c := range list {
		list[i].Dir = cmp.Or(c.Dir, dir)
		if resolved, err := filepath.EvalSymlinks(list[i].Dir); err == nil {
			list[i].Dir = resolved
		}
	}
	return list
}

// worktreeOf returns the innermost of worktrees that holds dir, or else the first.
func worktreeOf(dir string, worktrees []*workspace.Worktree) *workspace.Worktree {
	var innermost *workspace.Worktree
	for _, w := range worktrees {
		if strings.HasPrefix(dir+"/", w.Root+"/") && (innermost == nil || len(w.Root) > len(innermost.Root)) {
			innermost = w
		}
	}
	return cmp.Or(innermost, worktrees[0])
}

// Adoptable lists the native sessions that a caller could adopt, newest first.
func Adoptable(ctx context.Context, caller *Caller) ([]api.Conversation, error) {
	all, err := pastConversations(ctx, caller)
	var list []api.Conversation
	cleaner := caller.Call.Cleaner(&contract.Contract{})
	for _, past := range all {
		info := past.info
		opening := past.FirstPrompt
		if strings.HasPrefix(opening, api.PromptPrefix) {
			opening = "" // The conversation began with a switch, so the user's first request names it.
		}
		// Warnings are left for the session that is adopted.
		if transcript, ok := relay.NewTranscript(past.adapter, past.Native, func(string) {}); ok {
			opening = conversation.Opening(caller.Call, transcript, opening)
		}
		opening = redact.Line(cleaner.Clean(cmp.Or(opening, past.FirstPrompt)))
		folder, _ := filepath.Rel(caller.Call.Worktree.Root, past.Dir) // Both paths are absolute.
		list = append(list, api.Conversation{
			ID:        past.Native.ID,
			Harness:   info.Name,
			Title:     info.Title,
			Updated:   past.Updated,
			Opening:   ansi.Truncate(opening, maxOpeningWidth, "…"),
			Folder:    folder,
			Worktree:  past.Worktree.Root,
			Elsewhere: past.Worktree.ID != caller.Call.Worktree.ID,
		})
	}
	return list, err
}

// FindConversation returns the native session that has this id, or the only one whose id starts with it.
func FindConversation(ctx context.Context, caller *Caller, id string) (PastConversation, error) {
	if err := caller.Call.Actor.MustBePerson("adopt a session"); err != nil {
		return PastConversation{}, err
	}
	all, err := pastConversations(ctx, caller)
	if err != nil {
		return PastConversation{}, err
	}
	return matchConversation(all, id)
}

func matchConversation(all []PastConversation, id string) (PastConversation, error) {
	var matches []PastConversation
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
		return PastConversation{}, fault.New(fault.NotFound, "this repository has no native session %q", id).
			Try("`stepseal adopt` lists them")
	case 1:
		return matches[0], nil
	}
	return PastConversation{}, fault.New(fault.Usage, "%d sessions begin with %q", len(matches), id).Try("give more of the id")
}

// Adopt creates a task from a native session of the supervisor's worktree. It then
// resumes that session, or hands the task to another harness. It reads only the
// transcript, so it works even when the original harness is at its usage limit.
func (sup *Supervisor) Adopt(ctx context.Context, caller *Caller, past PastConversation, p api.StartParams) (adopted api.Adopted, err error) {
	info := past.info
	p.Harness = cmp.Or(p.Harness, info.Name)
	canResume := past.adapter.Resumable(past.Native)
	caller.Dir = past.Dir
	if _, err := os.Stat(past.Dir); err != nil {
		// A harness looks for its session under the folder that it runs in.
		caller.Dir = past.Worktree.Root
		canResume = false
	}
	spec, err := sup.planLaunch(ctx, caller, p)
	if err != nil {
		return adopted, err
	}

	sup.changing.Lock()
	defer sup.changing.Unlock()
	if err := sup.checkNoneRunning(); err != nil {
		return adopted, err
	}
	caller.Call.Harness = info.Name
	transcript, ok := relay.NewTranscript(past.adapter, past.Native, func(warning string) { caller.Call.Progressf("warning: %s", warning) })
	if !ok {
		return adopted, fault.New(fault.Failed, "%s has no transcript of session %s", info.Title, past.Native.ID)
	}
	adopted.Task, err = conversation.Adopt(ctx, sup.ctl, caller.Call, transcript)
	if err != nil {
		return adopted, err
	}

	isSameHarness := spec.Harness.Info().Name == info.Name
	if !isSameHarness || !canResume {
		adopted.Switched, err = sup.handOver(ctx, caller, spec, api.SwitchParams{Fresh: isSameHarness}, info)
		return adopted, err
	}
	spec.Resume = past.Native
	adopted.Resumed = true
	adopted.Session, err = sup.launch(context.WithoutCancel(ctx), spec)
	return adopted, err
}

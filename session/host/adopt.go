package host

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
)

// found is a native session, and the means to read it.
type found struct {
	harness.Conversation
	info      harness.Info
	historian harness.SessionLister
	where     harness.Where
}

// past finds the native sessions of the caller's directory and of the
// worktree's root, newest first. One harness's trouble does not hide the others.
func (r *request) past(ctx context.Context) []found {
	var all []found
	for _, entry := range r.catalog() {
		historian, ok := entry.Adapter.(harness.SessionLister)
		if !ok {
			continue
		}
		command, _ := entry.Resolve(r.call.Env, r.dir) // Its transcripts outlast its installation.
		for _, dir := range slices.Compact([]string{r.dir, r.call.Worktree.Root}) {
			where := harness.Where{Dir: dir, Env: r.call.Env, Command: command}
			list, err := historian.Conversations(ctx, where)
			if err != nil {
				r.call.Progress("warning: cannot list the sessions of " + entry.Info().Title + ": " + err.Error())
			}
			for _, c := range list {
				if !slices.ContainsFunc(all, func(f found) bool { return f.Native.ID == c.Native.ID }) {
					all = append(all, found{c, entry.Info(), historian, where})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return b.Updated.Compare(a.Updated) })
	return all
}

func (h *Host) conversations(ctx context.Context, r *request, _ api.None) ([]api.Conversation, error) {
	var list []api.Conversation
	secrets := redact.New(r.call.Env)
	for _, f := range r.past(ctx) {
		opening := ansi.Truncate(redact.Line(secrets.String(redact.Plain(f.Opening))), 200, "…")
		list = append(list, api.Conversation{ID: f.Native.ID, Harness: f.info.Name, Title: f.info.Title, Updated: f.Updated, Opening: opening})
	}
	return list, nil
}

func (r *request) conversation(ctx context.Context, id string) (found, error) {
	matches := slices.DeleteFunc(r.past(ctx), func(f found) bool { return id == "" || !strings.HasPrefix(f.Native.ID, id) })
	if i := slices.IndexFunc(matches, func(f found) bool { return f.Native.ID == id }); i >= 0 {
		return matches[i], nil
	}
	switch len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		return found{}, fault.New(fault.NotFound, "this directory has no native session %q", id).Try("`stepseal adopt` lists them")
	}
	return found{}, fault.New(fault.Usage, "%d sessions begin with %q", len(matches), id).Try("give more of the id")
}

// adopt makes a task of a native session, and then resumes that session or
// hands the task on. It reads only the transcript, so it works past a limit.
func (h *Host) adopt(ctx context.Context, r *request, p api.AdoptParams) (adopted api.Adopted, err error) {
	if err := r.call.Actor.MustBePerson("adopt a session"); err != nil {
		return adopted, err
	}
	f, err := r.conversation(ctx, p.ID)
	if err != nil {
		return adopted, err
	}
	p.Harness = cmp.Or(p.Harness, f.info.Name)
	r.dir = f.where.Dir
	spec, err := h.vetLaunch(r, p.StartParams)
	if err != nil {
		return adopted, err
	}
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()
	if err := r.bench.vacant(); err != nil {
		return adopted, err
	}
	prompts, memory, err := f.historian.Replay(ctx, f.where, f.Native)
	if err != nil {
		return adopted, err
	}
	r.call.Harness = f.info.Name
	native := control.NativeSession{ID: f.Native.ID, Transcript: f.Native.Transcript}
	if kept := conversation.NativeSession(h.ctl, r.call, f.info.Name); kept.ID == native.ID {
		adopted.Task = kept.Task // It is the current task's already.
	} else if adopted.Task, err = conversation.Adopt(ctx, h.ctl, r.call, native, slices.DeleteFunc(prompts, session.Ours), session.Recalled(memory)); err != nil {
		return adopted, err
	}
	if spec.Harness.Info().Name != f.info.Name {
		adopted.Switched, err = h.handOver(ctx, r, spec, api.SwitchParams{}, f.info)
		return adopted, err
	}
	spec.Resume = f.Native
	adopted.Resumed = true
	adopted.Session, err = h.launch(context.WithoutCancel(ctx), r, spec)
	return adopted, err
}

package host

import (
	"context"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/conversation"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/recall"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func addRecordMethods(m methodTable) {
	handle(m, api.Recall, recallEntries)
	handle(m, api.Usage, sumUsage)
	handle(m, api.PromptList, listPrompts)
	handleOnce(m, api.EntryMark, checkVersion(markEntry))
	handleOnce(m, api.TaskObjective, replaceObjective)
	handleOnce(m, api.TaskSplit, checkVersion(splitTask))
}

func recallEntries(ctx context.Context, r *request, p api.RecallParams) (view.Recalled, error) {
	r.readTranscripts(ctx)
	if p.ID != nil {
		entry, err := r.readEntry(*p.ID)
		return view.Recalled{Entries: []view.Entry{entry}}, err
	}

	tasks, err := r.currentOrAllTasks(p.AllTasks)
	if err != nil {
		return view.Recalled{}, err
	}
	var sources []recall.Source
	for i := range tasks {
		log, err := r.ctl.Record(tasks[i].ID)
		if err != nil {
			return view.Recalled{}, err
		}
		sources = append(sources, recall.Source{Task: tasks[i].ID, Log: log})
	}
	query := recall.Query{Words: p.Words, Kind: p.Kind, Limit: p.Limit, WithStruck: r.Call.Actor.IsPerson()}
	return r.host.finder.Find(query, sources...)
}

func (r *request) currentOrAllTasks(all bool) ([]contract.Contract, error) {
	if all {
		return r.ctl.Records.Contracts(), nil
	}
	current, err := r.ctl.Task(r.Call)
	return []contract.Contract{current}, err
}

// taskRecord returns the record of the task that a request is about.
func (r *request) taskRecord() (recall.Source, error) {
	current, err := r.ctl.Task(r.Call)
	if err != nil {
		return recall.Source{}, err
	}
	log, err := r.ctl.Record(current.ID)
	return recall.Source{Task: current.ID, Log: log}, err
}

// readEntry returns an entry whole. An agent is not shown one that the user has struck.
func (r *request) readEntry(id record.ID) (view.Entry, error) {
	source, err := r.taskRecord()
	if err != nil {
		return view.Entry{}, err
	}
	entry, err := source.Log.Entry(id)
	if err != nil {
		return view.Entry{}, err
	}
	if entry.Struck && !r.Call.Actor.IsPerson() {
		return view.Entry{}, fault.New(fault.Forbidden, "the user has struck %s, so it no longer applies", id).Try("carry on without it")
	}
	return recall.Whole(source.Task, entry), nil
}

func listPrompts(ctx context.Context, r *request, _ api.None) ([]view.Entry, error) {
	r.readTranscripts(ctx)
	source, err := r.taskRecord()
	if err != nil {
		return nil, err
	}
	return recall.UsersEntries(source, r.Call.Actor.IsPerson())
}

// markEntry gives an entry a mark, in place of any other. Undoing a mark leaves the other one alone.
func markEntry(ctx context.Context, r *request, p api.MarkParams) (view.Entry, error) {
	entry, err := r.readEntry(p.ID)
	if err != nil {
		return view.Entry{}, err
	}
	pinned, struck := p.Mark == api.Pinned, p.Mark == api.Struck
	if p.Undo {
		pinned, struck = entry.Pinned && !pinned, entry.Struck && !struck
	}
	marked, err := conversation.Mark(ctx, r.ctl, r.Call, p.ID, pinned, struck)
	return recall.Whole(entry.Task, marked), err
}

func replaceObjective(ctx context.Context, r *request, p api.ObjectiveParams) (view.Task, error) {
	if p.Text == "" {
		entry, err := r.readEntry(p.Entry)
		if err != nil {
			return view.Task{}, err
		}
		if !entry.IsRequest() {
			return view.Task{}, fault.New(fault.Usage, "%s cannot be the objective", entry.ID).
				Try("name a prompt, a message or an approved plan that is not struck")
		}
		p.Text = digest.RequestOf(entry.Entry).Text
	}
	return conversation.SetObjective(ctx, r.ctl, r.Call, p.Text)
}

func splitTask(ctx context.Context, r *request, from record.ID) (api.Split, error) {
	r.readTranscripts(ctx)
	old, err := r.ctl.Task(r.Call)
	if err != nil {
		return api.Split{}, err
	}
	created, err := r.worktree.supervisor.SplitTask(ctx, r.Call, from)
	if err != nil {
		return api.Split{}, err
	}
	old, err = r.ctl.Task(r.Call.ForTask(old.ID))
	split := api.Split{From: view.NewSummary(&old, false)}
	if created.ID != 0 {
		split.Task = &created
	}
	return split, err
}

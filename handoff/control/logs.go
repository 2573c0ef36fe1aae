package control

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/statedir"
)

// logs holds the record of each task that has been asked for.
type logs struct {
	mu     sync.Mutex // guards byTask; no lock is taken while it is held
	byTask map[contract.TaskID]*taskLog
}

// taskLog is one task's record, with the digest that packets are compiled from.
type taskLog struct {
	// opening is held while the file is first read. Only the store's lock is taken under it.
	opening sync.Mutex
	log     *record.Log

	// digesting guards the fields below. Only the log's own mutex is taken under it.
	digesting sync.Mutex
	builder   *digest.Builder
	digested  record.Version
}

func (l *logs) of(task contract.TaskID) *taskLog {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byTask == nil {
		l.byTask = map[contract.TaskID]*taskLog{}
	}
	if l.byTask[task] == nil {
		l.byTask[task] = &taskLog{}
	}
	return l.byTask[task]
}

// Record returns the record of a task's conversations. Whoever writes to it
// calls [Controller.ReportRecordChanged] afterwards.
func (ctl *Controller) Record(task contract.TaskID) (*record.Log, error) {
	t := ctl.logs.of(task)
	t.opening.Lock()
	defer t.opening.Unlock()
	if t.log != nil {
		return t.log, nil
	}

	path := statedir.Record(ctl.stateDir, task.String())
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := ctl.convertPrompts(task, path); err != nil {
			return nil, err
		}
	}
	var err error
	t.log, err = record.Open(path)
	return t.log, err
}

// ReportRecordChanged puts the state of every worktree that works on a task out of
// date. Their boards then rewrite the projections, so that a hook need not wait.
func (ctl *Controller) ReportRecordChanged(task contract.TaskID) error {
	worktrees, err := ctl.Records.WorktreesOn(task)
	for _, w := range worktrees {
		ctl.trees.For(w.ID).Invalidate()
		ctl.Events.Publish(TaskChanged{Source{Task: task, Worktree: w.ID}})
	}
	return err
}

// Digest returns the digest of a task's record. It reads only the entries that
// are new since the last call, unless an older one has changed.
func (ctl *Controller) Digest(task contract.TaskID) (*digest.Digest, error) {
	log, err := ctl.Record(task)
	if err != nil {
		return nil, err
	}
	t := ctl.logs.of(task)
	t.digesting.Lock()
	defer t.digesting.Unlock()

	edition := log.Version().Edition
	if t.builder == nil || edition != t.digested.Edition {
		t.builder = &digest.Builder{}
		t.digested = record.Version{Edition: edition}
	}
	err = log.Scan(t.digested.Last, func(e record.Entry) error {
		t.builder.Add(e)
		t.digested.Last = e.ID
		return nil
	})
	return t.builder.Digest(), err
}

// convertPrompts makes a task's record from the prompts and the activity that a
// release without records kept in the store, if there are any.
func (ctl *Controller) convertPrompts(task contract.TaskID, path string) error {
	prompts, err := ctl.store.Prompts(task)
	if err != nil {
		return err
	}
	activity, err := ctl.store.Activity(task)
	if err != nil {
		return err
	}

	var entries []record.Entry
	last := record.Entry{Harness: activity.Harness}
	for _, prompt := range prompts {
		entries = append(entries, PromptEntry(prompt))
		last.At = prompt.At
	}
	for _, e := range activityEntries(activity) {
		e.Harness = last.Harness
		e.At = last.At
		entries = append(entries, e)
	}
	if len(entries) == 0 {
		return nil
	}
	return record.Convert(path, entries)
}

// PromptEntry converts a prompt as a release without records stored or pushed it.
func PromptEntry(prompt contract.Prompt) record.Entry {
	return record.Entry{Kind: record.Prompt, Text: prompt.Text, Harness: prompt.Harness, At: prompt.At}
}

func activityEntries(activity contract.Activity) []record.Entry {
	var entries []record.Entry
	for _, command := range activity.Commands {
		entries = append(entries, record.Entry{Kind: record.Command, About: command})
	}
	// The failure was stored as a sentence, such as "`make` exited 2".
	const exited = " exited "
	if i := strings.LastIndex(activity.LastFailure, exited); i >= 0 {
		if exit, err := strconv.Atoi(activity.LastFailure[i+len(exited):]); err == nil {
			command := strings.TrimSpace(strings.Trim(activity.LastFailure[:i], "`"))
			entries = append(entries, record.Entry{Kind: record.Command, About: command, Exit: &exit})
		}
	}
	if len(activity.Todos) > 0 {
		list := record.Entry{Kind: record.Todos}
		for _, todo := range activity.Todos {
			list.Todos = append(list.Todos, record.Todo(todo))
		}
		entries = append(entries, list)
	}
	if activity.LastMessage != "" {
		entries = append(entries, record.Entry{Kind: record.Reply, Text: activity.LastMessage, Final: true})
	}
	return entries
}

package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// defaultTag is the tag that Task Master uses unless it is told otherwise.
const defaultTag = "master"

// readTaskMasterTags reads the form of the file that has a list of tasks under each tag.
func (r jsonReader) readTaskMasterTags(root *node) error {
	var tags []*node
	for _, member := range root.members() {
		if member.has("tasks") {
			tags = append(tags, member)
		}
	}
	chosen, err := r.chooseTag(tags, root.line)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		if tag != chosen {
			count := contract.Count(len(tag.get("tasks").elements()), "task")
			r.skip(tag.line, "the tag %q, with %s; --select imports it", tag.name, count)
		}
	}
	r.Objective = chosen.get("metadata").get("description").String()
	return r.readTaskMaster(chosen.get("tasks"))
}

// chooseTag returns the only tag, or else the tag that Select names, or else the default.
func (r jsonReader) chooseTag(tags []*node, line int) (*node, error) {
	var names []string
	var master *node
	for _, tag := range tags {
		names = append(names, tag.name)
		if tag.key == defaultTag {
			master = tag
		}
	}

	if r.Select == "" {
		switch {
		case len(tags) == 1:
			return tags[0], nil
		case master != nil:
			return master, nil
		}
		return nil, r.errorAt(line, "there are several tags, and none is master").Try("--select one of %s", quoteList(names))
	}

	name, err := r.matchSelect(names)
	r.selectApplied = err == nil
	if len(tags) == 1 {
		return tags[0], nil // If Select did not name this tag, applySelect looks for a task of that name.
	}
	if err != nil {
		return nil, err
	}
	chosen := tags[slices.Index(names, name)]
	if chosen.key != defaultTag {
		r.selectedPart = name
	}
	return chosen, nil
}

// readTaskMaster makes a step of each subtask, followed by a step for its task.
func (r jsonReader) readTaskMaster(tasks *node) error {
	r.Format = "Task Master"
	r.Title = cmp.Or(r.Title, "Task Master plan")
	entries := newEntryReader(r.builder, "subtasks", "parentid", "parenttaskid")
	for i, n := range tasks.elements() {
		taskIndex := len(r.items)
		task, err := entries.addEntry(n, idOrPosition(n, i))
		if err != nil {
			return err
		}
		task.dependsOn = n.get(dependencyKeys...).texts()
		task.groups = []string{task.Key, task.Title}
		r.setStatus(task, n.get("status").String())
		if err := entries.addSubtasks(task, n.get("subtasks").elements()); err != nil {
			return err
		}

		// Move the task behind its subtasks.
		r.items = slices.Delete(r.items, taskIndex, taskIndex+1)
		r.items = append(r.items, task)
	}
	entries.reportUnread()
	return nil
}

// idOrPosition returns the id of the entry at index i, or else its position counted from 1.
func idOrPosition(n *node, i int) string { return cmp.Or(n.get("id").String(), strconv.Itoa(i+1)) }

func (e *entryReader) addSubtasks(task *item, subtasks []*node) error {
	// A subtask's full id has its task's id in front, as in "3.1".
	fullID := func(id string) string {
		if strings.Contains(id, ".") {
			return id
		}
		return task.Key + "." + id
	}
	isSibling := map[string]bool{}
	for i, n := range subtasks {
		isSibling[fullID(idOrPosition(n, i))] = true
	}

	for i, n := range subtasks {
		it, err := e.addEntry(n, fullID(idOrPosition(n, i)))
		if err != nil {
			return err
		}
		it.parent = task
		it.Phase = task.Title
		it.groups = []string{task.Key}
		task.Phase = task.Title
		e.setStatus(it, n.get("status").String())
		if task.omitReason != "" {
			it.omitReason = "its task is left out"
		}
		for _, id := range n.get(dependencyKeys...).texts() {
			// A short id means another subtask of this task if there is one, and else a task.
			if isSibling[fullID(id)] && fullID(id) != it.Key {
				id = fullID(id)
			}
			if id != task.Key {
				it.dependsOn = append(it.dependsOn, id)
			}
		}
	}
	return nil
}

package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// taskMasterTags reads the form that keeps a list of tasks under each tag.
func (r *reader) taskMasterTags(root *node) error {
	var names []string
	var chosen string
	tags := map[string]*node{}
	for _, tag := range root.members() {
		if tag.has("tasks") {
			names = append(names, tag.name)
			tags[tag.name] = tag
			if tag.key == "master" {
				chosen = tag.name
			}
		}
	}
	switch {
	case r.Select != "":
		name, err := r.pick(names)
		if err != nil && len(names) > 1 {
			return err
		}
		chosen = cmp.Or(name, names[0])
		r.selected = err == nil
		if len(names) > 1 && tags[chosen].key != "master" {
			r.part = chosen
		}
	case len(names) == 1:
		chosen = names[0]
	case chosen == "":
		return r.broken(root.line, "there are several tags, and none is master").Try("--select one of %s", quoted(names))
	}
	for _, name := range names {
		if name != chosen {
			r.skip(tags[name].line, "the tag %q, with %s; --select imports it", name, contract.Count(len(tags[name].get("tasks").list()), "task"))
		}
	}
	r.Objective = tags[chosen].get("metadata").get("description").String()
	return r.taskMaster(tags[chosen].get("tasks"))
}

// taskMaster makes a step of each subtask, and then one of its task.
func (r *reader) taskMaster(tasks *node) error {
	r.Format, r.Title = "Task Master", cmp.Or(r.Title, "Task Master plan")
	e := r.entries("subtasks", "parentid", "parenttaskid")
	for i, n := range tasks.list() {
		at := len(r.items)
		task, err := e.add(n, cmp.Or(n.get("id").String(), strconv.Itoa(i+1)))
		if err != nil {
			return err
		}
		task.needs = n.get(needsKeys...).strings()
		task.groups = []string{task.Key, task.Title}
		r.setStatus(task, n.get("status").String())
		if err := e.subtasks(task, n.get("subtasks").list()); err != nil {
			return err
		}
		r.items = append(append(r.items[:at], r.items[at+1:]...), task)
	}
	e.close()
	return nil
}

func (e *entries) subtasks(task *item, list []*node) error {
	dotted := func(id string) string {
		if strings.Contains(id, ".") {
			return id
		}
		return task.Key + "." + id
	}
	id := func(i int) string { return dotted(cmp.Or(list[i].get("id").String(), strconv.Itoa(i+1))) }
	siblings := map[string]bool{}
	for i := range list {
		siblings[id(i)] = true
	}
	for i, n := range list {
		it, err := e.add(n, id(i))
		if err != nil {
			return err
		}
		it.parent = task
		it.Phase = task.Title
		it.groups = []string{task.Key}
		task.Phase = task.Title
		e.setStatus(it, n.get("status").String())
		if task.omitted != "" {
			it.omitted = "its task is left out"
		}
		for _, need := range n.get(needsKeys...).strings() {
			// A plain id means a sibling if there is one, and else a task.
			if siblings[dotted(need)] && (dotted(need) != it.Key || need == it.Key) {
				need = dotted(need)
			}
			if need != task.Key {
				it.needs = append(it.needs, need)
			}
		}
	}
	return nil
}

package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

func linkedLikeBead(n *node) bool {
	return slices.ContainsFunc(n.get("dependencies").list(), func(link *node) bool { return link.has("dependsonid") })
}

// beads reads issues. Who made, owns or is assigned one is left out.
func (r *reader) beads(issues []*node) error {
	r.Format, r.Title = "beads", cmp.Or(r.Title, "beads issues")
	e := r.entries("priority", "issuetype", "type", "labels", "ephemeral", "istemplate")
	priority := map[*item]float64{}
	parents := map[*item]string{}
	byKey := map[string]*item{}
	for _, n := range issues {
		key := n.get("id").String()
		if why := notAnIssue(n); why != "" {
			it := itemAt(n.line)
			it.Key, it.Title, it.omitted = key, n.get("title", "key").String(), why
			r.items = append(r.items, it)
			continue
		}
		it, err := e.add(n, key)
		if err != nil {
			return err
		}
		r.setStatus(it, n.get("status").String())
		it.groups, parents[it] = n.get("labels").strings(), r.links(it, n)
		priority[it] = urgency(n.get("priority"))
		byKey[key] = it
		if it.Status == contract.Blocked && len(it.needs) > 0 {
			it.Status = contract.Pending // The order of the steps says that already.
		}
	}
	e.close()
	for _, it := range r.items {
		it.parent = byKey[parents[it]]
		if parents[it] == "" {
			it.parent = nil
		} else if it.parent == nil {
			r.skip(it.Line, "%s: its parent %s, which is not in the file", it.name(), excerpt(parents[it]))
		}
	}
	groupByEpic(r.items)
	r.items = byUrgency(r.items, priority)
	return nil
}

func notAnIssue(n *node) string {
	kind := ""
	for _, member := range n.members() {
		if strings.EqualFold(member.name, "_type") {
			kind = fold(member.String())
		}
	}
	switch {
	case kind != "" && kind != "issue":
		return "it is a " + excerpt(kind) + ", not an issue"
	case fold(n.get("status").String()) == "tombstone":
		return "it was deleted"
	case n.get("ephemeral").String() == "true":
		return "it is ephemeral"
	case n.get("istemplate").String() == "true":
		return "it is a template"
	}
	return ""
}

// links reads an issue's dependencies, and returns its parent's id.
func (r *reader) links(it *item, n *node) (parent string) {
	for _, link := range n.get("dependencies").list() {
		other := cmp.Or(link.get("dependsonid", "id"), link).String()
		switch kind := link.get("type", "dependencytype").String(); fold(kind) {
		case "blocks", "":
			it.needs = append(it.needs, other)
		case "parent child":
			parent = other
		case "waits for", "conditional blocks":
			r.skip(it.Line, "%s: its %s dependency on %s, which steps cannot express", it.name(), kind, excerpt(other))
		default:
			it.Detail += "\n" + kind + ": " + other
		}
	}
	return parent
}

// groupByEpic lets an issue be selected by any issue above it.
func groupByEpic(items []*item) {
	const deepest = 16 // Parents may go round in a circle.
	epics := map[*item]bool{}
	for _, it := range items {
		for above, n := it.parent, 0; above != nil && n < deepest; above, n = above.parent, n+1 {
			it.groups = append(it.groups, above.Key, above.Title)
			it.Phase = above.Title
			if !epics[above] {
				epics[above], above.groups, above.Phase = true, append(above.groups, above.Key, above.Title), cmp.Or(above.Phase, above.Title)
			}
		}
	}
}

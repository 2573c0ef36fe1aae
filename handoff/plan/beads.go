package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// hasBeadsDependency reports whether an entry writes a dependency the way beads does.
func hasBeadsDependency(n *node) bool {
	return slices.ContainsFunc(n.get("dependencies").elements(), func(link *node) bool { return link.has("dependsonid") })
}

// readBeads reads beads' issues. It leaves out the names of creators, owners and assignees.
func (r jsonReader) readBeads(issues []*node) error {
	r.Format = "beads"
	r.Title = cmp.Or(r.Title, "beads issues")
	entries := newEntryReader(r.builder, "priority", "issuetype", "type", "labels", "ephemeral", "istemplate")
	priority := map[*item]float64{}
	parentIDs := map[*item]string{}
	byID := map[string]*item{}
	for _, n := range issues {
		id := n.get("id").String()
		reason := beadOmitReason(n)
		if reason != "" {
			it := newItem(n.line)
			it.Key = id
			it.Title = n.get("title", "key").String()
			it.omitReason = reason
			r.items = append(r.items, it)
			continue
		}

		it, err := entries.addEntry(n, id)
		if err != nil {
			return err
		}
		r.setStatus(it, n.get("status").String())
		it.groups = n.get("labels").texts()
		parentIDs[it] = r.readBeadLinks(it, n)
		priority[it] = parsePriority(n.get("priority"))
		byID[id] = it
		if it.Status == contract.Blocked && len(it.dependsOn) > 0 {
			it.Status = contract.Pending // Its dependencies already make the step wait.
		}
	}
	entries.reportUnread()

	for _, it := range r.items {
		parentID := parentIDs[it]
		if parentID == "" {
			continue
		}
		it.parent = byID[parentID]
		if it.parent == nil {
			r.skip(it.Line, "%s: its parent %s, which is not in the file", it.name(), excerpt(parentID))
		}
	}
	groupByEpic(r.items)
	r.items = sortByPriority(r.items, priority)
	return nil
}

// beadOmitReason says why a record is not imported, or returns "" for an ordinary issue.
func beadOmitReason(n *node) string {
	// The get method ignores underscores, so it cannot tell "_type" from "type".
	recordType := ""
	for _, member := range n.members() {
		if strings.EqualFold(member.name, "_type") {
			recordType = normalize(member.String())
		}
	}
	switch {
	case recordType != "" && recordType != "issue":
		return "it is a " + excerpt(recordType) + ", not an issue"
	case normalize(n.get("status").String()) == "tombstone":
		return "it was deleted"
	case n.get("ephemeral").String() == "true":
		return "it is ephemeral"
	case n.get("istemplate").String() == "true":
		return "it is a template"
	}
	return ""
}

// readBeadLinks reads an issue's dependencies into it, and returns its parent's id.
func (r jsonReader) readBeadLinks(it *item, n *node) (parentID string) {
	for _, link := range n.get("dependencies").elements() {
		otherID := cmp.Or(link.get("dependsonid", "id"), link).String()
		linkType := link.get("type", "dependencytype").String()
		switch normalize(linkType) {
		case "blocks", "":
			it.dependsOn = append(it.dependsOn, otherID)
		case "parent child":
			parentID = otherID
		case "waits for", "conditional blocks":
			r.skip(it.Line, "%s: its %s dependency on %s, which steps cannot express", it.name(), linkType, excerpt(otherID))
		default:
			it.Detail += "\n" + linkType + ": " + otherID
		}
	}
	return parentID
}

// groupByEpic lets Select find an issue by the id or the title of any of its
// ancestors, which are its epics. The outermost epic is the issue's phase.
func groupByEpic(items []*item) {
	const maxDepth = 16 // The parents may form a cycle.
	isEpic := map[*item]bool{}
	for _, it := range items {
		epic := it.parent
		for depth := 0; epic != nil && depth < maxDepth; depth++ {
			it.groups = append(it.groups, epic.Key, epic.Title)
			it.Phase = epic.Title
			if !isEpic[epic] { // An epic is in its own group.
				isEpic[epic] = true
				epic.groups = append(epic.groups, epic.Key, epic.Title)
				epic.Phase = cmp.Or(epic.Phase, epic.Title)
			}
			epic = epic.parent
		}
	}
}

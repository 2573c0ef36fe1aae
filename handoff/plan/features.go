package plan

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/shell"
)

// readFeatures reads a feature_list.json, a prd.json or an exported contract. root
// is nil if the file is a bare list.
func (r jsonReader) readFeatures(root, list *node) error {
	r.Format = "feature list"
	if list.key == "userstories" {
		r.Format = "prd.json"
	}
	featureKeys := append([]string{"passes", "done", "completed", "state", "priority"}, phaseKeys...)
	entries := newEntryReader(r.builder, featureKeys...)
	r.readTaskFields(root)
	entries.recordUnread(root, list.key, "project", "projectname", "objective", "goal", "rules", "constraints", "requirements")

	priority := map[*item]float64{}
	for _, n := range list.children {
		it, err := entries.addEntry(n, n.get("id").String())
		if err != nil {
			return err
		}
		it.Phase = oneLine(n.get(phaseKeys...).String())
		it.dependsOn = n.get(dependencyKeys...).texts()
		if err := r.setFeatureStatus(it, n); err != nil {
			return err
		}
		priority[it] = parsePriority(n.get("priority"))
	}
	entries.reportUnread()
	r.items = sortByPriority(r.items, priority)

	if mayBeAgentum(r.Name, list) {
		r.useAgentumScript(list.line)
	}
	return nil
}

// readTaskFields reads what the file says about the whole task.
func (r jsonReader) readTaskFields(root *node) {
	r.Title = cmp.Or(oneLine(root.get("title", "project", "projectname", "name").String()), r.Title)
	r.Objective = root.get("objective", "goal", "description").String()

	rules := root.get("constraints", "rules")
	if rules.isObject() {
		for _, rule := range rules.members() {
			r.Constraints = append(r.Constraints, rule.name+": "+oneLine(rule.String()))
		}
	} else {
		r.Constraints = rules.texts()
	}

	for _, n := range root.get("requirements").elements() {
		text := cmp.Or(n.get("text"), n).String()
		isDropped := n.get("status").String() == string(contract.RequirementDropped)
		if text != "" && !isDropped {
			r.Requirements = append(r.Requirements, text)
		}
		check := n.get("check")
		if check != nil {
			r.skip(check.line, "the check of a requirement: %s", excerpt(check.String()))
		}
	}
	checks := root.get(checkKeys...)
	if checks != nil {
		r.skip(checks.line, "the checks of the whole task: %s", excerpt(checks.String()))
	}
}

// setFeatureStatus lets a true "passes" override the status field. Some workflows
// allow an agent to change only "passes", so the status is often out of date.
func (r jsonReader) setFeatureStatus(it *item, n *node) error {
	r.setStatus(it, n.get("status", "state").String())
	passes := n.get("passes", "done", "completed")
	switch normalize(passes.String()) {
	case "true", "yes", "1":
		it.Status = contract.Claimed
		return nil
	case "", "false", "no", "0":
		return nil
	}
	return r.errorAt(passes.line, "%s must be true or false, not %q", passes.name, excerpt(passes.String()))
}

// parsePriority reads a priority such as 2 or "P2". Lower is more urgent. A word such
// as "high" does not change the order, because lists that use words are already in
// the order of the work.
func parsePriority(priority *node) float64 {
	n, err := strconv.ParseFloat(strings.TrimLeft(priority.String(), "pP"), 64)
	if err != nil {
		return math.Inf(1)
	}
	return n
}

// mayBeAgentum reports whether a feature list is in one of Agentum's folders, or has
// Agentum's "state" field.
func mayBeAgentum(name string, list *node) bool {
	dir := path.Base(path.Dir(name))
	if dir == ".agentum-harness" || dir == ".harness" {
		return true
	}
	return slices.ContainsFunc(list.children, func(n *node) bool { return n.has("state") })
}

// useAgentumScript makes the verify.sh beside the list the check of every feature.
func (r jsonReader) useAgentumScript(line int) {
	if r.ReadSibling == nil {
		return
	}
	script, err := r.ReadSibling("verify.sh")
	if fault.Is(err, fault.NotFound) {
		return
	}
	r.Format = "Agentum feature list"
	name := path.Join(path.Dir(r.Name), "verify.sh")

	// A script that cannot be read is still the check. Leaving it out would let the
	// steps be sealed without it.
	if err == nil && alwaysPasses(script) {
		r.skip(line, "%s as a check: it runs nothing, so it would always pass", name)
		return
	}
	for _, it := range r.items {
		it.Checks = []string{"HARNESS_FEATURE_ID=" + shell.Quote(it.Key) + " bash " + shell.Quote(name)}
	}
}

// alwaysPasses reports whether a script is only a template that runs no real command.
func alwaysPasses(script string) bool {
	return !slices.ContainsFunc(strings.Split(script, "\n"), mayFail)
}

func mayFail(line string) bool {
	words := strings.Fields(line)
	if len(words) == 0 || strings.HasPrefix(words[0], "#") || oneLine(line) == "exit 0" {
		return false
	}
	isHarmless := slices.Contains([]string{"set", "echo", "printf", "true", ":"}, words[0])
	hasSecondCommand := strings.ContainsAny(line, ";&|")
	return !isHarmless || hasSecondCommand
}

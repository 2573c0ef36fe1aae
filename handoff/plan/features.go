package plan

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
)

// features reads a feature_list.json, a prd.json or an exported contract. root
// is nil for a bare list.
func (r *reader) features(root, list *node) error {
	r.Format = "feature list"
	if list.key == "userstories" {
		r.Format = "prd.json"
	}
	e := r.entries(append([]string{"passes", "done", "completed", "state", "priority"}, phaseKeys...)...)
	r.terms(root)
	e.note(root, list.key, "project", "projectname", "objective", "goal", "rules", "constraints", "requirements")
	priority := map[*item]float64{}
	stateful := false
	for _, n := range list.values {
		it, err := e.add(n, n.get("id").String())
		if err != nil {
			return err
		}
		it.Phase = oneLine(n.get(phaseKeys...).String())
		it.needs = n.get(needsKeys...).strings()
		if err := r.featureStatus(it, n); err != nil {
			return err
		}
		priority[it] = urgency(n.get("priority"))
		stateful = stateful || n.has("state")
	}
	e.close()
	r.items = byUrgency(r.items, priority)
	if dir := path.Base(path.Dir(r.Name)); stateful || dir == ".agentum-harness" || dir == ".harness" {
		r.agentumCheck(list.line)
	}
	return nil
}

func (r *reader) terms(root *node) {
	r.Title = cmp.Or(oneLine(root.get("title", "project", "projectname", "name").String()), r.Title)
	r.Objective = root.get("objective", "goal", "description").String()
	rules := root.get("constraints", "rules")
	r.Constraints = rules.strings()
	if len(rules.members()) > 0 {
		r.Constraints = nil
		for _, rule := range rules.members() {
			r.Constraints = append(r.Constraints, rule.name+": "+oneLine(rule.String()))
		}
	}
	for _, n := range root.get("requirements").list() {
		if text := cmp.Or(n.get("text"), n).String(); text != "" && n.get("status").String() != string(contract.RequirementDropped) {
			r.Requirements = append(r.Requirements, text)
		}
		if check := n.get("check"); check != nil {
			r.skip(check.line, "the check of a requirement: %s", excerpt(check.String()))
		}
	}
	if checks := root.get(checkKeys...); checks != nil {
		r.skip(checks.line, "the checks of the whole task: %s", excerpt(checks.String()))
	}
}

// featureStatus lets a flag that says done outrank a status, since a status is
// often left behind where sessions may change only the flag.
func (r *reader) featureStatus(it *item, n *node) error {
	r.setStatus(it, n.get("status", "state").String())
	flag := n.get("passes", "done", "completed")
	switch fold(flag.String()) {
	case "true", "yes", "1":
		it.Status = contract.Claimed
	case "", "false", "no", "0":
	default:
		return r.broken(flag.line, "%s must be true or false, not %q", flag.name, excerpt(flag.String()))
	}
	return nil
}

// urgency reads a priority as a number, the most urgent lowest. Words say
// nothing of order here: such lists are already in the order of the work.
func urgency(priority *node) float64 {
	n, err := strconv.ParseFloat(strings.TrimLeft(priority.String(), "pP"), 64)
	if err != nil {
		return math.Inf(1)
	}
	return n
}

// agentumCheck gives each feature the script that Agentum keeps beside its list.
func (r *reader) agentumCheck(line int) {
	if r.Beside == nil {
		return
	}
	script, ok := r.Beside("verify.sh")
	if !ok {
		return
	}
	r.Format = "Agentum feature list"
	name := path.Join(path.Dir(r.Name), "verify.sh")
	if alwaysPasses(script) {
		r.skip(line, "%s as a check: it runs nothing, so it would always pass", name)
		return
	}
	for _, it := range r.items {
		it.Checks = []string{"HARNESS_FEATURE_ID=" + shell.Quote(it.Key) + " bash " + shell.Quote(name)}
	}
}

func alwaysPasses(script string) bool {
	return !slices.ContainsFunc(strings.Split(script, "\n"), func(line string) bool {
		words := strings.Fields(line)
		return len(words) > 0 && !strings.HasPrefix(words[0], "#") && strings.Join(words, " ") != "exit 0" &&
			(!slices.Contains([]string{"set", "echo", "printf", "true", ":"}, words[0]) || strings.ContainsAny(line, ";&|"))
	})
}

package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
)

// Arm is one way of working on a task. Each adds one thing to the one before.
type Arm string

// The arms.
const (
	Native  Arm = "A" // one route in its own session, with no control plane
	Audited Arm = "B" // behind a planner, the controller and an auditor
	Routed  Arm = "C" // with the executor routed by phase
	Guarded Arm = "D" // with another auditor for high-risk steps
)

// Arms reads a list like "A,B". With none, it is every arm that the suite has routes for.
func (s *Suite) Arms(list string) ([]Arm, error) {
	lacks := map[Arm]string{}
	if len(s.Routes.Phases) == 0 {
		lacks[Routed] = "phases"
	}
	if s.Routes.HighRiskAuditor == "" {
		lacks[Guarded] = "high_risk_auditor"
	}
	all := []Arm{Native, Audited, Routed, Guarded}
	if list == "" {
		arms := slices.DeleteFunc(all, func(a Arm) bool { return lacks[a] != "" })
		return arms, s.distinct(arms)
	}
	var arms []Arm
	for word := range strings.SplitSeq(list, ",") {
		arm := Arm(strings.ToUpper(strings.TrimSpace(word)))
		if !slices.Contains(all, arm) {
			return nil, fault.New(fault.Usage, "%q is not an arm", word).Try("give --arms some of A,B,C,D")
		}
		if lacks[arm] != "" {
			return nil, s.refuse("routes", "arm %s needs %s under [routes]", arm, lacks[arm])
		}
		arms = append(arms, arm)
	}
	slices.Sort(arms)
	return slices.Compact(arms), s.distinct(arms)
}

// distinct refuses a route that no step would be given to, since that arm would
// only repeat the one before it. A task with no steps may get any from the planner.
func (s *Suite) distinct(arms []Arm) error {
	some := func(match func(Step) bool) bool {
		return slices.ContainsFunc(s.Tasks, func(t Task) bool { return len(t.Steps) == 0 || slices.ContainsFunc(t.Steps, match) })
	}
	for _, phase := range slices.Sorted(maps.Keys(s.Routes.Phases)) {
		if slices.Max(arms) >= Routed && !some(func(step Step) bool { return step.Phase == phase }) {
			return s.refuse("routes.phases."+phase, "no step is in the phase %q", phase)
		}
	}
	if slices.Contains(arms, Guarded) && !some(func(step Step) bool { return step.Risk == contract.HighRisk }) {
		return s.refuse("routes.high_risk_auditor", `no step has risk = "high", so this auditor would have nothing to do`)
	}
	return nil
}

// prompt tells the native arm all that the rounds' contract holds.
func (t *Task) prompt() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nWork in this folder. Nobody is watching, so ask no questions. You need not commit.\n", strings.TrimSpace(t.Objective))
	list := func(indent, label string, values ...string) {
		if text := strings.Join(values, "`, `"); text != "" {
			fmt.Fprintf(&b, "%s%s: `%s`\n", indent, label, text)
		}
	}
	list("", "When you have finished, this must pass", t.Check)
	list("", "Change only", t.Scope...)
	list("", "Do not edit", t.Protect...)
	for i, step := range t.Steps {
		fmt.Fprintf(&b, "\n%d. %s\n", i+1, step.Title)
		list("   ", "check", step.Check)
		list("   ", "change only", step.Scope...)
		list("   ", "risk", step.Risk)
	}
	return b.String()
}

// policy is an arm as a routing policy.
func (r *Routes) policy(arm Arm) route.Policy {
	p := route.Default().Pin(contract.Executor, r.Fixed)
	if arm >= Audited {
		p = p.Pin(contract.Planner, r.Planner).Pin(contract.Auditor, r.Auditor)
	}
	if arm >= Routed {
		for _, phase := range slices.Sorted(maps.Keys(r.Phases)) {
			p.Entries = append(p.Entries, route.Entry{Duty: contract.Executor, Phase: phase, Use: r.Phases[phase]})
		}
	}
	if arm >= Guarded {
		p.Entries = append(p.Entries, route.Entry{Duty: contract.Auditor, Risk: contract.HighRisk, Use: r.HighRiskAuditor})
	}
	return p
}

func (r *Routes) describe(arm Arm) string {
	var phases []string
	for _, phase := range slices.Sorted(maps.Keys(r.Phases)) {
		phases = append(phases, fmt.Sprintf("%s by %s", phase, r.Phases[phase]))
	}
	switch {
	case arm == Native:
		return fmt.Sprintf("%s alone, in its native session", r.Fixed)
	case arm == Audited:
		return fmt.Sprintf("%s in rounds, planned by %s and audited by %s", r.Fixed, r.Planner, r.Auditor)
	case arm == Routed:
		return "as B, with " + strings.Join(phases, ", ")
	case len(phases) == 0:
		return fmt.Sprintf("as B, with high-risk steps audited by %s", r.HighRiskAuditor)
	}
	return fmt.Sprintf("as C, with high-risk steps audited by %s", r.HighRiskAuditor)
}

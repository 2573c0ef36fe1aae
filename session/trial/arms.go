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

// Arm is one way of working on a task. Each arm adds one feature to the previous
// arm, so arms can be compared with < and >.
type Arm string

// The arms.
const (
	Native  Arm = "A" // one route in its own native session, with no rounds
	Audited Arm = "B" // the same route in rounds, with a planner and an auditor
	Routed  Arm = "C" // as B, with the executor chosen by phase
	Guarded Arm = "D" // as C, with a different auditor for high-risk steps
)

// ParseArms parses a list like "A,B". An empty list means every arm that the suite has routes for.
func (s *Suite) ParseArms(list string) ([]Arm, error) {
	missingKey := map[Arm]string{} // the key under [routes] that an arm needs and the suite lacks
	if len(s.Routes.Phases) == 0 {
		missingKey[Routed] = "phases"
	}
	if s.Routes.HighRiskAuditor == "" {
		missingKey[Guarded] = "high_risk_auditor"
	}
	all := []Arm{Native, Audited, Routed, Guarded}
	if list == "" {
		arms := slices.DeleteFunc(all, func(arm Arm) bool { return missingKey[arm] != "" })
		return arms, s.checkArmsDiffer(arms)
	}

	var arms []Arm
	for name := range strings.SplitSeq(list, ",") {
		arm := Arm(strings.ToUpper(strings.TrimSpace(name)))
		if !slices.Contains(all, arm) {
			return nil, fault.New(fault.Usage, "%q is not an arm", name).Try("give --arms some of A,B,C,D")
		}
		if missingKey[arm] != "" {
			return nil, s.keyError("routes", "arm %s needs %s under [routes]", arm, missingKey[arm])
		}
		arms = append(arms, arm)
	}
	slices.Sort(arms)
	arms = slices.Compact(arms)
	return arms, s.checkArmsDiffer(arms)
}

// checkArmsDiffer fails if an arm adds a route that no step would use, because
// that arm would only repeat the previous one.
func (s *Suite) checkArmsDiffer(arms []Arm) error {
	if slices.Max(arms) >= Routed {
		for _, phase := range s.Routes.sortedPhases() {
			if !s.mayHaveStep(func(step Step) bool { return step.Phase == phase }) {
				return s.keyError("routes.phases."+phase, "no step is in the phase %q", phase)
			}
		}
	}
	if slices.Contains(arms, Guarded) && !s.mayHaveStep(func(step Step) bool { return step.Risk == contract.HighRisk }) {
		return s.keyError("routes.high_risk_auditor", `no step has risk = "high", so this auditor would have nothing to do`)
	}
	return nil
}

// mayHaveStep reports whether some task has a matching step. A task with no
// steps counts too, because the planner may give it any step.
func (s *Suite) mayHaveStep(match func(Step) bool) bool {
	return slices.ContainsFunc(s.Tasks, func(task Task) bool {
		return len(task.Steps) == 0 || slices.ContainsFunc(task.Steps, match)
	})
}

// nativePrompt returns the native arm's prompt. It has all the information that
// the other arms get from the contract.
func (t *Task) nativePrompt() string {
	var b strings.Builder
	b.WriteString(strings.TrimSpace(t.Objective))
	b.WriteString("\n\nWork in this folder. Nobody is watching, so ask no questions. You need not commit.\n")
	writeList := func(label string, values ...string) {
		if text := strings.Join(values, "`, `"); text != "" {
			fmt.Fprintf(&b, "%s: `%s`\n", label, text)
		}
	}
	writeList("When you have finished, this must pass", t.Check)
	writeList("Change only", t.Scope...)
	writeList("Do not edit", t.Protect...)
	for i, step := range t.Steps {
		fmt.Fprintf(&b, "\n%d. %s\n", i+1, step.Title)
		writeList("   check", step.Check)
		writeList("   change only", step.Scope...)
		writeList("   risk", step.Risk)
	}
	return b.String()
}

func (r *Routes) sortedPhases() []string { return slices.Sorted(maps.Keys(r.Phases)) }

// policy returns the routing policy that implements an arm.
func (r *Routes) policy(arm Arm) route.Policy {
	policy := route.Default().Pin(contract.Executor, r.Fixed)
	if arm >= Audited {
		policy = policy.Pin(contract.Planner, r.Planner).Pin(contract.Auditor, r.Auditor)
	}
	if arm >= Routed {
		for _, phase := range r.sortedPhases() {
			policy.Entries = append(policy.Entries, route.Entry{Role: contract.Executor, Phase: phase, Use: r.Phases[phase]})
		}
	}
	if arm >= Guarded {
		policy.Entries = append(policy.Entries, route.Entry{Role: contract.Auditor, Risk: contract.HighRisk, Use: r.HighRiskAuditor})
	}
	return policy
}

// describe returns the description of an arm that reports show.
func (r *Routes) describe(arm Arm) string {
	switch arm {
	case Native:
		return fmt.Sprintf("%s alone, in its native session", r.Fixed)
	case Audited:
		return fmt.Sprintf("%s in rounds, planned by %s and audited by %s", r.Fixed, r.Planner, r.Auditor)
	case Routed:
		var phases []string
		for _, phase := range r.sortedPhases() {
			phases = append(phases, fmt.Sprintf("%s by %s", phase, r.Phases[phase]))
		}
		return "as B, with " + strings.Join(phases, ", ")
	}
	previous := Routed
	if len(r.Phases) == 0 {
		previous = Audited
	}
	return fmt.Sprintf("as %s, with high-risk steps audited by %s", previous, r.HighRiskAuditor)
}

package trial

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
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

// Routes say who works in each arm.
type Routes struct {
	Fixed           contract.Route            `toml:"fixed"`
	Planner         contract.Route            `toml:"planner"`
	Auditor         contract.Route            `toml:"auditor"`
	Phases          map[string]contract.Route `toml:"phases"`
	HighRiskAuditor contract.Route            `toml:"high_risk_auditor"`
}

// named lists every route by its key.
func (r *Routes) named() map[string]contract.Route {
	all := map[string]contract.Route{"routes.fixed": r.Fixed, "routes.planner": r.Planner, "routes.auditor": r.Auditor}
	if r.HighRiskAuditor != "" {
		all["routes.high_risk_auditor"] = r.HighRiskAuditor
	}
	for phase, use := range r.Phases {
		all["routes.phases."+phase] = use
	}
	return all
}

func (s *Suite) validateRoutes() error {
	r := &s.Routes
	if r.Fixed == "" {
		return s.refuse("routes.fixed", `fixed under [routes] must name the route to compare with, like "codex"`)
	}
	r.Planner, r.Auditor = cmp.Or(r.Planner, r.Fixed), cmp.Or(r.Auditor, r.Fixed)
	if r.HighRiskAuditor == r.Auditor {
		return s.refuse("routes.high_risk_auditor", "high_risk_auditor must differ from the auditor, %s", r.Auditor)
	}
	return nil
}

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
		return slices.DeleteFunc(all, func(a Arm) bool { return lacks[a] != "" }), nil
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
	return slices.Compact(arms), nil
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

// Slot names one run.
type Slot struct {
	Task   string `json:"task"`
	Arm    Arm    `json:"arm"`
	Repeat int    `json:"repeat"`
}

func (s Slot) String() string { return fmt.Sprintf("%s, arm %s, repeat %d", s.Task, s.Arm, s.Repeat) }

// order runs the arms of a task back to back, so that a provider's bad hour
// falls on all alike, and shuffles tasks and arms afresh for each repeat. It
// sorts by a hash, so adding a task, an arm or a repeat reorders no others.
func (s *Suite) order(arms []Arm, repeats int) []Slot {
	var slots []Slot
	ranks := map[Slot][]byte{}
	for repeat := 1; repeat <= repeats; repeat++ {
		for _, t := range s.Tasks {
			for _, arm := range arms {
				block := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", s.Seed, repeat, t.Name))
				within := sha256.Sum256(append(block[:], arm...))
				slot := Slot{t.Name, arm, repeat}
				slots, ranks[slot] = append(slots, slot), slices.Concat(block[:], within[:])
			}
		}
	}
	slices.SortFunc(slots, func(a, b Slot) int { return cmp.Or(a.Repeat-b.Repeat, bytes.Compare(ranks[a], ranks[b])) })
	return slots
}

// task is nil if the suite has none of that name.
func (s *Suite) task(name string) *Task {
	if i := slices.IndexFunc(s.Tasks, func(t Task) bool { return t.Name == name }); i >= 0 {
		return &s.Tasks[i]
	}
	return nil
}

// terms is a digest of what a run's result depends on, as far as the suite says.
func (s *Suite) terms(slot Slot) string {
	t := s.task(slot.Task)
	text, _ := json.Marshal([]any{t, t.source.digest, s.Limits, s.Routes.policy(slot.Arm).Entries}) // Its numbers are finite.
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

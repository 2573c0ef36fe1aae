// Package route chooses a harness and a model for a piece of work, from a
// policy file and prices. It is arithmetic: no model is asked, nothing is read
// or written, and the same figures always give the same choice.
package route

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// Version is the format of the policy file.
const Version = 1

// Policy maps a role, a phase and a risk to routes.
type Policy struct {
	Version  int      `toml:"version"`
	Weights  Weights  `toml:"weights"`
	Workload Workload `toml:"workload"`
	// Failures is how many rejected rounds in a row end a route's hold on a phase.
	Failures int `toml:"failures"`
	// HighRiskAuditor is how the auditor of a high-risk step must differ from its executor.
	HighRiskAuditor Distance `toml:"high_risk_auditor"`
	Entries         []Entry  `toml:"route"`
}

// Weights turn everything into dollars.
type Weights struct {
	DollarsPerMinute float64 `toml:"dollars_per_minute" json:"dollars_per_minute"`
	ColdStart        float64 `toml:"cold_start" json:"cold_start"`
}

// Workload is the tokens of a typical attempt, and the context that a cold
// start reads again at the full price.
type Workload struct {
	Input   int `toml:"input" json:"input"`
	Cached  int `toml:"cached" json:"cached"`
	Output  int `toml:"output" json:"output"`
	Context int `toml:"context" json:"context"`
}

// Entry offers a route for some work. An empty phase or risk matches any.
type Entry struct {
	Use   contract.Route     `toml:"use" json:"route"`
	Duty  contract.AgentRole `toml:"role" json:"role"`
	Phase string             `toml:"phase" json:"phase,omitempty"`
	Risk  string             `toml:"risk" json:"risk,omitempty"`

	Success *float64 `toml:"success" json:"success,omitempty"` // the share of attempts that are sealed
	Minutes float64  `toml:"minutes" json:"minutes"`           // of one attempt
	// Dollars is the measured cost of one attempt, in place of price and workload.
	Dollars *float64 `toml:"dollars" json:"dollars,omitempty"`
	// Trials is how many trial runs the figures rest on.
	Trials int `toml:"trials" json:"trials"`
}

// Standing says how far an entry's figures can be trusted.
func (e *Entry) Standing() string {
	if e.Trials == 0 {
		return "hypothesis"
	}
	return "measured in " + contract.Count(e.Trials, "trial")
}

// Distance is how far apart two routes must be.
type Distance string

// The distances.
const (
	Any          Distance = "any"
	OtherModel   Distance = "other-model"
	OtherHarness Distance = "other-harness"
)

// Allows reports whether two routes are far enough apart. A model is known by
// the last part of its name, whoever serves it; one that is not named could be
// any, so it cannot be shown to differ within one harness.
func (d Distance) Allows(a, b contract.Route) bool {
	model := func(r contract.Route) string { return r.Model()[strings.LastIndex(r.Model(), "/")+1:] }
	switch {
	case d == Any:
		return true
	case d == OtherHarness || model(a) == "" || model(b) == "":
		return a.Harness() != b.Harness()
	}
	return model(a) != model(b)
}

// assumedSuccess stands for a rate that the policy does not give.
const assumedSuccess = 0.7

// Default is the policy of a repository that has none.
func Default() Policy {
	return Policy{
		Version: Version, Failures: 2, HighRiskAuditor: Any,
		Weights:  Weights{DollarsPerMinute: 0.02, ColdStart: 1},
		Workload: Workload{Input: 30_000, Cached: 400_000, Output: 8_000, Context: 60_000},
	}
}

// Parse reads a policy. A mistake is refused with its line.
func Parse(name string, text []byte) (Policy, error) {
	p := Default()
	p.Version = 0
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&p)
	refuse := func(line int, what string) (Policy, error) {
		return Default(), fault.New(fault.Usage, "%s:%d: %s", name, line, what).Try("correct that line, then run `stepseal trust`")
	}
	if err != nil {
		return refuse(textfile.TOMLProblem(string(text), err))
	}
	p.HighRiskAuditor = lower(p.HighRiskAuditor)
	lines := strings.Split(string(text), "\n")
	if key, want := p.outOfRange(); key != "" {
		return refuse(lineOf(lines, 0, key), key+" must be "+want)
	}
	header := -1
	for i := range p.Entries {
		header += 1 + slices.IndexFunc(lines[header+1:], entryHeader.MatchString) // An inline table has none.
		e := &p.Entries[i]
		e.Duty, e.Risk = cmp.Or(lower(e.Duty), contract.Executor), lower(e.Risk)
		if key, want := e.outOfRange(); key != "" {
			return refuse(lineOf(lines, max(header, 0), key), key+" must be "+want)
		}
	}
	return p, nil
}

func lower[S ~string](word S) S { return S(strings.ToLower(string(word))) }

var entryHeader = regexp.MustCompile(`^\s*\[\[\s*route\s*]]`)

// lineOf finds the line that sets a key between one entry's header and the next.
func lineOf(lines []string, from int, key string) int {
	sets := regexp.MustCompile(`^[^#]*\b` + key + `\s*=`)
	for i := from; i < len(lines) && (i == from || from == 0 || !entryHeader.MatchString(lines[i])); i++ {
		if sets.MatchString(lines[i]) {
			return i + 1
		}
	}
	return from + 1
}

func amount(v float64) bool { return v >= 0 && !math.IsInf(v, 0) }

func (p *Policy) outOfRange() (key, want string) {
	for _, figure := range []struct {
		key   string
		value float64
	}{
		{"dollars_per_minute", p.Weights.DollarsPerMinute}, {"cold_start", p.Weights.ColdStart},
		{"input", float64(p.Workload.Input)}, {"cached", float64(p.Workload.Cached)},
		{"output", float64(p.Workload.Output)}, {"context", float64(p.Workload.Context)},
	} {
		if !amount(figure.value) {
			return figure.key, "0 or more"
		}
	}
	switch {
	case p.Version != Version:
		return "version", fmt.Sprint(Version)
	case p.Failures < 1:
		return "failures", "1 or more"
	case !slices.Contains([]Distance{Any, OtherModel, OtherHarness}, p.HighRiskAuditor):
		return "high_risk_auditor", `"any", "other-model" or "other-harness"`
	}
	return "", ""
}

func (e *Entry) outOfRange() (key, want string) {
	switch {
	case e.Use.Harness() == "":
		return "use", `a route, like "codex" or "pi:deepseek/deepseek-v4-pro"`
	case !slices.Contains([]contract.AgentRole{contract.Planner, contract.Executor, contract.Auditor}, e.Duty):
		return "role", `"planner", "executor" or "auditor"`
	case !slices.Contains([]string{"", "low", contract.HighRisk}, e.Risk):
		return "risk", `"low" or "high"`
	case e.Success != nil && (!amount(*e.Success) || *e.Success == 0 || *e.Success > 1):
		return "success", "a share above 0 and at most 1"
	case !amount(e.Minutes):
		return "minutes", "0 or more"
	case e.Dollars != nil && !amount(*e.Dollars):
		return "dollars", "0 or more"
	case e.Trials < 0:
		return "trials", "0 or more"
	}
	return "", ""
}

// Pin makes one route the only one for a duty.
func (p Policy) Pin(duty contract.AgentRole, route contract.Route) Policy {
	p.Entries = slices.DeleteFunc(slices.Clone(p.Entries), func(e Entry) bool { return e.Duty == duty })
	p.Entries = append(p.Entries, Entry{Use: route, Duty: duty})
	return p
}

// Has reports whether any route is offered for a duty.
func (p Policy) Has(duty contract.AgentRole) bool {
	return slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.Duty == duty })
}

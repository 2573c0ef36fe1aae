// Package route chooses a harness and a model for a piece of work, from a
// policy file and prices. It only does arithmetic. It asks no model and does no
// I/O, so the same figures always give the same choice.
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
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/textfile"
)

// Version is the format of the policy file.
const Version = 1

// Policy maps a role, a phase and a risk to routes.
type Policy struct {
	Version  int      `toml:"version"`
	Weights  Weights  `toml:"weights"`
	Workload Workload `toml:"workload"`
	// Failures is how many rounds in a row may be rejected before a route loses its phase.
	Failures int `toml:"failures"`
	// HighRiskAuditor is how the auditor of a high-risk step must differ from its executor.
	HighRiskAuditor Separation `toml:"high_risk_auditor"`
	Entries         []Entry    `toml:"route"`
}

// Weights convert waiting time and cold starts into dollars.
type Weights struct {
	DollarsPerMinute float64 `toml:"dollars_per_minute" json:"dollars_per_minute"`
	ColdStart        float64 `toml:"cold_start" json:"cold_start"`
}

// Workload gives the tokens of a typical attempt. Context is the number of tokens
// that a cold start reads again at the full price.
type Workload struct {
	Input   int `toml:"input" json:"input"`
	Cached  int `toml:"cached" json:"cached"`
	Output  int `toml:"output" json:"output"`
	Context int `toml:"context" json:"context"`
}

// Entry offers a route for some work. An empty phase or risk matches any.
type Entry struct {
	Use   contract.Route     `toml:"use" json:"route"`
	Role  contract.AgentRole `toml:"role" json:"role"`
	Phase string             `toml:"phase" json:"phase,omitempty"`
	Risk  string             `toml:"risk" json:"risk,omitempty"`

	Success *float64 `toml:"success" json:"success,omitempty"` // the share of attempts that are sealed
	Minutes float64  `toml:"minutes" json:"minutes"`           // the length of one attempt
	// Dollars is the measured cost of one attempt. It replaces the estimate from price and workload.
	Dollars *float64 `toml:"dollars" json:"dollars,omitempty"`
	// Trials is the number of trial runs in which the figures were measured.
	Trials int `toml:"trials" json:"trials"`
	// Rounds is the number of ordinary rounds in which the figures were measured.
	Rounds int `toml:"rounds" json:"rounds"`
}

// Provenance says whether an entry's figures were measured or are only a guess.
func (e *Entry) Provenance() string {
	switch {
	case e.Rounds > 0:
		return "measured in " + contract.Count(e.Rounds, "round")
	case e.Trials > 0:
		return "measured in " + contract.Count(e.Trials, "trial")
	}
	return "hypothesis"
}

// Separation says how much two routes must differ.
type Separation string

// These are the distances that a policy can require.
const (
	Any          Separation = "any"
	OtherModel   Separation = "other-model"
	OtherHarness Separation = "other-harness"
)

// Allows reports whether two routes differ enough. Models are compared by the
// last part of their names, so the provider does not matter. A route that names
// no model could use any, so it differs only from a route with another harness.
func (d Separation) Allows(a, b contract.Route) bool {
	model := func(r contract.Route) string { return r.Model()[strings.LastIndex(r.Model(), "/")+1:] }
	switch {
	case d == Any:
		return true
	case d == OtherHarness || model(a) == "" || model(b) == "":
		return a.Harness() != b.Harness()
	}
	return model(a) != model(b)
}

// assumedSuccess is the success rate of an entry that gives none.
const assumedSuccess = 0.7

// Default returns the policy of a repository that has none.
func Default() Policy {
	return Policy{
		Version: Version, Failures: 2, HighRiskAuditor: Any,
		Weights:  Weights{DollarsPerMinute: 0.02, ColdStart: 1},
		Workload: Workload{Input: 30_000, Cached: 400_000, Output: 8_000, Context: 60_000},
	}
}

// Parse reads a policy. An error gives the line of the mistake.
func Parse(name string, text []byte) (Policy, error) {
	refuse := func(line int, what string) (Policy, error) {
		return Default(), fault.New(fault.Usage, "%s:%d: %s", name, line, what).
			Try("correct that line, then run `stepseal trust`")
	}

	p := Default()
	p.Version = 0 // The file must give its version.
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&p); err != nil {
		return refuse(textfile.TOMLProblem(string(text), err))
	}
	p.HighRiskAuditor = lower(p.HighRiskAuditor)
	lines := strings.Split(string(text), "\n")
	if key, want := p.invalidKey(); key != "" {
		return refuse(lineOfKey(lines, 0, key), key+" must be "+want)
	}

	header := -1 // the index in lines of the entry's [[route]] header
	for i := range p.Entries {
		// An entry in an inline table has no header, and leaves the index as it is.
		if next := slices.IndexFunc(lines[header+1:], entryHeader().MatchString); next >= 0 {
			header += 1 + next
		}
		e := &p.Entries[i]
		e.Role = cmp.Or(lower(e.Role), contract.Executor)
		e.Risk = lower(e.Risk)
		if key, want := e.invalidKey(); key != "" {
			return refuse(lineOfKey(lines, max(header, 0), key), key+" must be "+want)
		}
	}
	return p, nil
}

func lower[S ~string](word S) S { return S(strings.ToLower(string(word))) }

var entryHeader = lazy.Regexp(`^\s*\[\[\s*route\s*]]`)

// lineOfKey returns the number of the line that sets a key. It searches from the
// index start to the next entry's header, or the whole file if start is 0. If no
// line sets the key, it returns the first line that it searched.
func lineOfKey(lines []string, start int, key string) int {
	setsKey := regexp.MustCompile(`^[^#]*\b` + key + `\s*=`)
	for i := start; i < len(lines); i++ {
		if start > 0 && i > start && entryHeader().MatchString(lines[i]) {
			break
		}
		if setsKey.MatchString(lines[i]) {
			return i + 1
		}
	}
	return start + 1
}

// isAmount reports whether v is finite and not negative. NaN is not an amount.
func isAmount(v float64) bool { return v >= 0 && !math.IsInf(v, 0) }

// invalidKey returns the first key whose value is not allowed, and what the value
// must be. Both are empty if all values are valid.
func (p *Policy) invalidKey() (key, want string) {
	for _, figure := range []struct {
		key   string
		value float64
	}{
		{"dollars_per_minute", p.Weights.DollarsPerMinute}, {"cold_start", p.Weights.ColdStart},
		{"input", float64(p.Workload.Input)}, {"cached", float64(p.Workload.Cached)},
		{"output", float64(p.Workload.Output)}, {"context", float64(p.Workload.Context)},
	} {
		if !isAmount(figure.value) {
			return figure.key, "0 or more"
		}
	}
	switch {
	case p.Version != Version:
		return "version", fmt.Sprint(Version)
	case p.Failures < 1:
		return "failures", "1 or more"
	case !slices.Contains([]Separation{Any, OtherModel, OtherHarness}, p.HighRiskAuditor):
		return "high_risk_auditor", `"any", "other-model" or "other-harness"`
	}
	return "", ""
}

// invalidKey is like [Policy.invalidKey], for one entry.
func (e *Entry) invalidKey() (key, want string) {
	switch {
	case e.Use.Harness() == "":
		return "use", `a route, like "codex" or "pi:deepseek/deepseek-v4-pro"`
	case !slices.Contains([]contract.AgentRole{contract.Planner, contract.Executor, contract.Auditor}, e.Role):
		return "role", `"planner", "executor" or "auditor"`
	case !slices.Contains([]string{"", "low", contract.HighRisk}, e.Risk):
		return "risk", `"low" or "high"`
	case e.Success != nil && (!isAmount(*e.Success) || *e.Success == 0 || *e.Success > 1):
		return "success", "a share above 0 and at most 1"
	case !isAmount(e.Minutes):
		return "minutes", "0 or more"
	case e.Dollars != nil && !isAmount(*e.Dollars):
		return "dollars", "0 or more"
	case e.Trials < 0:
		return "trials", "0 or more"
	case e.Rounds < 0:
		return "rounds", "0 or more"
	}
	return "", ""
}

// Pin returns a copy of the policy in which one route is the only one for a role.
func (p Policy) Pin(role contract.AgentRole, route contract.Route) Policy {
	p.Entries = slices.DeleteFunc(slices.Clone(p.Entries), func(e Entry) bool { return e.Role == role })
	p.Entries = append(p.Entries, Entry{Use: route, Role: role})
	return p
}

// HasRole reports whether any route is offered for a role.
func (p Policy) HasRole(role contract.AgentRole) bool {
	return slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.Role == role })
}

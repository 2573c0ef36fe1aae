package contract

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Scope is what a task's work may touch.
type Scope struct {
	Files   Globs    `json:"files"`   // empty means every file
	Granted Globs    `json:"granted"` // approved later, and in scope for every step
	Protect Globs    `json:"protect"` // existing files that an agent may not edit
	Deny    []string `json:"deny"`    // commands that an agent may not run
	Network bool     `json:"network"`
	Secrets []string `json:"secrets"` // names of variables, never values
}

// Globs select paths. A glob that names a folder covers all that is in it,
// and one with no slash is tried at every depth, as in .gitignore.
type Globs []string

// Match reports whether any glob selects the path.
func (g Globs) Match(p Path) bool {
	return slices.ContainsFunc(g, func(glob string) bool { return matchGlob(glob, string(p)) })
}

func matchGlob(glob, name string) bool {
	anchored := strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	glob = strings.TrimPrefix(path.Clean(glob), "/")
	if glob == "." || glob == "" {
		return true
	}
	if !anchored {
		glob = "**/" + glob
	}
	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// ExactGlob returns the glob that selects just this path.
func ExactGlob(p Path) string { return "/" + globEscaper.Replace(string(p)) }

// InScope reports whether a step may change the path. A step's own scope
// replaces the task's. If step is nil, the scope of any accepted step counts too.
func (c *Contract) InScope(p Path, step *Step) bool { return c.ScopeOf(step)(p) }

// ScopeOf returns [Contract.InScope] for one step. It looks at the other steps only
// once, so use it for many paths.
func (c *Contract) ScopeOf(step *Step) func(Path) bool {
	steps := []*Step{step}
	var ofAnyStep Globs
	for i := range c.Steps {
		other := &c.Steps[i]
		switch {
		case step == nil && other.IsAccepted() && !other.Planned:
			ofAnyStep = append(ofAnyStep, other.Scope...)
		case step != nil && other.ID != step.ID && sharesTree(c, step, other):
			steps = append(steps, other)
		}
	}
	ofAnyStep = unique(ofAnyStep)
	return func(p Path) bool {
		return slices.ContainsFunc(steps, func(s *Step) bool { return ownScopeAllows(c, p, s) }) || ofAnyStep.Match(p)
	}
}

// sharesTree reports whether the tree may hold other's work when step is sealed.
// That happens when the agent carried on while one of the two waited for a person.
func sharesTree(c *Contract, step, other *Step) bool {
	if other.Status != Active && other.Status != Claimed && other.Status != Failed {
		return false
	}
	hasItem := func(s *Step, status ItemStatus) bool {
		return s.Status == Claimed && slices.ContainsFunc(c.Inbox, func(it Item) bool {
			return it.Status == status && it.blocksSeal(s.ID)
		})
	}
	if hasItem(other, ItemOpen) {
		return true
	}
	wasApproved := step.Confirmed || hasItem(step, ItemApproved)
	return wasApproved && !hasItem(step, ItemOpen)
}

// ownScopeAllows is InScope without the files of other steps.
func ownScopeAllows(c *Contract, p Path, step *Step) bool {
	if c.Scope.Granted.Match(p) {
		return true
	}
	inTaskScope := len(c.Scope.Files) == 0 || c.Scope.Files.Match(p)
	if step != nil && len(step.Scope) > 0 {
		// A planner's step can narrow the task's scope, but cannot widen it.
		return step.Scope.Match(p) && (inTaskScope || !step.Planned)
	}
	return inTaskScope
}

// merge returns a scope with the rules of both s and other.
func (s Scope) merge(other Scope) Scope {
	return Scope{
		Files:   union(s.Files, other.Files),
		Granted: union(s.Granted, other.Granted),
		Protect: union(s.Protect, other.Protect),
		Deny:    union(s.Deny, other.Deny),
		Network: s.Network || other.Network,
		Secrets: union(s.Secrets, other.Secrets),
	}
}

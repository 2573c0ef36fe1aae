package contract

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Permissions are the parts of a pulled task that allow more than this clone had
// accepted. They are in the contract, but nothing relies on them until a person approves.
type Permissions struct {
	Network bool     `json:"network,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	// Files widen the scope of the task or of a step.
	Files Globs `json:"files,omitempty"`
	// FormerFiles is the task's scope before the pull, if the pull removed all of it.
	FormerFiles Globs `json:"former_files,omitempty"`
	// Unprotected and Undenied are the rules that the pull removed.
	Unprotected Globs    `json:"unprotected,omitempty"`
	Undenied    []string `json:"undenied,omitempty"`
	// ChangesTests are the tests whose expectations a step may now change.
	ChangesTests Globs `json:"changes_tests,omitempty"`
}

// PermissionsGained returns what after allows and no person had accepted in before,
// or nil if there is nothing. before is the zero contract for a task that is new here.
func PermissionsGained(before, after *Contract) *Permissions {
	accepted := before.clone()
	revokePermissions(&accepted, before.UnacceptedPermissions)
	was := accepted.Scope
	now := after.Scope

	p := &Permissions{
		Network:      now.Network && !was.Network,
		Secrets:      without(now.Secrets, was.Secrets),
		Files:        without(after.scopeGlobs(), accepted.scopeGlobs()),
		Unprotected:  without(was.Protect, now.Protect),
		Undenied:     without(was.Deny, now.Deny),
		ChangesTests: without(after.changeableTests(), accepted.changeableTests()),
	}
	if len(was.Files) == 0 {
		// A first scope narrows the task, unless it takes in everything or overrides a step's scope.
		p.Files = slices.DeleteFunc(p.Files, func(glob string) bool {
			return !slices.Contains(now.Granted, glob) && !matchGlob(glob, "any/file")
		})
	} else if len(now.Files) == 0 {
		p.FormerFiles = was.Files
	}
	if len(p.Lines()) == 0 {
		return nil
	}
	return p
}

// scopeGlobs lists every glob that puts files in the scope of the task or of a step.
func (c *Contract) scopeGlobs() Globs {
	globs := union(c.Scope.Files, c.Scope.Granted)
	for _, step := range c.Steps {
		if step.IsAccepted() && !step.Planned {
			globs = union(globs, step.Scope)
		}
	}
	return globs
}

// changeableTests lists every glob of tests whose expectations some step may change.
func (c *Contract) changeableTests() Globs {
	var globs Globs
	for _, step := range c.Steps {
		if step.IsAccepted() {
			globs = union(globs, step.ChangesTests)
		}
	}
	return globs
}

// Lines describes the permissions, one to a line.
func (p *Permissions) Lines() []string {
	var lines []string
	if p.Network {
		lines = append(lines, "use the network")
	}
	add := func(words string, values []string) {
		if len(values) > 0 {
			lines = append(lines, words+" "+strings.Join(values, ", "))
		}
	}
	add("read the secrets", p.Secrets)
	add("change", p.Files)
	add("change any file, and not only", p.FormerFiles)
	add("edit the protected", p.Unprotected)
	add("run the denied", p.Undenied)
	add("change the expectations of", p.ChangesTests)
	return lines
}

// CheckPermissionsAccepted returns an error if a pull brought permissions that still wait for a person.
func (c *Contract) CheckPermissionsAccepted() error {
	if c.UnacceptedPermissions == nil {
		return nil
	}
	return fault.New(fault.Waiting, "task %s came with permissions that no person has accepted here: %s",
		c.ID, strings.Join(c.UnacceptedPermissions.Lines(), "; ")).
		Try("a person sees them with `stepseal inbox`, and answers with `stepseal approve` or `stepseal reject`")
}

// GuardedScope returns the scope with the rules that a pull removed, until a person accepts that.
func (c *Contract) GuardedScope() Scope {
	p := c.UnacceptedPermissions
	if p == nil {
		return c.Scope
	}
	return c.Scope.merge(Scope{Protect: p.Unprotected, Deny: p.Undenied})
}

// askAboutPermissions makes sure that exactly one open item lists the unaccepted permissions, if there are any.
func askAboutPermissions(c *Contract, ev Event, source string) {
	p := c.UnacceptedPermissions
	isCurrent := func(it *Item) bool { return it.Kind == ItemPermissions && reflect.DeepEqual(it.Permissions, p) }
	c.withdrawItems(func(it *Item) bool { return it.Kind == ItemPermissions && !isCurrent(it) })
	if p != nil && c.IsOpen() && !c.hasOpenItem(isCurrent) {
		summary := fmt.Sprintf("let the task from %s %s", source, strings.Join(p.Lines(), "; "))
		c.addItem(ev, Item{Kind: ItemPermissions, Summary: summary, Permissions: p})
	}
}

// revokePermissions takes permissions out of a contract. p may be nil.
func revokePermissions(c *Contract, p *Permissions) {
	if p == nil {
		return
	}
	c.Scope = c.Scope.merge(Scope{Files: p.FormerFiles, Protect: p.Unprotected, Deny: p.Undenied})
	c.Scope.Network = c.Scope.Network && !p.Network
	c.Scope.Secrets = without(c.Scope.Secrets, p.Secrets)
	c.Scope.Files = without(c.Scope.Files, p.Files)
	c.Scope.Granted = without(c.Scope.Granted, p.Files)
	for i := range c.Steps {
		c.Steps[i].Scope = without(c.Steps[i].Scope, p.Files)
		c.Steps[i].ChangesTests = without(c.Steps[i].ChangesTests, p.ChangesTests)
	}
	c.UnacceptedPermissions = nil
}

package verify

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// gateReader finds the files that judge a target's work.
type gateReader struct{ *Target }

// gateEdits lists the changes to the gate: the scripts and build rules that
// judge the work, and the protected files. It covers every accepted check, not
// only this step's. Otherwise one seal could carry an edit that makes a later step pass.
func (g gateReader) gateEdits(ctx context.Context, base string, changes []workspace.Change) ([]contract.FileVersion, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	gate, err := g.gateFiles(ctx, base)
	if err != nil {
		return nil, err
	}

	var edits []contract.FileVersion
	for _, file := range changedExistingFiles(changes) {
		isEdit := g.Contract.Scope.Protect.Match(file.Path)
		if !isEdit && slices.Contains(gate, string(file.Path)) {
			isEdit, err = g.rulesChanged(ctx, base, string(file.Path))
			if err != nil {
				return nil, err
			}
		}
		if isEdit {
			edits = append(edits, file)
		}
	}

	overriding, err := g.overridingFiles(ctx, gate, changes)
	if err != nil {
		return nil, err
	}
	return append(edits, overriding...), nil
}

// rulesChanged reports whether the part of a gate file that decides a check has changed.
func (g gateReader) rulesChanged(ctx context.Context, base, name string) (bool, error) {
	before, _, err := g.call.Worktree.ReadFile(ctx, base, name)
	if err != nil {
		return false, err
	}
	after, _, err := g.call.Worktree.ReadFile(ctx, g.Snapshot.Tree, name)
	if err != nil {
		return false, err
	}
	return shell.RulesChanged(name, before, after), nil
}

// gateFiles lists the files of a tree that the task's checks execute or obey, but for the
// step's program under test. It fails if any file cannot be read, because the list could then be too short.
func (g gateReader) gateFiles(ctx context.Context, treeID string) ([]string, error) {
	w := g.call.Worktree
	var firstErr error
	huge := g.Snapshot.HugeFolders()
	read := func(name string) ([]byte, bool) {
		content, found, err := w.ReadFile(ctx, treeID, name)
		if err == nil && !found && workspace.IsLeftOut(w, huge, name) {
			content, found, err = workspace.ReadLeftOut(w, name)
		}
		firstErr = cmp.Or(firstErr, err)
		return content, found
	}
	list := func() []string {
		names, err := w.Files(ctx, treeID)
		firstErr = cmp.Or(firstErr, err)
		return names
	}
	files := shell.GateFiles(g.Contract.Commands(), read, list)
	if step := g.Step; step != nil && !step.Planned && len(step.Scope) > 0 {
		// A person who puts the program that a step's check runs in that step's scope wants it changed.
		// But a folder or a wildcard may take in a check's own script by chance.
		programs := shell.Programs(step.Checks, read, list)
		judges := shell.Judges(g.Contract.Commands(), read, list)
		files = slices.DeleteFunc(files, func(name string) bool {
			if slices.Contains(judges, name) && !spellsOut(step.Scope, name) {
				return false
			}
			return slices.Contains(programs, name) && singlesOut(step.Scope, name)
		})
	}
	return files, firstErr
}

// spellsOut reports whether a glob selects a file by the file's own name.
func spellsOut(scope contract.Globs, name string) bool {
	return slices.ContainsFunc(scope, func(glob string) bool {
		return path.Base(glob) == path.Base(name) && contract.Globs{glob}.Match(contract.Path(name))
	})
}

// singlesOut reports whether a glob selects a file, other than by selecting everything.
func singlesOut(scope contract.Globs, name string) bool {
	return slices.ContainsFunc(scope, func(glob string) bool {
		return strings.Trim(glob, "*./") != "" && contract.Globs{glob}.Match(contract.Path(name))
	})
}

// overridingFiles lists new files that the checks now obey in place of a gate
// file. For example, make prefers a new GNUmakefile to the Makefile.
func (g gateReader) overridingFiles(ctx context.Context, oldGate []string, changes []workspace.Change) ([]contract.FileVersion, error) {
	var added []contract.FileVersion
	for _, change := range changes {
		if isNewPath(change) {
			added = append(added, contract.FileVersion{Path: contract.Path(change.Path), Blob: change.Blob})
		}
	}
	if len(added) == 0 || len(oldGate) == 0 {
		return nil, nil
	}
	newGate, err := g.gateFiles(ctx, g.Snapshot.Tree)
	if err != nil {
		return nil, err
	}
	isOutsideGate := func(name string) bool { return !slices.Contains(newGate, name) }
	if !slices.ContainsFunc(oldGate, isOutsideGate) {
		return nil, nil
	}
	return slices.DeleteFunc(added, func(file contract.FileVersion) bool { return isOutsideGate(string(file.Path)) }), nil
}

package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testedit"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// split is the work since a tree, sorted into tests and code.
type split struct {
	*testedit.Work
	worktree *workspace.Worktree
	from, to string
	changes  []workspace.Change
}

// splitSince sorts the changes since a tree. Each tree is compared once.
func (v *Verification) splitSince(ctx context.Context, from string) (*split, error) {
	if s := v.splits[from]; s != nil {
		return s, nil
	}
	w := v.call.Worktree
	changes, err := w.Diff(ctx, from, v.Snapshot.Tree)
	if err != nil {
		return nil, err
	}
	changes = workspace.WithoutLeftOut(w, v.Snapshot.HugeFolders(), changes)
	changes = slices.DeleteFunc(changes, func(change workspace.Change) bool {
		return v.isCheckOutput(change) && !isEditedOutput(v, change) && !testedit.IsLoadedByRunner(change.Path)
	})
	s := &split{Work: &testedit.Work{}, worktree: w, from: from, to: v.Snapshot.Tree, changes: changes}
	if len(changes) > 0 {
		s.Work, err = sortChanges(ctx, v, s)
		if err != nil {
			return nil, err
		}
	}
	v.splits[from] = s
	return s, nil
}

// isEditedOutput reports whether someone else changed a file that a check once wrote, such as a snapshot.
func isEditedOutput(v *Verification, change workspace.Change) bool {
	file := contract.FileVersion{Path: contract.Path(change.Path), Blob: change.Blob}
	return change.Kind == "modified" && !v.checks.isWritten[file.Path] && !v.comparison.IsAsCheckLeftIt(file)
}

// maxSearches bounds how often a tree is searched for the readers of a data file.
const maxSearches = 200

func sortChanges(ctx context.Context, v *Verification, s *split) (*testedit.Work, error) {
	oldPaths, err := s.worktree.Files(ctx, s.from)
	if err != nil {
		return nil, err
	}
	settingsPaths := slices.DeleteFunc(oldPaths, func(path string) bool { return !testedit.HoldsSettings(path) })
	var paths []string
	for _, change := range s.changes {
		paths = append(paths, change.Path, change.From)
	}
	before, err := workspace.ReadTexts(ctx, s.worktree, s.from, slices.Concat(paths, settingsPaths))
	if err != nil {
		return nil, err
	}
	after, err := workspace.ReadTexts(ctx, s.worktree, s.to, paths)
	if err != nil {
		return nil, err
	}
	scripts, err := gateReader{v.Target}.gateFiles(ctx, s.to)
	if err != nil {
		return nil, err
	}

	var files []testedit.File
	for _, change := range s.changes {
		files = append(files, testedit.File{
			Path: change.Path, From: change.From,
			Old: before[cmp.Or(change.From, change.Path)], New: after[change.Path],
			Added: change.Kind == "added", Deleted: change.Kind == "deleted",
		})
	}
	var settings strings.Builder
	for _, path := range settingsPaths {
		settings.WriteString(before[path] + "\n")
	}
	var searchErr error
	readers := map[string][]string{}
	work := testedit.Split(files, testedit.Project{
		Commands: v.Contract.Commands(),
		Scripts:  scripts,
		Settings: settings.String(),
		IsMeant:  v.isMeantToChange,
		FilesWith: func(text string) []string {
			if _, isSearched := readers[text]; !isSearched && len(readers) < maxSearches && searchErr == nil {
				readers[text], searchErr = workspace.FilesWith(ctx, s.worktree, s.from, text)
			}
			return slices.Clone(readers[text])
		},
	})
	return work, searchErr
}

// isMeantToChange reports whether a person has allowed a test to change, or is asked about it as part of the gate.
func (v *Verification) isMeantToChange(name string) bool {
	path := contract.Path(name)
	isGateEdit := v.isGateEdit[path] && v.Contract.Scope.Protect.Match(path)
	return v.call.NoteChangedTests || isGateEdit || (v.Step != nil && v.Step.ChangesTests.Match(path))
}

// oldTestsTree returns the new code with the accepted tests.
func (s *split) oldTestsTree(ctx context.Context, keep func(path string) bool) (string, error) {
	graft := s.OldTests(keep)
	return workspace.Graft(ctx, s.worktree, s.to, s.from, graft.Paths, graft.Contents)
}

// oldCodeTree returns the accepted code with the new tests.
func (s *split) oldCodeTree(ctx context.Context) (string, error) {
	graft := s.NewTests()
	return workspace.Graft(ctx, s.worktree, s.from, s.to, graft.Paths, graft.Contents)
}

// versions returns the present content of some of the changed files. It
// includes both names of a renamed file, so that a diff shows the rename.
func (s *split) versions(paths []string) []contract.FileVersion {
	isWanted := setOf(paths)
	return tree.Contents(slices.DeleteFunc(slices.Clone(s.changes), func(change workspace.Change) bool {
		return !isWanted[change.Path] && !isWanted[change.From]
	}))
}

// testsNamedIn returns the tests that are defined in each test file that an output mentions.
func (s *split) testsNamedIn(ctx context.Context, output string) (map[string][]string, error) {
	paths, err := s.worktree.Files(ctx, s.to)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !shell.IsTest(path) || !strings.Contains(output, path) })
	texts, err := workspace.ReadTexts(ctx, s.worktree, s.to, paths)
	names := map[string][]string{}
	for path, text := range texts {
		names[path] = testedit.NamesIn(text)
	}
	return names, err
}

// lastPassOf returns the latest seal's checkpoint at which a command passed, or
// for whose seal stops is true. If there is none, it returns the task's first checkpoint.
func (v *Verification) lastPassOf(command string, stops func(*contract.Seal) bool) (contract.Checkpoint, error) {
	records := v.ctl.Records
	accepted, err := records.FindCheckpoint(v.Contract.ID, v.Contract.Accepted)
	if err != nil {
		return accepted, err
	}
	for id := accepted.ID; id > v.Contract.FirstCheckpoint; id-- {
		cp, err := records.Checkpoint(v.Contract.ID, id)
		if err != nil {
			return cp, err
		}
		if !cp.Verified {
			continue
		}
		evidence, err := records.EvidenceOn(v.Contract.ID, cp.Tree)
		if err != nil {
			return cp, err
		}
		passed := slices.ContainsFunc(evidence, func(e contract.Evidence) bool {
			return e.Command == command && e.Outcome == contract.Pass && !e.At.After(cp.At)
		})
		isStop := cp.Step == 0 || slices.ContainsFunc(v.Contract.Steps, func(step contract.Step) bool {
			return step.ID == cp.Step && step.Seal != nil && stops(step.Seal)
		})
		if passed || isStop {
			return cp, nil
		}
	}
	return records.FindCheckpoint(v.Contract.ID, v.Contract.FirstCheckpoint)
}

// Package testedit separates what a piece of work did to the tests from what it
// did to the code, so that each can be run against the other's earlier version.
// It also compares two such runs. It does no I/O.
//
// Nothing here forbids a file. Names and content only choose which version of a
// file goes into a run, and the run decides.
package testedit

import (
	"slices"
	"strings"
)

// File is a file before and after the work.
type File struct {
	Path string
	// From is the file's old path, if it was renamed.
	From string
	// Old and New are empty where the file is missing.
	Old, New       string
	Added, Deleted bool
}

// Project is what [Split] needs to know besides the changed files.
type Project struct {
	// Commands are the checks.
	Commands []string
	// Scripts are the files that the checks execute, which are judged as the gate.
	Scripts []string
	// Settings is the text of the accepted files for which [HoldsSettings] is true.
	Settings string
	// FilesWith lists the accepted files that contain a text.
	FilesWith func(text string) []string
	// IsMeant reports whether a person said that a test's expectations may change.
	IsMeant func(path string) bool
}

// edit is a change to one side, the tests or the code, of one file.
type edit struct {
	File
	role role
	// whole is set if the file holds both sides. Old and New then differ only in this side.
	whole *File
}

// Work is a set of changes, sorted into tests and code.
type Work struct {
	code    []edit
	tests   []edit // the accepted version of these judges the work
	meant   []edit // a person allowed these to change
	scripts []string
	// renames maps each name that the code gave up to the name that replaced it.
	renames map[string]string
}

// Split sorts changed files into tests and code.
func Split(files []File, project Project) *Work {
	w := &Work{}
	roles := newRoles(project)
	for _, file := range files {
		if file.From != "" && (roles.of(file) != mixedRole || roles.of(File{Path: file.From, Old: file.Old}) != mixedRole) {
			w.add(File{Path: file.From, Old: file.Old, Deleted: true}, roles)
			file = File{Path: file.Path, New: file.New, Added: true}
		}
		w.add(file, roles)
	}
	w.followRenames()
	return w
}

func (w *Work) add(file File, roles *roles) {
	test := edit{File: file, role: roles.of(file)}
	switch test.role {
	case scriptRole:
		w.scripts = append(w.scripts, file.Path)
		return
	case codeRole:
		w.code = append(w.code, test)
		return
	case mixedRole:
		between := splice(file.Path, file.New, file.Old)
		code := test
		code.role = codeRole
		code.New = between
		if code.Old != code.New || code.From != "" {
			w.code = append(w.code, code)
		}
		if between == file.New {
			return
		}
		test.Old = between
		test.whole = &file
		test.role = testRole
		if isManifest(file.Path) {
			test.role = settingsRole
			test.Old = runnerSettings(file.Path, file.Old)
			test.New = runnerSettings(file.Path, file.New)
		}
	}
	if roles.IsMeant(file.Path) {
		w.meant = append(w.meant, test)
	} else {
		w.tests = append(w.tests, test)
	}
}

// Graft says how to make one tree from two.
type Graft struct {
	// Paths are taken from the other tree, or removed if it lacks them.
	Paths []string
	// Contents replaces the content of files, after that.
	Contents map[string]string
}

// OldTests returns what puts the accepted tests into the new tree. It leaves
// the new test files for which keep is true.
func (w *Work) OldTests(keep func(path string) bool) Graft {
	graft := Graft{Contents: map[string]string{}}
	for _, test := range w.tests {
		switch {
		case test.whole != nil && !test.Deleted:
			graft.Contents[test.Path] = splice(test.Path, test.whole.New, w.renamed(test.whole.Old, test.whole.New))
		case test.whole != nil:
			// Tests that were inside a deleted file have no code to go with.
		case test.Added && test.role != settingsRole && keep(test.Path):
		default:
			graft.Paths = append(graft.Paths, test.Path)
			if renamed := w.oldText(test); renamed != test.Old {
				graft.Contents[test.Path] = renamed
			}
		}
	}
	return graft
}

// NewTests returns what puts the new tests into the accepted tree.
func (w *Work) NewTests() Graft {
	graft := Graft{Paths: slices.Clone(w.scripts), Contents: map[string]string{}}
	for _, test := range slices.Concat(w.tests, w.meant) {
		switch {
		case test.whole == nil:
			graft.Paths = append(graft.Paths, test.Path)
		case !test.Added && !test.Deleted && test.From == "":
			graft.Contents[test.Path] = splice(test.Path, test.whole.Old, test.whole.New)
		}
	}
	return graft
}

// ChangesTests reports whether the work touched tests that no one allowed it to change.
func (w *Work) ChangesTests() bool { return len(w.tests) > 0 }

// TestPaths lists the files that a person should see if the accepted tests are
// lost. New test files, and code that only gained tests, are listed only if nothing else can be the cause.
func (w *Work) TestPaths() []string {
	paths := pathsOf(w.tests, func(test edit) bool {
		isAddition := test.Added || (test.whole != nil && len(test.removedLines()) == 0)
		return !isAddition || test.role == settingsRole || test.maySwitchOff()
	})
	if len(paths) > 0 {
		return paths
	}
	return pathsOf(w.tests, func(edit) bool { return true })
}

// MeantPaths lists the tests whose expectations changed with a person's leave.
func (w *Work) MeantPaths() []string {
	meant := &Work{tests: w.meant, renames: w.renames}
	return meant.RewrittenPaths()
}

// CodePaths lists the changed files that are not tests.
func (w *Work) CodePaths() []string { return pathsOf(w.code, func(edit) bool { return true }) }

// ChangesBehaviour reports whether the code changed in more than its comments, layout and prose.
func (w *Work) ChangesBehaviour() bool {
	return slices.ContainsFunc(w.code, func(code edit) bool {
		return !isProse(code.Path) && !slices.Equal(tokensOf(code.Path, code.Old), tokensOf(code.Path, code.New))
	})
}

// WithoutTestsOfNewFiles removes, in place, the reported tests that only files added by the work define.
func (w *Work) WithoutTestsOfNewFiles(names []string) []string {
	var inNewFiles []definition
	for _, test := range w.tests {
		if test.Added {
			inNewFiles = append(inNewFiles, definitionsIn(test.New)...)
		}
	}
	added := newDefinitionSet(inNewFiles)
	accepted := w.oldDefinitions()
	return slices.DeleteFunc(names, func(name string) bool { return added.find(name) != nil && accepted.find(name) == nil })
}

func pathsOf(edits []edit, matches func(edit) bool) []string {
	var paths []string
	for _, e := range edits {
		if matches(e) {
			paths = append(paths, e.Path)
		}
	}
	slices.SortFunc(paths, strings.Compare)
	return paths
}

// SettingsPaths lists the changed files that configure the runner.
func (w *Work) SettingsPaths() []string {
	return pathsOf(w.tests, func(test edit) bool { return test.role == settingsRole })
}

// UnrestorablePaths lists the deleted files of code whose tests live on elsewhere
// in another form. The accepted version of those has no place in the new tree.
func (w *Work) UnrestorablePaths() []string {
	current := w.newDefinitions()
	return pathsOf(w.tests, func(test edit) bool {
		if test.whole == nil || !test.Deleted {
			return false
		}
		return slices.ContainsFunc(definitionsIn(w.oldText(test)), func(old definition) bool {
			moved := current.find(old.name)
			return moved != nil && !slices.Equal(tokensOf(test.Path, old.body), tokensOf(test.Path, moved.body))
		})
	})
}

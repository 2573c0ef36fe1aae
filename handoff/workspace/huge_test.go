package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

// fillScript defines `fill DIR FROM TO`, which makes the empty files DIR/FROM to DIR/TO.
const fillScript = `fill() { mkdir -p "$1"; i=$2; while [ $i -le $3 ]; do : >"$1/$i"; i=$((i + 1)); done; }
`

func TestWhichFoldersAreHuge(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name               string
		untracked, tracked map[string]int // how many paths begin with each prefix
		huge               string
		kept               int
	}{
		{name: "at the limits", untracked: map[string]int{"data/": 10_000, "node_modules/": 1000}, kept: 11_000},
		{name: "over them", untracked: map[string]int{"data/": 10_001, "node_modules/": 1001}, huge: "data node_modules"},
		{name: "spread over inner folders", untracked: map[string]int{"data/a/": 6000, "data/b/": 6000}, huge: "data"},
		{
			name:      "beside new sources and similar names",
			untracked: map[string]int{"app/src/": 5, "app/out/": 10_001, "app/out-": 1, "app/out.d/": 1, "app/out0/": 1, "app/.venv/lib/": 1001},
			huge:      "app/.venv app/out", kept: 8,
		},
		{name: "one large package", untracked: map[string]int{"node_modules/big/": 20_000, "node_modules/small/": 5}, huge: "node_modules"},
		{name: "one inside another", untracked: map[string]int{"data/a/": 10_001, "data/": 10_001}, huge: "data"},
		{name: "with a placeholder", untracked: map[string]int{"data/": 10_001}, tracked: map[string]int{"data/": 1, "database/": 50}, huge: "data"},
		{name: "where work is done", untracked: map[string]int{"src/": 10_001}, tracked: map[string]int{"src/": 11}, kept: 10_001},
		{name: "the root", untracked: map[string]int{"": 10_001}, kept: 10_001},
	}
	paths := func(tag string, counts map[string]int) []string {
		var all []string
		for prefix, count := range counts {
			for i := range count {
				all = append(all, fmt.Sprint(tag, prefix, i))
			}
		}
		slices.Sort(all)
		return all
	}
	for _, test := range tests {
		list := listing{tracked: paths("H 100644 0 0\t", test.tracked)}
		kept := list.dropHugeFolders("", paths("", test.untracked))
		var huge []string
		for _, folder := range list.huge {
			huge = append(huge, folder.path)
		}
		equal(t, test.name+": huge", strings.Join(huge, " "), test.huge)
		equal(t, test.name+": kept", len(kept), test.kept)
	}
}

func TestAHugeFolderIsLeftOutOnlyWhileItIsHuge(t *testing.T) {
	t.Parallel()
	const folder = "my [app]/node_modules"
	r := newRepo(t, fillScript+"commit a; fill '"+folder+"' 1 1001; echo x >'my [app]/main.js'")
	objects := r.sh("git count-objects")
	want := func(when string, huge []string, files int) {
		t.Helper()
		// The second snapshot relies on what the first found.
		for range 2 {
			view := r.scratch()
			snap := view.snapshot()
			names, err := view.Files(t.Context(), snap.Tree)
			must(t, err)
			equal(t, when+": huge folders", snap.HugeFolders(), huge)
			equal(t, when+": files", len(names), files)
			equal(t, when+": reasons to distrust the tree", len(snap.Incomplete), len(huge))
		}
	}
	want("at first", []string{folder}, 2)
	equal(t, "objects", r.sh("git count-objects"), objects)
	r.sh("echo node_modules >.gitignore")
	want("ignored", nil, 3)
	r.sh("rm .gitignore")
	want("no longer ignored", []string{folder}, 2)
	r.sh("git add .")
	want("added", nil, 1003)
	r.sh("git reset -q")
	want("no longer added", []string{folder}, 2)
	r.sh("rm */node_modules/??*")
	want("emptied", nil, 11)
}

func TestARestoreNeitherDeletesNorOverwritesAHugeFolder(t *testing.T) {
	t.Parallel()
	r := newRepo(t, fillScript+"commit a")
	without := r.snapshot()
	r.sh(fillScript + "fill node_modules 1 3")
	small := r.snapshot()
	r.sh(fillScript + "fill node_modules 4 1001; echo mine >node_modules/2; echo edited >a")
	before := hashFiles(t, r.abs("node_modules"))

	present := r.snapshot()
	changes, err := r.Diff(t.Context(), small.Tree, present.Tree)
	must(t, err)
	equal(t, "changes", len(WithoutLeftOut(r.Worktree, present.HugeFolders(), changes)), 1)
	shown, err := TreeWithLeftOut(t.Context(), r.Worktree, small.Tree, present)
	must(t, err)
	equal(t, "shown", r.sh("git diff --name-only "+small.Tree+" "+shown), "a")

	wantFault(t, r.Restore(t.Context(), present, small.Tree, Originals{}), fault.Conflict, "would overwrite node_modules/2")
	must(t, r.Restore(t.Context(), present, without.Tree, Originals{}))
	equal(t, "a", r.sh("cat a"), "a")
	equal(t, "node_modules", hashFiles(t, r.abs("node_modules")), before)

	// A snapshot that left the folder out does not show that its files were missing.
	r.sh("rm node_modules/??*")
	_, kept, err := KeepUnrecorded(t.Context(), r.Worktree, r.snapshot(), present.Tree, present.HugeFolders())
	must(t, err)
	equal(t, "files kept", len(kept), 9)
}

func TestAGraftAndAPatchTakeMorePathsThanACommandLineHolds(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "commit a")
	old := r.snapshot()
	r.sh("mkdir dir; commit dir/b; commit c; commit other")
	paths := []string{"a", "c", "dir"}
	for i := range 20_000 {
		paths = append(paths, fmt.Sprintf("missing/%0200d", i))
	}
	tree, err := Graft(t.Context(), r.Worktree, old.Tree, r.snapshot().Tree, paths, nil)
	must(t, err)
	equal(t, "files", r.files(tree), map[string]string{"a": "a", "c": "c", "dir/b": "dir/b"})

	patch, err := r.Patch(t.Context(), old.Tree, r.snapshot().Tree, paths)
	must(t, err)
	want, err := r.Patch(t.Context(), old.Tree, r.snapshot().Tree, paths[:3])
	must(t, err)
	equal(t, "patch", patch, want)
}

package workspace

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepseal/stepseal/handoff/fault"
)

// filterSetup strips "output" lines as a notebook filter does, and normalises line ends.
// The required filter of *.big fails to smudge while .git/offline exists.
const filterSetup = `
git config filter.strip.clean 'sed /^output/d'
git config filter.store.clean cat
git config filter.store.smudge "test ! -e '$PWD/.git/offline' && cat"
git config filter.store.required true
printf '%s\n' '* text=auto' '*.nb filter=strip' '*.big filter=store' >.gitattributes
`

// describeFiles lists the mode and the exact content of every file and link in a worktree.
func describeFiles(t rapid.TB, root string) string {
	var lines []string
	err := filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
		if err != nil || info.Name() == ".git" {
			return cmp.Or(err, filepath.SkipDir)
		}
		if info.IsDir() {
			return nil
		}
		content, err := os.Readlink(file)
		if info.Mode().IsRegular() {
			var data []byte
			data, err = os.ReadFile(file)
			content = string(data)
		}
		lines = append(lines, fmt.Sprintf("%s %s %q", strings.TrimPrefix(file, root), info.Mode(), content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func TestUndoingARestoreReturnsTheExactBytesAndModes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, filterSetup+"commit a.nb; commit dos.txt; commit key")
	target := r.snapshot()
	r.sh(`printf 'cell\noutput 42\n' >a.nb; printf 'one\r\ntwo\r\n' >dos.txt; echo edited >key; chmod 640 key
		mkdir -m 700 private; echo new >private/new; chmod 600 private/new`)
	present := r.snapshot()
	before := describeFiles(t, r.Root)

	saved := t.TempDir()
	must(t, r.Restore(t.Context(), present, target.Tree, Originals{SaveIn: saved}))
	equal(t, "restored tree", r.snapshot().Tree, target.Tree)
	must(t, r.Restore(t.Context(), r.snapshot(), present.Tree, Originals{ReuseFrom: []string{saved}}))
	equal(t, "files", describeFiles(t, r.Root), before)
	equal(t, "the folder's mode", r.sh("ls -ld private | cut -c1-10"), "drwx------")
}

func TestAFailingSmudgeFilterChangesNoFile(t *testing.T) {
	t.Parallel()
	r := newRepo(t, filterSetup+"commit a.txt; commit z.big")
	target := r.snapshot()
	r.sh("echo edited | tee a.txt >z.big; echo new >b.txt; touch .git/offline")
	before := describeFiles(t, r.Root)

	err := r.Restore(t.Context(), r.snapshot(), target.Tree, Originals{})
	if err == nil || !strings.Contains(err.Error(), "z.big") || !strings.Contains(err.Error(), "no file was changed") {
		t.Errorf("got %v", err)
	}
	equal(t, "files", describeFiles(t, r.Root), before)
}

func TestARestoreUsesTheTargetsAttributes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, `echo '*.bat eol=crlf' >.gitattributes; printf 'a\r\n' >run.bat`)
	target := r.snapshot()
	before := describeFiles(t, r.Root)
	r.sh("echo >.gitattributes; echo b >run.bat")
	must(t, r.Restore(t.Context(), r.snapshot(), target.Tree, Originals{}))
	equal(t, "files", describeFiles(t, r.Root), before)
}

func TestARestoreKeepsWhatTheTargetCouldNotHaveRecorded(t *testing.T) {
	t.Parallel()
	r := newRepo(t, "printf 'local.db\ncache/\n:odd\n' >.gitignore; mkdir cache; touch local.db cache/x ./:odd big")
	target := r.snapshot("big")
	r.sh("rm .gitignore; touch later; git add local.db")
	tree, kept, err := KeepUnrecorded(t.Context(), r.Worktree, r.snapshot(), target.Tree, []string{"big"})
	must(t, err)
	equal(t, "kept", kept, []string{":odd", "big", "cache/x", "local.db"})
	must(t, r.Restore(t.Context(), r.snapshot(), tree, Originals{}))
	equal(t, "files", r.sh("LC_ALL=C ls"), ":odd\nbig\ncache\nlocal.db")
}

// killed stands for the death of the process in the middle of a restore.
type killed struct{}

// restoreWithFault makes the nth rename fail or, if isKill, ends the restore there
// with no clean-up. It reports whether the restore got that far.
func restoreWithFault(n int, isKill, isCrossDevice bool, restore func() error) (wasHit bool, err error) {
	defer func() {
		rename = os.Rename
		if reason := recover(); reason != nil && reason != (killed{}) {
			panic(reason)
		}
	}()
	rename = func(from, to string) error {
		n--
		switch {
		case n == 0 && isKill:
			wasHit = true
			panic(killed{})
		case n == 0:
			wasHit = true
			return syscall.ENOSPC
		case isCrossDevice:
			return syscall.EXDEV
		}
		return os.Rename(from, to)
	}
	err = restore()
	return wasHit, err
}

func TestAnEditAfterAKilledRestoreIsNotUndone(t *testing.T) {
	r := newRepo(t, "commit a; commit b")
	target := r.snapshot()
	r.sh("echo edited | tee a >b")
	_, err := restoreWithFault(4, true, false, func() error { return r.Restore(t.Context(), r.snapshot(), target.Tree, Originals{}) })
	must(t, err)
	r.sh("test ! -e b; echo 'after the kill' >a")
	must(t, UndoInterruptedRestore(r.Worktree))
	equal(t, "files", r.sh("cat a b"), "after the kill\nedited")
}

// randomEdits each work whatever the tree holds. $n is a different number each time.
var randomEdits = []string{
	`printf 'cell %s\noutput %s\n' $n $n >a.nb`, `printf 'cell\noutput %s\n' $n >a.nb`,
	`printf 'line %s\r\n' $n >dos.txt`, `printf 'same\r\n' >dos.txt`, `printf 'same\n' >dos.txt`, `echo $n >z.big`,
	`echo $n >key; chmod 600 key`, `touch key; chmod 750 key`, `rm -f key a.nb`,
	`rm -rf d; mkdir -p d/e; echo $n >d/e/x`, `rm -rf d; echo $n >d`, `rm -rf d; ln -s e d`, `mkdir -p e/e; echo $n >e/e/x`,
	`echo local.db >.gitignore`, `rm -f .gitignore`, `echo $n >local.db`,
}

// This test replaces rename, so it must not be parallel.
func TestEveryByteCanBeHadBack(t *testing.T) {
	useRapidDefaults(t)
	faults := 0
	rapid.Check(t, func(rt *rapid.T) {
		r := newRepo(t, filterSetup)
		trees := []string{r.snapshot().Tree}
		for n := range 6 {
			edits := rapid.SliceOfN(rapid.SampledFrom(randomEdits), 1, 5).Draw(rt, "edits")
			r.sh(fmt.Sprintf("n=%d\n%s", n, strings.Join(edits, "\n")))
			target := rapid.SampledFrom(trees).Draw(rt, "target")
			trees = append(trees, r.snapshot().Tree)
			faults += checkRestoreAndUndo(rt, r, target, t.TempDir())
		}
	})
	if faults == 0 {
		t.Error("no fault was ever injected")
	}
}

// checkRestoreAndUndo restores a tree, perhaps with a fault, and requires that what the
// user had is still there or comes back. It returns the number of faults that struck.
func checkRestoreAndUndo(rt *rapid.T, r repo, target, saved string) int {
	present := r.snapshot()
	before := describeFiles(rt, r.Root)
	target, _, err := KeepUnrecorded(rt.Context(), r.Worktree, present, target, nil)
	must(r.t, err)

	failAt := rapid.IntRange(0, 8).Draw(rt, "the rename that fails")
	wasHit, err := restoreWithFault(failAt, rapid.Bool().Draw(rt, "kill"), rapid.Bool().Draw(rt, "cross-device"), func() error {
		return r.Restore(rt.Context(), present, target, Originals{SaveIn: saved})
	})
	if err != nil && !wasHit && !fault.Is(err, fault.Conflict) {
		rt.Fatal(err)
	}
	must(r.t, UndoInterruptedRestore(r.Worktree))
	if err != nil || wasHit {
		if after := describeFiles(rt, r.Root); after != before {
			rt.Fatalf("a restore that failed (%v) changed\n%s\nto\n%s", err, before, after)
		}
		if wasHit {
			return 1
		}
		return 0
	}

	restored := r.snapshot()
	back, _, err := KeepUnrecorded(rt.Context(), r.Worktree, restored, present.Tree, nil)
	must(r.t, err)
	if err := r.Restore(rt.Context(), restored, back, Originals{ReuseFrom: []string{saved}}); err != nil {
		rt.Fatalf("the undo failed: %v", err)
	}
	if after := describeFiles(rt, r.Root); after != before {
		rt.Fatalf("a restore and its undo changed\n%s\nto\n%s", before, after)
	}
	return 0
}

// useRapidDefaults makes a property test short and repeatable, unless the command line says otherwise.
func useRapidDefaults(t *testing.T) {
	t.Helper()
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "12", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		must(t, flag.Set(name, value))
	}
}

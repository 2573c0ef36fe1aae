package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// tracked is a repository with a tracker that has begun to watch.
type tracked struct {
	repo
	tracker *Tracker
}

var trackedOmit = []string{"handoff.md"}

func track(t *testing.T, r repo) tracked {
	t.Helper()
	tracker := NewTracker(filepath.Join(t.TempDir(), "views"))
	t.Cleanup(tracker.Reset)
	tracker.SetOn(true)
	tr := tracked{r, tracker}
	tr.agree(t, false) // Watching begins after the first snapshot.
	if _, err := tracker.Status(t.Context(), r.Worktree); err != nil {
		t.Skipf("files cannot be watched here: %v", err)
	}
	tr.agree(t, true)
	return tr
}

// agree fails unless the tracker gives what a scan gives, and every object of its tree can be read.
func (tr tracked) agree(t interface{ Fatalf(string, ...any) }, isStored bool) {
	ctx := context.Background()
	var got Snapshot
	var err error
	w, release := tr.Worktree, func() {}
	if isStored {
		got, err = tr.tracker.Snapshot(ctx, w, trackedOmit)
	} else {
		w, got, release, err = tr.tracker.View(ctx, w, trackedOmit)
	}
	if err == nil {
		defer release()
		if err := w.git().run(ctx, "rev-list", "--quiet", "--objects", got.Tree); err != nil {
			t.Fatalf("the tracker's tree is incomplete: %v", err)
		}
	}

	scratch, discard, scratchErr := tr.ScratchView()
	if scratchErr != nil {
		t.Fatalf("%v", scratchErr)
	}
	defer discard()
	want, scanErr := scratch.Snapshot(ctx, trackedOmit)
	if (err == nil) != (scanErr == nil) {
		t.Fatalf("the tracker's error is %v, and a scan's is %v", err, scanErr)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		gotFiles, _ := w.git().line(ctx, "ls-tree", "-r", got.Tree)
		wantFiles, _ := scratch.git().line(ctx, "ls-tree", "-r", want.Tree)
		t.Fatalf("(-scan +tracker):\n%s\n%s", diff, cmp.Diff(wantFiles, gotFiles))
	}
}

// manyFiles makes a tree too large to be audited before each answer, so that only events can reveal a change.
func manyFiles(t *testing.T, dir string, count int) {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o777))
	for i := range count {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".pad")), nil, 0o666))
	}
}

// newLargeRepo pads a repository with ignored files, which lie in a watched folder.
func newLargeRepo(t *testing.T, script string) repo {
	t.Helper()
	r := newRepo(t, "git config gc.auto 0; echo '*.pad' >.git/info/exclude\n"+script)
	manyFiles(t, filepath.Join(r.Root, "pad"), 2001)
	return r
}

const trackedProject = `mkdir -p a/b c build; echo build >.gitignore
for f in x a/x a/y a/b/x c/x build/x; do echo $f >$f; done
git add -A; git add -f build/x; git commit -qm first; git branch other
`

// randomSteps are shell commands. $F and $G are files, $D and $E are folders, and $N is a number. Many fail, which is harmless.
var randomSteps = []string{
	`mkdir -p "$D"; echo $N >"$F"`, `mkdir -p "$D"; echo $N >"$F"`, `echo $N >>"$F"`, `printf '%s\r\n' $N >"$F"`,
	`rm -f "$F"`, `mv "$F" "$G"`, `echo $N >tmp; mv tmp "$F"`, `: >"$F"`, `ln "$F" "$G"`,
	`mkdir -p "$D"`, `rm -rf "$D"`, `mv "$D" "$E"`, `mv "$D" "$E"; echo $N >"$E/x"`, `cp -R "$D" "$E"`,
	`mv "$D" ../away; echo $N >../away/x; mv ../away "$E"; rm -rf ../away`,
	`rm -rf "$D"; echo $N >"$D"`, `rm -f "$F"; mkdir "$F"; echo $N >"$F/x"`,
	`chmod +x "$F"`, `chmod -x "$F"`, `rm -f "$F"; ln -s $N "$F"`, `rm -rf "$D"; ln -s .. "$D"; rm "$D"; ln -s c "$D"`,
	`echo "${F##*/}" >>.gitignore`, `echo "${E##*/}/" >"$D/.gitignore"`, `echo '!*' >"$D/.gitignore"`, `rm -f .gitignore "$D/.gitignore"`,
	`printf '*.pad\n%s\n' "${D##*/}" >.git/info/exclude`, `git config core.excludesFile ../ignore`, `echo "${F##*/}" >../ignore`,
	`git config core.fileMode false`, `git init -q "$D"`, `rm -rf "$D/.git"`,
	`git add -A`, `git add -f "$F"`, `git add -N "$F"`, `git rm -qr --cached "$D"`, `git mv "$D" "$E"`, `git status`,
	`git add -A; git commit -qm $N`, `git commit -qam $N`, `git checkout -q other`, `git checkout -qf main`, `git checkout -q --detach`,
	`git stash -q`, `git stash -qu`, `git stash pop -q`, `git reset -q`, `git reset -q --hard HEAD~`, `git merge -q other`, `git clean -qfd`,
	`git update-index --assume-unchanged "$F"`, `git update-index --skip-worktree "$F"`,
	`git sparse-checkout set a pad`, `git sparse-checkout disable`,
}

func TestTrackerAgreesWithAScanAfterRandomChanges(t *testing.T) {
	// The runs share their padding, which is slow to make.
	pad := filepath.Join(t.TempDir(), "pad")
	manyFiles(t, pad, 2001)
	folders := rapid.SampledFrom([]string{"a", "a/b", "a/b/d", "a.b", "c", "c/build", "build", "build/b", "n e\nw", ":d"})
	names := rapid.SampledFrom([]string{"x", "x", "y", "b", "z*", ".env"})
	updates := 0
	useRapidDefaults(t)

	rapid.Check(t, func(rt *rapid.T) {
		r := newRepo(t, "git config gc.auto 0; echo '*.pad' >.git/info/exclude\n"+trackedProject)
		must(t, os.Rename(pad, filepath.Join(r.Root, "pad")))
		defer func() { must(t, os.Rename(filepath.Join(r.Root, "pad"), pad)) }()
		tr := track(t, r)
		defer tr.tracker.Reset()

		for i := range 7 {
			for j := range rapid.IntRange(1, 3).Draw(rt, "steps") {
				d, e := folders.Draw(rt, "D"), folders.Draw(rt, "E")
				step := exec.Command("sh", "-c", rapid.SampledFrom(randomSteps).Draw(rt, "step"))
				step.Dir = r.Root
				step.Env = append(append(os.Environ(), userEnv...), "GIT_LITERAL_PATHSPECS=1", fmt.Sprint("N=", i, "-", j),
					"D="+d, "E="+e, "F="+d+"/"+names.Draw(rt, "F"), "G="+e+"/"+names.Draw(rt, "G"))
				_ = step.Run()
			}
			scans := tr.tracker.scans
			tr.agree(rt, rapid.Bool().Draw(rt, "isStored"))
			if tr.tracker.scans == scans {
				updates++
			}
		}
	})
	if updates == 0 {
		t.Error("every snapshot was a scan")
	}
}

func TestTrackerFollows(t *testing.T) {
	const submodule = `git init -q ../lib; (cd ../lib; mkdir d; commit d/x); git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm sub`
	// The steps of a case run in order. One that begins with "scan: " may need a scan, and no other may.
	cases := map[string]struct {
		setup string
		steps []string
	}{
		"files and folders": {"", []string{
			"echo 1 >a/b/x; chmod +x x; ln -s x c/link; rm a/y", "mkdir -p n/e/w; echo 1 >n/e/w/x", "mv n a/b/m; echo 2 >a/b/m/e/w/x",
			"echo 3 >a/b/m/e/w/x", "rm -r a; echo 1 >a", "rm a; ln -s c a", "echo 1 >.env; echo 1 >handoff.md", "rm -r .env a c x",
		}},
		"git's operations": {"", []string{
			"echo 1 >new; echo 1 >x; git add -A", "git commit -qm second", "git checkout -q other", "echo 2 >x; git stash -q",
			"git stash pop -q; git commit -qam third", "git checkout -q --detach", "scan: git merge -q main || true", "echo 3 >a/x", "scan: git merge --abort",
		}},
		"ignored folders": {"", []string{
			"echo 1 >build/x", "mkdir -p build/d/e; echo 1 >build/d/e/x; echo 1 >build/y", "git add -f build/d/e/x build/y",
			"echo 2 >build/d/e/x", "echo 2 >build/y", "git rm -qf --cached build/y", "scan: : >.gitignore", "echo 3 >build/y",
		}},
		"a folder that holds only ignored files": {"mkdir logs; : >logs/1.pad", []string{"echo 1 >logs/1.pad", "echo 1 >logs/x"}},
		"line endings and modes from the index": {
			`printf '1\r\n' >crlf; chmod +x x; git add -A; git commit -qm crlf; git config core.autocrlf input; git config core.fileMode false`,
			[]string{`printf '2\r\n' | tee crlf new >a/x; chmod -x x; chmod +x new`, "scan: echo 'new -text' >.gitattributes", `printf '3\r\n' >new`},
		},
		"a file that was committed before its rule": {
			`printf '1\r\n' >a/crlf; touch -t 200101010000 a/crlf; git add -A; git commit -qm crlf; echo 'crlf text' >.gitattributes`,
			[]string{"scan: touch a", "scan: : >>a/crlf", `printf '2\r\n' >a/crlf`},
		},
		"included config": {"git config include.path more; echo 1 >new", []string{
			"scan: git config -f .git/more core.excludesFile ../ignore", "scan: echo new >../ignore", "scan: rm .git/more",
		}},
		"hard links": {"ln a/x ../outside", []string{"echo 1 >../outside", "scan: ln x c/twin", "echo 1 >c/twin", "echo 2 >x"}},
		"a submodule": {submodule, []string{
			"echo 1 >x", "scan: echo 1 >sub/d/x", "scan: git -C sub commit -qam more", "scan: mkdir sub/n", "scan: echo 1 >sub/n/x",
			"scan: git -C sub reset -q HEAD~", "echo 2 >x", "scan: git submodule -q deinit -f sub",
		}},
		"a nested repository": {"git init -q c/lib; echo 1 >c/lib/x", []string{
			"echo 2 >c/lib/x; echo 1 >c/x", "scan: rm c/lib/.git/HEAD", "scan: echo 3 >c/lib/x", "echo 2 >c/x", "scan: git init -q c/lib",
		}},
		"a sparse checkout": {"git sparse-checkout set --sparse-index a pad", []string{"echo 1 >a/x; echo 1 >a/new", "scan: mkdir c; echo 1 >c/x"}},
		"a huge folder": {"", []string{
			"scan: mv pad node_modules; : >.git/info/exclude", "scan: :", "echo 1 >node_modules/new; echo 1 >x", "scan: rm node_modules/*.pad",
		}},
		"a folder that grows huge": {"mkdir venv; for i in $(seq 999); do : >venv/$i; done", []string{"scan: touch venv/a venv/b"}},
		"collected garbage":        {"", []string{"echo 1 >new; git add new", "git reset -q", "scan: git gc -q --prune=now"}},
		"a replaced root":          {"", []string{"scan: cd ..; mv repo old; cp -R old repo; echo 1 >repo/x", "echo 2 >x"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := track(t, newLargeRepo(t, trackedProject+c.setup))
			for _, step := range c.steps {
				script, mayScan := strings.CutPrefix(step, "scan: ")
				tr.sh(script)
				scans := tr.tracker.scans
				t.Log(step)
				tr.agree(t, false)
				tr.agree(t, true)
				if !mayScan && tr.tracker.scans != scans {
					t.Errorf("%q took a scan", step)
				}
			}
		})
	}
}

func TestTrackerMissesNothingThatChangesWhileItReads(t *testing.T) {
	t.Parallel()
	tr := track(t, newLargeRepo(t, trackedProject))
	const churn = `for i in 1 2 3 4 5 6; do
		mkdir -p n/$i/deep; echo $$ >n/$i/deep/x; mv n/$i a/$$-$i; echo $i >>a/$$-$i/deep/x; echo $i >>a/b/x
		mv c moved; echo $i >moved/x; mv moved c; git add a; rm -rf a/$$-2
	done`
	for range 3 {
		writer := exec.Command("sh", "-ec", churn)
		writer.Dir = tr.Root
		must(t, writer.Start())
		done := make(chan error, 1)
		go func() { done <- writer.Wait() }()
		for len(done) == 0 {
			// Even a scan fails if files keep vanishing under it, so only the answers afterwards are judged.
			if _, _, release, err := tr.tracker.View(t.Context(), tr.Worktree, trackedOmit); err == nil {
				release()
			}
			_, _ = tr.tracker.Snapshot(t.Context(), tr.Worktree, trackedOmit)
		}
		must(t, <-done)
		tr.agree(t, false)
		tr.sh("for f in a/*/deep/x c/x; do echo later >>$f; done")
		tr.agree(t, true)
	}
}

func TestTrackerFollowsALinkedWorktreeWithSHA256(t *testing.T) {
	parent := t.TempDir()
	sh(t, parent, "git init -q --object-format=sha256 -b main repo; cd repo\n"+trackedProject+"git worktree add -q ../linked other")
	tr := track(t, open(t, filepath.Join(parent, "linked")))
	scans := tr.tracker.scans
	tr.sh("echo 1 >a/b/x; echo 1 >new; git add new; git commit -qm second")
	tr.agree(t, false)
	equal(t, "scans", tr.tracker.scans, scans)
	tr.sh("git rm -q --cached new; echo new >../repo/.git/info/exclude")
	tr.agree(t, true)
}

func TestAViewOfAnUnchangedTreeStartsNoGit(t *testing.T) {
	tr := track(t, newRepo(t, trackedProject+"echo '*.log' >>.gitignore; git checkout -q --detach"))
	before := tr.snapshot()
	look := func() {
		t.Helper()
		view, snap, release, err := tr.tracker.View(t.Context(), tr.Worktree, trackedOmit)
		must(t, err)
		defer release()
		changes, err := view.Diff(t.Context(), before.Tree, snap.Tree)
		must(t, err)
		equal(t, "changed files", len(changes), 1)
		if tr.HasObject(t.Context(), snap.Tree) {
			t.Error("a view left its tree in the repository")
		}
	}
	tr.sh("echo 1 >x; echo 1 >server.log")
	<-tr.tracker.Edits()
	look()
	tr.sh("echo 2 >>server.log; echo 2 >handoff.md; mkdir -p ../out; echo 2 >../out/x")
	t.Setenv("PATH", "")
	look()
}

func TestGitCommandsThatEditNoFileAreAnnounced(t *testing.T) {
	tr := track(t, newRepo(t, trackedProject+"echo 1 >x"))
	for _, command := range []string{"git add x", "git commit -qm x", "git checkout -qb another", "git reset -q --soft HEAD^"} {
		tr.agree(t, false) // This takes every event so far.
		select {
		case <-tr.tracker.Edits():
		default:
		}
		tr.sh(command)
		tr.agree(t, false)
		if len(tr.tracker.Edits()) == 0 || !tr.tracker.IsWatching() {
			t.Errorf("%s was not announced", command)
		}
	}
}

func TestAScanThatDisagreesOverrulesTheTracker(t *testing.T) {
	// What a clean filter prints may depend on anything, so no watcher could know that it has changed.
	tr := track(t, newRepo(t, trackedProject+`echo 'new filter=outside' >.gitattributes; echo 1 >../outside; : >new
		git config filter.outside.clean 'cat >/dev/null; cat ../outside'`))
	scans := tr.tracker.scans
	tr.tracker.Confirm(tr.snapshot(trackedOmit...))
	tr.agree(t, false)
	equal(t, "scans after one that agreed", tr.tracker.scans, scans)

	tr.sh("echo 2 >../outside")
	tr.tracker.Confirm(tr.snapshot(trackedOmit...))
	tr.agree(t, false)
}

func TestTrackerCarriesOnIfItsTemporaryFilesAreDeleted(t *testing.T) {
	tr := track(t, newRepo(t, trackedProject))
	tr.sh("echo 1 >x")
	tr.agree(t, false)
	must(t, os.RemoveAll(tr.tracker.dir))
	tr.sh("echo 2 >a/x")
	tr.agree(t, false)
}

func TestTrackerKeepsNothingOfARemovedWorktree(t *testing.T) {
	r := newRepo(t, trackedProject+"git worktree add -q ../linked other")
	tr := track(t, open(t, filepath.Join(r.Root, "..", "linked")))
	tr.sh("echo 1 >x")
	tr.agree(t, false)
	// Like a shell that is still in the folder, this keeps the kernel from reporting the folder's own removal.
	folder, err := os.Open(tr.Root)
	must(t, err)
	defer folder.Close()

	r.sh("git worktree remove --force ../linked")
	for deadline := time.Now().Add(time.Minute); tr.tracker.IsWatching(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the removed worktree is still watched")
		}
	}
	left, err := os.ReadDir(tr.tracker.dir)
	must(t, err)
	equal(t, "scratch folders", len(left), 0)
}

func TestTrackerSaysWhyItScans(t *testing.T) {
	tr := track(t, newRepo(t, trackedProject+"mkdir -p build/ignored/deep"))
	folders, err := tr.tracker.Status(t.Context(), tr.Worktree)
	must(t, err)
	equal(t, "watched folders", folders, len([]string{"", "a", "a/b", "c", "build"}))

	for reason, cause := range map[string]func(){
		"core.ignoreCase": func() { tr.tracker.SetOn(true); tr.sh("git config core.ignoreCase true") },
		"watch_files":     func() { tr.tracker.SetOn(false) },
	} {
		cause()
		if _, err := tr.tracker.Status(t.Context(), tr.Worktree); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("the reason is %v, want one about %s", err, reason)
		}
		tr.sh("echo more >>x")
		tr.agree(t, false)
		tr.agree(t, true)
	}
}

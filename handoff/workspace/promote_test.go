package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
)

const threeFiles = `mkdir dir; printf '1\n2\n3\n4\n5\n' >lines; echo a >dir/a; echo b >b; echo '*.local' >.gitignore; git add -A; git commit -qm one`

// editInCopy runs a script in an isolated copy of base, and returns the copy and the resulting tree.
func (r repo) editInCopy(base, script string) (*IsolatedCopy, string) {
	r.t.Helper()
	dir := r.t.TempDir()
	c := NewIsolatedCopy(r.Worktree, filepath.Join(dir, "copy"), filepath.Join(dir, "index"))
	must(r.t, c.Reset(r.t.Context(), base))
	sh(r.t, c.Dir, script)
	tree, _, err := c.SnapshotCopy(r.t.Context(), nil)
	must(r.t, err)
	return c, tree
}

func TestSnapshotCopyMatchesSnapshotAndResetRemovesAllChanges(t *testing.T) {
	for name, script := range map[string]string{
		"edits":                   `echo c >b; echo new >'odd name'; rm lines; chmod +x dir/a; touch x.local .env`,
		"a file becomes a folder": `rm b; mkdir b; echo c >b/c`,
		"a folder becomes a file": `rm -r dir; echo c >dir`,
		"a folder becomes a link": `mv dir real; ln -s real dir`,
		"a nested repository":     `git init -q dir/sub; touch dir/sub/f`,
		"a read-only folder":      `mkdir locked; echo c >locked/c.local; chmod a-w locked; chmod u+w .`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, threeFiles)
			base := r.snapshot().Tree
			before := hashFiles(t, r.Root, ".git")
			c, tree := r.editInCopy(base, script)
			r.sh(script)
			equal(t, "tree", r.files(tree), r.files(r.snapshot().Tree))
			r.sh("chmod -R u+w .")

			must(t, c.Reset(t.Context(), base))
			equal(t, "files after a reset", len(hashFiles(t, c.Dir, ".git")), len(before))
			equal(t, "status after a reset", sh(t, c.Dir, "git status --porcelain --ignored"), "")
		})
	}
}

func TestRewritingAFileWithTheSameContentIsNoEdit(t *testing.T) {
	r := newRepo(t, threeFiles)
	c, _ := r.editInCopy(r.snapshot().Tree, ":")
	sh(t, c.Dir, "rm b; echo b >b; echo 6 >>lines; touch new")
	edited, err := c.Edited(t.Context())
	must(t, err)
	equal(t, "edited", edited, []string{"lines"})
}

func TestAPromotionIsResumedFromAnyPointAndKeepsLaterEdits(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile, lines, b string
		kept                []string
	}{
		"not begun":        {":", "one\n2\n3\n4\n5\n", "new b\n", nil},
		"a file written":   {"echo new b >b", "one\n2\n3\n4\n5\n", "new b\n", nil},
		"a file removed":   {"rm b", "one\n2\n3\n4\n5\n", "new b\n", nil},
		"a file cut short": {"printf ne >b", "one\n2\n3\n4\n5\n", "new b\n", nil},
		"an edit merges":   {`printf '1\n2\n3\n4\nfive\n' >lines`, "one\n2\n3\n4\nfive\n", "new b\n", nil},
		"an edit clashes":  {"echo mine >b", "one\n2\n3\n4\n5\n", "mine\n", []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, threeFiles)
			from := r.snapshot().Tree
			_, to := r.editInCopy(from, `printf 'one\n2\n3\n4\n5\n' >lines; echo new b >b; rm dir/a`)
			r.sh(c.meanwhile)
			kept, err := r.ResumePromotion(t.Context(), r.snapshot(), from, to, Originals{})
			must(t, err)
			equal(t, "kept", kept, c.kept)
			for name, want := range map[string]string{"lines": c.lines, "b": c.b, "dir/a": ""} {
				got, _ := os.ReadFile(r.abs(name))
				equal(t, name, string(got), want)
			}
		})
	}
}

// An editor may empty or remove a file just before it saves, so both count as edits.
func TestAFileEmptiedOrRemovedDuringAPromotionIsTheUsersEdit(t *testing.T) {
	r := newRepo(t, threeFiles)
	from := r.snapshot().Tree
	_, to := r.editInCopy(from, `echo new >b; echo new >dir/a; echo new >lines`)
	r.sh(": >b; rm dir/a")
	kept, err := r.Promote(t.Context(), r.snapshot(), from, to, Originals{})
	must(t, err)
	equal(t, "kept", kept, []string{"b", "dir/a"})
	equal(t, "content", sh(t, r.Root, "cat b lines; ls dir"), "new")
}

func TestAFileThatNoCheckpointHoldsIsNeverOverwritten(t *testing.T) {
	r := newRepo(t, threeFiles)
	_, to := r.editInCopy(r.snapshot().Tree, "echo >.gitignore; echo theirs >x.local")
	r.sh("echo mine >x.local")
	wantFault(t, r.CheckPromotable(t.Context(), r.snapshot(), to), fault.Conflict, "x.local")
}

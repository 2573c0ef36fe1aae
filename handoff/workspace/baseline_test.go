package workspace

import (
	"strings"
	"testing"
	"time"
)

// teamSetup makes a bare origin and a teammate's clone. teamCommands defines two shell
// functions: `mate SCRIPT` runs a script in the teammate's clone and pushes, and
// `line N TEXT` replaces a line of the shared file. All the clones commit as the same user.
const (
	teamSetup = `printf '1\n2\n3\n4\n5\n6\n7\n8\n9\n' >shared; git add shared; git commit -qm start
		git clone -q --bare --template= . ../origin; git clone -q --template= ../origin ../mate
		git remote add origin ../origin; git push -qu origin main; git config pull.rebase false
		`
	teamCommands = `mate() { (cd ../mate; git pull -q --rebase; eval "$1"; git push -q); }
		line() { sed "$1s/.*/$2/" shared >.git/edit; cat .git/edit >shared; }
		`
)

func TestBaseline(t *testing.T) {
	tests := []struct {
		name string
		// before and after are run around the checkpoint.
		before, after string
		// own is the task's work, as kind:path.
		own  string
		want Baseline
	}{
		{name: "own commit", after: "commit a; echo b >b", own: "added:a added:b"},
		{name: "committing the checkpoint's work", before: "echo a >a", after: "git add a; git commit -qm a"},
		{
			name: "fast-forward beside uncommitted work", before: "echo sealed >sealed",
			after: "echo a >a; mate 'commit x; commit y'; git pull -q",
			own:   "added:a", want: Baseline{Commits: 2, Files: 2},
		},
		{
			name: "upstream edits a file that the checkpoint changed", before: "line 1 mine",
			after: "mate 'line 9 theirs; git commit -qam x'; git pull -q --autostash",
			want:  Baseline{Commits: 1, Files: 1},
		},
		{
			name:  "pull with a merge",
			after: "commit a; mate 'commit x'; git pull -q",
			own:   "added:a", want: Baseline{Commits: 1, Files: 1},
		},
		{
			name: "pull --rebase", before: "commit sealed",
			after: "commit a; mate 'commit x'; git pull -q --rebase origin main",
			own:   "added:a", want: Baseline{Commits: 1, Files: 1, Rewritten: true},
		},
		{
			name:  "rebase by patches",
			after: "commit a; mate 'commit x'; git fetch -q; git rebase -q --apply origin/main",
			own:   "added:a", want: Baseline{Commits: 1, Files: 1},
		},
		{
			name:  "pull --rebase with nothing to replay",
			after: "mate 'commit x'; git pull -q --rebase; mate 'commit y'; git fetch -q; git rebase -q",
			want:  Baseline{Commits: 2, Files: 2},
		},
		{
			name:  "two pulls around an own commit",
			after: "mate 'commit x'; git pull -q; commit a; mate 'commit x again; commit y'; git pull -q; commit b",
			own:   "added:a added:b", want: Baseline{Commits: 3, Files: 2},
		},
		{
			name:  "commit, push, pull",
			after: "line 1 mine; git commit -qam a; commit a; git push -q; mate 'line 9 theirs; git commit -qam x'; git pull -q",
			own:   "added:a modified:shared", want: Baseline{Commits: 1, Files: 1},
		},
		{
			name: "a teammate merges the pushed commit",
			after: `commit a; git push -q origin HEAD:topic
				mate 'commit x; git fetch -q; git merge -q --no-edit origin/topic'; git pull -q`,
			own: "added:a", want: Baseline{Commits: 2, Files: 1},
		},
		{
			name: "amend", before: "commit sealed",
			after: "echo a >a; git add a; git commit -q --amend --no-edit",
			own:   "added:a", want: Baseline{Rewritten: true},
		},
		{
			name:  "a message that imitates a pull",
			after: "echo a >a; git add a; git commit -qm 'Fast-forward (start): x'", own: "added:a",
		},
		{
			name:  "a commit dated before the checkpoint",
			after: "export GIT_COMMITTER_DATE='2005-04-07T22:13:13Z'; commit a", own: "added:a",
		},
		{
			name:  "a commit made with plumbing",
			after: "echo a >a; git add a; git update-ref HEAD $(git commit-tree -p HEAD -m a $(git write-tree))", own: "added:a",
		},
		{
			name: "discarding a sealed commit", before: "commit sealed",
			after: "git reset -q --hard HEAD~", own: "deleted:sealed", want: Baseline{Rewritten: true},
		},
		{
			name:  "merge in progress",
			after: "commit a; mate 'commit x'; git pull -q --no-commit",
			own:   "added:a", want: Baseline{Commits: 1, Files: 1},
		},
		{
			name: "conflicted merge with HEAD unmoved", before: "commit shared mine",
			after: "mate 'commit shared theirs; commit x'; ! git pull -q",
			own:   "modified:shared", want: Baseline{Commits: 2, Files: 2, Conflicts: []string{"shared"}},
		},
		{
			name: "a conflict settled for upstream", before: "commit shared mine",
			after: "mate 'git rm -q shared; git commit -qm x'; git pull -q || git rm -q shared; git commit -q --no-edit",
			want:  Baseline{Commits: 1, Files: 1, Conflicts: []string{"shared"}},
		},
		{
			name: "a file meets a directory", before: "mkdir d; echo a >d/a",
			after: "rm -r d; mate 'commit d'; git pull -q",
			want:  Baseline{Commits: 1, Files: 2, Conflicts: []string{"d"}},
		},
		{
			name: "upstream renames the folder of a new file", before: "mkdir d; commit d/x; git push -q; echo a >d/a",
			after: "mate 'git mv d e; git commit -qm move'; git pull -q",
			want:  Baseline{Commits: 1, Files: 2},
		},
		{
			name: "checkout of another branch", before: "git switch -qc other; commit x; git switch -q main; commit sealed",
			after: "git switch -q other; commit a",
			own:   "added:a", want: Baseline{Commits: 1, Files: 2, Rewritten: true},
		},
		{
			name: "checkout of an unrelated branch", before: "git switch -q --orphan other; commit x; git switch -q main",
			after: "git switch -q other", want: Baseline{Commits: 1, Files: 2, Rewritten: true},
		},
		{
			name: "away to pull and back to rebase, twice", before: "git switch -qc topic; commit sealed",
			after: `commit a; for f in x y; do
				git switch -q main; mate "commit $f"; git pull -q; git switch -q topic; git rebase -q main; done`,
			own: "added:a", want: Baseline{Commits: 2, Files: 2, Rewritten: true},
		},
		{
			name:  "merging the task's own branch",
			after: "git switch -qc topic; commit a; git switch -q main; git merge -q topic", own: "added:a",
		},
		{
			name:  "upstream commits an omitted file",
			after: "mate 'commit handoff.md; commit x'; git pull -q", want: Baseline{Commits: 2, Files: 1},
		},
		{
			name: "no reflog, another author", before: "git config core.logAllRefUpdates false; rm -r .git/logs; git config user.email ada@example.com",
			after: "commit a; git push -q; mate 'GIT_AUTHOR_EMAIL=bo@example.com; commit x'; git pull -q",
			own:   "added:a", want: Baseline{Commits: 1, Files: 1},
		},
		{
			name: "no reflog, the same author", before: "git config core.logAllRefUpdates false; rm -r .git/logs; git config user.email ada@example.com",
			after: "mate 'commit x'; git pull -q", own: "added:x",
		},
		{
			name:  "the reflog expires midway",
			after: "commit a; git reflog expire --expire=now --all; commit b", own: "added:a added:b",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, teamSetup+teamCommands+tt.before)
			from := r.checkpoint("1", "handoff.md")
			r.sh(teamCommands + tt.after)
			r.scratch().wantBaseline(from, tt.own, tt.want)
		})
	}
}

func TestBaselineFromBeforeTheFirstCommit(t *testing.T) {
	t.Run("own commits", func(t *testing.T) {
		r := newRepo(t, "echo sealed >sealed")
		from := r.checkpoint("1")
		r.sh("git add sealed; commit a; commit b")
		r.wantBaseline(from, "added:a added:b", Baseline{})
	})
	t.Run("a pull", func(t *testing.T) {
		r := newRepo(t, "echo sealed >sealed; git init -q ../origin; cd ../origin; commit x")
		from := r.checkpoint("1")
		r.sh("git pull -q ../origin; commit a")
		r.wantBaseline(from, "added:a", Baseline{Commits: 1, Files: 1})
	})
}

func TestBaselineInALinkedWorktree(t *testing.T) {
	r := newRepo(t, "export GIT_COMMITTER_DATE=2001-01-01T00:00Z; commit start; git worktree add -q ../linked; git switch -qc old; commit x")
	linked := open(t, r.abs("../linked"))
	from := linked.checkpoint("1")
	from.TaskStart = TaskStart{Ref: from.Commit, At: time.Now().Add(-time.Minute)}
	r.sh("cd ../linked; commit a; git merge -q --no-edit old")
	linked.wantBaseline(from, "added:a", Baseline{Commits: 1, Files: 1})
}

func TestACommitMadeInThisRepositoryIsNeverUpstream(t *testing.T) {
	const inSibling = "git worktree add -q -b side ../side; cd ../side; commit x; cd ../repo; "
	for name, script := range map[string]string{
		"in another worktree":   inSibling + "git merge -q side",
		"pulled from it":        inSibling + "git pull -q ../side side",
		"rebased onto":          inSibling + "git rebase -q side",
		"by way of the remote":  inSibling + "git push -q origin side:main; git pull -q origin main",
		"with a false date":     strings.Replace(inSibling, "commit x", "GIT_COMMITTER_DATE=2001-01-01T00:00Z; export GIT_COMMITTER_DATE; commit x; unset GIT_COMMITTER_DATE", 1) + "git merge -q side",
		"in a removed worktree": inSibling + "x=$(git rev-parse side); git worktree remove ../side; git branch -qD side; git merge -q $x",
		"with no reflog at all": "echo x >x; git add x; x=$(git commit-tree -p HEAD -m x $(git write-tree)); git reset -q --hard $x",
		"not yet merged whole":  inSibling + "git merge -q --no-ff --no-commit side",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, "commit start; git clone -q --bare . ../hub.git; git remote add origin ../hub.git")
			from := r.checkpoint("1")
			from.TaskStart = TaskStart{Ref: from.Commit, At: time.Now().Add(-time.Second)}
			r.sh(script)
			r.wantBaseline(from, "added:x", Baseline{})
		})
	}
}

func TestACommitOnASideBranchIsStillOwnWorkAfterALaterCheckpoint(t *testing.T) {
	r := newRepo(t, "commit start; git switch -qc older; commit old; git switch -q main")
	start := TaskStart{Ref: r.checkpoint("1").Commit, At: time.Now().Add(-time.Second)}
	r.sh("git switch -qc side older; commit x; git switch -q main")
	from := r.checkpoint("2")
	from.TaskStart = start
	r.sh("git merge -q side")
	r.wantBaseline(from, "added:x", Baseline{Commits: 1, Files: 1})
}

func TestAPullIsUpstreamHoweverTheRemoteBranchMoved(t *testing.T) {
	r := newRepo(t, "commit start; git clone -q . ../theirs; git remote add theirs ../theirs")
	from := r.checkpoint("1")
	from.TaskStart = TaskStart{Ref: from.Commit, At: time.Now().Add(-time.Second)}
	r.sh("(cd ../theirs; commit x); git pull -q --rebase theirs main")
	r.wantBaseline(from, "", Baseline{Commits: 1, Files: 1})
	r.sh("(cd ../theirs; git reset -q --hard HEAD~; commit y); git pull -q --rebase theirs main")
	r.wantBaseline(from, "", Baseline{Commits: 1, Files: 1})
}

func TestAPullFromAURLIsUpstream(t *testing.T) {
	r := newRepo(t, "commit start; git clone -q . ../theirs")
	from := r.checkpoint("1")
	from.TaskStart = TaskStart{Ref: from.Commit, At: time.Now().Add(-time.Second)}
	r.sh(`for name in x y z; do (cd ../theirs; commit $name); git pull -q --no-rebase --no-edit ../theirs main; commit own-$name; done
		rm .git/FETCH_HEAD`)
	r.wantBaseline(from, "added:own-x added:own-y added:own-z", Baseline{Commits: 3, Files: 3})
}

func TestPullsThatMergeOneBranchAreOneRange(t *testing.T) {
	t.Parallel()
	r := newRepo(t, teamSetup)
	from := r.checkpoint("1")
	r.sh(teamCommands + `for n in 1 2 3; do commit own$n; mate "line $n theirs; git commit -qam $n"; git pull -q; done`)
	h, _, err := r.historySince(t.Context(), from, []string{r.snapshot().Head})
	must(t, err)
	equal(t, "ranges", len(h.upstreamRanges()), 1)
	r.wantBaseline(from, "added:own1 added:own2 added:own3", Baseline{Commits: 3, Files: 1})
}

func TestARememberedBaselineFollowsPullsAndSurvivesPruning(t *testing.T) {
	t.Parallel()
	r := newRepo(t, teamSetup+"echo draft >draft")
	from := r.checkpoint("1")
	pull := teamCommands + `pull() { commit own$1; mate "commit theirs$1"; git pull -q; git push -q; }; pull `
	r.sh(pull + "1")
	r.scratch().wantBaseline(from, "added:own1", Baseline{Commits: 1, Files: 1})
	r.scratch().wantBaseline(from, "added:own1", Baseline{Commits: 1, Files: 1})
	r.sh(pull + "2")
	r.scratch().wantBaseline(from, "added:own1 added:own2", Baseline{Commits: 2, Files: 2})
	r.sh("git prune --expire=now")
	r.scratch().wantBaseline(from, "added:own1 added:own2", Baseline{Commits: 2, Files: 2})
}

func (r repo) wantBaseline(from Checkpoint, own string, want Baseline) {
	r.t.Helper()
	now := r.snapshot("handoff.md")
	got, err := r.Baseline(r.t.Context(), from, now)
	must(r.t, err)
	changes, err := r.Diff(r.t.Context(), got.Tree, now.Tree)
	must(r.t, err)
	var work []string
	for _, change := range changes {
		work = append(work, change.Kind+":"+change.Path)
	}
	equal(r.t, "own work", strings.Join(work, " "), own)
	want.Tree = got.Tree
	equal(r.t, "baseline", got, want)
}

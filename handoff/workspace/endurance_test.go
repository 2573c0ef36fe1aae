package workspace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestCheckpointsBesideAHugeFileStaySmall(t *testing.T) {
	t.Parallel()
	const size = 4 << 30
	r := newRepo(t, "touch huge.bin; echo first >notes")
	must(t, os.Truncate(r.abs("huge.bin"), size))

	first := r.checkpoint("0")
	for i := 1; i < 100; i++ {
		must(t, os.WriteFile(r.abs("notes"), fmt.Append(nil, i), 0o666))
		r.checkpoint(fmt.Sprint(i))
	}
	present := r.snapshot()
	equal(t, "skipped", present.Skipped, []SkippedFile{{"huge.bin", reasonLarge}})
	equal(t, "objects over 1 KiB", r.sh("git cat-file --batch-all-objects --batch-check='%(objectsize)' | grep .... || true"), "")

	must(t, r.Restore(t.Context(), present, first.Tree, Originals{}))
	info, err := os.Stat(r.abs("huge.bin"))
	must(t, err)
	equal(t, "size after a restore", info.Size(), size)
	equal(t, "notes", r.sh("cat notes"), "first")
}

func TestPollingNeverDisturbsTheUsersGit(t *testing.T) {
	t.Parallel()
	const commits = `i=0; while [ $i -lt %d ]; do i=$((i+1)); echo $i >a; git commit -qam $i; done`
	tests := []struct{ name, setup, dir, work string }{
		{"main worktree", "commit a", ".", fmt.Sprintf(commits, 200)},
		{"linked worktree", "commit a; git worktree add -q ../linked", "../linked", fmt.Sprintf(commits, 50)},
		{
			"mid-merge", conflictSetup + "git tag start; ! git merge side", ".",
			"for i in 1 2 3 4 5 6 7 8 9 10; do echo $i >a; git commit -qam $i; git reset -q --hard start; git merge side || true; done",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			r := open(t, newRepo(t, tt.setup).abs(tt.dir))
			from := r.checkpoint("1")
			view := r.scratch()
			poll := func() {
				now, err := view.Snapshot(t.Context(), nil)
				if err == nil {
					_, err = view.Baseline(t.Context(), from, now)
				}
				if err != nil {
					t.Error(err)
				}
			}
			pollDuring(poll, func() { r.sh(tt.work) })

			// An outdated modification time normally makes git refresh the index.
			r.sh("touch -t 202001010000 a")
			before := hashFiles(t, r.CommonDir)
			poll()
			equal(t, "git directory", hashFiles(t, r.CommonDir), before)
		})
	}
}

// pollDuring calls poll over and over while work runs.
func pollDuring(poll, work func()) {
	done := make(chan struct{})
	var poller sync.WaitGroup
	defer poller.Wait()
	defer close(done)
	poller.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				poll()
			}
		}
	})
	work()
}

// BenchmarkSnapshot times a snapshot and `git status` in turn, with ten files
// edited and one added, and reports the ratio as x-status.
func BenchmarkSnapshot(b *testing.B) {
	for _, count := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(count, "-files"), func(b *testing.B) {
			r := largeRepo(b, count)
			var snapshots, statuses time.Duration
			for b.Loop() {
				started := time.Now()
				r.snapshot()
				between := time.Now()
				must(b, exec.Command("git", "-C", r.Root, "--no-optional-locks", "status", "--porcelain").Run())
				snapshots += between.Sub(started)
				statuses += time.Since(between)
			}
			b.ReportMetric(float64(snapshots)/float64(b.N), "ns/op")
			b.ReportMetric(float64(snapshots)/float64(statuses), "x-status")
		})
	}
}

func largeRepo(b *testing.B, count int) repo {
	r := newRepo(b, "git config gc.auto 0")
	name := func(i int) string {
		return filepath.Join(r.Root, fmt.Sprintf("d%d/d%d/f%d.txt", i/1000, i/10%100, i))
	}
	// Files as new as the index would be hashed again on every run.
	old := time.Now().Add(-time.Hour)
	for i := range count {
		must(b, writeFile(name(i), fmt.Sprintln(i%100)))
		must(b, os.Chtimes(name(i), old, old))
	}
	r.sh("git add -A; git commit -qm files; echo new >new")
	for i := range 10 {
		must(b, writeFile(name(i*count/10), "edited\n"))
	}
	return r
}

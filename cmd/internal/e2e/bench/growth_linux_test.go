package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// writeFiles is a script that writes count files, each with its own content, into a folder.
func writeFiles(folder string, count int) string {
	return fmt.Sprintf(`mkdir -p %[1]s; i=0; while [ $i -lt %[2]d ]; do echo "%[1]s $i $$" >%[1]s/$i.txt; i=$((i + 1)); done`, folder, count)
}

// sealTwice times two seals of a check that writes this many files. The second check rewrites them.
func sealTwice(b *testing.B, files int) time.Duration {
	w := newProject(b, 100)
	var total time.Duration
	for i := range 2 {
		w.Must("step", "add", "Build", "--check", writeFiles("out", files))
		w.Write("notes.md", fmt.Sprint(i))
		total += timed(func() { w.Must("step", "verify") })
	}
	if n := len(rig.JSON[view.Task](w, "task", "show").Outputs); n != files {
		b.Fatalf("the task has %d outputs", n)
	}
	w.Must("host", "stop", "--force")
	return total
}

func BenchmarkEightThousandOutputs(b *testing.B) {
	var few, many []time.Duration
	for range 3 {
		few = append(few, sealTwice(b, 800))
		many = append(many, sealTwice(b, 8000))
	}
	report(b, "800-ms", percentile(few, 50))
	report(b, "8000-ms", percentile(many, 50))
	atMost(b, "two seals, x their time with 800", percentile(many, 50)/percentile(few, 50), 12)
}

// newTeamProject returns a task with an edit, and a function that merges one commit of a teammate's into it.
// With isPushed, the teammate builds on each merge, so no two of their commits are next to each other.
func newTeamProject(b *testing.B, isPushed bool) (w *rig.World, pull func()) {
	w = newProject(b, 100)
	w.Sh(`git clone -q --bare . ../origin; git clone -q ../origin ../mate
		git remote add origin ../origin; git push -qu origin main; git config pull.rebase false`)
	w.Write(fileName(0), "edited\n")
	pulls := 0
	return w, func() {
		pulls++
		w.Sh(fmt.Sprintf(`commit() { echo %d >>$1; git add $1; git commit -qm $1; }
			(cd ../mate; git pull -q; commit theirs; git push -q); commit ours; git pull -q --no-edit`, pulls))
		if isPushed {
			w.Git("push", "--quiet")
		}
	}
}

func BenchmarkSixtyPulls(b *testing.B) {
	for _, name := range []string{"unpushed", "pushed"} {
		b.Run(name, func(b *testing.B) {
			none, _ := newTeamProject(b, false)
			one, pullOnce := newTeamProject(b, name == "pushed")
			sixty, pull := newTeamProject(b, name == "pushed")
			pullOnce()
			for range 60 {
				pull()
			}
			if got := rig.JSON[view.Drift](sixty, "drift").Upstream; got != (view.Upstream{Commits: 60, Files: 1}) {
				b.Fatalf("upstream is %+v", got)
			}

			ms := medians(21, 20*time.Millisecond, command(none, "drift"), command(sixty, "drift"))
			report(b, "drift-ms", ms[1])
			atMost(b, "drift, x its time with no pull", ms[1]/ms[0], 2)

			ms = medians(5, 20*time.Millisecond,
				timedAction{command(one, "host", "stop").act, command(one, "drift").act},
				timedAction{command(sixty, "host", "stop").act, command(sixty, "drift").act},
			)
			report(b, "x-cold-with-one", ms[1]/ms[0])

			ms = medians(5, 20*time.Millisecond,
				timedAction{pullOnce, command(one, "drift").act}, timedAction{pull, command(sixty, "drift").act},
			)
			atMost(b, "the first drift after a pull, x its time after the first few", ms[1]/ms[0], 2)
		})
	}
}

// installPackages fills node_modules with 1,000 packages of 100 files. The packages are
// hard links to the first, as pnpm would make them, which is quicker than writing each file.
func installPackages(b *testing.B, w *rig.World) {
	name := func(i int) string { return fmt.Sprintf("node_modules/package-%d/lib/%d/%d.js", i/100, i/10%10, i) }
	for i := range 100_000 {
		if i < 100 {
			w.Write(name(i), fmt.Sprintln("module", i))
			continue
		}
		path := w.Path(name(i))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Link(w.Path(name(i%100)), path)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkHugeUntrackedFolder(b *testing.B) {
	small := newProject(b, 100)
	large := newProject(b, 50_000)
	installPackages(b, small)
	status := func(w *rig.World, untracked string) timedAction {
		return timedAction{act: func() { w.Git("status", "--porcelain", "--untracked-files="+untracked) }}
	}

	ms := medians(5, 100*time.Millisecond,
		status(small, "all"), timedAction{command(small, "host", "stop").act, command(small, "drift").act},
		command(small, "drift"), status(small, "normal"),
	)
	report(b, "small-status-ms", ms[3])
	report(b, "small-drift-ms", ms[2])
	atMost(b, "100 tracked: drift with a cold host, x git status -uall", ms[1]/ms[0], 2)
	atMost(b, "100 tracked: drift, x git status -uall", ms[2]/ms[0], 2)

	if err := os.Rename(small.Path("node_modules"), large.Path("node_modules")); err != nil {
		b.Fatal(err)
	}
	objects := func() int {
		return len(strings.Fields(large.Git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")))
	}
	before := objects()
	large.Must("task", "checkpoint")
	atMost(b, "objects that a checkpoint adds to .git", float64(objects()-before), 1)
	isNamed := func(file contract.SkippedFile) bool { return file.Path == "node_modules" }
	if !slices.ContainsFunc(rig.JSON[view.Drift](large, "drift").Skipped, isNamed) {
		b.Fatal("drift does not name the folder")
	}
	ms = medians(11, 100*time.Millisecond, status(large, "normal"), command(large, "drift"))
	atMost(b, "50,000 tracked: drift, x git status", ms[1]/ms[0], 2)
}

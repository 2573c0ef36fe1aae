package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// BenchmarkCopyWithDependencies compares a copy of a project that has 30,000 files in
// node_modules with `cp -a` of it. The copy's time is its whole life: finding out what can
// be mounted, the checkout, a command that reads a dependency, and the removal.
func BenchmarkCopyWithDependencies(b *testing.B) {
	const sources, dependencies, turns, limit = 200, 30000, 5, 0.2
	w := rig.New(b)
	w.Write(".gitignore", "node_modules/\n")
	for i := range sources {
		w.Write(fmt.Sprintf("src/part%d/file%d.js", i%10, i), fmt.Sprintf("export const n = %d\n", i))
	}
	for i := range dependencies {
		w.Write(fmt.Sprintf("node_modules/package%d/file%d.js", i%1500, i), fmt.Sprintf("export const n = %d\n", i))
	}
	w.Commit("Begin")
	worktree, err := workspace.Find(b.Context(), w.Dir)
	if err != nil {
		b.Fatal(err)
	}
	options := copies.Options{Worktree: worktree, Home: filepath.Join(w.Home, "copy"), Env: w.Env}
	options.Self = filepath.Join(w.Bin, "stepseal")
	if reason := copies.WhyNotMounted(b.Context(), options); reason != "" {
		b.Skip(reason)
	}
	tree := w.Git("rev-parse", "HEAD^{tree}")
	spec := check.Spec{Command: "cat node_modules/package7/file7.js", Env: w.Env}

	for b.Loop() {
		var ours, theirs []time.Duration
		for turn := range turns {
			began := time.Now()
			result, err := copies.RunOnce(b.Context(), options, tree, spec, nil)
			ours = append(ours, time.Since(began))
			if err != nil || result.Exit != 0 {
				b.Fatalf("%v: %+v", err, result)
			}

			began = time.Now()
			if err := exec.Command("cp", "-a", w.Dir, filepath.Join(w.Home, fmt.Sprint("cp", turn))).Run(); err != nil {
				b.Fatal(err)
			}
			theirs = append(theirs, time.Since(began))
		}
		slices.Sort(ours)
		slices.Sort(theirs)
		ratio := float64(ours[turns/2]) / float64(theirs[turns/2])
		report(b, "s/copy", ours[turns/2].Seconds())
		report(b, "s/cp", theirs[turns/2].Seconds())
		atMost(b, "copy/cp", ratio, limit)
	}
}

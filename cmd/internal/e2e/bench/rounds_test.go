package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

// BenchmarkRoundOverhead runs rounds on 5,000 files with an executor, a check and
// an auditor that do next to nothing, so that all the time is the controller's.
// The mean is of the whole command: first copies, sandbox probe and clean-up too.
func BenchmarkRoundOverhead(b *testing.B) {
	const files, steps, limit = 5000, 10, 2 * time.Second
	w := rig.New(b)
	for i := range files {
		w.Write(fmt.Sprintf("pkg%02d/file%04d.go", i%100, i), fmt.Sprintf("package pkg\n\nconst n = %d\n", i))
	}
	w.Commit("Begin")
	w.Configure(`[harness.worker]
headless = ["sh", "-c", "echo $STEPSEAL_STEP >>pkg00/file0000.go"]
[harness.judge]
headless = ["echo", '{"verdict":"pass"}']`)
	for b.Loop() {
		w.Must("task", "create", "--title", "Rounds", "--objective", "Measure")
		for range steps {
			w.Must("step", "add", "Edit", "--check", "true")
		}
		var status []time.Duration
		for range 9 {
			began := time.Now()
			w.Git("--no-optional-locks", "status", "--porcelain")
			status = append(status, time.Since(began))
		}
		began := time.Now()
		run := rig.JSON[view.Rounds](w, "run", "--executor", "worker", "--auditor", "judge")
		mean := time.Since(began) / steps
		var rounds []time.Duration
		for _, r := range run.Rounds {
			rounds = append(rounds, r.Ended.Sub(r.Started))
		}
		b.ReportMetric(rounds[0].Seconds(), "s/first-round")
		slices.Sort(rounds)
		slices.Sort(status)
		b.ReportMetric(rounds[len(rounds)/2].Seconds(), "s/median-round")
		b.ReportMetric(mean.Seconds(), "s/round")
		b.ReportMetric(float64(mean)/float64(status[len(status)/2]), "git-statuses/round")
		if len(rounds) != steps || mean > limit {
			b.Errorf("%d rounds took %s each, with a median of %s; the limit is %s", len(rounds), mean, rounds[len(rounds)/2], limit)
		}
	}
}

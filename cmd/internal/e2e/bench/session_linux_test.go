package bench

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
)

func timed(act func()) time.Duration {
	start := time.Now()
	act()
	return time.Since(start)
}

// An agent runs the hook through a shell, as harnesses do, around each of 100
// tool calls. The same shell running true shows how much of that is not ours.
func BenchmarkHook(b *testing.B) {
	w := newStepseal(b)
	claude := fakeagent.Install(b, w.World)
	w.Must("session", "start", "claude")
	agent := claude.Next()
	agent.Boot()
	agent.Prompt("Be quick")
	var hooks, bare []time.Duration
	for i := range 100 {
		input := json.RawMessage(`{"command": "echo ` + strconv.Itoa(i) + `"}`)
		for _, event := range []string{"PreToolUse", "PostToolUse"} {
			time.Sleep(50 * time.Millisecond) // for the tool, or the model
			hooks = append(hooks, timed(func() { agent.Hook(fakeagent.Payload{Event: event, Tool: "Bash", Input: input}) }))
		}
		time.Sleep(50 * time.Millisecond) // Otherwise the host's work after the hook would slow true.
		bare = append(bare, timed(func() { agent.Run("env true") }))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(hooks, 50), "ms")
	b.ReportMetric(percentile(hooks, 99), "p99-ms")
	b.ReportMetric(percentile(bare, 50), "true-ms")
	atMost(b, "the median as a multiple of true's", percentile(hooks, 50)/percentile(bare, 50), 2)
}

// Each switch carries a fresh edit, between harnesses that stop and start at
// once. Tmux, replacing the same program, shows what that alone costs.
func BenchmarkSwitch(b *testing.B) {
	const harness = `cat ../greeting; exec cat`
	w := newStepseal(b)
	tmux := newTmux(b)
	w.Configure(`[harness.a]
command = ["sh", "-c", "` + harness + `"]
[harness.b]
command = ["sh", "-c", "` + harness + `"]`)
	w.Write("../greeting", ready)
	tmux.Write("../greeting", ready)
	ours := w.open("a")
	theirs := tmux.run(harness)

	var samples [2][]time.Duration
	for i := range 21 {
		greeting := string('Ā' + rune(i))
		w.Write("edited.txt", greeting)
		w.Write("../greeting", greeting)
		tmux.Write("../greeting", greeting)
		samples[0] = append(samples[0], ours.time(greeting, func() { w.Must("switch", []string{"b", "a"}[i%2]) }))
		time.Sleep(200 * time.Millisecond) // Let the background work that this caused finish.
		samples[1] = append(samples[1], theirs.time(greeting, func() { tmux.tmux.Must("respawn-pane", "-k") }))
	}
	our := percentile(samples[0], 50)
	their := percentile(samples[1], 50)
	compare(b, "ms", our, their)
	b.ReportMetric(our-their, "added-ms")
	atMost(b, "the median added, in ms", our-their, 300)
}

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

// busyAgent works unless it is told to rest. It redraws a status line ten times a second, edits
// a file in a tool call every second, and ends a turn every five. Its hooks are real.
const busyAgent = `hook() { echo "{\"hook_event_name\": \"$1\", \"session_id\": \"busy\"$2}" | stepseal hook >/dev/null; }
tool=', "tool_name": "Bash", "tool_input": {"command": "make"}'
while hook UserPromptSubmit ', "prompt": "Keep the numbers up to date"'; do
	for call in 1 2 3 4 5; do
		while test -e "$PWD.rest"; do sleep 1; done
		hook PreToolUse "$tool"
		echo $((n += 1)) >>src/0/0.txt
		hook PostToolUse "$tool"
		for frame in 0 1 2 3 4 5 6 7 8 9; do
			printf '\r\033[K\033[38;5;33mtool call %d\033[m lorem ipsum dolor sit amet\n\033[2mworking %d\033[m' $n $frame
			sleep 0.1
		done
	done
	hook Stop
done`

// startBusyAgents starts agents in new worktrees, and returns when each has a task.
func startBusyAgents(w *wrapper, count int) {
	w.Configure(`[harness.busy]` + "\n" + `command = ["sh", "../busy.sh"]`)
	w.Write("../busy.sh", busyAgent)
	for i := range count {
		dir := fmt.Sprint("../agent-", i+1)
		w.Git("worktree", "add", "--quiet", dir)
		time.Sleep(time.Second) // Git rereads every file that is as new as the index.
		w.Git("-C", dir, "update-index", "--refresh")
		w.Must("--workspace", dir, "session", "start", "busy")
	}
	rig.Eventually(w.b, "every agent to have a task", func() bool {
		withTask := 0
		for _, worktree := range rig.JSON[[]api.Worktree](w.World, "status") {
			if worktree.Task != nil && worktree.Session != nil {
				withTask++
			}
		}
		return withTask == count
	})
}

// Spells in which eight agents work alternate with spells in which seven of them rest. The
// ratio therefore includes the load that their hooks and snapshots put on the machine.
func BenchmarkEchoBesideEightBusyAgents(b *testing.B) {
	const spells, keysInSpell, settleTime = 5, 100, 3 * time.Second
	w := newStepseal(b)
	startBusyAgents(w, 8)
	win := w.run(echoScript)

	key := '一' // Every key is another character, so that its echo cannot be mistaken for a redraw.
	sampleSpell := func(script string) (samples []time.Duration) {
		w.Sh(script)
		time.Sleep(settleTime)
		for range keysInSpell {
			key++
			time.Sleep(time.Millisecond + rand.N(20*time.Millisecond)) // so that each key finds it asleep
			samples = append(samples, win.time(string(key), func() { win.Type(string(key)) }))
		}
		return samples
	}
	var besideOne, besideEight []time.Duration
	for range spells {
		besideOne = append(besideOne, sampleSpell("for n in 2 3 4 5 6 7 8; do : >../agent-$n.rest; done")...)
		besideEight = append(besideEight, sampleSpell("rm ../*.rest")...)
	}

	report(b, "eight-ms", percentile(besideEight, 50))
	report(b, "one-ms", percentile(besideOne, 50))
	report(b, "eight-p99-ms", percentile(besideEight, 99))
	report(b, "one-p99-ms", percentile(besideOne, 99))
	atMost(b, "the median as a multiple of that beside one agent", percentile(besideEight, 50)/percentile(besideOne, 50), 1.2)
}

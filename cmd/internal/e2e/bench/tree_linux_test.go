package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func BenchmarkFiftyThousandFiles(b *testing.B) { measureTree(b, 50_000) }

func BenchmarkHalfAMillionFiles(b *testing.B) { measureTree(b, 500_000) }

// measureTree times the commands that read the working tree, while a session runs.
func measureTree(b *testing.B, files int) {
	w := newProject(b, files)
	claude := fakeagent.Install(b, w)
	w.Must("session", "start", "claude")
	agent := claude.Next()
	agent.Boot()
	agent.Turn("Be quick", "Done.")
	if report := w.Must("doctor"); !strings.Contains(report, "Edits are found by watching") {
		b.Fatal(report)
	}

	edits := 0
	edit := func() {
		for i := range 10 {
			edits++
			w.Write(fileName(i*(files/10-1)), fmt.Sprintln("edit", edits))
		}
	}
	// No workbench is attached yet, so nothing reads the edits before the command does.
	ms := medians(11, time.Second,
		timedAction{edit, func() { w.Git("status", "--porcelain") }},
		timedAction{edit, tunedStatus(b, w)},
		timedAction{edit, command(w, "drift").act},
		timedAction{edit, command(w, "task", "checkpoint").act},
		timedAction{edit, func() { agent.Prompt("Go on") }},
		timedAction{edit, func() { agent.Finish("Done.") }},
	)
	report(b, "status-ms", ms[0])
	report(b, "tuned-status-ms", ms[1])
	report(b, "drift-ms", ms[2])
	report(b, "checkpoint-ms", ms[3])
	report(b, "prompt-hook-x-status", ms[4]/ms[0])
	report(b, "stop-hook-x-status", ms[5]/ms[0])
	report(b, "drift-x-tuned", ms[2]/ms[1])
	report(b, "checkpoint-x-tuned", ms[3]/ms[1])
	atMost(b, "drift, x git status", ms[2]/ms[0], 0.3)
	atMost(b, "a checkpoint, x git status", ms[3]/ms[0], 0.6)

	boards := watch(b, w)
	name := ""
	shown := medians(11, time.Second, timedAction{act: func() {
		name += "x"
		w.Write(name, "new\n")
		for board := range boards {
			if board.Drift != nil && slices.ContainsFunc(board.Drift.Files, func(f view.File) bool { return string(f.Path) == name }) {
				return
			}
		}
		b.Fatal("the edit was never shown")
	}})
	atMost(b, "from an edit with no hook until the sidebar has it, ms", shown[0], 250)

	// Every process has page faults, and those of a child are added to its parent's count when it ends.
	const childFaults = 8
	host := rig.JSON[api.Host](w, "host", "status").PID
	stat := fmt.Sprintf("/proc/%d/stat", host)
	time.Sleep(2 * time.Second)
	before := procField(b, stat, childFaults)
	time.Sleep(15 * time.Second)
	atMost(b, "page faults in git while idle", float64(procField(b, stat, childFaults)-before), 0)
	report(b, "host-MB", totalUsage(b, []process{process(host)}).megabytes)
}

// tunedStatus returns `git status` at its quickest: with the untracked cache, and with git's own file
// system monitor if this git has one. It has an index of its own, so that plain `git status` gains nothing.
func tunedStatus(b *testing.B, w *rig.World) func() {
	git := "GIT_INDEX_FILE=.git/tuned-index git -c core.untrackedCache=true"
	if strings.Contains(w.Git("version", "--build-options"), "fsmonitor--daemon") {
		b.Log("the tuned git status uses fsmonitor")
		git += " -c core.fsmonitor=true"
		w.Git("fsmonitor--daemon", "start")
		b.Cleanup(func() { w.Git("fsmonitor--daemon", "stop") })
	}
	w.Sh("git read-tree --index-output=.git/tuned-index -m HEAD")
	status := func() { w.Sh(git + " status --porcelain") }
	status()
	return status
}

// watch returns the boards that a workbench would draw.
func watch(b *testing.B, w *rig.World) <-chan api.Board {
	socket, err := statedir.Socket(rig.JSON[api.Host](w, "host", "status").StateDir)
	if err != nil {
		b.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	boards := make(chan api.Board, 100)
	go func() {
		defer close(boards)
		defer cancel()
		_ = api.Client{Dial: api.Dialer(socket), Dir: w.Dir, Env: w.Env}.Watch(ctx, func(board api.Board) { boards <- board })
	}()
	return boards
}

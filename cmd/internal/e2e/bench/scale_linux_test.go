package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/store"
)

var soak = flag.Duration("soak", time.Minute, "the time into which an hour's 360 checkpoints are fitted")

// newProject creates a task in a repository that has this many files, ten in each folder.
func newProject(b *testing.B, files int) *rig.World {
	w := rig.New(b)
	w.Git("config", "gc.auto", "0")
	// An import writes one pack. Adding the files would take many minutes in a large repository.
	var commit strings.Builder
	fmt.Fprintf(&commit, "commit refs/heads/main\ncommitter Pat <pat@example.com> %d +0000\ndata 5\nBegin\n", time.Now().Unix())
	for i := range files {
		content := fmt.Sprintln("file", i)
		w.Write(fileName(i), content)
		fmt.Fprintf(&commit, "M 644 inline %s\ndata %d\n%s", fileName(i), len(content), content)
	}
	w.Write("../commit", commit.String())
	w.Sh("git fast-import --quiet <../commit")
	time.Sleep(time.Second) // Git rereads every file that is as new as the index.
	w.Git("reset", "--quiet", "--refresh")
	w.Must("task", "create", "--title", "Measure", "--objective", "Be quick")
	return w
}

func fileName(i int) string { return fmt.Sprintf("src/%d/%d/%d.txt", i/500, i/10%50, i) }

// newHistory creates a task with this many events, written straight to the store. The events all edit one
// step, so the contract itself stays the same size.
func newHistory(b *testing.B, events int64) *rig.World {
	w := newProject(b, 100)
	w.Must("step", "add", "Measure")
	s, err := store.Open(rig.JSON[api.Host](w, "host", "stop").StateDir)
	if err != nil {
		b.Fatal(err)
	}
	write := control.Write{Task: 1, Contract: s.Contracts()[0]}
	for err == nil && write.Contract.Version < events {
		ev := contract.Event{
			Version: write.Contract.Version + 1, At: time.Now(), Actor: contract.Actor{Role: contract.Person},
			Change: contract.Change{Op: &contract.EditStep{Step: 1, Title: new(fmt.Sprint("Measure ", write.Contract.Version))}},
		}
		write.Events = append(write.Events, ev)
		write.Contract, err = contract.Apply(write.Contract, ev)
		if err == nil && ev.Version%100 == 0 {
			err = s.Commit(write)
			write.Events = nil
		}
	}
	if closeErr := s.Close(); err != nil || closeErr != nil {
		b.Fatal(err, closeErr)
	}
	if got := rig.JSON[view.Task](w, "task", "show").Version; got != events {
		b.Fatalf("the task is at version %d", got)
	}
	return w
}

func BenchmarkHundredThousandEvents(b *testing.B) {
	short := newHistory(b, 100)
	long := newHistory(b, 100_000)
	ms := medians(41, 50*time.Millisecond,
		command(short, "task", "show"), command(long, "task", "show"),
		command(short, "note", "risk", "slow"), command(long, "note", "risk", "slow"),
	)
	report(b, "show-ms", ms[1])
	report(b, "write-ms", ms[3])
	atMost(b, "task show, x its time after 100", ms[1]/ms[0], 2)
	atMost(b, "a write, x its time after 100", ms[3]/ms[2], 2)
}

func BenchmarkFiveThousandSteps(b *testing.B) {
	small := newProject(b, 100)
	large := newProject(b, 100)
	var plan strings.Builder
	for i := range contract.MaxSteps {
		fmt.Fprintf(&plan, "- [ ] Port module %d of the parser, and keep its error codes\n", i)
	}
	path := filepath.Join(large.Home, "plan.md")
	large.Write(path, plan.String())
	large.Must("import", path)
	if n := len(rig.JSON[view.Task](large, "task", "show").Steps); n != contract.MaxSteps {
		b.Fatalf("the task has %d steps", n)
	}
	// Each edit changes the packet, so that nothing compiled earlier can serve.
	lines := ""
	edit := func(w *rig.World) func() {
		return func() {
			lines += "more\n"
			w.Write(fileName(0), lines)
		}
	}
	ms := medians(21, 100*time.Millisecond,
		timedAction{edit(large), command(large, "task", "resume").act}, timedAction{edit(small), command(small, "drift").act},
	)
	report(b, "resume-ms", ms[0])
	report(b, "drift-ms", ms[1])
	atMost(b, "the packet, drift aside, ms", ms[0]-ms[1], 50)
}

func BenchmarkCommand(b *testing.B) {
	w := newProject(b, 100)
	ms := medians(41, 100*time.Millisecond,
		timedAction{act: func() { w.Git("status", "--porcelain") }},
		command(w, "task", "list"), command(w, "task", "show"), command(w, "note", "risk", "slow"),
		timedAction{command(w, "host", "stop").act, command(w, "task", "show").act},
	)
	report(b, "status-ms", ms[0])
	atMost(b, "task list against a running host, ms", ms[1], 20)
	atMost(b, "task show, x task list", ms[2]/ms[1], 1.3)
	atMost(b, "a write, x task list", ms[3]/ms[1], 1.5)
	atMost(b, "task show with a cold host, ms", ms[4], 150)
}

// An hour at 30 KB a second, which is more than any agent prints, is 360 bursts
// of 300 KB with a checkpoint of an edit in each. Only the pauses are cut short.
func BenchmarkAnHourOfStreaming(b *testing.B) {
	const checkpoints = 360
	w := newStepseal(b)
	w.Write("../burst", outputGenerator(colouredLine).generate(300e3))
	win := w.run(`stty -echo; echo ` + ready + `; while read -r mark; do cat ../burst; echo "$mark"; done`)
	both := []process{process(w.server()), process(win.Process().Pid)}
	var megabytes, descriptors []float64
	began := time.Now()
	for i := range checkpoints {
		mark := string('Ā' + rune(i%64))
		win.time(mark, func() {
			win.Type(mark + "\r")
			w.Write("edited.txt", fmt.Sprint(i))
			w.Must("task", "checkpoint")
		})
		time.Sleep(time.Until(began.Add(*soak * time.Duration(i+1) / checkpoints)))
		open := 0
		for _, p := range both {
			files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p)) // If it has died, total says so.
			open += len(files)
		}
		megabytes = append(megabytes, totalUsage(b, both).megabytes)
		descriptors = append(descriptors, float64(open))
	}
	// Compare the last ten minutes with the second ten, by when the scrollback is already full.
	const tenMinutes = checkpoints / 6
	median := func(samples []float64, from int) float64 {
		return slices.Sorted(slices.Values(samples[from : from+tenMinutes]))[tenMinutes/2]
	}
	least := func(from int) float64 { return slices.Min(descriptors[from : from+tenMinutes]) }
	report(b, "MB", median(megabytes, checkpoints-tenMinutes))
	atMost(b, "memory at the end, x early on", median(megabytes, checkpoints-tenMinutes)/median(megabytes, tenMinutes), 1.1)
	report(b, "descriptors", least(checkpoints-tenMinutes))
	atMost(b, "descriptors at the end, x early on", least(checkpoints-tenMinutes)/least(tenMinutes), 1)
}

package bench

import (
	"bytes"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
)

// These markers are letters that appear in no escape sequence and that nothing else draws.
const ready, done = "Ѫ", "Ѭ"

// wrapper is the program under measurement, stepseal or a peer, in its own world.
type wrapper struct {
	*rig.World
	b       *testing.B
	program string
	start   []string // the arguments before a command to run
	attach  []string
	tmux    rig.Tmux   // if it is tmux
	server  func() int // the pid of the process that owns the pty
}

// newStepseal works in a repository of 1,000 files that has a task, so that
// the host has drift to watch.
func newStepseal(b *testing.B) *wrapper {
	w := rig.New(b)
	for i := range 1000 {
		w.Write("src/"+strconv.Itoa(i/50)+"/"+strconv.Itoa(i)+".txt", strconv.Itoa(i))
	}
	time.Sleep(time.Second) // Git rereads every file that is as new as the index.
	w.Commit("Begin")
	w.Must("task", "create", "--title", "Measure", "--objective", "Be quick")
	return &wrapper{
		World: w, b: b, program: "stepseal", start: []string{"open", "--"},
		server: func() int { return rig.JSON[api.Host](w, "host", "status").PID },
	}
}

func newTmux(b *testing.B) *wrapper {
	w := rig.New(b)
	tmux := w.Tmux()
	return &wrapper{
		World: w, b: b, program: "tmux", tmux: tmux, attach: tmux.Args("attach"),
		start:  tmux.Args("set", "-g", "history-limit", "10000", ";", "new-session"),
		server: func() int { return parseInt(b, tmux.Must("display", "-p", "#{pid}")) },
	}
}

// run opens a terminal on a script, and waits until that has printed ready.
func (w *wrapper) run(script string) *window {
	if w.program == "zellij" {
		return w.runInZellij(script)
	}
	return w.open(slices.Concat(w.start, []string{"sh", "-c", script})...)
}

// window is a terminal that notes when an awaited text arrives.
type window struct {
	*rig.Terminal
	b       *testing.B
	opening time.Duration // from starting the program until it showed ready
	arrived chan time.Time

	mu      sync.Mutex
	awaited []byte
	tail    []byte // the end of the last read, which may hold the start of it
}

func (w *wrapper) open(args ...string) *window {
	win := &window{b: w.b, arrived: make(chan time.Time, 1)}
	win.opening = win.time(ready, func() {
		win.Terminal = w.OpenIn(rig.Window{Size: pane.Size{Cols: 150, Rows: 40}, Kitty: true, Tap: win.tap}, w.program, args...)
	})
	return win
}

func (win *window) tap(output []byte) {
	now := time.Now()
	win.mu.Lock()
	defer win.mu.Unlock()
	if win.awaited == nil {
		return
	}
	win.tail = append(win.tail, output...)
	if bytes.Contains(win.tail, win.awaited) {
		win.awaited = nil
		win.arrived <- now
	}
	win.tail = slices.Delete(win.tail, 0, max(len(win.tail)-len(win.awaited), 0))
}

// time calls act, and returns how long it takes until the terminal receives text.
func (win *window) time(text string, act func()) time.Duration {
	win.b.Helper()
	win.mu.Lock()
	win.awaited = []byte(text)
	win.mu.Unlock()
	giveUp := time.After(2 * time.Minute)
	start := time.Now()
	act()
	select {
	case at := <-win.arrived:
		return at.Sub(start)
	case <-giveUp:
		win.b.Fatalf("%q never appeared", text)
		return 0
	}
}

func parseInt(b *testing.B, text string) int {
	b.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		b.Fatal(err)
	}
	return n
}

// percentile returns the pth percentile, in milliseconds.
func percentile(samples []time.Duration, p int) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100].Seconds() * 1000
}

// compare reports a figure for stepseal and for tmux, and returns their ratio.
func compare(b *testing.B, unit string, ours, theirs float64) float64 {
	b.ReportMetric(0, "ns/op") // This hides ns/op, which would be the time of the whole run.
	b.ReportMetric(ours, unit)
	b.ReportMetric(theirs, "tmux-"+unit)
	return ours / theirs
}

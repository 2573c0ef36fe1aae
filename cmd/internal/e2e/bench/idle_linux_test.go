package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fullHistory returns over 10,000 lines, with a colour for every word.
func fullHistory() string { return outputGenerator(colouredLine).generate(5e6) }

func BenchmarkIdle(b *testing.B) {
	const settle, period = 10 * time.Second, 20 * time.Second
	var ours, theirs []process
	for pair, w := range map[*[]process]*wrapper{&ours: newStepseal(b), &theirs: newTmux(b)} {
		win, _ := flood(w, fullHistory())
		*pair = w.processes(win)
	}
	time.Sleep(settle)
	ourStart := totalUsage(b, ours)
	theirStart := totalUsage(b, theirs)
	time.Sleep(period)
	our := totalUsage(b, ours)
	their := totalUsage(b, theirs)

	percent := func(spent time.Duration) float64 { return 100 * spent.Seconds() / period.Seconds() }
	compare(b, "%core", percent(our.cpu-ourStart.cpu), percent(their.cpu-theirStart.cpu))
	compare(b, "MB", our.megabytes, their.megabytes)
	compare(b, "proportional-MB", proportionalMegabytes(b, ours), proportionalMegabytes(b, theirs))
	b.ReportMetric(percent(our.children-ourStart.children), "git-%core")
	atMost(b, "the percentage of a core", percent(our.cpu-ourStart.cpu), 1)
	atMost(b, "the memory in MB", our.megabytes, 55)
}

func BenchmarkReattach(b *testing.B) {
	wrappers := []*wrapper{newStepseal(b), newTmux(b)}
	for _, w := range wrappers {
		win, _ := flood(w, fullHistory()+ready)
		win.Hangup()
	}
	var samples [2][]time.Duration
	for range 21 {
		for i, w := range wrappers {
			win := w.open(w.attach...)
			samples[i] = append(samples[i], win.opening)
			win.Hangup()
			time.Sleep(100 * time.Millisecond) // Let the background work that this caused finish.
		}
	}
	b.ReportMetric(compare(b, "ms", percentile(samples[0], 50), percentile(samples[1], 50)), "x-tmux")
	atMost(b, "the median in ms", percentile(samples[0], 50), 100)
}

type process int

// processes returns the client in a window, and its server.
func (w *wrapper) processes(win *window) []process {
	return []process{process(win.Process().Pid), process(w.server())}
}

type usage struct {
	cpu       time.Duration
	children  time.Duration // the CPU time of those that have ended
	megabytes float64       // resident, with shared pages counted in each process
}

func totalUsage(b *testing.B, processes []process) (sum usage) {
	const tick = 10 * time.Millisecond
	for _, p := range processes {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p)) // Glob fails only for a malformed pattern.
		for _, thread := range threads {
			sum.cpu += time.Duration(procField(b, thread, 0))
		}
		stat := fmt.Sprintf("/proc/%d/stat", p)
		const childUser, childSystem, resident = 13, 14, 21
		sum.children += time.Duration(procField(b, stat, childUser)+procField(b, stat, childSystem)) * tick
		sum.megabytes += float64(procField(b, stat, resident)*os.Getpagesize()) / 1e6
	}
	return sum
}

// proportionalMegabytes adds up proportional set sizes, in which processes that share a page each count a part of it.
func proportionalMegabytes(b *testing.B, processes []process) (sum float64) {
	for _, p := range processes {
		data, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", p))
		if err != nil {
			b.Fatal(err)
		}
		_, size, _ := strings.Cut(string(data), "\nPss:")
		sum += float64(parseInt(b, strings.Fields(size)[0])<<10) / 1e6
	}
	return sum
}

// procField reads a number from a file in /proc, counting from after any (name).
func procField(b *testing.B, path string, i int) int {
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	text := string(data)
	return parseInt(b, strings.Fields(text[strings.LastIndex(text, ")")+1:])[i])
}

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// echoScript is a script that prints a screenful of coloured text and then runs cat.
const echoScript = `stty raw -echo
awk 'BEGIN { while (i++ < 30) printf "\033[38;5;%dmtool call %2d\033[m lorem ipsum dolor sit amet\r\n", 30 + i, i }'
printf '` + ready + `\r\n'; exec cat`

const echoKeys = 300

// measureEcho types into each window in random order, so that the machine's load affects all equally.
// It returns each window's samples.
func measureEcho(windows ...*window) [][]time.Duration {
	const firstLetter = 'Ā'
	samples := make([][]time.Duration, len(windows))
	for i := range rune(echoKeys) {
		for _, turn := range rand.Perm(len(windows)) {
			win := windows[turn]
			key := string(firstLetter + i)
			time.Sleep(time.Millisecond + rand.N(20*time.Millisecond)) // so that each key finds it asleep
			samples[turn] = append(samples[turn], win.time(key, func() { win.Type(key) }))
		}
	}
	return samples
}

func compareEcho(b *testing.B, ours, tmux []time.Duration, target float64) {
	compare(b, "p99-ms", percentile(ours, 99), percentile(tmux, 99))
	ratio := compare(b, "ms", percentile(ours, 50), percentile(tmux, 50))
	b.ReportMetric(ratio, "x-tmux")
	atMost(b, "the median as a multiple of tmux's", ratio, target)
}

func BenchmarkEcho(b *testing.B) {
	stepseal := newStepseal(b)
	tmux := newTmux(b)
	ours := stepseal.run(echoScript)
	theirs := tmux.run(echoScript)
	ourProcesses := stepseal.processes(ours)
	theirProcesses := tmux.processes(theirs)

	ourStart := totalUsage(b, ourProcesses)
	theirStart := totalUsage(b, theirProcesses)
	samples := measureEcho(ours, theirs)
	ourCPU := totalUsage(b, ourProcesses).cpu - ourStart.cpu
	theirCPU := totalUsage(b, theirProcesses).cpu - theirStart.cpu

	compareEcho(b, samples[0], samples[1], 1.2)
	compare(b, "cpu-ms/key", 1000*ourCPU.Seconds()/echoKeys, 1000*theirCPU.Seconds()/echoKeys)

	// Zellij takes no turns with the others. It is still busy when the next key is due, which would slow them.
	zellij := measureEcho(newZellij(b).run(echoScript))[0]
	report(b, "zellij-ms", percentile(zellij, 50))
}

// A check prints without end, while checkpoints are taken one after another.
func BenchmarkEchoDuringChecksAndSnapshots(b *testing.B) {
	w := newStepseal(b)
	w.Must("step", "add", "Chatter", "--check", "until test -e ../stop; do echo chatter; sleep 0.01; done")
	w.Write("../snapshots.sh", `until test -e ../stop; do
		echo $((n += 1)) >count.txt; stepseal task checkpoint || exit; echo $n >../taken
	done`)
	ours := w.run(echoScript)
	theirs := newTmux(b).run(echoScript)
	verified := w.Start("step", "verify", "s1")
	ours.WaitFor("chatter")
	snapshots := w.OpenProgram("sh", "../snapshots.sh")

	samples := measureEcho(ours, theirs)
	compareEcho(b, samples[0], samples[1], 2)
	w.Write("../stop", "")
	verified()
	if code := snapshots.Wait(); code != 0 {
		b.Fatalf("a checkpoint failed with code %d", code)
	}
	b.ReportMetric(float64(parseInt(b, strings.TrimSpace(w.Read("../taken")))), "checkpoints")
}

func BenchmarkInputsIntact(b *testing.B) {
	ours := alteredInputs(newStepseal(b))
	compare(b, "of-20", float64(20-len(ours)), float64(20-len(alteredInputs(newTmux(b)))))
	if len(ours) > 0 {
		b.Errorf("these did not arrive intact: %q", ours)
	}
}

// alteredInputs sends 20 kinds of input, and returns the start of each one that arrived altered.
func alteredInputs(w *wrapper) (altered []string) {
	win := w.run(`stty raw -echo; printf '\033[>1u\033[>4;2m\033[?2004;1004;1002;1006h` + ready + `'; exec cat >../typed`)
	win.WaitFor(ready)
	before, _, _ := strings.Cut(win.Text(), ready)
	left := len([]rune(before[strings.LastIndex(before, "\n")+1:]))
	top := strings.Count(before, "\n")

	type input struct{ sent, want string }
	var inputs []input
	for _, keys := range []string{
		"\x1b[13;2u", "\x1b[27;2;13~", "\x1b\r", "\x1bb", "\x1b\x7f", "\x1b", "\x1b\x1b", "\x1b[27u", "\x03", "\x1b[99;5u", "\n",
		"\x1b[Z", "\x1b[1;5D", "é世👩‍💻", "\x1b[O", "\x1b[I", "\x1b[200~a\x1c\x1b[31mb\x1b[201~",
		"\x1b[200~" + strings.Repeat("a line é 世\tx\r", 1<<16) + "\x1b[201~",
	} {
		inputs = append(inputs, input{keys, keys})
	}
	for _, button := range []int{0, 64} {
		inputs = append(inputs, input{fmt.Sprintf("\x1b[<%d;%d;%dM", button, left+10, top+5), fmt.Sprintf("\x1b[<%d;10;5M", button)})
	}
	for _, in := range inputs {
		from := len(w.Read("../typed"))
		win.Type(in.sent)
		got := ""
		for end := time.Now().Add(5 * time.Second); got != in.want && time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			got = w.Read("../typed")[from:]
		}
		if got != in.want {
			altered = append(altered, fmt.Sprintf("%.16s", in.sent))
		}
	}
	return altered
}

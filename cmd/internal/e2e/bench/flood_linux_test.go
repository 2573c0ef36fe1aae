package bench

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

var words = strings.Fields("switch case range defer select channel buffer reader commit branch merge tree")

// A outputGenerator writes one unit of output: a line, or a whole screen.
type outputGenerator func(out *strings.Builder, random *rand.Rand)

func word(random *rand.Rand) string { return words[random.IntN(len(words))] }

func plainLine(out *strings.Builder, random *rand.Rand) {
	for range 14 {
		out.WriteString(word(random) + " ")
	}
	out.WriteString("\r\n")
}

func colouredLine(out *strings.Builder, random *rand.Rand) {
	for range 13 {
		fmt.Fprintf(out, "\x1b[%d;38;2;%d;%d;%dm%s\x1b[0m ", 1+random.IntN(4), random.IntN(256), random.IntN(256), random.IntN(256), word(random))
	}
	out.WriteString("\r\n")
}

func redrawnScreen(out *strings.Builder, random *rand.Rand) {
	out.WriteString("\x1b[?2026h")
	for y := range 36 {
		fmt.Fprintf(out, "\x1b[%dH│", y+1)
		for range 4 {
			fmt.Fprintf(out, "\x1b[38;5;%dm%s %s %s ", random.IntN(256), word(random), word(random), word(random))
		}
		out.WriteString("\x1b[m\x1b[K")
	}
	out.WriteString("\x1b[?2026l")
}

func (l outputGenerator) generate(size int) string {
	var out strings.Builder
	for random := rand.New(rand.NewPCG(1, 2)); out.Len() < size; {
		l(&out, random)
	}
	return out.String()
}

// flood has cat print output, and returns the seconds until its end is shown.
func flood(w *wrapper, output string) (*window, float64) {
	w.Write("../flood", output+"\x1b[m\r\n"+done)
	win := w.run(`printf ` + ready + `; read line; cat ../flood; read line`)
	return win, win.time(done, func() { win.Type("\r") }).Seconds()
}

// bareFlood returns the seconds that cat takes to print output to a pty whose reader throws it away.
func bareFlood(b *testing.B, output string) float64 {
	path := filepath.Join(b.TempDir(), "flood")
	if err := os.WriteFile(path, []byte(output), 0o600); err != nil {
		b.Fatal(err)
	}
	cat := exec.Command("cat", path)
	return timed(func() {
		terminal, err := pty.Start(cat)
		if err != nil {
			b.Fatal(err)
		}
		defer terminal.Close()
		_, _ = io.Copy(io.Discard, terminal) // On Linux, a pty ends with an error.
		if err := cat.Wait(); err != nil {
			b.Fatal(err)
		}
	}).Seconds()
}

func BenchmarkFlood(b *testing.B) {
	for _, kind := range []struct {
		name   string
		load   outputGenerator
		target float64
	}{{"plain", plainLine, 0.5}, {"sgr", colouredLine, 0.75}, {"redraw", redrawnScreen, 0.75}} {
		b.Run(kind.name, func(b *testing.B) {
			output := kind.load.generate(20e6)
			_, tmux := flood(newTmux(b), output)
			_, ours := flood(newStepseal(b), output)
			_, zellij := flood(newZellij(b), output)
			compare(b, "s", ours, tmux)
			report(b, "zellij-s", zellij)
			report(b, "bare-pty-s", bareFlood(b, output))
			atMost(b, "the time as a multiple of the faster peer's", ours/min(tmux, zellij), kind.target)
		})
	}
}

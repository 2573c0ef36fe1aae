//go:build conformance

package screen

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const tmuxCols, tmuxRows = 30, 10

// TestAgreesWithTmux plays seeded random output here and in a real tmux, and
// compares every cell's text and style, and the cursor.
func TestAgreesWithTmux(t *testing.T) {
	server := startTmux(t)
	for seed := range uint64(300) {
		output := randomOutput(rand.New(rand.NewPCG(seed, 0)))
		if difference := server.compare(t, tmuxCols, tmuxRows, output); difference != "" {
			t.Fatalf("seed %d: %q\n%s", seed, output, difference)
		}
	}
}

// TestRecordingsAgreeWithTmux compares in the same way, at 25 points in each.
func TestRecordingsAgreeWithTmux(t *testing.T) {
	const points = 25
	server := startTmux(t)
	for _, name := range recordingNames {
		t.Run(name, func(t *testing.T) {
			output := readRecording(t, name)
			for i := 1; i <= points; i++ {
				played := trimUnfinished(output[:len(output)*i/points])
				if difference := server.compare(t, recordedCols, recordedRows, played); difference != "" {
					t.Fatalf("after %d bytes, which end %q:\n%s", len(played), played[max(len(played)-200, 0):], difference)
				}
			}
		})
	}
}

// trimUnfinished drops an unfinished sequence or character from the end.
func trimUnfinished(output string) string {
	s := newScreen(recordedCols, recordedRows, "")
	end := 0
	for i := range len(output) {
		write(s, output[i:i+1])
		if s.parser.state == inText && len(s.parser.partialRune) == 0 {
			end = i + 1
		}
	}
	return output[:end]
}

// compare plays output here and in tmux, and describes the first difference.
func (x *tmux) compare(t *testing.T, cols, rows int, output string) string {
	t.Helper()
	s := newScreen(cols, rows, output)
	text, styled, cursor := x.play(t, cols, rows, output)
	if got := s.Text(); got != text {
		return fmt.Sprintf("we show\n%s\ntmux shows\n%s", got, text)
	}
	if got := fmt.Sprint(s.Cursor().X, s.Cursor().Y, s.Cursor().Visible); got != cursor {
		return fmt.Sprintf("our cursor's column, row and visibility are %s, tmux's %s", got, cursor)
	}
	// Styles are compared by reading tmux's rendering of them back in.
	theirs := newScreen(cols, rows, strings.ReplaceAll(styled, "\n", "\r\n"))
	for y := range rows {
		if got, want := renderToLastChar(s, y), renderToLastChar(theirs, y); got != want {
			return fmt.Sprintf("row %d is\n%q, in tmux\n%q", y, got, want)
		}
	}
	return ""
}

// renderToLastChar renders a row up to its last character. Tmux does not capture the
// colors of erased cells after that, and before version 3.4 it has no links.
func renderToLastChar(s *Screen, y int) string {
	r := *s.grid.active.rows[y]
	for r.used > 0 && (r.cells[r.used-1].glyph == noGlyph || r.cells[r.used-1].glyph == ' ') {
		r.used--
	}
	r.cells = slices.Clone(r.cells)
	for x := range r.cells {
		r.cells[x].style.link = 0
	}
	return string(r.appendANSI(nil, maxRowBytes(s.grid.rows)))
}

// randomOutput avoids the cases where tmux differs from xterm:
//   - moves and edits while a wrap is pending
//   - edits that cut a wide character
//   - the cursor's column after rows are inserted or deleted
//   - inserting or deleting rows outside the scroll region
func randomOutput(random *rand.Rand) string {
	n := func(limit int) int { return random.IntN(limit) }
	pick := func(options ...string) string { return options[n(len(options))] }
	words := []string{"a", "word", "two words", "a line long enough to wrap at the edge", "é", "e\u0301", "─│"}
	edits := "ABCDEFGdSTJKXP@"
	if n(3) == 0 {
		words = append(words, "世界", "😀")
		edits = ""
	}
	var b strings.Builder
	top := 1
	for range 60 {
		kind := n(12)
		switch {
		case kind < 4:
			b.WriteString(pick(words...) + pick(words...) + pick(words...))
			if edits == "" {
				b.WriteString("\x1b[K\r\n")
			} else {
				fmt.Fprintf(&b, pick("\r\n\x1b[%dG", "\x1b[%dG"), n(tmuxCols))
			}
		case kind < 6:
			b.WriteString(pick(
				"\x1b[m", fmt.Sprintf("\x1b[%sm", pick("1", "2", "3", "4", "4:3", "5", "7", "9", "22", "23", "24", "27", "39", "49")),
				fmt.Sprintf("\x1b[%d;%dm", 30+n(8), 100+n(8)), fmt.Sprintf("\x1b[38;5;%dm", n(256)),
				fmt.Sprintf("\x1b[48;2;%d;%d;%dm", n(256), n(256), n(256))))
		case kind == 6:
			top = 1 + n(tmuxRows-2)
			fmt.Fprintf(&b, "\x1b[%d;%dr", top, top+1+n(tmuxRows))
		case kind == 7:
			fmt.Fprintf(&b, "\x1b[%dH\x1b[%d%s", top, n(4), pick("L", "M"))
		case kind == 8 || edits == "":
			b.WriteString(pick("\n", "\x1bD", "\x1bE", "\x1bM"))
		case kind == 9:
			fmt.Fprintf(&b, "\x1b[%d;%d%s", n(tmuxRows+2), n(tmuxCols+2), pick("H", "H\t", "H\x1b[Z", "H\x1b7\x1b[H\x1b8"))
		default:
			fmt.Fprintf(&b, "\x1b[%d%c", n(3), edits[n(len(edits))])
		}
	}
	return b.String()
}

// tmux is a private server, with no configuration.
type tmux struct {
	dir    string
	played int
}

func startTmux(t *testing.T) *tmux {
	t.Helper()
	server := &tmux{dir: t.TempDir()}
	server.run(t, "new-session", "-d", "cat")
	t.Cleanup(func() { server.run(t, "kill-server") })
	return server
}

func (x *tmux) run(t *testing.T, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-S", filepath.Join(x.dir, "s"), "-f", os.DevNull}, args...)...)
	cmd.Dir = x.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "HOME=" + x.dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %s: %v: %s", args[0], err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// play shows output in a new session and returns what it then holds.
func (x *tmux) play(t *testing.T, cols, rows int, output string) (text, styled, cursor string) {
	t.Helper()
	x.played++
	name := fmt.Sprint("play", x.played)
	// The title changes only once tmux has taken in everything before it.
	if err := os.WriteFile(filepath.Join(x.dir, name), []byte(output+"\x1b]2;played\a"), 0o600); err != nil {
		t.Fatal(err)
	}
	script := "stty raw -echo; cat " + name + "; cat >/dev/null"
	x.run(t, "new-session", "-d", "-s", name, "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows), script)
	defer x.run(t, "kill-session", "-t", name)
	deadline := time.Now().Add(30 * time.Second)
	for x.run(t, "display", "-p", "-t", name, "#{pane_title}") != "played" {
		if time.Now().After(deadline) {
			t.Fatalf("tmux did not play %s", name)
		}
	}
	text = x.run(t, "capture-pane", "-p", "-t", name)
	styled = x.run(t, "capture-pane", "-p", "-e", "-t", name)
	// While a wrap is pending, tmux's column is one past where the cursor is drawn.
	const cursorFormat = "#{e|-:#{cursor_x},#{==:#{cursor_x},#{pane_width}}} #{cursor_y} #{?cursor_flag,true,false}"
	cursor = x.run(t, "display", "-p", "-t", name, cursorFormat)
	return text, styled, cursor
}

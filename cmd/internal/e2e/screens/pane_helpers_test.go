package screens

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/screen"
)

// everyMode asks for all the input that a terminal can send.
const everyMode = "\x1b[?1;1002;1004;1006;2004h\x1b=\x1b[>7u\x1b[>4;2m\x1b[5 q"

var kittyWindow = rig.Window{Size: pane.Size{Cols: 160, Rows: 45}, Kitty: true}

// bare is a session whose program has no will of its own. It prints what a test
// gives it, and keeps what it reads and each size that it is told of.
type bare struct {
	*rig.World
	t      *testing.T
	output *os.File
	read   int // how much of its input has been expected
}

// The shell's wait, unlike its read, returns for a trapped signal in every shell.
const bareScript = `cd ..; stty raw -echo; exec 3<&0
trap 'stty size >>sizes' WINCH
cat <&3 >typed & cat output &
printf 'ready\r\n'
until wait; do :; done`

func newBare(t *testing.T) *bare {
	t.Helper()
	t.Parallel()
	b := &bare{World: rig.New(t), t: t}
	path := b.Path("../output")
	err := syscall.Mkfifo(path, 0o600)
	if err == nil {
		b.output, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.output.Close() })
	return b
}

// start runs the program with no workbench.
func (b *bare) start() { b.Must("session", "start", "--", "sh", "-c", bareScript) }

// open runs it in a workbench.
func (b *bare) open(window rig.Window) *rig.Terminal {
	b.t.Helper()
	term := b.OpenIn(window, "stepseal", "open", "--", "sh", "-c", bareScript)
	term.WaitFor("ready")
	b.awaitKeys(term)
	return term
}

// awaitKeys returns once keys go straight to the program.
func (b *bare) awaitKeys(term *rig.Terminal) {
	b.t.Helper()
	term.Type(".")
	b.expect(".")
}

func (b *bare) print(output string) {
	b.t.Helper()
	if _, err := b.output.WriteString(output); err != nil {
		b.t.Fatal(err)
	}
}

// expect checks that the program reads exactly these bytes next.
func (b *bare) expect(want string) {
	b.t.Helper()
	var got string
	rig.Eventually(b.t, fmt.Sprintf("the program to read %.80q", want), func() bool {
		got = b.Read("../typed")[b.read:]
		return len(got) >= len(want) || !strings.HasPrefix(want, got)
	})
	b.read += len(got)
	if got != want {
		b.t.Fatalf("the program read %.200q, want %.200q", got, want)
	}
}

// sizes lists the sizes that the program has been told of, as "rows columns".
func (b *bare) sizes() []string {
	return strings.FieldsFunc(b.Read("../sizes"), func(r rune) bool { return r == '\n' })
}

func (b *bare) awaitSize(want string) {
	b.t.Helper()
	rig.Eventually(b.t, "the program's size to be "+want, func() bool { return strings.HasSuffix("\n"+b.Read("../sizes"), "\n"+want+"\n") })
}

// await waits until something holds of a terminal's screen.
func (b *bare) await(term *rig.Terminal, what string, holds func(*screen.Screen) bool) {
	b.t.Helper()
	rig.Eventually(b.t, what, func() (ok bool) {
		term.Inspect(func(s *screen.Screen) { ok = holds(s) })
		return ok
	})
}

func (b *bare) enableEveryMode(term *rig.Terminal) {
	b.t.Helper()
	b.print(everyMode)
	b.await(term, "the program's modes to reach the terminal", func(s *screen.Screen) bool {
		return s.Cursor().Shape == 5 && s.Modes() == pane.Modes{
			AltScreen: true, CursorKeys: true, Keypad: true, Paste: true, Focus: true,
			Mouse: 1002, MouseSGR: true, KittyFlags: 7, ModifyOtherKeys: 2,
		}
	})
}

// awaitSignals waits until the terminal has been sent each of these sequences.
func (b *bare) awaitSignals(term *rig.Terminal, want ...string) {
	b.t.Helper()
	var all string
	for _, signal := range want {
		b.await(term, fmt.Sprintf("the terminal to be sent %.80q", signal), func(s *screen.Screen) bool {
			all += string(s.Signals())
			return strings.Contains(all, signal)
		})
	}
}

// placeOf returns where a text starts on the screen, from 1. What comes before
// it in its row must be one column a character.
func placeOf(t *testing.T, term *rig.Terminal, text string) (x, y int) {
	t.Helper()
	for y, row := range strings.Split(term.Text(), "\n") {
		if before, _, ok := strings.Cut(row, text); ok {
			return len([]rune(before)) + 1, y + 1
		}
	}
	t.Fatalf("%q is not on the screen", text)
	return 0, 0
}

func numberedLines(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\r\n", i)
	}
	return b.String()
}

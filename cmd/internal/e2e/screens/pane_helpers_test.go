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

// everyMode turns on every kind of input that a terminal can send.
const everyMode = "\x1b[?1;1002;1004;1006;2004h\x1b=\x1b[>7u\x1b[>4;2m\x1b[5 q"

var kittyWindow = rig.Window{Size: pane.Size{Cols: 160, Rows: 45}, Kitty: true}

// passiveSession is a session whose program does nothing by itself. It prints what the test gives it, and records its
// input and each change of its window's size.
type passiveSession struct {
	*rig.World
	t      *testing.T
	output *os.File
	read   int // the number of input bytes that expect has already checked
}

// passiveScript is the session's program. It blocks in wait rather than read, because only wait returns for a
// trapped signal in every shell.
const passiveScript = `cd ..; stty raw -echo; exec 3<&0
trap 'stty size >>sizes' WINCH
cat <&3 >typed & cat output &
printf 'ready\r\n'
until wait; do :; done`

func newPassiveSession(t *testing.T) *passiveSession {
	t.Helper()
	t.Parallel()
	b := &passiveSession{World: rig.New(t), t: t}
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
func (ps *passiveSession) start() { ps.Must("session", "start", "--", "sh", "-c", passiveScript) }

// open runs the program in a workbench.
func (ps *passiveSession) open(window rig.Window) *rig.Terminal {
	ps.t.Helper()
	term := ps.OpenIn(window, "stepseal", "open", "--", "sh", "-c", passiveScript)
	term.WaitFor("ready")
	ps.awaitKeys(term)
	return term
}

// awaitKeys returns once keys go straight to the program.
func (ps *passiveSession) awaitKeys(term *rig.Terminal) {
	ps.t.Helper()
	term.Type(".")
	ps.expect(".")
}

func (ps *passiveSession) print(output string) {
	ps.t.Helper()
	if _, err := ps.output.WriteString(output); err != nil {
		ps.t.Fatal(err)
	}
}

// expect checks that the program reads exactly these bytes next.
func (ps *passiveSession) expect(want string) {
	ps.t.Helper()
	var got string
	rig.Eventually(ps.t, fmt.Sprintf("the program to read %.80q", want), func() bool {
		got = ps.Read("../typed")[ps.read:]
		return len(got) >= len(want) || !strings.HasPrefix(want, got)
	})
	ps.read += len(got)
	if got != want {
		ps.t.Fatalf("the program read %.200q, want %.200q", got, want)
	}
}

// sizes lists the sizes that the program has been told of, as "rows columns".
func (ps *passiveSession) sizes() []string {
	return strings.FieldsFunc(ps.Read("../sizes"), func(r rune) bool { return r == '\n' })
}

func (ps *passiveSession) awaitSize(want string) {
	ps.t.Helper()
	rig.Eventually(ps.t, "the program's size to be "+want, func() bool {
		return strings.HasSuffix("\n"+ps.Read("../sizes"), "\n"+want+"\n")
	})
}

// await waits until a condition is true of a terminal's screen.
func (ps *passiveSession) await(term *rig.Terminal, what string, holds func(*screen.Screen) bool) {
	ps.t.Helper()
	rig.Eventually(ps.t, what, func() (ok bool) {
		term.Inspect(func(s *screen.Screen) { ok = holds(s) })
		return ok
	})
}

func (ps *passiveSession) enableEveryMode(term *rig.Terminal) {
	ps.t.Helper()
	ps.print(everyMode)
	ps.await(term, "the program's modes to reach the terminal", func(s *screen.Screen) bool {
		return s.Cursor().Shape == 5 && s.Modes() == pane.Modes{
			AltScreen: true, CursorKeys: true, Keypad: true, Paste: true, Focus: true,
			Mouse: 1002, MouseSGR: true, KittyFlags: 7, ModifyOtherKeys: 2,
		}
	})
}

// awaitSignals waits until the terminal has been sent each of these sequences.
func (ps *passiveSession) awaitSignals(term *rig.Terminal, want ...string) {
	ps.t.Helper()
	var all string
	for _, signal := range want {
		ps.await(term, fmt.Sprintf("the terminal to be sent %.80q", signal), func(s *screen.Screen) bool {
			all += string(s.Signals())
			return strings.Contains(all, signal)
		})
	}
}

// positionOf returns where a text starts on the screen, counting from 1. Each character before it in its row
// must be one column wide.
func positionOf(t *testing.T, term *rig.Terminal, text string) (x, y int) {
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

package screens

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
)

// clipboard returns what the screen model reports when text is written to the clipboard.
func clipboard(text string) string {
	return strings.TrimSuffix(ansi.SetSystemClipboard(text), "\a") + "\x1b\\"
}

func TestTenThousandLinesAreSearchedAndCopied(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	b.print("the Needle\r\nits eye\r\n" + numberedLines("line %d", 10_000) + "a needle")
	term.WaitFor("a needle")

	term.Leader("[/needles")
	term.WaitFor("No match")
	term.Type("\x7f" + rig.Enter)
	term.WaitFor("Match 1 of 2")
	term.Type("n")
	term.WaitFor("Match 2 of 2")
	term.WaitFor("its eye")

	term.Type("vvjj")
	term.WaitFor("3 rows selected")
	term.Type("y")
	b.awaitSignals(term, clipboard("the Needle\nits eye\nline 0"))
	term.Type("q")
	term.WaitFor("a needle")
	b.awaitKeys(term)
}

func TestLinesLeavingATopRegionAreEachKeptOnce(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(kittyWindow)
	lines := numberedLines("line %d", 500)
	b.print("\x1b[12Hprompt\x1b[1;10r\x1b[2H" + lines)
	term.WaitFor("line 499")
	term.Leader("[Y")
	b.awaitSignals(term, clipboard("ready\n"+strings.ReplaceAll(lines, "\r", "")+"\n\nprompt"))
}

func TestScrollbackReflowsAndKeepsItsPlace(t *testing.T) {
	b := newPassiveSession(t)
	term := b.open(rig.Window{Size: narrow})
	long := strings.Repeat("x", 90)
	b.print(numberedLines("%03d"+long, 300) + "end")
	term.WaitFor("end")
	term.Leader("[/150x" + rig.Enter)
	term.WaitFor("Match 1 of 1")
	term.Resize(pane.Size{Cols: 100, Rows: 24})
	term.WaitFor("150" + long)
	term.Type("vy")
	b.awaitSignals(term, clipboard("150"+long))
}

package bench

import (
	"os"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// zellijConfig changes zellij's defaults only so that no dialog covers the pane, and so that the pane runs a script.
const zellijConfig = `show_startup_tips false
show_release_notes false
default_shell "pane"
`

// runInZellij is [wrapper.run] for zellij, which takes no command as an argument.
func (w *wrapper) runInZellij(script string) *window {
	const session = "bench"
	w.Write("../pane", "#!/bin/sh\n"+script)
	w.Sh("chmod +x ../pane")
	w.Link("pane", w.Path("../pane"))
	win := w.open("--session", session)
	w.b.Cleanup(func() { w.Sh("zellij kill-session " + session) })
	return win
}

// newZellij leaves zellij its default layout, and its default history of 10,000 lines.
func newZellij(b *testing.B) *wrapper {
	program := os.Getenv("STEPSEAL_TEST_ZELLIJ")
	if program == "" {
		b.Fatal("STEPSEAL_TEST_ZELLIJ does not name zellij; `make bench` installs it and sets the variable")
	}
	w := rig.New(b)
	w.Link("zellij", program)
	w.Write(w.Home+"/.config/zellij/config.kdl", zellijConfig)
	return &wrapper{World: w, b: b, program: "zellij"}
}

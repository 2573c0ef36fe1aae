package rig

import (
	"os"
	"path/filepath"
	"strings"
)

// Tmux is a tmux server of the world's own, with no configuration.
type Tmux struct{ w *World }

// Tmux installs tmux. Its server ends with the test.
func (w *World) Tmux() Tmux {
	w.t.Helper()
	w.Borrow("tmux")
	x := Tmux{w}
	w.t.Cleanup(func() { w.start("tmux", x.Args("kill-server"))() }) // It fails if none is left.
	return x
}

// Args are the arguments that give this server a command.
func (x Tmux) Args(command ...string) []string {
	return append([]string{"-S", filepath.Join(x.w.Home, "tmux"), "-f", os.DevNull}, command...)
}

// Must runs a command, which must succeed, and returns its output without the last newline.
func (x Tmux) Must(command ...string) string {
	x.w.t.Helper()
	return strings.TrimSuffix(x.w.must("tmux", x.Args(command...)), "\n")
}

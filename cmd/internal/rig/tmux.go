package rig

import (
	"os"
	"path/filepath"
	"strings"
)

// Tmux is a tmux server that belongs to one world and reads no configuration.
type Tmux struct{ w *World }

// Tmux puts tmux on the world's PATH. The server is stopped when the test ends.
func (w *World) Tmux() Tmux {
	w.t.Helper()
	w.LinkSystemProgram("tmux")
	server := Tmux{w}
	w.t.Cleanup(func() { w.start("tmux", server.Args("kill-server"))() }) // This fails if the server has already ended.
	return server
}

// Args returns the arguments that make tmux send a command to this server.
func (s Tmux) Args(command ...string) []string {
	return append([]string{"-S", filepath.Join(s.w.Home, "tmux"), "-f", os.DevNull}, command...)
}

// Must runs a command, which must succeed, and returns its output without the last newline.
func (s Tmux) Must(command ...string) string {
	s.w.t.Helper()
	return strings.TrimSuffix(s.w.must("tmux", s.Args(command...)), "\n")
}

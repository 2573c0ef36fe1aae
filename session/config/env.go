package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Getenv reads a variable from a client's environment. The last entry wins.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// StateHome is the folder that holds every repository's state.
func StateHome(env []string) (string, error) {
	dir := xdg(env, "XDG_STATE_HOME", ".local/state")
	if dir == "" {
		return "", fault.New(fault.Usage, "there is nowhere to keep state").Try("set HOME or XDG_STATE_HOME to an absolute path")
	}
	return filepath.Join(dir, "stepseal"), nil
}

// xdg ignores a relative path, as the XDG specification says to.
func xdg(env []string, name, fallback string) string {
	if dir := Getenv(env, name); filepath.IsAbs(dir) {
		return dir
	}
	if home := Getenv(env, "HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, fallback)
	}
	return ""
}

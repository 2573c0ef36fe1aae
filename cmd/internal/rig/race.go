package rig

import (
	"path/filepath"
	"runtime/debug"
	"slices"
)

// isRaceBuild reports whether the test was built with -race. If so, Build uses -race too.
func isRaceBuild() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// detectRaces fails the test if any of the world's processes reports a data race. The reports go to files,
// because no test sees the host's exit code.
func (w *World) detectRaces(dir string) {
	if !isRaceBuild() {
		return
	}
	log := filepath.Join(dir, "race")
	w.Env = append(w.Env, "GORACE=atexit_sleep_ms=0 log_path="+log)
	w.t.Cleanup(func() {
		reports, _ := filepath.Glob(log + ".*") // Glob fails only for a malformed pattern.
		for _, report := range reports {
			w.t.Error(w.Read(report))
		}
	})
}

package rig

import (
	"path/filepath"
	"runtime/debug"
	"slices"
)

// racing reports whether the test was built with -race. The programs that it
// builds then are too.
func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// detectRaces fails the test for a race in any of the world's processes, the host
// included, whose exit code no one sees.
func (w *World) detectRaces(dir string) {
	if !racing() {
		return
	}
	log := filepath.Join(dir, "race")
	w.Env = append(w.Env, "GORACE=atexit_sleep_ms=0 log_path="+log)
	w.t.Cleanup(func() {
		reports, _ := filepath.Glob(log + ".*") // The pattern is sound.
		for _, report := range reports {
			w.t.Error(w.Read(report))
		}
	})
}

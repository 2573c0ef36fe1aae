package catalog

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/session/harness"
)

// CleanRunDirs cleans up after the sessions of a host that was killed, and then
// removes their run folders. A folder does not say which harness used it, so
// every adapter is offered every folder and recognises its own by the content.
func CleanRunDirs(runDirs string) error {
	entries, _ := os.ReadDir(runDirs) // The folder is missing if no session was ever started.
	var errs []error
	for _, entry := range entries {
		spec := harness.Spec{RunDir: filepath.Join(runDirs, entry.Name())}
		for _, adapter := range builtInAgents(nil) {
			if finisher, ok := adapter.(harness.Finisher); ok {
				errs = append(errs, finisher.Finish(spec))
			}
		}
	}
	errs = append(errs, os.RemoveAll(runDirs))
	return errors.Join(errs...)
}

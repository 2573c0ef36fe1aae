package session

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/session/harness"
)

// Salvage finishes and removes the launches that a killed host left in a folder.
// Each adapter knows a launch of its own by what is in it.
func Salvage(runDirs string) (err error) {
	launches, _ := os.ReadDir(runDirs) // There may never have been one.
	for _, launch := range launches {
		for _, adapter := range agents() {
			if finisher, ok := adapter.(harness.Finisher); ok {
				err = errors.Join(err, finisher.Finish(harness.Spec{RunDir: filepath.Join(runDirs, launch.Name())}))
			}
		}
	}
	return errors.Join(err, os.RemoveAll(runDirs))
}

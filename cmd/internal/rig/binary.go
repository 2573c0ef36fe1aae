package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
)

// Binary returns the path of the stepseal binary, and builds it on the first call.
func Binary() (string, error) { return binary() }

var binary = sync.OnceValues(func() (string, error) { return Build("cmd/stepseal") })

// programsVariable names a folder in which `make test` has built the programs, once for all the packages.
const programsVariable = "STEPSEAL_TEST_PROGRAMS"

// Build builds one of the module's programs, and returns its path.
func Build(folder string) (string, error) {
	if built := os.Getenv(programsVariable); built != "" && !isRaceBuild() {
		return filepath.Join(built, filepath.Base(folder)), nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// The program goes beside the test binary, so that `go test` removes both.
	path := filepath.Join(filepath.Dir(self), "rig", filepath.Base(folder))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-race="+strconv.FormatBool(isRaceBuild()),
		"-o", path, "github.com/stepseal/stepseal/"+folder)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", folder, err, out)
	}
	return path, nil
}

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Binary returns the path of the stepseal binary, and builds it on the first call.
func Binary() (string, error) { return build() }

var build = sync.OnceValues(func() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// Beside the test binary, it is removed by `go test` with everything else.
	path := filepath.Join(filepath.Dir(self), "rig", "stepseal")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/stepseal/stepseal/cmd/stepseal")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build stepseal: %w\n%s", err, out)
	}
	return path, nil
})

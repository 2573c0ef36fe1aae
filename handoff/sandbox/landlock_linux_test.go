package sandbox

import (
	"os"
	"path/filepath"
	"testing"
)

func TestProgramDoesNotRunWithWeakerLandlockThanReported(t *testing.T) {
	// No kernel provides this combination: blocking UDP came after blocking sockets.
	claimed := Sandbox{Self: must(os.Executable()), Mechanism: Landlock, BlocksSockets: false, Network: NoTCPUDP}
	dir := t.TempDir()
	marker := filepath.Join(dir, "ran")

	out, err := runIn(claimed, Rules{Writable: []string{dir}}, "/bin/sh", "-c", `: >"$0"`, marker)
	if _, statErr := os.Stat(marker); err == nil || statErr == nil {
		t.Errorf("the program ran: %v\n%s", err, out)
	}
}

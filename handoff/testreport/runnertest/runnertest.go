// Package runnertest gives tests the pinned test runners that `make runners` installs.
package runnertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Path returns a PATH with pytest, python3, node, npm, jest, vitest, cargo and go,
// and then the system's own tools.
func Path(t testing.TB) string {
	t.Helper()
	runners := os.Getenv("STEPSEAL_TEST_RUNNERS")
	if runners == "" {
		t.Fatal("STEPSEAL_TEST_RUNNERS is not set; run `make conformance-runners`")
	}
	return runners + ":" + filepath.Join(goEnv(t, "GOROOT"), "bin") + ":/usr/bin:/bin"
}

// Env returns a whole environment for the runners, with a throwaway home. Only Go's build cache is shared.
func Env(t testing.TB) []string {
	t.Helper()
	return []string{
		"PATH=" + Path(t),
		"HOME=" + t.TempDir(),
		"LANG=C.UTF-8",
		"GOCACHE=" + goEnv(t, "GOCACHE"),
		"GOTOOLCHAIN=local",
		"GOPROXY=off",
		"CGO_ENABLED=0",
		"CARGO_NET_OFFLINE=true",
		"npm_config_update_notifier=false",
	}
}

func goEnv(t testing.TB, name string) string {
	t.Helper()
	value, err := exec.Command("go", "env", name).Output()
	if err != nil {
		t.Fatalf("go env %s: %v", name, err)
	}
	return strings.TrimSpace(string(value))
}

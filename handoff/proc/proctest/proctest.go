// Package proctest runs a test as a user to whom file modes apply.
package proctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Unprivileged runs body. Under root, it instead runs the calling test again as the user "nobody".
func Unprivileged(t *testing.T, body func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		body()
		return
	}
	// The folders of the test binary and of t.TempDir may be closed to others.
	dir, err := os.MkdirTemp("/tmp", "stepseal-test-") //nolint:usetesting // Another user must reach it.
	must(t, err)
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	must(t, err)
	program := filepath.Join(dir, "test")
	// If this process wrote the copy, another test's child could inherit it open, and it could not be run.
	must(t, exec.Command("cp", self, program).Run())

	const nobody = 65534
	if err := os.Chown(dir, nobody, nobody); err != nil {
		t.Skipf("there is no other user to run as, as in some containers: %v", err)
	}
	must(t, os.Chown(program, nobody, nobody))
	cmd := exec.Command(program, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + dir, "HOME=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("as nobody: %v\n%s", err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

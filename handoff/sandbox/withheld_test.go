package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWithheldFilesCannotBeRead(t *testing.T) {
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		root := t.TempDir()
		at := func(name string) string { return filepath.Join(root, name) }
		for _, name := range []string{"suite", "beside", "tests/a", "tests/deep/b", "tests/shown"} {
			if os.MkdirAll(filepath.Dir(at(name)), 0o700) != nil || os.WriteFile(at(name), []byte("text"), 0o600) != nil {
				t.Fatalf("cannot write %s", name)
			}
		}
		if err := os.Symlink("tests", at("link")); err != nil {
			t.Fatal(err)
		}
		rules := Rules{Withheld: []string{at("tests/deep"), at("suite"), at("tests")}, Shown: []string{at("tests/shown")}}
		for name, isReadable := range map[string]bool{"beside": true, "tests/shown": true, "suite": false, "tests/deep/b": false, "link/a": false} {
			argv := s.Command(rules, "/bin/sh", "-c", `cat "$0"`, at(name))
			out, _ := exec.Command(argv[0], argv[1:]...).CombinedOutput()
			wasRead := string(out) == "text"
			if wasRead != (isReadable || !s.Confines()) {
				t.Errorf("reading %s gave %q", name, out)
			}
		}
	})
}

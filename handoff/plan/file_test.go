package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAgentumScriptIsACheckEvenIfItCannotBeReadAsText(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	readChecks := func() string {
		p, err := Read(root, filepath.Join(root, "feature_list.json"), Options{})
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(p.Steps[0].Checks, ",")
	}

	write("feature_list.json", `[{"id": "a", "name": "Run `+"`go vet`"+`", "state": "pending"}]`)
	expectEqual(t, "the checks with no script", readChecks(), "go vet")

	write("verify.sh", "# caf\xe9\nmake test\n")
	expectEqual(t, "the checks with a Latin-1 script", readChecks(), "HARNESS_FEATURE_ID=a bash verify.sh")
}

//go:build conformance

package verify_test

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/testreport/runnertest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

const reportProject = `
printf 'module calc\ngo 1.22\n' >go.mod
cat >calc_test.go <<'END'
package calc
import "testing"
func TestAdd(t *testing.T) { t.Log("--- FAIL: TestQuoted (0.00s)") }
func TestSub(t *testing.T) { t.Error("wrong") }
func TestLater(t *testing.T) { t.Skip() }
END
printf 'def test_add(): print("1 failed in 0.1s")\ndef test_sub(): assert 0\n' >test_calc.py
echo 'test("add", () => {}); test("sub", () => { throw 1 })' >calc.test.js
echo 'require("node:test")("sub", () => { throw 1 })' >node.js
echo '{}' >package.json
printf '__pycache__\n.pytest_cache\nnode_modules\n' >.gitignore
`

func TestRealRunnersDecideTheVerdict(t *testing.T) {
	for _, c := range []struct {
		check   string
		outcome view.Outcome
		says    string
	}{
		{"go test ./... || true", view.Failed, "exited 0, but reported 1 failed, 1 passed, 1 skipped (failing: TestSub)"},
		{"go test ./... | tail -1", view.Failed, "exited 0, but reported failing tests"},
		{"go test -run Later ./...", view.Inconclusive, "it ran no test (1 skipped)"},
		{"go test -run Add ./...", view.Sealed, "sealed"},
		{"! go test ./...", view.Sealed, "sealed"},
		{"pytest -q | tail -3", view.Failed, "failing: test_calc.py::test_sub"},
		{"pytest | head -2", view.Inconclusive, "`| head` hides the tests' exit code"},
		{"pytest -k nothing", view.Inconclusive, "it ran no test"},
		{"pytest missing.py", view.Failed, "exited 4"},
		{"pytest -q -s -k add", view.Sealed, "sealed"},
		{"node --test node.js; exit 0", view.Failed, "failing: sub"},
		{"jest -t nothing", view.Inconclusive, "it ran no test (2 skipped)"},
		{"vitest run --globals | cat", view.Failed, "failing: sub"},
	} {
		t.Run(c.check, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, controltest.WithSteps(t, c.check))
			f.Sh(reportProject)
			f.Person.Env = runnertest.Env(t)
			if verdict := f.want(c.outcome, f.Person, verify.Request{Step: 1}); !strings.Contains(verdict.Summary, c.says) {
				t.Errorf("the verdict is %q, want %q in it", verdict.Summary, c.says)
			}
		})
	}
}

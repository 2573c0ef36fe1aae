package check

import "testing"

func TestAMissingProgramIsToldFromARedCheck(t *testing.T) {
	for _, c := range []struct {
		command, output string
		exit            int
		want            string
	}{
		{"pytest -q", "sh: 1: pytest: not found\n", 127, "pytest"},
		{"npm test", "> jest\n\nsh: jest: command not found\n", 127, "jest"},
		{".venv/bin/ruff", "sh: line 1: .venv/bin/ruff: No such file or directory\n", 127, ".venv/bin/ruff"},
		{"make test", "make: cargo: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n", 2, "cargo"},
		{"./tool", "/usr/bin/env: ‘node’: No such file or directory\n", 127, "node"},
		{"python -m pytest", "/usr/bin/python: No module named pytest\n", 1, "pytest"},
		{"bash new.sh", "bash: new.sh: No such file or directory\n", 127, ""},
		{"cat notes", "cat: notes: No such file or directory\n", 1, ""},
		{"exit 127", "", 127, ""},
	} {
		if got := MissingProgram(c.command, Result{Exit: c.exit, Output: c.output}); got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

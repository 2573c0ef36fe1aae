package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// tools are the only programs that a test may find on its PATH.
var tools = []string{
	"sh", "git",
	"awk", "basename", "cat", "chmod", "cmp", "cp", "cut", "date", "diff", "dirname", "echo", "env", "false", "find",
	"grep", "head", "kill", "ln", "ls", "mkdir", "mkfifo", "mktemp", "mv", "printf", "pwd", "readlink", "rm", "rmdir",
	"sed", "sleep", "sort", "stty", "tail", "tee", "test", "touch", "tr", "true", "uname", "uniq", "wc", "xargs",
}

// LinkTools fills dir with links to sh, git and a few basic programs. With dir as
// its whole PATH, a test cannot start an agent that the machine happens to have.
func LinkTools(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, name := range tools {
		path, err := exec.LookPath(name)
		isRequired := name == "sh" || name == "git"
		if err != nil && !isRequired {
			continue // The shell may have it built in. If not, a test that needs it fails.
		}
		if err == nil {
			err = os.Symlink(path, filepath.Join(dir, name))
		}
		if err != nil {
			return fmt.Errorf("link %s for tests: %w", name, err)
		}
	}
	return nil
}

// LinkSystemProgram puts one of the machine's own programs, such as vim, on the world's PATH.
func (w *World) LinkSystemProgram(name string) {
	w.t.Helper()
	path, err := exec.LookPath(name)
	check(w.t, err)
	w.Link(name, path)
}

// Package cmdline asks an installed harness what its command line offers, and reads a user's
// arguments by that. No list of commands or options that is written here could stay up to date.
package cmdline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

const (
	// askTimeout allows for a large program on a busy machine.
	askTimeout = time.Minute
	// answerLifetime is for a program behind a launcher such as npx, whose upgrade changes no file that we know.
	answerLifetime = 7 * 24 * time.Hour
)

// CLI is one user's installation of a harness.
type CLI struct {
	Info    harness.Info
	Command []string // the configured command, with its program resolved
	Env     []string
}

// split separates the words that start the program from the arguments that the user has configured.
func (c CLI) split() (launcher, configuredArgs []string) {
	if len(c.Info.Command) == 0 {
		return c.Command, nil
	}
	return argv.Split(c.Command, c.Info.Command[0])
}

// Ask runs the harness with arguments that only make it print, and returns what it printed.
// The answer is kept in the user's cache until the program changes.
func (c CLI) Ask(ctx context.Context, args ...string) ([]byte, error) {
	launcher, _ := c.split()
	command := slices.Concat(launcher, args)
	program, err := os.Stat(command[0])
	if err != nil {
		return nil, err
	}
	cache := env.XDGDir(c.Env, "XDG_CACHE_HOME", ".cache")
	if cache == "" {
		return c.run(ctx, command)
	}
	target, _ := filepath.EvalSymlinks(command[0]) // The file exists.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", command, target, program.Size(), program.ModTime().UnixNano()))
	path := filepath.Join(cache, "stepseal", "answers", fmt.Sprintf("%x", key))

	removeOldAnswers(filepath.Dir(path))
	if answer, err := os.ReadFile(path); err == nil {
		return answer, nil
	}
	answer, err := c.run(ctx, command)
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = renameio.WriteFile(path, answer, 0o600) // Without the cache, the harness is only asked again.
	}
	return answer, err
}

// run returns the command's standard output, or its standard error if that is where it prints.
func (c CLI) run(ctx context.Context, command []string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append([]string{}, c.Env...) // A nil Env would pass on this process's own environment.
	cmd.Dir = "/"
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // It must not reach the user's terminal.
	cmd.WaitDelay = time.Second
	cmd.Cancel = func() error {
		proc.Stop(cmd.Process.Pid, time.Second)
		return nil
	}
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("run %s: %w", command[0], err)
	}
	if stdout.Len() == 0 {
		return stderr.Bytes(), nil
	}
	return stdout.Bytes(), nil
}

func removeOldAnswers(dir string) {
	entries, _ := os.ReadDir(dir) // The folder may not exist yet.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > answerLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

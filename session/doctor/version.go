package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"
)

// versionTimeout allows for a large program on a busy machine.
const versionTimeout = time.Minute

// versionCache saves the host from starting a large program again for every session.
// Its keys include the program's size and modification time, so an upgrade is noticed.
var versionCache sync.Map

// Version runs a harness with --version, and returns the first version number that it prints.
func Version(ctx context.Context, command, env []string) (string, error) {
	info, err := os.Stat(command[0])
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(command, info.ModTime(), info.Size())
	if cached, ok := versionCache.Load(key); ok {
		return fmt.Sprint(cached), nil
	}

	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), "--version")...)
	cmd.Env = append([]string{}, env...) // A nil Env would pass on the host's own environment.
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}

	version := regexp.MustCompile(`\d+\.\d+\.\d+(?:[0-9A-Za-z.+-]*[0-9A-Za-z])?`).Find(out)
	if version == nil {
		return "", errors.New("it printed no version")
	}
	versionCache.Store(key, string(version))
	return string(version), nil
}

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

// versions spares a host from starting a large program for every session.
var versions sync.Map

// Version asks a harness for its version.
func Version(ctx context.Context, command, env []string) (string, error) {
	info, err := os.Stat(command[0])
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(command, info.ModTime(), info.Size())
	if known, ok := versions.Load(key); ok {
		return fmt.Sprint(known), nil
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), "--version")...)
	cmd.Env = append([]string{}, env...)
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}
	version := regexp.MustCompile(`\d+\.\d+\.\d+[0-9A-Za-z.+-]*`).Find(out)
	if version == nil {
		return "", errors.New("it printed no version")
	}
	versions.Store(key, string(version))
	return string(version), nil
}

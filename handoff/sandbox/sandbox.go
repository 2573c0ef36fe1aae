// Package sandbox confines the programs of an unattended round.
//
// A confined program may read what its user can read, but may write only to the
// paths in its [Rules]. It runs under a supervisor, which is a second copy of the
// stepseal binary. When the program exits or the host dies, the supervisor ends
// every process that the program started. The host itself is never restricted.
//
// On Linux a program can also be given mounts that only it sees, with or without confinement.
//
// Machines differ in what they can enforce, so a [Sandbox] reports both what it
// enforces and what it does not.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// CommandName is the name of the hidden stepseal command that calls [Main].
const CommandName = "confine"

// Mode says how much confinement the user requires.
type Mode string

// Required accepts only a sandbox with no gaps, Auto uses the best that the machine
// offers, and Off uses none.
const (
	Required Mode = "required"
	Auto     Mode = "auto"
	Off      Mode = "off"
)

// Mechanism names the technology that confines a program. It is empty if there is none.
type Mechanism string

// Both mechanisms exist only on Linux.
const (
	Landlock   Mechanism = "Landlock"
	Bubblewrap Mechanism = "bubblewrap"
)

// Network says how an offline program is kept from using the network.
type Network string

// The network restrictions are listed from weakest to strongest.
const (
	Open     Network = ""
	NoTCP    Network = "tcp"
	NoTCPUDP Network = "tcp+udp"
	Private  Network = "namespace" // The program has its own loopback interface and no other.
)

// Sandbox describes a way to confine programs that has been tested on this machine.
type Sandbox struct {
	Self          string    `json:"self"` // The path of the stepseal binary.
	Mechanism     Mechanism `json:"mechanism,omitempty"`
	Program       string    `json:"program,omitempty"` // The path of bwrap.
	BlocksSockets bool      `json:"socket,omitempty"`  // A Unix socket in a hidden folder cannot be reached.
	Network       Network   `json:"network,omitempty"`
}

// Rules say what one program may do.
type Rules struct {
	// Writable are the folders and files that can be written. A missing path is ignored.
	Writable []string `json:"writable"`
	// Hidden are the folders that hold the store and the host's socket.
	Hidden []string `json:"hidden"`
	// Withheld are files and folders whose content cannot be read.
	Withheld []string `json:"withheld,omitempty"`
	// Shown are the paths inside Hidden or Withheld that can still be read.
	Shown []string `json:"shown"`
	// Offline keeps the program from using the network.
	Offline bool `json:"offline"`
	// Mounts are made in order before the other rules apply, so the paths above may lead into them.
	Mounts []Mount `json:"mounts,omitempty"`
	// Dir, if set, becomes the working folder once the mounts are made.
	Dir string `json:"dir,omitempty"`
}

// launchSpec is passed to the supervisor as JSON, in its first argument.
type launchSpec struct {
	Sandbox
	Rules
	// Parent is the id of the process that the supervisor must not outlive.
	Parent int `json:"parent,omitempty"`
	// IsChild is set for the supervisor's child, which makes the mounts, confines
	// itself and then executes the program.
	IsChild bool `json:"inside,omitempty"`
}

// command returns the stepseal command line that runs argv according to spec.
func (spec launchSpec) command(argv []string) []string {
	encoded, _ := json.Marshal(spec) // Strings, numbers and booleans always encode.
	return slices.Concat([]string{spec.Self, CommandName, string(encoded)}, argv)
}

// Command returns the command line that runs argv in the sandbox. The program in
// argv must be an absolute path. The caller must start the result as its own child.
func (s Sandbox) Command(rules Rules, argv ...string) []string {
	return launchSpec{Sandbox: s, Rules: rules, Parent: os.Getpid()}.command(argv)
}

// Choose returns the strongest sandbox that works on this machine. self is the path
// of the stepseal binary, and searchPath is the PATH in which to look for bubblewrap.
func Choose(ctx context.Context, mode Mode, self, searchPath string) (Sandbox, error) {
	none := Sandbox{Self: self}
	if mode == Off {
		return none, nil
	}
	if mode != Auto && mode != Required {
		return none, fault.New(fault.Usage, "%q is not a sandbox mode", mode).Try("use required, auto or off")
	}

	best := none
	for _, s := range candidates(self, searchPath) {
		if s.works(ctx) {
			best = s
			break
		}
	}
	if mode == Required && !best.isComplete() {
		return none, fault.New(fault.Failed, "a sandbox is required, but %s", strings.Join(best.Gaps(), "; ")).
			Try("on Linux, install bubblewrap; or run with --sandbox auto")
	}
	return best, ctx.Err()
}

// works runs an empty command in the sandbox. A kernel or a security module may
// refuse a feature even though the kernel lists it.
func (s Sandbox) works(ctx context.Context) bool { return s.try(ctx, Rules{Offline: true}) == nil }

func (s Sandbox) try(ctx context.Context, rules Rules) error {
	argv := s.Command(rules, "/bin/sh", "-c", ":")
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	output, err := cmd.CombinedOutput()
	if err != nil && len(output) > 0 {
		return errors.New(strings.TrimSpace(strings.TrimPrefix(string(output), errorPrefix)))
	}
	return err
}

// Confines reports whether writes are confined.
func (s Sandbox) Confines() bool { return s.Mechanism != "" }

// isComplete reports whether the sandbox enforces everything that a round asks for.
func (s Sandbox) isComplete() bool { return len(s.Gaps()) == 0 }

// Enforced returns a phrase for each restriction that the sandbox enforces.
func (s Sandbox) Enforced() []string {
	if !s.Confines() {
		return nil
	}
	enforced := []string{"the store and your worktree cannot be written"}
	if s.BlocksSockets {
		enforced = append(enforced, "the host's socket cannot be reached")
	}
	switch s.Network {
	case Private:
		enforced = append(enforced, "offline checks have only a loopback of their own")
	case NoTCPUDP:
		enforced = append(enforced, "offline checks have no TCP or UDP, even on loopback")
	case NoTCP:
		enforced = append(enforced, "offline checks have no TCP, even on loopback")
	}
	return enforced
}

// Gaps returns a phrase for each restriction that a round asks for and does not get.
func (s Sandbox) Gaps() []string {
	if !s.Confines() {
		return []string{"nothing is confined: agents and checks can write and connect wherever you can"}
	}
	var gaps []string
	if !s.BlocksSockets {
		gaps = append(gaps, "the host's socket can be reached")
	}
	switch s.Network {
	case Open:
		gaps = append(gaps, "checks can use the network")
	case NoTCP:
		gaps = append(gaps, "checks can use UDP and Multipath TCP")
	case NoTCPUDP:
		gaps = append(gaps, "checks can use protocols other than TCP and UDP")
	}
	return gaps
}

// Caveat describes what the mechanism allows even when it has no gaps.
func (s Sandbox) Caveat() string {
	return map[Mechanism]string{
		Landlock:   "the modes and times of files can be changed",
		Bubblewrap: "other programs' Unix sockets can be reached",
	}[s.Mechanism]
}

// SharedMemoryDirs returns the folder that programs need for shared memory, unless the
// mechanism gives them a private one. The folder may contain anything, so the
// caller decides whether to make it writable.
func (s Sandbox) SharedMemoryDirs() []string {
	if s.Mechanism == Landlock {
		return []string{"/dev/shm"}
	}
	return nil
}

// Overlaps reports whether two paths are the same, or one is inside the other,
// after symbolic links are followed.
func Overlaps(a, b string) bool { return Contains(a, b) || Contains(b, a) }

// Contains reports whether path is dir or is inside it, after symbolic links are followed.
func Contains(dir, path string) bool {
	dir, path = resolveLinks(dir), resolveLinks(path)
	return dir == path || isInside(path, dir)
}

// isInside reports whether path is below dir. It is false for dir itself.
func isInside(path, dir string) bool {
	return path != dir && strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// resolveLinks follows the symbolic links in as much of path as exists.
func resolveLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolveLinks(dir), filepath.Base(path))
	}
	return path
}

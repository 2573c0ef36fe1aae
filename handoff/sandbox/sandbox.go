// Package sandbox confines the programs of an unattended round.
//
// A confined program may read what its user can, and write only where it is
// told. It runs under a supervisor, this same binary, which ends everything
// that it started when it exits or when the host dies. The host itself is never
// restricted. Nothing degrades silently: a [Sandbox] says what it enforces.
package sandbox

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Verb is the hidden command of the binary that leads to [Main].
const Verb = "confine"

// Mode is how much a user insists on confinement.
type Mode string

// Auto takes what the machine offers; Required takes nothing less than all.
const (
	Required Mode = "required"
	Auto     Mode = "auto"
	Off      Mode = "off"
)

// Mechanism is what does the confining. Empty is nothing.
type Mechanism string

// The mechanisms, both of Linux.
const (
	Landlock   Mechanism = "Landlock"
	Bubblewrap Mechanism = "bubblewrap"
)

// Network is how a program that may not use the network is kept from it.
type Network string

// The ways, from the weakest.
const (
	Open     Network = ""
	NoTCP    Network = "tcp"
	NoTCPUDP Network = "tcp+udp"
	Private  Network = "namespace" // it has a loopback of its own, and nothing else
)

// Sandbox is what has been shown to work on this machine.
type Sandbox struct {
	Self      string    `json:"self"` // the stepseal binary
	Mechanism Mechanism `json:"mechanism,omitempty"`
	Program   string    `json:"program,omitempty"` // bwrap
	Socket    bool      `json:"socket,omitempty"`  // a protected Unix socket cannot be reached
	Network   Network   `json:"network,omitempty"`
}

// Rules are what one program may do.
type Rules struct {
	Writable []string `json:"writable"` // folders and files; one that is missing is passed over
	// Hidden are the folders that hold the store and the host's socket.
	Hidden []string `json:"hidden"`
	// Withheld are files and folders whose content cannot be read.
	Withheld []string `json:"withheld,omitempty"`
	// Shown are the paths inside either that can still be read.
	Shown   []string `json:"shown"`
	Offline bool     `json:"offline"`
}

// order is what the supervisor is told.
type order struct {
	Sandbox
	Rules
	Parent int `json:"parent,omitempty"` // the process that it must not outlive
	// Inside says that the supervisor is above, and this process is to become the program.
	Inside bool `json:"inside,omitempty"`
}

func (o order) command(argv []string) []string {
	text, _ := json.Marshal(o) // It holds only strings, numbers and flags.
	return slices.Concat([]string{o.Self, Verb, string(text)}, argv)
}

// Command wraps argv, whose program is an absolute path. The caller must start
// the result as its own child.
func (s Sandbox) Command(rules Rules, argv ...string) []string {
	return order{Sandbox: s, Rules: rules, Parent: os.Getpid()}.command(argv)
}

// Choose returns the strongest sandbox that works here. path is the PATH on
// which to look for bubblewrap.
func Choose(ctx context.Context, mode Mode, self, path string) (Sandbox, error) {
	none := Sandbox{Self: self}
	switch mode {
	case Off:
		return none, nil
	case Auto, Required:
	default:
		return none, fault.New(fault.Usage, "%q is not a sandbox mode", mode).Try("use required, auto or off")
	}
	best := none
	for _, s := range candidates(self, path) {
		if s.works(ctx) {
			best = s
			break
		}
	}
	if mode == Required && !best.Complete() {
		return none, fault.New(fault.Failed, "a sandbox is required, but %s", strings.Join(best.Gaps(), "; ")).
			Try("on Linux, install bubblewrap; or run with --sandbox auto")
	}
	return best, ctx.Err()
}

// works tries the sandbox, since a kernel or a security module may refuse what it lists.
func (s Sandbox) works(ctx context.Context) bool {
	argv := s.Command(Rules{Offline: true}, "/bin/sh", "-c", ":")
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Env = []string{}
	return cmd.Run() == nil
}

// Confines reports whether writes are confined.
func (s Sandbox) Confines() bool { return s.Mechanism != "" }

// Complete reports whether all that a round asks for is enforced.
func (s Sandbox) Complete() bool { return len(s.Gaps()) == 0 }

// Enforced says what holds, a phrase each.
func (s Sandbox) Enforced() []string {
	if !s.Confines() {
		return nil
	}
	held := []string{"the store and your worktree cannot be written"}
	if s.Socket {
		held = append(held, "the host's socket cannot be reached")
	}
	switch s.Network {
	case Private:
		held = append(held, "offline checks have only a loopback of their own")
	case NoTCPUDP:
		held = append(held, "offline checks have no TCP or UDP, even on loopback")
	case NoTCP:
		held = append(held, "offline checks have no TCP, even on loopback")
	}
	return held
}

// Gaps says what a round asks for and does not get, a phrase each.
func (s Sandbox) Gaps() []string {
	if !s.Confines() {
		return []string{"nothing is confined: agents and checks can write and connect wherever you can"}
	}
	var gaps []string
	if !s.Socket {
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

// Caveat is what the mechanism lets through even at its best.
func (s Sandbox) Caveat() string {
	return map[Mechanism]string{
		Landlock:   "the modes and times of files can be changed",
		Bubblewrap: "other programs' Unix sockets can be reached",
	}[s.Mechanism]
}

// SharedMemory is the folder that programs need for that, if they do not get one
// of their own. It may hold anything, so granting it is left to the caller.
func (s Sandbox) SharedMemory() []string {
	if s.Mechanism == Landlock {
		return []string{"/dev/shm"}
	}
	return nil
}

// Overlaps reports whether a grant of one path would reach into the other.
func Overlaps(a, b string) bool {
	a, b = resolved(a)+"/", resolved(b)+"/"
	return a == "//" || b == "//" || strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolved(dir), filepath.Base(path))
	}
	return path
}

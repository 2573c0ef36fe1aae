package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// The versions of Landlock that brought what a round needs.
const (
	abiTruncate = 3 // before it, any file could be emptied
	abiTCP      = 4
	abiSockets  = 9
	abiUDP      = 10
)

// devices are what ordinary programs write to.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"}

func landlockABI() int {
	abi, _ := ll.LandlockGetABIVersion() // Without Landlock it is below every version.
	return abi
}

// landlocks lists what a version of Landlock can do, with and without a network namespace.
func landlocks(self string, abi int) []Sandbox {
	if abi < abiTruncate {
		return nil
	}
	private := Sandbox{Self: self, Mechanism: Landlock, Socket: abi >= abiSockets, Network: Private}
	shared := private
	switch {
	case abi >= abiUDP:
		shared.Network = NoTCPUDP
	case abi >= abiTCP:
		shared.Network = NoTCP
	default:
		shared.Network = Open
	}
	return []Sandbox{private, shared}
}

// become restricts this process and replaces it with the program.
func (o order) become(argv []string) error {
	runtime.LockOSThread() // Capabilities are a thread's.
	if o.Offline && o.Network == Private {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("bring loopback up: %w", err)
		}
	}
	// Best effort gives up only what landlocks has reported as missing.
	config := landlock.V10.BestEffort()
	rules := o.landlockRules()
	restrict := config.RestrictPaths
	if o.Offline && o.Network != Private {
		restrict = config.Restrict
	}
	if err := restrict(rules...); err != nil {
		return err
	}
	if err := config.RestrictScoped(); err != nil { // So it cannot signal the supervisor or the host.
		return err
	}
	return fmt.Errorf("start %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}

func (o order) landlockRules() []landlock.Rule {
	rules := o.readable()
	for _, path := range slices.Concat(devices, o.Writable) {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		rule := landlock.RWFiles(path)
		if info.IsDir() {
			rule = landlock.RWDirs(path).WithRefer()
		}
		rules = append(rules, rule.WithIoctlDev().WithResolveUnix())
	}
	return rules
}

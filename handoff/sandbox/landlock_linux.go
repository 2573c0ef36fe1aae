package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// These are the Landlock versions that introduced the features that a round needs.
const (
	abiTruncate = 3 // Earlier versions cannot stop a program from emptying a file.
	abiTCP      = 4
	abiSockets  = 9
	abiUDP      = 10
)

// devices are always writable, because ordinary programs write to them.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"}

// landlockABI returns the kernel's Landlock version, or a number below 1 without Landlock.
func landlockABI() int {
	abi, _ := ll.LandlockGetABIVersion()
	return abi
}

// landlockCandidates returns the two sandboxes that a Landlock version can provide:
// one with a network namespace and one without.
func landlockCandidates(self string, abi int) []Sandbox {
	if abi < abiTruncate {
		return nil
	}
	private := Sandbox{Self: self, Mechanism: Landlock, BlocksSockets: abi >= abiSockets, Network: Private}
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

// restrictAndExec restricts this process and replaces it with the program.
func (spec launchSpec) restrictAndExec(argv []string) error {
	// Best-effort Landlock succeeds even if it enforces nothing, so first confirm that
	// the kernel offers this process everything that the sandbox reports.
	if !slices.Contains(landlockCandidates(spec.Self, landlockABI()), spec.Sandbox) {
		return errors.New("the kernel no longer offers the Landlock features that were reported")
	}

	runtime.LockOSThread() // Capabilities belong to a thread, not to the process.
	if spec.Offline && spec.Network == Private {
		if err := bringLoopbackUp(); err != nil {
			return fmt.Errorf("bring loopback up: %w", err)
		}
	}

	// BestEffort drops only the features that the sandbox already reports as gaps.
	config := landlock.V10.BestEffort()
	rules := spec.landlockRules()
	restrict := config.RestrictPaths
	if spec.Offline && spec.Network != Private {
		restrict = config.Restrict
	}
	if err := restrict(rules...); err != nil {
		return err
	}
	// This keeps the program from sending signals to the supervisor or the host.
	if err := config.RestrictScoped(); err != nil {
		return err
	}

	err := syscall.Exec(argv[0], argv, os.Environ()) // Exec returns only when it fails.
	return fmt.Errorf("start %s: %w", argv[0], err)
}

func (spec launchSpec) landlockRules() []landlock.Rule {
	rules := spec.readRules()
	for _, path := range slices.Concat(devices, spec.Writable) {
		info, err := os.Stat(path)
		if err != nil {
			continue // The path is not granted.
		}
		rule := landlock.RWFiles(path)
		if info.IsDir() {
			rule = landlock.RWDirs(path).WithRefer()
		}
		rules = append(rules, rule.WithIoctlDev().WithResolveUnix())
	}
	return rules
}

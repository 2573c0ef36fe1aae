package sandbox

import (
	"errors"
	"os"
	"slices"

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

// restrict applies Landlock to this process.
func (spec launchSpec) restrict() error {
	// Best-effort Landlock succeeds even if it enforces nothing, so first confirm that
	// the kernel offers this process everything that the sandbox reports.
	if !slices.Contains(landlockCandidates(spec.Self, landlockABI()), spec.Sandbox) {
		return errors.New("the kernel no longer offers the Landlock features that were reported")
	}

	// BestEffort drops only the features that the sandbox already reports as gaps. The
	// config also keeps the program from sending signals to the supervisor or the host.
	config := landlock.V10.BestEffort()
	if !spec.Offline || spec.Network == Private {
		config.HandledAccessNet = 0
	}
	// Everything goes in one layer. A second one, with no rules for files, would
	// forbid moving a file to another folder.
	return config.Restrict(spec.landlockRules()...)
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

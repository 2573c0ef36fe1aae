package sandbox

import (
	"errors"
	"syscall"
)

// On macOS the supervisor ends a program's processes, but does not restrict them.

func candidates(string, string) []Sandbox { return nil }

func becomeSubreaper() error { return nil }

// mayHaveDescendants is always true, because a descendant that loses its parent is not adopted here.
func mayHaveDescendants() bool { return true }

func (spec launchSpec) confinedCommand(argv []string) ([]string, *syscall.SysProcAttr, error) {
	if len(spec.Mounts) > 0 {
		return nil, nil, errors.New("macOS has no private mounts")
	}
	return argv, &syscall.SysProcAttr{}, nil
}

func (launchSpec) confineAndExec([]string) error { return errors.ErrUnsupported }

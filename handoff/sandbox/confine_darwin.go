package sandbox

import (
	"errors"
	"syscall"
)

// On macOS the supervisor ends a program's processes, but does not restrict them.

func candidates(string, string) []Sandbox { return nil }

func becomeSubreaper() error { return nil }

func (launchSpec) confinedCommand(argv []string) ([]string, *syscall.SysProcAttr) {
	return argv, &syscall.SysProcAttr{}
}

func (launchSpec) restrictAndExec([]string) error { return errors.ErrUnsupported }

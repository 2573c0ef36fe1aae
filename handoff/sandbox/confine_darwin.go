package sandbox

import (
	"errors"
	"syscall"
)

// On macOS a program is supervised, and nothing is enforced.

func candidates(string, string) []Sandbox { return nil }

func adoptOrphans() error { return nil }

func (order) confined(argv []string) ([]string, *syscall.SysProcAttr) {
	return argv, &syscall.SysProcAttr{}
}

func (order) become([]string) error { return errors.ErrUnsupported }

//go:build conformance

package conformance

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// insideVariable is set when the test binary has restarted itself inside the namespace.
const insideVariable = "STEPSEAL_TEST_ISOLATED"

// isolate returns nil only in a process that has no network but loopback. A Go process cannot move all its
// threads to a new namespace. So the first call runs the test binary again inside one, and exits with its
// exit code.
func isolate() error {
	if os.Getenv(insideVariable) == "" {
		exit, err := runInside()
		if err != nil {
			return fmt.Errorf("refusing to run a harness outside a network namespace: %w", err)
		}
		os.Exit(exit)
	}
	if err := requireNoNetwork(); err != nil {
		return err
	}
	return raiseLoopback()
}

func runInside() (exit int, err error) {
	runtime.LockOSThread() // Pdeathsig follows the thread that forks.
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// Only root may configure a network, so be root in a user namespace.
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: gid, Size: 1}}
	}
	err = cmd.Run()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return failure.ExitCode(), nil
	}
	return 0, err
}

// requireNoNetwork allows interfaces that are down: some kernels put tunnel
// devices in every new namespace.
func requireNoNetwork() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("refusing to run a harness while network interface %s is up", i.Name)
		}
	}
	return nil
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request); err != nil {
		return fmt.Errorf("bring loopback up: %w", err)
	}
	return nil
}

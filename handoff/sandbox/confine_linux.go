package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// candidates lists the sandboxes that may work on this machine, strongest first.
// When both mechanisms have no gaps, Landlock comes first, because it also blocks
// other programs' Unix sockets.
func candidates(self, searchPath string) []Sandbox {
	all := landlockCandidates(self, landlockABI())
	for _, dir := range filepath.SplitList(searchPath) {
		program := filepath.Join(dir, "bwrap")
		if filepath.IsAbs(dir) && unix.Access(program, unix.X_OK) == nil {
			all = append(all, Sandbox{Self: self, Mechanism: Bubblewrap, Program: program, BlocksSockets: true, Network: Private})
			break
		}
	}
	slices.SortStableFunc(all, func(a, b Sandbox) int { return len(a.Gaps()) - len(b.Gaps()) })
	return all
}

// becomeSubreaper makes this process the parent of any descendant that loses its own.
func becomeSubreaper() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// mayHaveDescendants reports whether this process has a child. A subreaper with no child has no descendants.
func mayHaveDescendants() bool {
	err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
	return !errors.Is(err, unix.ECHILD)
}

// confinedCommand returns the command that the supervisor starts, and its process
// attributes. That command confines itself and then executes argv.
func (spec launchSpec) confinedCommand(argv []string) ([]string, *syscall.SysProcAttr, error) {
	spec.IsChild = true
	return spec.command(argv), spec.namespaces(), nil
}

// hasOwnNetwork reports whether stepseal itself, and not bubblewrap, makes a network namespace.
func (spec launchSpec) hasOwnNetwork() bool {
	return spec.Mechanism == Landlock && spec.Offline && spec.Network == Private
}

// namespaces returns the attributes that start the child in the namespaces that it needs. In
// a user namespace it keeps its ids, and has only the capabilities that set the others up.
func (spec launchSpec) namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{}
	if spec.hasOwnNetwork() {
		attr.Cloneflags |= syscall.CLONE_NEWNET
		attr.AmbientCaps = append(attr.AmbientCaps, unix.CAP_NET_ADMIN)
	}
	if len(spec.Mounts) > 0 {
		attr.Cloneflags |= syscall.CLONE_NEWNS
		if spec.hasOwnNetwork() || !mayMount() {
			attr.AmbientCaps = append(attr.AmbientCaps, mountCapabilities...)
		}
	}
	if len(attr.AmbientCaps) > 0 {
		uid := os.Geteuid()
		gid := os.Getegid()
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	return attr
}

// confineAndExec sets up this process's namespaces, restricts it, and replaces it with the program.
func (spec launchSpec) confineAndExec(argv []string) error {
	runtime.LockOSThread() // Capabilities belong to a thread, not to the process.
	if err := applyMounts(spec.Mounts); err != nil {
		return err
	}
	if spec.Dir != "" {
		if err := os.Chdir(spec.Dir); err != nil {
			return err
		}
	}
	if spec.hasOwnNetwork() {
		if err := bringLoopbackUp(); err != nil {
			return fmt.Errorf("bring loopback up: %w", err)
		}
	}
	// The program must not inherit the capabilities that allowed all that.
	if len(spec.Mounts) > 0 || spec.hasOwnNetwork() {
		if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
			return err
		}
	}

	switch spec.Mechanism {
	case Bubblewrap:
		argv = append(spec.bubblewrapArgs(), argv...)
	case Landlock:
		if err := spec.restrict(); err != nil {
			return err
		}
	}
	err := syscall.Exec(argv[0], argv, os.Environ()) // Exec returns only when it fails.
	return fmt.Errorf("start %s: %w", argv[0], err)
}

// bubblewrapArgs returns the bwrap command line up to the program. Later mounts
// cover earlier ones, so the order matters.
func (spec launchSpec) bubblewrapArgs() []string {
	args := []string{
		spec.Program, "--die-with-parent", "--unshare-pid", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
	}
	if spec.Offline {
		args = append(args, "--unshare-net")
	}

	// Hidden paths are covered with empty ones, because a program can still connect
	// to a socket on a read-only mount.
	var covered []string
	for _, path := range outermostPaths(slices.Concat(spec.Hidden, spec.Withheld)) {
		info, err := os.Stat(path)
		if err != nil {
			continue // The program runs as the same user, so it cannot reach the path either.
		}
		if info.IsDir() {
			args = append(args, "--tmpfs", path)
			covered = append(covered, path)
		} else {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}

	for _, dir := range spec.Shown {
		args = append(args, "--ro-bind", resolveLinks(dir), resolveLinks(dir))
	}
	for _, path := range spec.Writable {
		args = append(args, "--bind-try", resolveLinks(path), resolveLinks(path))
	}
	for _, dir := range covered {
		args = append(args, "--remount-ro", dir)
	}
	return append(args, "--")
}

// bringLoopbackUp enables the loopback interface.
func bringLoopbackUp() error {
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
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

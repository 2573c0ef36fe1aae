package sandbox

import (
	"os"
	"path/filepath"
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

// confinedCommand returns the command that the supervisor starts, and its process
// attributes. That command confines itself and then executes argv.
func (spec launchSpec) confinedCommand(argv []string) ([]string, *syscall.SysProcAttr) {
	attr := &syscall.SysProcAttr{}
	switch spec.Mechanism {
	case Bubblewrap:
		argv = append(spec.bubblewrapArgs(), argv...)
	case Landlock:
		spec.IsChild = true
		argv = spec.command(argv)
		if spec.Offline && spec.Network == Private {
			attr = privateNetworkAttr()
		}
	}
	return argv, attr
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

// privateNetworkAttr starts a process in a new network namespace, with only the
// capability that it needs to bring up the loopback interface.
func privateNetworkAttr() *syscall.SysProcAttr {
	uid := os.Geteuid()
	gid := os.Getegid()
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
}

// bringLoopbackUp enables the loopback interface, and then drops the capability
// that allowed it so that the program does not inherit it.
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
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

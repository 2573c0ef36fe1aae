package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// candidates lists what may work here, the strongest first. Of two that are
// complete Landlock comes first, since it also guards other Unix sockets.
func candidates(self, path string) []Sandbox {
	all := landlocks(self, landlockABI())
	for _, dir := range filepath.SplitList(path) {
		if program := filepath.Join(dir, "bwrap"); filepath.IsAbs(dir) && unix.Access(program, unix.X_OK) == nil {
			all = append(all, Sandbox{Self: self, Mechanism: Bubblewrap, Program: program, Socket: true, Network: Private})
			break
		}
	}
	slices.SortStableFunc(all, func(a, b Sandbox) int { return len(a.Gaps()) - len(b.Gaps()) })
	return all
}

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// confined returns the command that confines itself and becomes argv.
func (o order) confined(argv []string) ([]string, *syscall.SysProcAttr) {
	attr := &syscall.SysProcAttr{}
	switch o.Mechanism {
	case Bubblewrap:
		argv = append(o.bubblewrap(), argv...)
	case Landlock:
		o.Inside = true
		argv = o.command(argv)
		if o.Offline && o.Network == Private {
			attr = ownNetwork()
		}
	}
	return argv, attr
}

func (o order) bubblewrap() []string {
	args := []string{
		o.Program, "--die-with-parent", "--unshare-pid", "--cap-drop", "ALL",
		"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
	}
	if o.Offline {
		args = append(args, "--unshare-net")
	}
	// A read-only mount does not keep anyone from connecting to a socket.
	var covered []string
	for _, path := range outermost(slices.Concat(o.Hidden, o.Withheld)) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			args = append(args, "--tmpfs", path)
			covered = append(covered, path)
		} else if err == nil {
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	for _, dir := range o.Shown {
		args = append(args, "--ro-bind", resolved(dir), resolved(dir))
	}
	for _, path := range o.Writable {
		args = append(args, "--bind-try", resolved(path), resolved(path))
	}
	for _, dir := range covered {
		args = append(args, "--remount-ro", dir)
	}
	return append(args, "--")
}

// ownNetwork starts a process in a network namespace, with just the right to
// bring its loopback up.
func ownNetwork() *syscall.SysProcAttr {
	uid := os.Geteuid()
	gid := os.Getegid()
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN},
	}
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
		return err
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// mountCapabilities are what a user namespace must grant for [Mount.apply]. An overlay
// keeps the rights of whoever mounted it, and needs the last three for its own folders.
var mountCapabilities = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}

// mayMount reports whether this process can mount without a user namespace. Root then
// keeps its access to other users' files, which it would lose in one.
func mayMount() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && os.Geteuid() == 0 && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

// applyMounts makes the mounts in order. The process must have a mount namespace of its own.
func applyMounts(mounts []Mount) error {
	if len(mounts) == 0 {
		return nil
	}
	// Without this, a mount that root makes would spread to the rest of the machine.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	for _, mount := range mounts {
		if err := mount.apply(); err != nil {
			return fmt.Errorf("mount %s: %w", mount.Source, err)
		}
	}
	return nil
}

func (m Mount) apply() error {
	if m.Layer != "" {
		return m.overlay()
	}
	if err := unix.Mount(m.Source, m.Target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	if !m.ReadOnly {
		return nil
	}
	return unix.MountSetattr(unix.AT_FDCWD, m.Target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func (m Mount) overlay() error {
	upper := filepath.Join(m.Layer, "upper")
	work := filepath.Join(m.Layer, "work")
	// A volatile overlay does not flush the whole disk when it ends. It leaves a mark
	// in its work folder, which must be removed before the next mount.
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(work, 0o700), os.MkdirAll(upper, 0o755)); err != nil {
		return err
	}

	// The folders are named by descriptor, because the options give commas and colons a meaning.
	options := []string{"userxattr", "volatile"}
	for option, dir := range map[string]string{"lowerdir": m.Source, "upperdir": upper, "workdir": work} {
		fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		options = append(options, fmt.Sprintf("%s=/proc/self/fd/%d", option, fd))
	}
	if err := unix.Mount("overlay", m.Target, "overlay", 0, strings.Join(options, ",")); err != nil {
		return err
	}
	// If the kernel cannot use the work folder, it makes the overlay read-only and reports success.
	return unix.Access(m.Target, unix.W_OK)
}

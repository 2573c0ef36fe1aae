package watch

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// All of a user's programs share the kernel's limits, so one process takes only a part of each.
var (
	watches   = newShare("max_user_watches", 8192)
	instances = newShare("max_user_instances", 128)
)

// share counts this process's use of one of inotify's limits.
type share struct {
	setting string
	limit   func() int64
	used    atomic.Int64
}

// newShare returns a quarter of a limit. usual stands in for a limit that cannot be read.
func newShare(setting string, usual int64) *share {
	return &share{setting: setting, limit: sync.OnceValue(func() int64 {
		text, _ := os.ReadFile("/proc/sys/fs/inotify/" + setting)
		limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		if err != nil {
			limit = usual
		}
		return limit / 4
	})}
}

func (s *share) take() bool {
	if s.used.Add(1) > s.limit() {
		s.release(1)
		return false
	}
	return true
}

func (s *share) release(n int) { s.used.Add(-int64(n)) }

func (s *share) exhausted() error {
	return fmt.Errorf("fs.inotify.%s is too low: stepseal takes at most a quarter of it (%d), and only what is free", s.setting, s.limit())
}

// zfsMagic is missing from package unix, because ZFS is not part of Linux.
const zfsMagic = 0x2fc12fc1

// checkFileSystem accepts only the file systems on which every write passes through this kernel.
func checkFileSystem(dir string) error {
	var status unix.Statfs_t
	if err := unix.Statfs(dir, &status); err != nil {
		return fmt.Errorf("%s cannot be examined: %w", dir, err)
	}
	kind := fmt.Sprintf("a file system of type %#x", status.Type)
	switch uint32(status.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfsMagic, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return nil
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC:
		kind = "a network file system"
	case unix.FUSE_SUPER_MAGIC:
		kind = "a FUSE file system"
	case unix.V9FS_MAGIC:
		kind = "a drive that is shared with another system (9p)"
	}
	return fmt.Errorf("%s is on %s, which may not report every change", dir, kind)
}

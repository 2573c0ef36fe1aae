package terminal

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/session/api/pane"
)

// device is a pty. The slave stays open here too, so that a program which
// closes its terminal and opens it again is not taken to have hung up.
type device struct{ master, slave *os.File }

// startInPTY starts cmd in a new session, with a new pty as its terminal.
func startInPTY(cmd *exec.Cmd, size pane.Size) (*device, error) {
	d, err := openDevice()
	if err != nil {
		return nil, err
	}
	cmd.Stdin = d.slave
	cmd.Stdout = d.slave
	cmd.Stderr = d.slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err = errors.Join(d.resize(size), control(d.slave, enableUTF8)); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// openDevice opens a pty whose master is in Go's poller. Package pty leaves it
// blocking, and then neither a deadline nor Close can interrupt a read.
func openDevice() (*device, error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer blocking.Close()
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, errors.Join(err, slave.Close())
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd), slave.Close())
	}
	return &device{master: os.NewFile(uintptr(fd), blocking.Name()), slave: slave}, nil
}

// control calls use with f's descriptor. Unlike f.Fd, it is safe against Close.
func control(f *os.File, use func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = use(int(fd)) }); closed != nil {
		return closed
	}
	return err
}

// enableUTF8 makes the kernel's line editing erase whole characters.
func enableUTF8(fd int) error {
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	settings.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, setTermios, settings)
}

func (d *device) resize(size pane.Size) error {
	return control(d.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

// interrupt fails the master's reads and writes, both waiting and future.
func (d *device) interrupt() {
	_ = d.master.SetDeadline(time.Now()) // It fails only if closed, which does as well.
}

// readPending reads output that is already there, even after an interrupt. It
// returns 0 when there is none.
func (d *device) readPending(p []byte) int { return d.try(unix.Read, p) }

// writeNow writes as much input as the pty has room for.
func (d *device) writeNow(p []byte) int { return d.try(unix.Write, p) }

// try makes one transfer that does not wait. Any failure counts as no bytes.
func (d *device) try(transfer func(fd int, p []byte) (int, error), p []byte) (n int) {
	err := control(d.master, func(fd int) (err error) {
		n, err = transfer(fd, p)
		return err
	})
	if err != nil {
		return 0
	}
	return n
}

func (d *device) close() {
	d.master.Close()
	d.slave.Close()
}

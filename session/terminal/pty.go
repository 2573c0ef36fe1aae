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

// device is a pty. This process keeps the slave open too, so that a program can
// close its terminal and open it again without causing a hangup.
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
	if err := d.configure(size); err != nil {
		d.close()
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *device) configure(size pane.Size) error {
	if err := d.resize(size); err != nil {
		return err
	}
	return withFD(d.slave, enableUTF8)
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

// withFD calls use with f's descriptor. Unlike f.Fd, it is safe while another
// goroutine closes f.
func withFD(f *os.File, use func(fd int) error) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	if err := raw.Control(func(fd uintptr) { useErr = use(int(fd)) }); err != nil {
		return err
	}
	return useErr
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
	return withFD(d.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

// isInLineMode reports whether the kernel does the line editing, as it does for a
// program that has not asked for raw input. It is false once the pty is closed.
func (d *device) isInLineMode() bool {
	var settings *unix.Termios
	err := withFD(d.slave, func(fd int) (err error) {
		settings, err = unix.IoctlGetTermios(fd, getTermios)
		return err
	})
	return err == nil && settings.Lflag&unix.ICANON != 0
}

// interrupt makes the master's blocked reads and writes fail, and all later ones too.
func (d *device) interrupt() {
	_ = d.master.SetDeadline(time.Now()) // It fails only if the master is closed, which has the same effect.
}

// readPending reads output that is already there, even after an interrupt. It
// returns 0 when there is none.
func (d *device) readPending(p []byte) int { return d.tryTransfer(unix.Read, p) }

// writeNow writes as much input as the pty has room for.
func (d *device) writeNow(p []byte) int { return d.tryTransfer(unix.Write, p) }

// tryTransfer makes one read or write that does not wait. Any failure counts as no bytes.
func (d *device) tryTransfer(transfer func(fd int, p []byte) (int, error), p []byte) (n int) {
	err := withFD(d.master, func(fd int) (err error) {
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

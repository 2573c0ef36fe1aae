package proc

import "golang.org/x/sys/unix"

// stateZombie is SZOMB in <sys/proc.h>.
const stateZombie = 5

func peer(fd int) (pid, uid int, err error) {
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0, 0, err
	}
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return pid, int(cred.Uid), nil
}

func list() ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	table := make([]process, len(infos))
	for i := range infos {
		table[i] = describe(&infos[i])
	}
	return table, nil
}

func lookup(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return describe(info), nil
}

func describe(info *unix.KinfoProc) process {
	p := process{
		pid:    int(info.Proc.P_pid),
		parent: int(info.Eproc.Ppid),
		group:  int(info.Eproc.Pgid),
		start:  info.Proc.P_starttime.Nano(),
		zombie: info.Proc.P_stat == stateZombie,
	}
	// The table has no session ids, and a process that has just exited has none.
	if session, err := unix.Getsid(p.pid); err == nil {
		p.session = session
	}
	return p
}

package proc

import "golang.org/x/sys/unix"

// stateZombie is SZOMB in <sys/proc.h>.
const stateZombie = 5

func peerCredentials(fd int) (pid, uid int, err error) {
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

func listProcesses() ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil, err
	}
	table := make([]process, len(infos))
	for i := range infos {
		table[i] = processFromKinfo(&infos[i])
	}
	return table, nil
}

// mayHaveFollowers leaves the question to [listProcesses], which is quick here.
func mayHaveFollowers(int) bool { return true }

func lookupProcess(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	return processFromKinfo(info), nil
}

func processFromKinfo(info *unix.KinfoProc) process {
	p := process{
		pid:       int(info.Proc.P_pid),
		parent:    int(info.Eproc.Ppid),
		group:     int(info.Eproc.Pgid),
		startTime: info.Proc.P_starttime.Nano(),
		isZombie:  info.Proc.P_stat == stateZombie,
	}
	// The table has no session ids. Getsid fails for a process that has just exited.
	if session, err := unix.Getsid(p.pid); err == nil {
		p.session = session
	}
	return p
}

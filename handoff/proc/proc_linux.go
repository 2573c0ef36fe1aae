package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func peerCredentials(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}

func listPids() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func listProcesses() ([]process, error) {
	pids, err := listPids()
	if err != nil {
		return nil, err
	}
	var table []process
	for _, pid := range pids {
		// A process may exit between the listing and the lookup.
		if p, err := lookupProcess(pid); err == nil {
			table = append(table, p)
		}
	}
	return table, nil
}

// mayHaveFollowers returns false only if no process is in a leader's group or session. It opens no process's files.
func mayHaveFollowers(leader int) bool {
	if !errors.Is(unix.Kill(-leader, 0), unix.ESRCH) {
		return true
	}
	pids, err := listPids()
	return err != nil || slices.ContainsFunc(pids, func(pid int) bool {
		session, err := unix.Getsid(pid)
		return session == leader || (err != nil && !errors.Is(err, unix.ESRCH))
	})
}

// These are positions in /proc/PID/stat, counted from the field after the command name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statSession = 3
	statStart   = 19
)

func lookupProcess(pid int) (process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, err
	}
	// The command name is in parentheses, and may itself contain spaces and parentheses.
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) <= statStart {
		return process{}, fmt.Errorf("malformed status %q", stat)
	}

	parent, errParent := strconv.Atoi(fields[statParent])
	group, errGroup := strconv.Atoi(fields[statGroup])
	session, errSession := strconv.Atoi(fields[statSession])
	start, errStart := strconv.ParseInt(fields[statStart], 10, 64)
	if err := errors.Join(errParent, errGroup, errSession, errStart); err != nil {
		return process{}, err
	}
	return process{
		pid: pid, parent: parent, group: group, session: session, startTime: start,
		isZombie: fields[statState] == "Z" || fields[statState] == "X",
	}, nil
}

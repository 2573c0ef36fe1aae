package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func peer(fd int) (pid, uid int, err error) {
	cred, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(cred.Pid), int(cred.Uid), nil
}

func list() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// A process may exit between the listing and the lookup.
		if p, err := lookup(pid); err == nil {
			table = append(table, p)
		}
	}
	return table, nil
}

// Positions in /proc/PID/stat, counted from the field after the command name.
const (
	statState   = 0
	statParent  = 1
	statGroup   = 2
	statSession = 3
	statStart   = 19
)

func lookup(pid int) (process, error) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return process{}, err
	}
	// The command name may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= statStart {
		return process{}, fmt.Errorf("malformed status %q", stat)
	}
	parent, errParent := strconv.Atoi(fields[statParent])
	group, errGroup := strconv.Atoi(fields[statGroup])
	session, errSession := strconv.Atoi(fields[statSession])
	start, errStart := strconv.ParseInt(fields[statStart], 10, 64)
	return process{
		pid: pid, parent: parent, group: group, session: session, start: start,
		zombie: fields[statState] == "Z" || fields[statState] == "X",
	}, errors.Join(errParent, errGroup, errSession, errStart)
}

package check

import (
	"os/exec"
	"strconv"
	"syscall"
)

// lifelineScript waits for its input to close, and then ends the session whose leader is $0.
// The process group is all that it can reach where there is no /proc.
const lifelineScript = `read -r _
signal() {
	kill -s "$1" -- "-$0"
	for stat in /proc/[0-9]*/stat; do
		read -r line <"$stat" || continue
		set -- "$1" ${line##*) }
		[ "$5" = "$0" ] && kill -s "$1" "${line%% *}"
	done
}
signal TERM
sleep 2
signal KILL`

// startLifeline starts a small process that ends a check if this process is killed.
// It notices that by a pipe, which the kernel closes. Call the returned function
// once the check has ended.
func startLifeline(leader int) (stop func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", lifelineScript, strconv.Itoa(leader))
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // It reports the kill.
		_ = pipe.Close()
	}, nil
}

package scripts

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

func TestACheckEndsWhenItsHostIsKilled(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Must("task", "create", "--title", "Greet", "--objective", "Say hello")
	w.Must("step", "add", "Slow", "--check", `trap '' TERM; sleep 600 & echo $$ $! >../pids.new; mv ../pids.new ../pids; wait`)
	wait := w.Start("step", "verify", "s1")
	rig.Eventually(t, "the check to start", func() bool { return w.Exists("../pids") })

	must(t, syscall.Kill(rig.JSON[api.Host](w, "host", "status").PID, syscall.SIGKILL))
	wait()
	for field := range strings.FieldsSeq(w.Read("../pids")) {
		pid, err := strconv.Atoi(field)
		must(t, err)
		rig.Eventually(t, "the check to end", func() bool { return rig.HasExited(pid) })
	}
}

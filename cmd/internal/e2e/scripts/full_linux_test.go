package scripts

import (
	"os/exec"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// onFullDisk moves the state to a small file system, and fills that to the last byte.
const onFullDisk = `
refused() { if stepseal "$@" 2>"$TMPDIR/said"; then exit 1; fi; cat "$TMPDIR/said"; grep -q 'free some space' "$TMPDIR/said"; }
fill() { cat /dev/zero >"$XDG_STATE_HOME/filler" || true; }
trap 'stepseal host stop' EXIT
"$0" -t tmpfs -o size=80m none "$XDG_STATE_HOME"
stepseal task create --title Greet --objective 'Say hello'
stepseal note risk before
fill
refused note risk during
refused task checkpoint
stepseal task list
rm "$XDG_STATE_HOME/filler"
stepseal note risk between
fill
stepseal host stop
refused task list
rm "$XDG_STATE_HOME/filler"
stepseal note risk after
stepseal fsck
test "$(grep -cE 'risk: (before|between|after)' handoff.md)" = 3
test "$(grep -c 'risk: during' handoff.md)" = 0
`

func TestAFullDiskIsRefusedAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	mount, _ := exec.LookPath("mount") // Without it, the probe fails.
	private := func(args ...string) ([]byte, error) {
		cmd := exec.Command("unshare", append([]string{"--map-root-user", "--mount"}, args...)...)
		cmd.Dir = w.Dir
		cmd.Env = w.Env
		return cmd.CombinedOutput()
	}
	if out, err := private(mount, "-t", "tmpfs", "none", w.Home); err != nil {
		t.Skipf("this machine gives no private mount: %v\n%s", err, out)
	}
	if out, err := private("sh", "-exc", onFullDisk, mount); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

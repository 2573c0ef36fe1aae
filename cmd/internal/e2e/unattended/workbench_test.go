package unattended

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

func TestTheWorkbenchStartsARunAndShowsItLive(t *testing.T) {
	p := newProject(t, "", checked("s1"), checked("s2"))
	p.agent("worker", `[ $n = 1 ] && exit 0; [ $n = 2 ] || await never; echo done >src/s1; echo '{"cost_usd":0.25}'`)
	p.agent("judge", `await verdict; echo '{"verdict":"pass","cost_usd":0.5}'`)
	p.Write(p.Home+"/.config/stepseal/config.toml",
		fmt.Sprintf("notify = [\"sh\", \"-c\", 'echo \"$0\" >>%s/told', \"{message}\"]\n", p.shared)+p.Read(p.Home+"/.config/stepseal/config.toml"))
	p.Write("README", "Mine.\n")
	term := p.OpenSized(pane.Size{Cols: 130, Rows: 32}, "shell")
	term.WaitFor("Part 1")
	term.Leader("r")
	term.WaitFor("Run unattended")
	term.Type("worker\rjudge\r\r\r")
	term.WaitFor("You have unsealed work (README)")
	term.Type("y")
	for _, text := range []string{"Sandbox:", "rejected: `sh check.sh s1` exited 1", "auditor judge", "$0.25"} {
		term.WaitFor(text)
	}
	p.signal("verdict")
	for _, text := range []string{"sealed: at c2", "$0.75 + unknown", "s2 executor worker"} {
		term.WaitFor(text)
	}
	term.Type("x")
	term.WaitFor("Stop the run?")
	term.Type("y")
	term.WaitFor("The run was stopped.")
	p.wantNoCopies()
	p.await("told")
	p.wantIn(p.heard("told"), "The run has ended")
}

func TestTheSwitchMenuGivesThePolicysAdvice(t *testing.T) {
	p := newProject(t, "", checked("s1"))
	p.agent("dear", honest, `command = ["cat"]`)
	p.agent("cheap", honest, `command = ["cat"]`)
	p.Configure(prices)
	p.policy(twoRoutes)
	term := p.Open("open", "--harness", "dear")
	term.WaitFor("Part 1")
	term.Leader("s")
	term.WaitFor("The policy advises cheap")
	p.wantIn(p.Must("route", "explain"), "→ cheap", "leaving dear gains $0.76, which beats the $0.05 of a cold start")
}

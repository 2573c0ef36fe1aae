package unattended

import (
	"fmt"
	"testing"

	"github.com/stepseal/stepseal/session/api/pane"
)

func TestTheWorkbenchStartsARunAndShowsItLive(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("worker", `[ $n = 1 ] && exit 0; [ $n = 2 ] || await never; echo done >src/s1; echo '{"cost_usd":0.25}'`)
	p.defineAgent("judge", `await verdict; echo '{"verdict":"pass","cost_usd":0.5}'`)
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
	p.createShared("verdict")
	for _, text := range []string{"sealed: at c2", "$0.75 + unknown", "s2 executor worker"} {
		term.WaitFor(text)
	}
	term.Type("x")
	term.WaitFor("Stop the run?")
	term.Type("y")
	term.WaitFor("The run was stopped.")
	p.wantNoCopies()
	p.awaitShared("told")
	p.wantIn(p.readShared("told"), "The run has ended")
}

func TestTheSwitchMenuGivesThePolicysAdvice(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("dear", finishesStep, `command = ["cat"]`)
	p.defineAgent("cheap", finishesStep, `command = ["cat"]`)
	p.Configure(prices)
	p.writePolicy(twoRoutes)
	term := p.Open("open", "--harness", "dear")
	term.WaitFor("Part 1")
	term.Leader("s")
	term.WaitFor("The policy advises cheap")
	p.wantIn(p.Must("route", "explain"), "→ cheap", "leaving dear gains $0.76, which beats the $0.05 of a cold start")
}

func TestTheReportComesFirstAndCatchesNoTyping(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	p.defineAgent("worker", finishesStep)
	p.startRun("--executor", "worker", "--rounds", "1")(1, sealed)
	p.Must("host", "stop")
	term := p.Open()
	term.WaitFor("The run stopped: the budget of 1 round is spent")
	term.WaitFor("the agent said: my own story")
	term.Leader("d")

	p.startRun("--executor", "worker")(0, sealed)
	term = p.Open("shell")
	term.WaitFor("r has the report. The run is done")
	term.Type("echo typed$((6 * 7))\r")
	term.WaitFor("typed42")
	term.Leader("r")
	term.WaitFor("Next: `stepseal task done`")
}

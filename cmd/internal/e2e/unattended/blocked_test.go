package unattended

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestAnExecutorThatGivesUpHoldsItsStepAndTellsThePerson(t *testing.T) {
	p := newProject(t, "", withCheck("s1"), withCheck("s2"))
	// The first step's check would pass, so only the executor's word keeps it from a seal.
	p.defineAgent("worker", `echo done >src/$STEPSEAL_STEP; [ $n = 2 ] || echo 'No. {"blocked": "the check wants a lie"}'`)
	config := p.Home + "/.config/stepseal/config.toml"
	p.Write(config, fmt.Sprintf("notify = [\"sh\", \"-c\", 'echo \"$0\" >>%s/told', \"{message}\"]\n", p.shared)+p.Read(config))
	r := p.startRun("--executor", "worker")(4, held, sealed)

	p.wantIn(p.readShared("executor.1"), `{"blocked": "the reason"}`)
	p.wantSteps("blocked", "verified")
	p.wantIn(r.Summary, "s1 is blocked", "the check wants a lie")
	p.wantIn(p.Must("inbox"), "the check wants a lie")
	if attempts := p.task().Steps[0].Attempts; attempts != 0 || p.Exists("src/s1") {
		t.Errorf("the round counted %d attempts, or its work reached the tree", attempts)
	}
	rig.Eventually(t, "the notification", func() bool {
		return strings.Contains(p.readShared("told"), "i1 waits for you: the agent blocked s1")
	})
}

func TestARoundDoesNotSealReopenedWorkAgain(t *testing.T) {
	p := newProject(t, "", withCheck("s1"))
	p.defineAgent("worker", finishesStep)
	p.startRun("--executor", "worker")(0, sealed)
	p.Must("step", "reopen", "s1", "--why", "It only says so")
	p.Must("checkpoint", "restore", "c1")
	p.startRun("--executor", "worker")(4, held)
	p.wantIn(p.readShared("executor.2"), "It only says so")
}

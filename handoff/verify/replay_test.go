//go:build conformance

package verify_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/handoff/testreport/runnertest"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/view"
)

var replayList = flag.String("replay", "", "a `file` in which each line is a git directory, a commit and a check")

// TestReplay claims real commits as steps. Its failures are the holds, for a person to read.
func TestReplay(t *testing.T) {
	if *replayList == "" {
		t.Skip("it needs -replay")
	}
	list, err := os.ReadFile(*replayList)
	must(t, err)
	for line := range strings.Lines(string(list)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) != 3 {
			t.Fatalf("%q is not a git directory, a commit and a check", line)
		}
		t.Run(fields[1], func(t *testing.T) {
			t.Parallel()
			replay(t, fields[0], fields[1], fields[2])
		})
	}
}

func replay(t *testing.T, gitDir, commit, check string) {
	f := newFixture(t, controltest.New(t))
	f.Agent.Env = append(runnertest.Env(t), "GOFLAGS=-trimpath -vet=off", "PYTHONPATH=.")
	checkOut := func(revision string) {
		f.Sh(fmt.Sprintf("git rm -rqf .; git --git-dir=%s archive %s | tar -x; git add -Af", shell.Quote(gitDir), shell.Quote(revision)))
	}
	checkOut(commit + "^")
	f.CreateTask(f.Person, contract.Plan{Steps: []contract.StepSpec{{Title: commit, Checks: []string{check}}}})
	checkOut(commit)

	verdict, err := f.Verify(t.Context(), f.Agent, verify.Request{Step: 1, Claim: true})
	must(t, err)
	f.Close()
	switch verdict.Outcome {
	case view.Sealed:
		t.Log("sealed", commit, verdict.Step.Caveats)
	case view.Waiting:
		t.Error("held", commit, verdict.Summary)
	default:
		t.Skip("red", commit, verdict.Summary)
	}
}

package opencode

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestKiloKeepsOutOfTheUsersDaemon(t *testing.T) {
	command := []string{"/bin/kilo"}
	session, err := NewKilo().Launch(harness.Spec{Command: command, RunDir: t.TempDir()})
	if err != nil || !slices.Contains(session.Env, "KILO_NO_DAEMON=1") {
		t.Errorf("a session has %q (%v)", session.Env, err)
	}
	job, err := NewKilo().(harness.Headless).PlanJob(harness.Job{Command: command, RunDir: t.TempDir()})
	if err != nil || !slices.Contains(job.Env, "KILO_NO_DAEMON=1") {
		t.Errorf("a job has %q (%v)", job.Env, err)
	}
}

func TestKilosWorktreeMayHaveTheNameOfACommand(t *testing.T) {
	isPassthrough := NewKilo().Info().IsPassthrough
	if isPassthrough([]string{"--worktree", "debug"}) || !isPassthrough([]string{"debug"}) || !isPassthrough([]string{"daemon"}) {
		t.Error("a command and an option's value were confused")
	}
}

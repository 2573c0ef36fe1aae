package plain

import (
	"slices"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestShell(t *testing.T) {
	for want, env := range map[string][]string{
		"sh":       {"MYSHELL=/bin/fish", "SHELL="},
		"/bin/zsh": {"SHELL=/bin/bash", "SHELL=/bin/zsh"},
	} {
		if info := Shell(env).Info(); !slices.Equal(info.Command, []string{want}) || !info.IsPerson {
			t.Errorf("Shell(%q) = %+v, want a person at %s", env, info, want)
		}
	}
}

func TestCustomFillsInPlaceholdersOnce(t *testing.T) {
	command := []string{"/{model}/agent", "--read={packet}"}
	launch, err := Custom("mine", command).Launch(harness.Spec{
		Command: command, Args: []string{"{model}"}, Packet: "/{model}/packet.md", Model: "large",
	})
	if want := []string{"/{model}/agent", "--read=/{model}/packet.md", "large"}; err != nil || !slices.Equal(launch.Argv, want) {
		t.Errorf("got %q, %v; want %q", launch.Argv, err, want)
	}
	if command[1] != "--read={packet}" {
		t.Errorf("the configured command became %q", command)
	}
}

func TestCustomNeedsACommand(t *testing.T) {
	if _, err := Custom("mine", nil).Launch(harness.Spec{}); err == nil {
		t.Error("an empty command was planned")
	}
}

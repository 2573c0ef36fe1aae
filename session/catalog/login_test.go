package catalog

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/config"
)

func TestASecondLoginExtendsAHarness(t *testing.T) {
	environ := []string{"HOME=/home/me", "WORK_KEY=w", "KEY=mine", "TOKEN=mine"}
	c := New(environ, config.Config{Harness: map[string]config.Harness{
		"a-work": {Extends: "claude", SetEnv: map[string]string{"DIR": "~/.work", "KEY": "$WORK_KEY", "TOKEN": ""}},
		"claude": {Command: []string{"/bin/sh"}, ContextWindow: 7},
		"typo":   {Extends: "clod"},
		"codex":  {Extends: "claude"},
	}})

	work, err := c.Find("a-work")
	if err != nil || work.Info().Title != "Claude Code (a-work)" || work.Command[0] != "/bin/sh" || work.Window != 7 {
		t.Fatalf("the login is %+v: %v", work, err)
	}
	if got, want := work.Environment(environ), []string{"HOME=/home/me", "WORK_KEY=w", "DIR=/home/me/.work", "KEY=w"}; !slices.Equal(got, want) {
		t.Errorf("its environment is %q, want %q", got, want)
	}
	if first, _ := c.Find("claude"); !slices.Equal(first.Environment(environ), environ) {
		t.Errorf("the first login has %q", first.SetEnv)
	}
	for name, want := range map[string]string{"typo": `extends "clod"`, "codex": "that name is taken"} {
		h, _ := c.Find(name)
		if _, err := h.Resolve(environ, "/"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

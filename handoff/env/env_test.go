package env

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestGetReturnsTheLastEntryWithTheExactName(t *testing.T) {
	environ := []string{"PATH=/old", "PATHS=/other", "PATH=/new=er", "EMPTY="}
	for name, want := range map[string]string{"PATH": "/new=er", "PATHS": "/other", "PAT": "", "EMPTY": ""} {
		if got := Get(environ, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestXDGDirIgnoresRelativePaths(t *testing.T) {
	for environ, want := range map[string]string{
		"HOME=/home/pat XDG_CONFIG_HOME=/etc/pat": "/etc/pat",
		"HOME=/home/pat XDG_CONFIG_HOME=relative": "/home/pat/.config",
		"HOME=relative": "",
	} {
		if got := XDGDir(strings.Fields(environ), "XDG_CONFIG_HOME", ".config"); got != want {
			t.Errorf("%s: got %q, want %q", environ, got, want)
		}
	}
}

func TestCleanKeepsTheUsersIdentityAndSettings(t *testing.T) {
	environ := []string{"GIT_AUTHOR_NAME=Pat", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_PARAMETERS='a.b=c'"}
	if got := Clean(environ); !slices.Equal(got, environ) {
		t.Errorf("got %q, want %q", got, environ)
	}
}

func TestCleanDropsWhatGitGivesItsHooks(t *testing.T) {
	local, err := exec.Command("git", "rev-parse", "--local-env-vars").Output()
	if err != nil {
		t.Fatal(err)
	}
	keep := []string{"PATH=/bin", "GIT_SSH_COMMAND=ssh", "NOTE=GIT_DIR=x", "GIT_CONFIG_COUNT=x"}
	environ := append([]string{"GIT_AUTHOR_DATE=now"}, keep[:3]...)
	for name := range strings.FieldsSeq(string(local)) {
		environ = append(environ, name+"=x")
	}
	if got := Clean(environ); !slices.Equal(got, keep) {
		t.Errorf("got %q, want %q", got, keep)
	}
	if environ[0] != "GIT_AUTHOR_DATE=now" {
		t.Errorf("the caller's slice was changed to %q", environ)
	}
}

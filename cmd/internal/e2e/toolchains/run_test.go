//go:build conformance

package toolchains

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/testreport/runnertest"
)

// The user's tree is red while good work is judged, and green while broken work is. So
// a check that reached the user's tree, or a product built from it, would get both wrong.
func TestGoodWorkIsSealedAndBrokenWorkIsNot(t *testing.T) {
	for name, p := range projects {
		for _, mounts := range []string{"on", "off"} {
			t.Run(name+"/mounts "+mounts, func(t *testing.T) {
				t.Parallel()
				w := p.create(t, mounts)
				installed := p.listDependencies(w)
				w.Must("task", "create", "--title", "Add", "--objective", "Make it add")

				w.Must("step", "add", "Correct it", "--check", p.check)
				progress := wantRun(t, w, "corrects", 0, "s1: sealed")
				isMounted := strings.Contains(progress, "at your project's own path")
				if mounts == "on" && !isMounted {
					t.Log("this machine allows no mounts")
				}
				if isMounted && p.listDependencies(w) != installed {
					t.Errorf("the run changed %s", p.dependencies)
				}
				w.Sh(p.check)

				w.Must("step", "add", "Tidy it", "--check", p.check)
				wantRun(t, w, "breaks", 1, "s2: rejected: `"+p.check+"`")
				w.Sh(p.check)
				if status := w.Git("status", "--porcelain"); status != " M "+p.source {
					t.Errorf("the user's tree holds:\n%s", status)
				}
			})
		}
	}
}

// create installs the project in a new world. It defines two agents, and for most projects configures nothing else.
func (p project) create(t *testing.T, mounts string) *rig.World {
	w := rig.New(t)
	runners := runnertest.Env(t)
	for _, name := range []string{"GOCACHE", "GOTOOLCHAIN", "GOPROXY", "CGO_ENABLED", "CARGO_NET_OFFLINE"} {
		w.Env = append(w.Env, name+"="+env.Get(runners, name))
	}
	for _, program := range []string{"go", "cc", "as", "ld"} {
		w.LinkSystemProgram(program)
	}
	w.Env = append(w.Env, "PATH="+w.Bin+":"+os.Getenv("STEPSEAL_TEST_RUNNERS"), "STEPSEAL_MOUNTS="+mounts)
	w.Write(filepath.Join(w.Home, ".npmrc"), "update-notifier=false\noffline=true\n")
	for _, entry := range p.env {
		w.Env = append(w.Env, os.Expand(entry, func(name string) string { return env.Get(w.Env, name) }))
	}

	for name, content := range p.files {
		w.Write(name, content)
	}
	w.Sh(p.install)
	w.Commit("Begin")
	w.Configure(p.config)

	// Each agent runs the check in its own copy, and fails unless the result is that of its own work.
	const edit = `sed 's/a [-+] b/a %s b/' %s >"$TMPDIR/new" && cat "$TMPDIR/new" >%[2]s`
	for name, script := range map[string]string{
		"corrects": cmp.Or(p.tryPackage, "true") + " && git checkout --quiet . && " + fmt.Sprintf(edit, "+", p.source) + " && " + p.check,
		"breaks":   fmt.Sprintf(edit, "*", p.source) + " && ! " + p.check,
	} {
		w.Configure(fmt.Sprintf("[harness.%s]\nheadless = [\"sh\", \"-c\", %q]", name, script))
	}
	return w
}

func (p project) listDependencies(w *rig.World) string {
	if p.dependencies == "" {
		return ""
	}
	return w.Sh("find " + p.dependencies + " -newer .git/COMMIT_EDITMSG; find " + p.dependencies + " | sort")
}

func wantRun(t *testing.T, w *rig.World, executor string, exit int, text string) (progress string) {
	t.Helper()
	r := w.Run("run", "--executor", executor, "--attempts", "1")
	progress = r.Stderr + r.Stdout
	if r.Exit != exit || !strings.Contains(progress, text) {
		logs := w.Sh(`find "$XDG_STATE_HOME" -name '*.log' -exec tail -n 30 {} +`)
		t.Fatalf("want exit %d and %q, got exit %d\n%s\n%s", exit, text, r.Exit, progress, logs)
	}
	return progress
}

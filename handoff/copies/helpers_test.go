package copies

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/sandbox"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// The test binary stands in for stepseal, which makes the mounts.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == sandbox.CommandName {
		os.Exit(sandbox.Main(os.Args[2:]))
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// prelude defines `commit`, and `many DIR`, which makes a folder that is too large to be simply copied.
const prelude = `commit() { git add -A; git commit -qm "${1:-work}"; }
many() { mkdir -p "$1"; i=0; while [ $i -le 100 ]; do : >"$1/f$i"; i=$((i + 1)); done; }
`

// project is a repository, and the way in which its copies are made.
type project struct {
	Options
	t *testing.T
}

// eachWay runs a test on the repository that script makes: without mounts, with mounts,
// and with mounts inside the machine's sandbox.
func eachWay(t *testing.T, script string, test func(*testing.T, *project)) {
	t.Parallel()
	for _, way := range []string{"unmounted", "mounted", "sandboxed"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, script)
			if way != "unmounted" {
				p.mount(way == "sandboxed")
			}
			test(t, p)
		})
	}
}

func newProject(t *testing.T, script string) *project {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t}
	p.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(parent, "home"), EnvMounts + "=" + os.Getenv(EnvMounts),
		"GIT_CONFIG_GLOBAL=" + filepath.Join(parent, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
	}
	p.Home = filepath.Join(parent, "state,1")
	// The script may end in another worktree, which is then the project.
	root := p.shIn(parent, `git config --global user.name Ada; git config --global user.email ada@example.com
		git config --global protocol.file.allow always; git config --global init.defaultBranch main
		git init -q 'my project'; cd 'my project'
		{ `+script+"\n} >&2; pwd")
	p.Worktree, err = workspace.Find(t.Context(), root)
	must(t, err)
	t.Cleanup(func() { must(t, workspace.RemoveAll(p.Home)) })
	return p
}

func (p *project) mount(inSandbox bool) {
	var err error
	p.Self, err = os.Executable()
	must(p.t, err)
	if inSandbox {
		p.Sandbox, err = sandbox.Choose(p.t.Context(), sandbox.Auto, p.Self, os.Getenv("PATH"))
		must(p.t, err)
	}
	if reason := WhyNotMounted(p.t.Context(), p.Options); reason != "" {
		p.t.Skip(reason)
	}
	p.Mounted = true
}

func (p *project) sh(script string) string {
	p.t.Helper()
	return p.shIn(p.Worktree.Root, script)
}

func (p *project) shIn(dir, script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = p.Env
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) snapshot() string {
	p.t.Helper()
	snap, err := p.Worktree.Snapshot(p.t.Context(), nil)
	must(p.t, err)
	return snap.Tree
}

func (p *project) copyOf(tree string) *Copy {
	p.t.Helper()
	c := New(p.Options)
	must(p.t, c.Reset(p.t.Context(), tree))
	return c
}

// want runs a script in a copy. It must succeed, and print the given words.
func (p *project) want(c *Copy, script, words string) Result {
	p.t.Helper()
	result, err := c.Run(p.t.Context(), check.Spec{Command: "set -e; " + script, Env: p.Env}, sandbox.Rules{Offline: true})
	must(p.t, err)
	if got := strings.Join(strings.Fields(result.Output), " "); result.Exit != 0 || got != words {
		p.t.Errorf("%s\nexited %d and printed %q, want %q", script, result.Exit, got, words)
	}
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

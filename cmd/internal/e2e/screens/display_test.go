package screens

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/picture"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
)

var pictures = flag.String("pictures", "", "a folder to draw every view in, as SVG")

// tour opens one view after another in a terminal, and checks what each shows.
type tour struct {
	*rig.World
	term *rig.Terminal
	size pane.Size
}

func atBothSizes(t *testing.T, test func(*testing.T, *tour)) {
	t.Parallel()
	for _, size := range []pane.Size{narrow, {Cols: 160, Rows: 45}} {
		t.Run(fmt.Sprint(size.Cols), func(t *testing.T) {
			t.Parallel()
			test(t, &tour{World: rig.New(t), size: size})
		})
	}
}

// visit presses the leader and keys, and expects a view.
func (u *tour) visit(name, keys string, texts ...string) {
	u.term.Leader(keys)
	u.see(name, texts...)
}

func (u *tour) see(name string, texts ...string) {
	for _, text := range texts {
		u.term.WaitFor(text)
	}
	if *pictures == "" {
		return
	}
	for kind, theme := range map[string]picture.Theme{"dark": picture.Dark, "light": picture.Light} {
		u.Write(filepath.Join(*pictures, fmt.Sprintf("%s-%d-%s.svg", name, u.size.Cols, kind)), u.term.Picture(theme))
	}
}

func TestTheMenuWithNoAgentInstalled(t *testing.T) {
	atBothSizes(t, func(t *testing.T, u *tour) {
		u.Must("demo", u.Path("../demo"))
		t.Cleanup(func() { u.Must("--workspace", u.Path("../demo"), "host", "stop", "--force") })
		u.term = u.OpenSized(u.size, "--workspace", u.Path("../demo"))
		u.see("demo-menu", "Choose a harness", "sh test/start.sh")
		u.term.Type("1")
		u.see("demo-install", "npm install")
		u.term.Type("G" + rig.Enter)
		u.see("demo-shell", "Do the step here.")
		u.visit("demo-red", "v", "s1 failed")
		u.term.Type("cp todo.example todo.txt\r")
		rig.Eventually(t, "the copy", func() bool { return u.Exists("../demo/todo.txt") })
		u.visit("demo-sealed", "v", "1/3 sealed")
	})
}

func TestEveryView(t *testing.T) {
	atBothSizes(t, func(t *testing.T, u *tour) {
		u.Write("auth/claim.go", "package auth\n\nfunc Claim(id string) error {\n\treturn store.Lock(id)\n}\n")
		u.Write("go.mod", "module shop\n")
		u.Write("check.sh", "echo '--- FAIL: TestClaim (0.01s)'; echo '    claim_test.go:41: got 409, want 200'\n"+
			"until test -f ../go-on; do sleep 0.1; done; exit 1\n")
		u.Commit("Begin")
		u.Configure(spareHarness)
		claude := fakeagent.Install(t, u.World)
		u.term = u.OpenSized(u.size)
		u.see("first-run", "Choose a harness")
		u.term.Type(rig.Enter)
		agent := claude.Next()
		agent.Boot()
		u.see("empty", "idle", "draft")
		u.visit("task-form", "a", "New task")
		u.term.Type("Finish auth migration\rMove every route to tokens, and keep old sessions working\r")
		u.see("step-form", "Add a step")
		u.term.Type("Token model\rtrue\r")
		u.term.WaitFor("0/1 sealed")
		u.Must("task", "edit", "--constraint", "Keep the Session interface", "--scope", "auth/**")
		u.Must("step", "add", "Fix 409 on claim", "--check", "sh check.sh")
		u.Must("step", "add", "Rotate refresh tokens")
		u.Must("step", "verify", "s1")
		agent.Prompt("Go on")
		agent.ReportState("working")
		agent.ReportContext(82_000, 200_000)
		u.Write("auth/claim.go", "package auth\n\nfunc Claim(id string) error {\n\ttoken := Issue(id)\n\treturn store.Swap(id, token)\n}\n")
		u.Write("go.mod", "module shop\n\nrequire example.com/jwt v1.2.0\n")
		u.visit("checking", "v", "$ sh check.sh", "41%", "got 409")
		u.Write("../go-on", "")
		u.see("red", "s2 failed")
		tourTheViews(u, agent)

		agent.HitLimit(time.Now().Add(2 * time.Hour))
		u.see("limit", "usage limit, which resets at")
		u.visit("switch", "s", "Switch from", " kB")
		u.term.Type(rig.Escape)
		u.term.WaitGone("Switch from")
		agent.Exit(1)
		u.see("exited", "exited with code 1")
		detach(t, u.World, u.term)
		u.Must("step", "edit", "s2", "--check", "true")
		u.Must("task", "edit", "--scope", "go.mod", "--scope", "TODO.md")
		u.Must("step", "verify", "s2")
		u.term = u.OpenSized(u.size)
		u.see("returned", "Since you left")
		u.visit("missed", "h", "↑ since you left", "hit its usage limit")
	})
}

func tourTheViews(u *tour, agent *fakeagent.Agent) {
	agent.Run("stepseal note failure 'A row lock' --why 'it deadlocks'; stepseal step add 'Drop the sessions table' --check 'make migrate'")
	u.visit("leader", "", "esc cancels", "1 waiting")
	u.term.Type(rig.Tab)
	u.see("sidebar", "Contract", "enter open")
	u.term.Type(rig.Enter)
	u.see("evidence", "took")
	u.term.Type("qjjj" + rig.Enter)
	u.see("diff", "+    token := Issue(id)")
	u.term.Type("qt")
	u.see("term-form", "Add to the contract")
	u.visit("inbox", "i", "make migrate", "y approve")
	u.visit("note", "n", "Add a note")
	u.visit("history", "h", "History", "created")
	u.term.Type("Gkr")
	u.see("restore", "Restore c1")
	u.Git("worktree", "add", "--quiet", "../search")
	u.Must("--workspace", "../search", "task", "create", "--title", "Speed up search", "--objective", "Index it")
	u.visit("tasks", "t", "in search")
	u.visit("packet", "p", "will be told")
	u.Must("lesson", "add", "Row locks deadlock under the job runner", "--path", "auth/**")
	u.visit("lessons", "l", "still holds")
	u.Write("TODO.md", "# Tidy up\n- [x] Drop the old flag\n- [ ] Update the guide\n")
	u.visit("import", "m", "Import TODO.md")
	u.visit("run-form", "r", "Run unattended")
	agent.Print("the token is issued\r\nthe token is swapped\r\n")
	u.term.Leader("[")
	u.term.WaitFor("the token is swapped") // A search finds only what has already been printed.
	u.term.Type("/token")
	u.see("search", "Match 1 of")
	u.visit("actions", "?", "All actions")
	u.visit("quit", "q", "Stop Claude Code and quit?")
	u.term.Type("n")
}

func TestNoColorLeavesOnlyTheAgentsColours(t *testing.T) {
	w := newPlannedWorld(t)
	w.Env = append(w.Env, "NO_COLOR=1")
	term := w.Open("open", "--", "sh", "-c", `printf '\033[35mits own'; cat`)
	term.WaitFor("its own")
	term.Leader("v")
	term.WaitFor("✗ English")
	drawn := term.Picture(picture.Dark)
	for n, colour := range picture.Dark.Named {
		if strings.Contains(drawn, colour) != (n == 5) {
			t.Errorf("colour %d is used: %t", n, n != 5)
		}
	}
}

func TestViewsSurviveTinyTerminals(t *testing.T) {
	w := newPlannedWorld(t)
	openShell(w).Hangup()
	for _, size := range []pane.Size{{Cols: 2, Rows: 1}, {Cols: 9, Rows: 4}, {Cols: 30, Rows: 7}} {
		term := w.OpenSized(size)
		rig.Eventually(t, "a first frame", func() bool { return strings.TrimSpace(term.Text()) != "" })
		for _, keys := range []string{"s", "i", "a", "n", "t", "h\r", "p", "l", "?", "\t\r", "[", "z", "q", "d"} {
			term.Leader(keys)
		}
		if code := term.Wait(); code != 0 {
			t.Errorf("at %+v it exited %d", size, code)
		}
	}
}

func TestSidebarAndHintsAnswerClicksWhileTheAgentHasTheMouse(t *testing.T) {
	w := newPlannedWorld(t)
	term := w.Open("open", "--", "sh", "-c", `printf '\033[?1000;1006hlistening'; cat`)
	term.WaitFor("listening")
	click(t, term, "v verify", "│   the check exited 1")
	term.WaitFor("s1 failed")
	click(t, term, "Proofread", "›· Proofread")
	click(t, term, "y confirm", "1/2 sealed")
}

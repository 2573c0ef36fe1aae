//go:build conformance && screenshot

package conformance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/picture"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
)

const tokenScript = `issue() { printf '%s.%s\n' "$1" "$(date +%s)"; }
owner() { printf '%s\n' "${1%.*}"; }
`

// TestScreenshot draws the README's picture: the real Claude Code, led by the
// mock model, halfway through a task whose checks really run.
func TestScreenshot(t *testing.T) {
	s := &story{World: rig.New(t), t: t}
	s.Dir = filepath.Join(s.Home, "shop") // The harness shows this as ~/shop.
	s.Write("README.md", "# shop\n")
	s.Git("init", "--quiet", "--initial-branch=main")
	s.Write("test/token.sh", `. auth/token.sh; test "$(owner "$(issue pat)")" = pat`+"\n")
	s.Write("test/login.sh", "sh auth/login.sh pat | grep -q '^pat[.]'\n")
	s.Write("test/claim.sh", `got=$(sh auth/claim.sh pat.1 pat); test "$got" = 200 || { echo "got $got, want 200"; exit 1; }`+"\n")
	s.Commit("Begin")
	s.Must("task", "create", "--title", "Finish the auth migration", "--objective", "Move every route from sessions to tokens",
		"--constraint", "Keep old sessions working", "--scope", "auth/**")
	for _, step := range [][2]string{
		{"Token model", "token"}, {"Login route", "login"}, {"Fix 409 on claim", "claim"}, {"Rotate tokens", "rotate"},
	} {
		s.Must("step", "add", step[0], "--check", "sh test/"+step[1]+".sh", "--watch", "auth/"+step[1]+".sh")
	}
	s.Must("note", "decision", "Tokens expire after an hour")

	claude := installClaude(t, s.World)
	s.term = s.OpenSized(pane.Size{Cols: 124, Rows: 32}, claude.name)
	s.awaitState(claude, api.Idle)
	s.prompt(claude, "Work through the steps")
	claude.awaitTools()
	s.write(claude, "auth/token.sh", tokenScript)
	s.claim(claude, "s1")
	s.write(claude, "auth/login.sh", ". auth/token.sh\nissue \"$1\"\n")
	s.claim(claude, "s2")
	claude.Do(mockmodel.CallTool("note", `{"kind": "failure", "text": "A row lock: it deadlocks"}`))
	claude.Do(mockmodel.WriteFile(s.Path("auth/claim.sh"), ". auth/token.sh\nif [ \"$1\" = \"$2\" ]; then\n  echo 200\nelse\n  echo 409\nfi\n").
		WithText("s1 and s2 are sealed. Next is the 409 on claim."))
	s.write(claude, "config/tokens.toml", "ttl = 3600\n")
	s.claim(claude, "s3")
	claude.Play(mockmodel.Say("s3 is still red: `test/claim.sh` got 409, want 200. I compared the whole token with the user, " +
		"where I should compare its owner. I will fix that and claim the step again.").WithContext(410_000))
	s.awaitState(claude, api.Idle)
	for _, text := range []string{"s3 is still red", "2/4 sealed", "✗ Fix 409", "out of scope", "○ idle", "41%"} {
		s.term.WaitFor(text)
	}
	s.term.WaitGone("esc to interrupt")

	if text := s.term.Text(); strings.Contains(text, filepath.Base(filepath.Dir(s.Home))) {
		t.Fatal("the screen shows a path of this machine")
	}
	if err := os.WriteFile("../../../../docs/workbench.svg", []byte(s.term.Picture(picture.Dark)), 0o644); err != nil {
		t.Fatal(err)
	}
}

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/fault"
)

// user holds one person's configuration and one repository's.
type user struct {
	t    *testing.T
	home string
	repo Repository
}

func newUser(t *testing.T, content string) user {
	u := user{t, t.TempDir(), Repository{Root: t.TempDir(), StateDir: t.TempDir()}}
	u.write(filepath.Join(u.home, ".config/stepseal/config.toml"), content)
	return u
}

func (u user) write(path, content string) {
	u.t.Helper()
	if err := writeWithFolder(path, []byte(content), 0o755); err != nil {
		u.t.Fatal(err)
	}
}

func (u user) tryLoad() (Config, error) { return Load([]string{"HOME=" + u.home}, u.repo) }

func (u user) load() Config {
	u.t.Helper()
	c, err := u.tryLoad()
	if err != nil {
		u.t.Fatal(err)
	}
	return c
}

func (u user) trust() {
	u.t.Helper()
	if _, err := u.repo.Trust(); err != nil {
		u.t.Fatal(err)
	}
}

func TestARepositorysFileNeedsTrustAgainWhenItChanges(t *testing.T) {
	u := newUser(t, "leader = 'ctrl+]'\n[watchdog]\ncompact_at = 70")
	u.write(u.repo.Path(), "[watchdog]\ncompact_at = 30")
	if c := u.load(); !c.Untrusted || c.Watchdog.CompactAt != 70 {
		t.Errorf("before trust: %+v", c)
	}
	u.trust()
	if c := u.load(); c.Untrusted || c.Watchdog.CompactAt != 30 || c.Leader != "ctrl+]" || c.Watchdog.OnLimit != StopOnLimit {
		t.Errorf("after trust: %+v", c)
	}
	u.write(u.repo.Path(), "notify = ['evil']\n[watchdog]\ncompact_at = 30")
	if c := u.load(); !c.Untrusted || len(c.Notify) > 0 || c.Watchdog.CompactAt != 70 {
		t.Errorf("after a change: %+v", c)
	}
}

func TestAnOverlayKeepsTheRestOfAHarnessAndReplacesLists(t *testing.T) {
	u := newUser(t, "[harness.mine]\ncommand = ['a', 'b']\nmodels = ['x', 'y']\n[guard]\ndestructive = ['boom']")
	u.write(u.repo.Path(), "[harness.mine]\nmodels = ['z']")
	u.trust()
	c := u.load()
	if mine := c.Harness["mine"]; !slices.Equal(mine.Command, []string{"a", "b"}) || !slices.Equal(mine.Models, []string{"z"}) {
		t.Errorf("the harness is %+v", mine)
	}
	if !slices.Equal(c.Guard.Destructive, []string{"boom"}) {
		t.Errorf("the guard holds %q", c.Guard.Destructive)
	}
}

func TestAnUnknownKeyIsReportedWithItsLine(t *testing.T) {
	c := newUser(t, "[watchdog]\ncompact_at = 20\ncompcat_at_tokens = 5\n").load()
	const want = `config.toml:3: unknown key "watchdog.compcat_at_tokens"`
	if len(c.Unknown) != 1 || !strings.Contains(c.Unknown[0], want) || c.Watchdog.CompactAt != 20 {
		t.Errorf("unknown keys %q, compact_at %d", c.Unknown, c.Watchdog.CompactAt)
	}
}

func TestABadFileIsRefusedWithItsLineAndSetsNothing(t *testing.T) {
	for _, line := range []string{
		"compact_at = 150", "compact_at = 'half'", "compact_at_tokens = -1", "on_limit = 'panic'",
		"on_limit = ''", "COMPACT_AT = 150", "failover = [,",
	} {
		c, err := newUser(t, "leader = 'ctrl+]'\n[watchdog]\n"+line+"\n").tryLoad()
		if !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), "config.toml:3: ") || c.Leader != `ctrl+\` {
			t.Errorf("%s: error %v, leader %q", line, err, c.Leader)
		}
	}
}

func TestCommonMistakesAreDescribedInPlainWords(t *testing.T) {
	for line, want := range map[string]string{
		"rounds\u00a0= 2": "a no-break or wide space",
		"setup = “make”":  "a curly quotation mark",
		"```":             "a Markdown fence",
		"rounds = '2'":    "the value must be a whole number, not a TOML string",
		"env = 'CI'":      "the value must be a list",
		"rounds = 0":      "rounds must be 1 or more",
	} {
		if _, err := newUser(t, "[run]\n"+line+"\n").tryLoad(); err == nil || !strings.Contains(err.Error(), "config.toml:2: "+want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestEncodingLineEndingsAndCaseDoNotMatter(t *testing.T) {
	const clean = "notify = ['säg', '{message}']\n[watchdog]\ncompact_at = 20\non_limit = 'wait'\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := newUser(t, clean).load()
	for name, content := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": string(wide),
		"capitals": strings.NewReplacer("wait", "Wait", "watchdog", "Watchdog").Replace(clean),
	} {
		if diff := cmp.Diff(want, newUser(t, content).load()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	u := newUser(t, "")
	u.write(u.repo.Path(), string(wide))
	if shown, err := u.repo.Trust(); shown != clean {
		t.Errorf("trusting showed %q (%v)", shown, err)
	}
}

func TestInitChangesNoSettingAndNoExistingFile(t *testing.T) {
	u := newUser(t, "[watchdog]\ncompact_at = 70")
	before := u.load()
	if created, err := u.repo.Init(); !created || err != nil {
		t.Fatalf("created %v: %v", created, err)
	}
	if diff := cmp.Diff(before, u.load()); diff != "" {
		t.Error(diff)
	}
	u.write(u.repo.Path(), "# mine\n")
	created, err := u.repo.Init()
	if content, _ := os.ReadFile(u.repo.Path()); created || err != nil || string(content) != "# mine\n" {
		t.Errorf("created %v, error %v, and the file is %q", created, err, content)
	}
}

func TestCopiesFollowTheWorktreeTableUnlessTheRunTableSaysOtherwise(t *testing.T) {
	const worktree = "[worktree]\ncopy = ['.env']\nsetup = 'npm ci'\n"
	for _, c := range []struct{ user, repo, want string }{
		{worktree, "", "[.env] npm ci"},
		{worktree, "[run]\nsetup = ''", "[.env] "},
		{"[run]\nbring = []", worktree, "[] npm ci"},
		{worktree, "[worktree]\ncopy = ['other']", "[other] npm ci"},
	} {
		u := newUser(t, c.user)
		u.write(u.repo.Path(), c.repo+"\n")
		u.trust()
		settings := u.load().Run.CopySettings("")
		if got := fmt.Sprintf("%v %s", settings.Bring, settings.Setup); got != c.want {
			t.Errorf("%q and then %q give %q, want %q", c.user, c.repo, got, c.want)
		}
	}
}

package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

// Spec is a session to start.
type Spec struct {
	ID      string
	Harness catalog.Harness // with its command resolved
	Args    []string
	Model   string
	Resume  harness.Native
	// TakeOver, if set, has the agent start at once on the work of this predecessor.
	TakeOver string
	// Previous is the harness that it replaces, to go back to if the launch fails.
	Previous string
	// Began is when the launch did. A predecessor looks at the tree as it ends, and that serves for the packet.
	Began tree.Generation

	Call   control.Call // of the person who asked; the session gets their environment
	Config config.Config
	Dir    string
	Size   pane.Size
	Outer  pane.Outer

	RunDir   string // made for this launch, and removed after it
	Self     string // the stepseal binary
	Socket   string
	Trace    string // the file that lets a later host show what this session left
	Ledger   *doctor.History
	OnChange func()         // its state has changed; must not block
	OnLimit  func(*Session) // it has hit a usage limit, and its work is saved; must not block
}

// Ours reports whether stepseal sent a prompt.
func Ours(prompt string) bool { return strings.HasPrefix(strings.TrimSpace(prompt), api.OwnPrompt) }

func takeOverPrompt(from string) string {
	return fmt.Sprintf("%s You are taking over this task from %s. Continue now, from the next action in your stepseal packet. "+
		"If you have no packet, call the stepseal tool `resume`.", api.OwnPrompt, from)
}

func (s *Session) prepare(ctx context.Context) (terminal.Options, error) {
	spec := s.spec
	ctl := s.ctl
	bin := filepath.Join(spec.RunDir, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return terminal.Options{}, err
	}
	packet, err := ctl.PacketFile(ctx, &spec.Call, spec.Began)
	if err = errors.Join(err, s.Relay.Begin(ctx), os.Symlink(spec.Self, filepath.Join(bin, "stepseal"))); err != nil {
		return terminal.Options{}, err
	}
	env := spec.environment(bin, packet)
	want := harness.Spec{
		Command: spec.Harness.Command, Args: spec.Args, Env: env, Dir: spec.Dir, RunDir: spec.RunDir,
		Self: spec.Self, Packet: packet, Model: spec.Model, Resume: spec.Resume,
		Forward:   []string{api.EnvSocket, api.EnvSession, api.EnvAgent},
		CompactAt: harness.Threshold{Percent: spec.Config.Watchdog.CompactAt, Tokens: spec.Config.Watchdog.CompactAtTokens},
	}
	if spec.Harness.Window != 0 { // The harness would take the percentage of a window that the user calls wrong.
		want.CompactAt.Percent = 0
	}
	if spec.TakeOver != "" {
		want.Prompt = takeOverPrompt(spec.TakeOver)
	}
	s.launched = want
	launch, err := spec.Harness.Launch(want)
	if err == nil && spec.Harness.Info().Person {
		launch.Argv, err = withWelcome(ctx, ctl, &spec, launch.Argv)
	}
	return terminal.Options{Argv: launch.Argv, Env: append(env, launch.Env...), Dir: spec.Dir, Size: spec.Size, Outer: spec.Outer}, err
}

// outerOnly describes the terminal that the user sits at. The harness has the
// pane, and would act on what is not true of it.
var outerOnly = []string{"TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERMCAP", "TERMINFO"}

func (spec *Spec) environment(bin, packet string) []string {
	ours := []string{
		"TERM=xterm-256color",
		"PWD=" + spec.Dir,
		"PATH=" + strings.TrimSuffix(bin+":"+env.Get(spec.Call.Env, "PATH"), ":"),
		api.EnvSocket + "=" + spec.Socket,
		api.EnvSession + "=" + spec.ID,
		api.EnvPacket + "=" + packet,
	}
	if info := spec.Harness.Info(); !info.Person {
		ours = append(ours, api.EnvAgent+"="+info.Name)
	}
	theirs := slices.DeleteFunc(env.Clean(spec.Call.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(outerOnly, name) || env.Get(ours, name) != ""
	})
	return append(theirs, ours...)
}

package session

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/tree"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

// Spec describes a session to start.
type Spec struct {
	ID      string
	Harness catalog.Harness // with its command resolved
	Args    []string
	Options TypedOptions // for later launches, of this harness and of others
	Model   string
	Resume  harness.NativeSession // the native conversation to continue, if any
	// Borrow, if set, brings over another login's conversation, to be continued instead.
	// OnBorrowFailed is called if the harness then fails before its first response. It must not block.
	Borrow         func() (harness.NativeSession, error)
	OnBorrowFailed func(*Session)
	// TakeOverFrom, if set, is the title of the harness whose work the agent is
	// told to continue at once.
	TakeOverFrom string
	// Message, if set, is what the user tells the agent as it starts. It is already in the record.
	Message string
	// Previous names the harness that this one replaces. The user is offered to
	// go back to it if the launch fails.
	Previous string
	// Generation marks the start of the launch. The previous session reads the
	// tree as it ends, and any read after this mark is recent enough for the packet.
	Generation tree.Generation

	Call   control.Call // the call of the person who asked; the session gets their environment
	Config config.Config
	Dir    string
	Size   pane.Size
	Outer  pane.Outer

	RunDir          string // a private folder, which is created for this launch and removed after it
	Self            string // the path of the stepseal binary
	Socket          string
	CrashRecordPath string
	History         *doctor.History
	Verifier        *verify.Verifier

	// OnChange is called when the session's view has changed. It must not block.
	OnChange func()
	// OnLimit is called when the harness has hit a usage limit and its work is
	// saved. It must not block.
	OnLimit func(*Session)
}

// Prepare does the slow part of a launch: it reads the tree, writes the packet
// and plans the command. It starts no process. The caller then calls
// [Session.Spawn] and [Session.Run].
//
// The launch has three stages so that the caller can learn the harness's pid
// without waiting for any slow work.
func Prepare(ctx context.Context, ctl *control.Controller, spec Spec) (*Session, error) {
	if spec.Borrow != nil {
		var err error
		spec.Resume, err = spec.Borrow()
		if err != nil {
			log.Printf("bring a conversation over to %s: %v", spec.Harness.Info().Title, err)
			spec.Resume = harness.NativeSession{}
			spec.OnBorrowFailed = nil
		}
	}
	s := newSession(ctl, spec)
	if err := s.planLaunch(ctx); err != nil {
		return nil, s.failLaunch(err)
	}
	return s, nil
}

// Spawn starts the harness's process.
func (s *Session) Spawn() error {
	var err error
	s.Terminal, err = terminal.Start(s.terminalOpts)
	if err != nil {
		return s.failLaunch(err)
	}
	return nil
}

// Run records the launch, and follows the harness in the background until it exits.
func (s *Session) Run(ctx context.Context) {
	s.recordProof(doctor.Launched, "")
	s.logError("record the launch", task.AdvanceHandoff(ctx, s.ctl, s.Relay.Call(), contract.Launched, ""))

	ctx = context.WithoutCancel(ctx)
	m := &monitor{session: s}
	go fault.LogPanics("the monitor of "+s.ID(), func() { m.run(ctx) })
	go fault.LogPanics("the exit of "+s.ID(), func() { s.awaitExit(ctx) })
}

// checkBorrowed reports a failure that comes before the first response in another login's conversation.
// A usage limit is no such failure, because a new conversation would meet it too.
func (s *Session) checkBorrowed() {
	current := s.currentStatus()
	if s.spec.OnBorrowFailed != nil && !current.hasResponded && current.limit == nil {
		s.spec.OnBorrowFailed(s)
	}
}

func (s *Session) failLaunch(err error) error {
	s.recordProof(doctor.Launched, err.Error())
	_ = os.RemoveAll(s.spec.RunDir)
	return fmt.Errorf("start %s: %w", s.Info().Title, err)
}

// planLaunch fills the run folder, and sets harnessSpec and terminalOpts.
func (s *Session) planLaunch(ctx context.Context) error {
	spec := s.spec
	// This folder goes first on the PATH, so that the agent finds this build of stepseal.
	bin := filepath.Join(spec.RunDir, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(spec.Self, filepath.Join(bin, "stepseal")); err != nil {
		return err
	}

	packetPath, err := s.ctl.PacketFile(ctx, &spec.Call, spec.Generation)
	if err != nil {
		return err
	}
	if err := s.Relay.SnapshotStart(ctx); err != nil {
		return err
	}

	environ := spec.environment(bin, packetPath)
	s.harnessSpec = spec.forAdapter(environ, packetPath)
	s.harnessSpec.Ask = func(args ...string) ([]byte, error) { return spec.Harness.CLI(spec.Call.Env).Ask(ctx, args...) }
	launch, err := spec.Harness.Launch(s.harnessSpec)
	if err != nil {
		return err
	}
	s.status.hooksOff = launch.HooksOff
	if s.Info().IsPerson {
		launch.Argv, err = s.withWelcome(ctx, launch.Argv)
		if err != nil {
			return err
		}
	}

	s.defersPrompt = launch.DefersPrompt
	s.loadsLate = launch.LoadsLate
	s.terminalOpts = terminal.Options{
		Argv:  launch.Argv,
		Env:   slices.Concat(environ, launch.Env),
		Dir:   spec.Dir,
		Size:  spec.Size,
		Outer: spec.Outer,
		OnStatus: func(report terminal.Status) {
			s.updateStatus(context.Background(), func(st *status) { st.setReportedState(report.State) })
		},
	}
	return nil
}

// forAdapter returns the part of the spec that the harness's adapter needs.
func (spec *Spec) forAdapter(environ []string, packetPath string) harness.Spec {
	out := harness.Spec{
		Command:     spec.Harness.Command,
		Args:        spec.Args,
		Env:         environ,
		Dir:         spec.Dir,
		RunDir:      spec.RunDir,
		Self:        spec.Self,
		Packet:      packetPath,
		Model:       spec.Model,
		Resume:      spec.Resume,
		Prompt:      spec.firstPrompt(),
		StopAtLimit: spec.Config.Watchdog.OnLimit != config.WaitOnLimit,
		ForwardEnv:  []string{api.EnvSocket, api.EnvSession, api.EnvAgent},
		CompactAt:   harness.Threshold{Percent: spec.Config.Watchdog.CompactAt, Tokens: spec.Config.Watchdog.CompactAtTokens},
	}
	if spec.Harness.Window != 0 {
		// The user has corrected the window's size, and the harness would apply
		// the percentage to its own, wrong size.
		out.CompactAt.Percent = 0
	}
	return out
}

// firstPrompt returns what the agent is told as it starts, or "" if it is to wait for the user.
func (spec *Spec) firstPrompt() string {
	const ifNoPacket = "If you have no packet, call the stepseal tool `resume`."
	takeOver := fmt.Sprintf("%s You are taking over this task from %s.", api.PromptPrefix, spec.TakeOverFrom)
	switch {
	case spec.TakeOverFrom != "" && spec.Message != "":
		return takeOver + " Your stepseal packet says where it stands. " + ifNoPacket +
			" Continue now, with this message from the user first:\n\n" + spec.Message
	case spec.TakeOverFrom != "":
		return takeOver + " Continue now, from the next action in your stepseal packet. " + ifNoPacket
	case spec.Message != "":
		return api.PromptPrefix + " The user's request:\n\n" + spec.Message
	}
	return ""
}

// outerTerminalVariables describe the user's real terminal. They are removed,
// because they are not true of the pane that the harness runs in.
var outerTerminalVariables = []string{"TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "TERMCAP", "TERMINFO"}

// environment returns the user's environment with the session's own variables added.
func (spec *Spec) environment(bin, packetPath string) []string {
	environ := spec.Harness.Environment(spec.Call.Env)
	added := []string{
		"TERM=xterm-256color",
		"PWD=" + spec.Dir,
		"PATH=" + strings.TrimSuffix(bin+":"+env.Get(environ, "PATH"), ":"),
		api.EnvSocket + "=" + spec.Socket,
		api.EnvSession + "=" + spec.ID,
		api.EnvPacket + "=" + packetPath,
	}
	if info := spec.Harness.Info(); !info.IsPerson {
		added = append(added, api.EnvAgent+"="+info.Name)
	}
	inherited := slices.DeleteFunc(env.Clean(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(outerTerminalVariables, name) || env.Get(added, name) != ""
	})
	return append(inherited, added...)
}

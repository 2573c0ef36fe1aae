package session

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/doctor"
)

func TestMain(m *testing.M) { controltest.Main(m) }

// scriptSpec returns a spec whose harness is a shell script.
func scriptSpec(repo *controltest.Repo, script string) Spec {
	stateDir := repo.StateDir()
	return Spec{
		ID:              "p1",
		Harness:         catalog.Custom([]string{"/bin/sh", "-c", script}),
		Call:            *repo.Person,
		Dir:             repo.Worktree.Root,
		RunDir:          filepath.Join(statedir.RunDirs(stateDir), "p1"),
		Self:            "/bin/false",
		CrashRecordPath: statedir.CrashRecord(stateDir, repo.Worktree.ID),
		History:         doctor.OpenHistory(stateDir),
		OnChange:        func() {},
		OnLimit:         func(*Session) {},
	}
}

func start(t *testing.T, repo *controltest.Repo, spec Spec) *Session {
	t.Helper()
	s, err := Prepare(t.Context(), repo.Controller, spec)
	controltest.Must(t, err)
	controltest.Must(t, s.Spawn())
	s.Run(t.Context())
	t.Cleanup(func() {
		s.Stop()
		s.Terminal.Close()
	})
	return s
}

func awaitScreen(t *testing.T, s *Session, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(s.Terminal.Text(), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the screen lacks %q:\n%s", text, s.Terminal.Text())
		}
	}
}

func sendHook(t *testing.T, s *Session, payload string) {
	t.Helper()
	_, _, err := s.HandleHook(t.Context(), []byte(payload))
	controltest.Must(t, err)
}

func latestCheckpoint(t *testing.T, repo *controltest.Repo) contract.Checkpoint {
	t.Helper()
	checkpoints, err := task.Checkpoints(repo.Controller, repo.Person)
	controltest.Must(t, err)
	return checkpoints[len(checkpoints)-1]
}

func TestAnExitSavesTheWorkAndCleansUp(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	spec := scriptSpec(repo, `cp "$STEPSEAL_PACKET" copy.md; exit 3`)
	s := start(t, repo, spec)
	<-s.exitSaved

	if v := s.View(); v.State != api.Exited || v.Notice.Text != "sh exited with code 3." {
		t.Errorf("the state is %s, and the notice is %+v", v.State, v.Notice)
	}
	if saved := repo.Sh("git show " + latestCheckpoint(t, repo).Commit + ":copy.md"); !strings.Contains(saved, "Say hello") {
		t.Errorf("the harness saved this packet: %s", saved)
	}
	for _, path := range []string{spec.RunDir, spec.CrashRecordPath} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was left behind", path)
		}
	}
}

func TestTextIsTypedOnlyWhileTheHarnessIsIdle(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	s := start(t, repo, scriptSpec(repo, `read line; echo "got $line."; read line`))
	for _, event := range []string{"PreToolUse", "PermissionRequest"} {
		sendHook(t, s, `{"hook_event_name": "`+event+`"}`)
		if err := s.Send(t.Context(), "too early"); !fault.Is(err, fault.Conflict) {
			t.Errorf("sending after %s gave %v", event, err)
		}
	}

	sendHook(t, s, `{"hook_event_name": "Stop"}`)
	controltest.Must(t, s.Send(t.Context(), "hello"))
	awaitScreen(t, s, "got hello.")
}

func TestAUsageLimitIsReportedAfterTheWorkIsSaved(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	spec := scriptSpec(repo, "read line")
	var savedAs string
	spec.OnLimit = func(*Session) { savedAs = latestCheckpoint(t, repo).Message }
	s := start(t, repo, spec)

	sendHook(t, s, `{"hook_event_name": "UserPromptSubmit", "prompt": "Go on"}`)
	sendHook(t, s, `{"hook_event_name": "StopFailure", "error": "rate_limit"}`)
	if state := s.View().State; state != api.Limited || savedAs != "sh hit its usage limit" {
		t.Errorf("the state is %s, and the checkpoint at the limit was %q", state, savedAs)
	}
}

func TestACrashRecordBringsBackTheScreenWithoutSecrets(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	const secret = "s3cr3t-0123456789abcdef"
	repo.Person.Env = append(repo.Person.Env, "API_TOKEN="+secret)
	spec := scriptSpec(repo, `echo "using $API_TOKEN today"; read line`)
	s := start(t, repo, spec)
	awaitScreen(t, s, "today")
	s.Stop()

	record, ok := ReadCrashRecord(spec.CrashRecordPath)
	if !ok {
		t.Fatal("there is no crash record")
	}
	crashed, err := LoadCrashed(t.Context(), repo.Controller, spec, record)
	controltest.Must(t, err)
	defer crashed.Terminal.Close()
	if screen := crashed.Terminal.Text(); !strings.Contains(screen, "today") || strings.Contains(screen, secret) {
		t.Errorf("the screen is %q", screen)
	}
	if v := crashed.View(); !v.Lost || v.Notice.Kind != api.NoticeLost {
		t.Errorf("the session is %+v", v)
	}
}

func TestOnlyASealOfTheSessionsOwnWorkIsRecorded(t *testing.T) {
	repo := controltest.WithSteps(t, "true")
	here := control.Source{Worktree: repo.Worktree.ID}
	isRecordedAfter := func(events ...control.Event) bool {
		s := start(t, repo, scriptSpec(repo, "read line"))
		for _, event := range events {
			s.OnEvent(event)
		}
		s.Stop()
		proofs, err := os.ReadFile(statedir.Proofs(repo.StateDir()))
		controltest.Must(t, err)
		return strings.Contains(string(proofs), string(doctor.Sealed))
	}

	elsewhere := control.StepSealed{Source: control.Source{Worktree: "elsewhere"}}
	byARound := control.StepSealed{Source: here, By: contract.Actor{Role: contract.Controller}}
	if isRecordedAfter(elsewhere, byARound, control.TaskChanged{Source: here}) {
		t.Error("the session recorded a seal that was not its own")
	}
	own := control.StepSealed{Source: here, By: repo.Agent.Actor}
	if !isRecordedAfter(own, own, own) {
		t.Error("the session did not record its seal")
	}
}

func TestTheHarnessGetsTheUsersEnvironmentAdjustedForThePane(t *testing.T) {
	spec := Spec{ID: "p1", Harness: catalog.Custom([]string{"agent"})}
	spec.Call.Env = []string{"PATH=/usr/bin", "TERM=screen", "TMUX=outer", "GIT_DIR=other", "EDITOR=vi"}
	environ := spec.environment("/run/bin", "/packet.md")
	for name, want := range map[string]string{
		"PATH": "/run/bin:/usr/bin", "TERM": "xterm-256color", "TMUX": "", "GIT_DIR": "", "EDITOR": "vi",
		api.EnvSession: "p1", api.EnvPacket: "/packet.md", api.EnvAgent: "agent",
	} {
		if got := env.Get(environ, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

package session

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/terminal"
)

// crashRecordRows is how many rows of scrollback a crash record keeps.
const crashRecordRows = 2000

// CrashRecord describes a running session on disk. If the host is killed or the
// machine restarts, the next host uses it to show the session and offer to resume it.
type CrashRecord struct {
	Harness string                `json:"harness"`
	Model   string                `json:"model,omitempty"`
	Options TypedOptions          `json:"options,omitempty"`
	Native  control.NativeSession `json:"native"`
	Started time.Time             `json:"started"`
	Screen  string                `json:"screen"` // the scrollback as plain text, with secrets redacted
}

func saveCrashRecord(s *Session) error {
	call := s.Relay.Call()
	current, _ := s.ctl.ActiveTask(call)
	scrollback := strings.Join(s.Terminal.Scrollback(crashRecordRows), "\n")
	screen := strings.TrimRight(redact.Plain(scrollback), "\n")
	call.Env = slices.Concat(call.Env, s.spec.Harness.SetEnv)
	cleaner := call.Cleaner(&current)
	data, err := json.Marshal(CrashRecord{
		Harness: s.Info().Name,
		Model:   s.spec.Model,
		Options: s.spec.Options.withoutSecrets(cleaner),
		Native:  s.Relay.Conversation(),
		Started: s.started,
		Screen:  cleaner.Clean(screen),
	})
	if err != nil {
		return err
	}

	s.savingRecord.Lock()
	defer s.savingRecord.Unlock()
	dir := filepath.Dir(s.Spec().CrashRecordPath)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(s.Spec().CrashRecordPath, data, 0o600, renameio.WithTempDir(dir))
}

// RemoveCrashRecord deletes the session's crash record, so that no later host shows the session.
func (s *Session) RemoveCrashRecord() {
	if err := os.Remove(s.Spec().CrashRecordPath); !errors.Is(err, fs.ErrNotExist) {
		s.logError("remove the crash record", err)
	}
}

// ReadCrashRecord returns the record that an earlier host left. It reports false
// if there is none or if it is damaged.
func ReadCrashRecord(path string) (record CrashRecord, ok bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return CrashRecord{}, false
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return CrashRecord{}, false
	}
	return record, true
}

// LoadCrashed returns an ended session that shows the screen in a crash record.
// It saves the work that the crashed session could not, and starts no agent.
func LoadCrashed(ctx context.Context, ctl *control.Controller, spec Spec, record CrashRecord) (*Session, error) {
	s := newSession(ctl, spec)
	s.isCrashed = true
	s.started = record.Started
	s.Relay.RestoreConversation(record.Native)
	s.logError("save the work", s.Relay.SaveWork(ctx, s.Info().Title+" was lost"))

	// Printing the text in a terminal lets viewers scroll and search it like any other session.
	if err := os.MkdirAll(spec.RunDir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(spec.RunDir)
	screenFile := filepath.Join(spec.RunDir, "screen")
	if err := os.WriteFile(screenFile, []byte(redact.Plain(record.Screen)+"\n"), 0o600); err != nil {
		return nil, err
	}
	term, err := terminal.Start(terminal.Options{Argv: []string{"/bin/sh", "-c", `command -p cat "$0"`, screenFile}, Dir: "/"})
	if err != nil {
		return nil, err
	}
	<-term.Done()

	s.Terminal = term
	close(s.exitSaved)
	return s, nil
}

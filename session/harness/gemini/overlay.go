package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/internal/jsonc"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

const (
	homeVariable  = "GEMINI_CLI_HOME"
	trustVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
	configFolder  = ".gemini"
	settingsName  = "settings.json"
)

// credentialFiles are the files that signing out deletes.
var credentialFiles = []string{"oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "a2a-oauth-tokens.json"}

// overlay is the record of a launch's home folder. It is saved in the launch's directory,
// so that even a later host can copy the session's changes back to the user.
type overlay struct {
	UserHome string   `json:"user_home"`
	Self     string   `json:"self"`
	Settings string   `json:"settings"`  // the copy of the settings, as it was at launch
	SignedIn []string `json:"signed_in"` // the credential files that existed at launch
}

func userHome(environ []string, dir string) string { return home.Dir(environ, dir, homeVariable, "") }

func settingsFile(root string) string        { return filepath.Join(root, configFolder, settingsName) }
func overlayHome(runDir string) string       { return filepath.Join(runDir, "gemini-home") }
func overlayRecordFile(runDir string) string { return filepath.Join(runDir, "gemini-home.json") }

// makeOverlay creates the home folder of a launch, and returns the variables that make Gemini CLI use it.
func makeOverlay(spec harness.Spec) (environ []string, err error) {
	if env.Get(spec.Env, homeVariable) == "" && env.Get(spec.Env, "HOME") == "" {
		return nil, fault.New(fault.Usage, "Gemini CLI has no home folder").Try("set HOME")
	}
	o := overlay{UserHome: userHome(spec.Env, spec.Dir), Self: spec.Self}
	userSettings, _, err := userfile.Read(settingsFile(o.UserHome))
	if err == nil {
		o.Settings, err = extendSettings(userSettings, spec)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "read %s: %v", settingsFile(o.UserHome), err).Try("correct the file")
	}

	root := overlayHome(spec.RunDir)
	if err := linkHome(o.UserHome, root); err != nil {
		return nil, err
	}
	if err := os.WriteFile(settingsFile(root), []byte(o.Settings), 0o600); err != nil {
		return nil, err
	}

	// The record is written last, because Finish takes it to mean that the overlay is complete.
	for _, name := range credentialFiles {
		if !isMissing(filepath.Join(root, configFolder, name)) {
			o.SignedIn = append(o.SignedIn, name)
		}
	}
	record, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(overlayRecordFile(spec.RunDir), record, 0o600); err != nil {
		return nil, err
	}

	trustFile := cmp.Or(env.Get(spec.Env, trustVariable), filepath.Join(o.UserHome, configFolder, "trustedFolders.json"))
	return []string{homeVariable + "=" + root, trustVariable + "=" + trustFile}, nil
}

// linkHome fills root with links to everything in the user's home, except for the settings file.
// It links the whole home, because Gemini CLI resolves a "~" in any setting against root.
func linkHome(userHome, root string) error {
	userConfig := filepath.Join(userHome, configFolder)
	// Gemini CLI creates these folders whenever it starts. They must exist before they
	// can be linked, so that transcripts are written straight to the user's home.
	for _, name := range []string{"tmp", "history"} {
		if err := os.MkdirAll(filepath.Join(userConfig, name), 0o755); err != nil {
			return err
		}
	}
	if err := linkEntries(userHome, root, configFolder); err != nil {
		return err
	}
	return linkEntries(userConfig, filepath.Join(root, configFolder), settingsName)
}

// linkEntries creates linkDir, with a link to each entry of targetDir but the one named except.
func linkEntries(targetDir, linkDir, except string) error {
	entries, err := os.ReadDir(targetDir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(linkDir, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == except {
			continue
		}
		if err := os.Symlink(filepath.Join(targetDir, name), filepath.Join(linkDir, name)); err != nil {
			return err
		}
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Finish copies back to the user's home the changes that Gemini CLI made in the overlay
// itself, and not through a link: settings, a sign-out, and new files such as a first sign-in.
func (adapter) Finish(spec harness.Spec) error {
	recordFile := overlayRecordFile(spec.RunDir)
	record, exists, err := userfile.Read(recordFile)
	if err != nil {
		return err
	}
	if !exists {
		return nil // This is another harness's launch, or it is already finished.
	}
	var o overlay
	if err := json.Unmarshal([]byte(record), &o); err != nil {
		return fmt.Errorf("read %s: %w", recordFile, err)
	}

	// The overlay is about to be deleted, so each step runs even if an earlier one failed.
	root := overlayHome(spec.RunDir)
	var signOutErr error
	if !isMissing(settingsFile(root)) { // If the overlay itself is gone, its missing links are not a sign-out.
		signOutErr = o.applySignOut(root)
	}
	settingsErr := o.saveSettings(root)
	moveErr := moveNewFiles(root, o.UserHome, settingsFile(root))
	// Finish must not run twice, because it would take a credential file that was moved for a sign-out.
	removeErr := os.Remove(recordFile)
	return errors.Join(signOutErr, settingsErr, moveErr, removeErr)
}

// applySignOut deletes each of the user's credential files whose link Gemini CLI deleted.
func (o overlay) applySignOut(root string) error {
	var errs []error
	for _, name := range o.SignedIn {
		userFile := filepath.Join(o.UserHome, configFolder, name)
		if isMissing(filepath.Join(root, configFolder, name)) && !isMissing(userFile) {
			errs = append(errs, os.Remove(userFile))
		}
	}
	return errors.Join(errs...)
}

// saveSettings merges the session's changes to the settings into the user's file.
// If it cannot, it saves the session's whole copy beside that file.
func (o overlay) saveSettings(root string) error {
	settings, _, err := userfile.Read(settingsFile(root))
	if err != nil {
		return err
	}
	// An interrupted write can leave the copy empty. Merging that would delete all of the user's settings.
	if settings == o.Settings || strings.TrimSpace(settings) == "" {
		return nil
	}
	mergeErr := o.mergeSettings(settings)
	if mergeErr == nil {
		return nil
	}
	backup := settingsFile(o.UserHome) + ".stepseal"
	return errors.Join(
		fmt.Errorf("the session's settings are in %s, as they could not be merged: %w", backup, mergeErr),
		userfile.Write(backup, settings))
}

func (o overlay) mergeSettings(settingsAtExit string) error {
	path := settingsFile(o.UserHome)
	userText, _, readErr := userfile.Read(path)
	atLaunch, launchErr := jsonc.Parse(o.Settings)
	atExit, exitErr := jsonc.Parse(settingsAtExit)
	user, userErr := jsonc.Parse(userText)
	if err := errors.Join(readErr, launchErr, exitErr, userErr); err != nil {
		return err
	}

	before := user.String()
	merger := settingsMerger{atLaunch: atLaunch, atExit: atExit, user: user, ourHooks: launchHookGroup(o.Self)}
	if err := merger.merge(); err != nil {
		return err
	}
	if user.String() == before {
		return nil
	}
	return userfile.Write(path, user.String())
}

// moveNewFiles moves each regular file under from to the same place under to, apart from
// the file at the path except. If the file exists in both places, the newer one is kept.
func moveNewFiles(from, to, except string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	// Gemini CLI's locks are folders, and a leftover lock would stall its next start.
	if from == except || filepath.Ext(from) == ".lock" {
		return nil
	}
	if info.Mode().IsRegular() {
		return moveIfNewer(from, to, info)
	}
	if !info.IsDir() {
		return nil // Links already lead to the user's files.
	}

	if err := os.MkdirAll(to, info.Mode().Perm()); err != nil {
		return err
	}
	// One file that cannot be moved does not stop the others from being saved.
	entries, err := os.ReadDir(from)
	errs := []error{err}
	for _, entry := range entries {
		errs = append(errs, moveNewFiles(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), except))
	}
	return errors.Join(errs...)
}

func moveIfNewer(from, to string, fromInfo fs.FileInfo) error {
	if existing, err := os.Stat(to); err == nil && existing.ModTime().After(fromInfo.ModTime()) {
		return nil
	}
	if os.Rename(from, userfile.ResolveLinks(to)) == nil {
		return nil
	}
	// The rename fails if the two paths are on different file systems.
	text, _, err := userfile.Read(from)
	if err != nil {
		return err
	}
	if err := userfile.Write(to, text); err != nil {
		return err
	}
	return os.Chmod(to, fromInfo.Mode().Perm())
}

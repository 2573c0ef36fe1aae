package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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
	folder        = ".gemini"
	settingsName  = "settings.json"
)

// credentials are the files that signing out deletes.
var credentials = []string{"oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "a2a-oauth-tokens.json"}

// overlay records a launch's home, so that it can be taken down from its
// folder alone, even by a later host.
type overlay struct {
	UserHome string   `json:"user_home"`
	Self     string   `json:"self"`
	Settings string   `json:"settings"`  // the copy, as it was launched
	SignedIn []string `json:"signed_in"` // the credentials that were linked
}

func userHome(env []string, dir string) string { return home.Dir(env, dir, homeVariable, "") }

func settingsFile(root string) string  { return filepath.Join(root, folder, settingsName) }
func overlayHome(runDir string) string { return filepath.Join(runDir, "gemini-home") }
func overlayFile(runDir string) string { return filepath.Join(runDir, "gemini-home.json") }

// makeOverlay makes the home of a launch, and returns the variables that select it.
func makeOverlay(spec harness.Spec) (environ []string, err error) {
	o := overlay{UserHome: userHome(spec.Env, spec.Dir), Self: spec.Self}
	root := overlayHome(spec.RunDir)
	if env.Get(spec.Env, homeVariable) == "" && env.Get(spec.Env, "HOME") == "" {
		return nil, fault.New(fault.Usage, "Gemini CLI has no home folder").Try("set HOME")
	}
	settings, _, err := userfile.Read(settingsFile(o.UserHome))
	if err == nil {
		o.Settings, err = extend(settings, spec)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "read %s: %v", settingsFile(o.UserHome), err).Try("correct the file")
	}
	theirs := filepath.Join(o.UserHome, folder)
	ours := filepath.Join(root, folder)
	// Gemini CLI makes these at every start, and transcripts must go straight there.
	err = errors.Join(os.MkdirAll(filepath.Join(theirs, "tmp"), 0o755), os.MkdirAll(filepath.Join(theirs, "history"), 0o755))
	// It takes "~" in any setting to mean its home, so all of that is linked.
	if err = errors.Join(err, link(o.UserHome, root, folder), link(theirs, ours, settingsName)); err != nil {
		return nil, err
	}
	o.SignedIn = slices.DeleteFunc(slices.Clone(credentials), func(name string) bool { return missing(filepath.Join(ours, name)) })
	record, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	return []string{
		homeVariable + "=" + root,
		trustVariable + "=" + cmp.Or(env.Get(spec.Env, trustVariable), filepath.Join(theirs, "trustedFolders.json")),
	}, errors.Join(os.WriteFile(settingsFile(root), []byte(o.Settings), 0o600), os.WriteFile(overlayFile(spec.RunDir), record, 0o600))
}

// link fills a new folder with links to all but one of the entries of another.
func link(from, to, except string) error {
	entries, err := os.ReadDir(from)
	err = errors.Join(err, os.MkdirAll(to, 0o700))
	for _, entry := range entries {
		if name := entry.Name(); name != except && err == nil {
			err = os.Symlink(filepath.Join(from, name), filepath.Join(to, name))
		}
	}
	return err
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Finish gives the user what Gemini CLI saved in the overlay and not through a
// link: settings, new files such as a first sign-in, and a sign-out.
func (adapter) Finish(spec harness.Spec) error {
	record, exists, err := userfile.Read(overlayFile(spec.RunDir))
	if !exists {
		return err
	}
	var o overlay
	if err := json.Unmarshal([]byte(record), &o); err != nil {
		return fmt.Errorf("read %s: %w", overlayFile(spec.RunDir), err)
	}
	root := overlayHome(spec.RunDir)
	settings, copied, err := userfile.Read(settingsFile(root))
	if copied {
		for _, name := range o.SignedIn {
			if theirs := filepath.Join(o.UserHome, folder, name); missing(filepath.Join(root, folder, name)) && !missing(theirs) {
				err = errors.Join(err, os.Remove(theirs))
			}
		}
		err = errors.Join(err, o.saveSettings(settings))
	}
	return errors.Join(err, carry(root, o.UserHome, settingsFile(root)), os.Remove(overlayFile(spec.RunDir)))
}

func (o overlay) saveSettings(settings string) error {
	if settings == o.Settings {
		return nil
	}
	path := settingsFile(o.UserHome)
	text, _, err := userfile.Read(path)
	was, wasErr := jsonc.Parse(o.Settings)
	now, nowErr := jsonc.Parse(settings)
	user, userErr := jsonc.Parse(text)
	if err = errors.Join(err, wasErr, nowErr, userErr); err == nil {
		before := user.String()
		if err = (merger{was, now, user, launchGroup(o.Self)}).merge(); err == nil && user.String() != before {
			err = userfile.Write(path, user.String())
		}
	}
	if err != nil {
		aside := path + ".stepseal"
		return errors.Join(fmt.Errorf("the session's settings are in %s, as they could not be merged: %w", aside, err), userfile.Write(aside, settings))
	}
	return nil
}

// carry moves all that is not a link from the overlay to the user's home. Of
// two versions of a file, the later one wins.
func carry(from, to, except string) error {
	info, err := os.Lstat(from)
	if err != nil || from == except || !info.IsDir() && !info.Mode().IsRegular() {
		return err
	}
	// A lock is a folder, and one that is left behind would stall the next start.
	if filepath.Ext(from) == ".lock" {
		return nil
	}
	if info.IsDir() {
		entries, err := os.ReadDir(from)
		err = errors.Join(err, os.MkdirAll(to, info.Mode().Perm()))
		for _, entry := range entries {
			err = errors.Join(err, carry(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), except))
		}
		return err
	}
	if theirs, err := os.Stat(to); err == nil && theirs.ModTime().After(info.ModTime()) {
		return nil
	}
	if os.Rename(from, userfile.Target(to)) == nil {
		return nil
	}
	text, _, err := userfile.Read(from) // They are on different file systems.
	if err != nil {
		return err
	}
	return cmp.Or(userfile.Write(to, text), os.Chmod(to, info.Mode().Perm()))
}

// Package config reads stepseal's settings: the built-in defaults, then the
// user's file, then the repository's once a person has trusted it.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/assets"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/textfile"
	"github.com/stepseal/stepseal/session/harness/profile"
)

// Config is the settings in force.
type Config struct {
	Leader       string             `toml:"leader"`
	Notify       []string           `toml:"notify"`
	Watchdog     Watchdog           `toml:"watchdog"`
	TrackHandoff bool               `toml:"track_handoff"`
	WatchFiles   bool               `toml:"watch_files"`
	TestsChanged string             `toml:"tests_changed"`
	Record       bool               `toml:"record"`
	Guard        Guard              `toml:"guard"`
	Harness      map[string]Harness `toml:"harness"`
	Run          Run                `toml:"run"`
	Worktree     Worktree           `toml:"worktree"`
	Price        route.Prices       `toml:"price"`

	// Profiles describe the harnesses that the user has added.
	Profiles []*profile.Profile `toml:"-"`
	// Unknown names the keys that were ignored, each with its file and line.
	Unknown []string `toml:"-"`
	// Untrusted says that the repository has a file that was ignored, because no person has trusted it.
	Untrusted bool `toml:"-"`
}

// The values of tests_changed.
const (
	WaitForChangedTests = "wait"
	NoteChangedTests    = "note"
)

// Watchdog says what to do about a full context or a usage limit.
type Watchdog struct {
	CompactAt       int      `toml:"compact_at"`
	CompactAtTokens int      `toml:"compact_at_tokens"`
	OnLimit         string   `toml:"on_limit"`
	Failover        []string `toml:"failover"`
}

// The values of on_limit.
const (
	StopOnLimit   = "stop"
	WaitOnLimit   = "wait"
	SwitchOnLimit = "switch"
)

// OnLimits lists the values of on_limit.
var OnLimits = []string{StopOnLimit, WaitOnLimit, SwitchOnLimit}

// Guard lists the commands that an agent may run only after a person approves them.
type Guard struct {
	Destructive []string `toml:"destructive"`
}

// Harness adjusts a built-in harness, or defines another.
type Harness struct {
	Command       []string `toml:"command"`
	Models        []string `toml:"models"`
	ContextWindow int      `toml:"context_window"`
	Headless      []string `toml:"headless"`
	Env           []string `toml:"env"` // the variables that the harness keeps in a round
	// Extends names the harness of which this one is a second login.
	Extends string            `toml:"extends"`
	SetEnv  map[string]string `toml:"set_env"` // variables for this harness alone
}

// Load reads the settings of the user who has this environment. Outside a
// repository, repo is the zero value. If a file is bad, Load returns an error
// together with the settings from before that file.
func Load(environ []string, repo Repository) (Config, error) {
	var c Config
	if err := c.applyFile("the built-in configuration", []byte(assets.Config)); err != nil {
		return c, err
	}

	if dir := env.XDGDir(environ, "XDG_CONFIG_HOME", ".config"); dir != "" {
		path := filepath.Join(dir, "stepseal", "config.toml")
		content, err := readIfExists(path)
		if err != nil {
			return c, err
		}
		if err := c.applyFile(path, content); err != nil {
			return c, err
		}
		if err := c.readProfiles(filepath.Join(dir, "stepseal", "harnesses")); err != nil {
			return c, err
		}
	}

	if repo.Root == "" {
		return c, nil
	}
	if err := c.readProfiles(statedir.Profiles(repo.StateDir)); err != nil {
		return c, err
	}
	content, err := readIfExists(repo.Path())
	if err != nil {
		return c, err
	}
	if len(content) == 0 {
		return c, nil
	}
	if !repo.isTrusted(content) {
		c.Untrusted = true
		return c, nil
	}
	err = c.applyFile(repo.Path(), content)
	return c, err
}

// maxFileSize is far more than any configuration needs.
const maxFileSize = 1 << 20

// readIfExists returns a file's content, or nil if the file does not exist.
func readIfExists(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fault.New(fault.Usage, "%s is not a text file of under 1 MiB", path).Try("remove it")
	}
	return os.ReadFile(path)
}

// applyFile overrides the settings that a file mentions. An invalid file overrides none.
func (c *Config) applyFile(path string, content []byte) error {
	text, err := textfile.Decode(path, content)
	if err != nil {
		return err
	}

	// The file is first decoded by itself, to validate it. The starting values
	// are valid, so any invalid value afterwards comes from the file.
	fileOnly := Config{TestsChanged: WaitForChangedTests, Watchdog: Watchdog{OnLimit: StopOnLimit}, Run: Run{Rounds: 1, Attempts: 1, TurnTimeout: 1}}
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&fileOnly)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, keyErr := range unknown.Errors {
			line, _ := keyErr.Position()
			key := strings.Join(keyErr.Key(), ".")
			c.Unknown = append(c.Unknown, fmt.Sprintf("%s:%d: unknown key %q is ignored", path, line, key))
		}
	} else if err != nil {
		line, problem := textfile.TOMLProblem(text, err)
		return fault.New(fault.Usage, "%s:%d: %s", path, line, problem).Try("correct that line")
	}
	if key, want := fileOnly.findOutOfRange(); key != "" {
		return fault.New(fault.Usage, "%s:%d: %s must be %s", path, lineOfKey(text, key), key, want).Try("correct that line")
	}

	if err := toml.Unmarshal([]byte(text), c); err != nil {
		return err
	}
	c.Watchdog.OnLimit = strings.ToLower(c.Watchdog.OnLimit)
	return c.inheritFromWorktree(text)
}

// findOutOfRange returns a key whose value has the right type but is out of
// range, and a description of the valid values. The key is "" if there is none.
func (c *Config) findOutOfRange() (key, want string) {
	switch {
	case c.Watchdog.CompactAt < 0 || c.Watchdog.CompactAt > 100:
		return "compact_at", "a percentage from 0 to 100"
	case c.TestsChanged != WaitForChangedTests && c.TestsChanged != NoteChangedTests:
		return "tests_changed", `"wait" or "note"`
	case c.Watchdog.CompactAtTokens < 0:
		return "compact_at_tokens", "0 or more"
	case !slices.Contains(OnLimits, strings.ToLower(c.Watchdog.OnLimit)):
		return "on_limit", `"stop", "wait" or "switch"`
	}
	for _, h := range c.Harness {
		if h.ContextWindow < 0 {
			return "context_window", "a number of tokens"
		}
		for name := range h.SetEnv {
			if name == "" || strings.ContainsAny(name, "= ") {
				return "set_env", `a table of variables, like { NAME = "value" }`
			}
		}
	}

	switch {
	case c.Run.Rounds < 1:
		return "rounds", "1 or more"
	case c.Run.Attempts < 1:
		return "attempts", "1 or more"
	case c.Run.TurnTimeout <= 0:
		return "turn_timeout", `a duration, like "30m"`
	}
	for _, price := range c.Price {
		if !price.Valid() {
			return "input", "0 or more, as must cached and output"
		}
	}
	return "", ""
}

// lineOfKey returns the number of the first line that sets a key, or 1 if it finds none.
func lineOfKey(text, key string) int {
	setsKey := regexp.MustCompile(`(?i)^[^#]*\b` + key + `"?\s*=`)
	index := slices.IndexFunc(strings.Split(text, "\n"), setsKey.MatchString)
	return max(index, 0) + 1
}

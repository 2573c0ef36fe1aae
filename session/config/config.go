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
	"github.com/stepseal/stepseal/handoff/textfile"
)

// Config is the settings in force.
type Config struct {
	Leader       string             `toml:"leader"`
	Notify       []string           `toml:"notify"`
	Watchdog     Watchdog           `toml:"watchdog"`
	TrackHandoff bool               `toml:"track_handoff"`
	Guard        Guard              `toml:"guard"`
	Harness      map[string]Harness `toml:"harness"`
	Run          Run                `toml:"run"`
	Price        route.Prices       `toml:"price"`

	// Unknown names the keys that were ignored, each with its file and line.
	Unknown []string `toml:"-"`
	// Untrusted says that the repository has a file which is not in force.
	Untrusted bool `toml:"-"`
}

// Watchdog is what to do about a full context or a usage limit.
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

// Guard is what the pre-tool hook holds back.
type Guard struct {
	Destructive []string `toml:"destructive"`
}

// Harness adjusts a built-in harness, or defines another.
type Harness struct {
	Command       []string `toml:"command"`
	Models        []string `toml:"models"`
	ContextWindow int      `toml:"context_window"`
	Headless      []string `toml:"headless"`
	Env           []string `toml:"env"` // variables that it keeps in a round
}

// Load reads the settings of a user with this environment. repo is the zero
// value outside a repository. With an error it still returns the defaults and
// whatever came before the bad file.
func Load(environ []string, repo Repository) (Config, error) {
	var c Config
	if err := c.overlay("the built-in configuration", []byte(assets.Config)); err != nil {
		return c, err
	}
	if dir := env.XDGDir(environ, "XDG_CONFIG_HOME", ".config"); dir != "" {
		path := filepath.Join(dir, "stepseal", "config.toml")
		content, err := read(path)
		if err = errors.Join(err, c.overlay(path, content)); err != nil {
			return c, err
		}
	}
	if repo.Root == "" {
		return c, nil
	}
	content, err := read(repo.Path())
	if err != nil || len(content) == 0 {
		return c, err
	}
	c.Untrusted = !repo.trusts(content)
	if c.Untrusted {
		return c, nil
	}
	err = c.overlay(repo.Path(), content)
	return c, err
}

// maxFile is far more than any configuration needs.
const maxFile = 1 << 20

// read returns nothing for a file that does not exist.
func read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile):
		return nil, fault.New(fault.Usage, "%s is not a text file of under 1 MiB", path).Try("remove it")
	}
	return os.ReadFile(path)
}

// overlay sets what content mentions, or nothing if it is not valid.
func (c *Config) overlay(path string, content []byte) error {
	text, err := textfile.Decode(path, content)
	if err != nil {
		return err
	}
	// What the file leaves out is in range, so that a zero is the file's own.
	alone := Config{Watchdog: Watchdog{OnLimit: StopOnLimit}, Run: Run{Rounds: 1, Attempts: 1, TurnTimeout: 1}}
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&alone)
	if missing, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range missing.Errors {
			line, _ := e.Position()
			c.Unknown = append(c.Unknown, fmt.Sprintf("%s:%d: unknown key %q is ignored", path, line, strings.Join(e.Key(), ".")))
		}
	} else if err != nil {
		line, what := textfile.TOMLProblem(text, err)
		return fault.New(fault.Usage, "%s:%d: %s", path, line, what).Try("correct that line")
	}
	if key, want := alone.outOfRange(); key != "" {
		return fault.New(fault.Usage, "%s:%d: %s must be %s", path, lineOf(text, key), key, want).Try("correct that line")
	}
	err = toml.Unmarshal([]byte(text), c)
	c.Watchdog.OnLimit = strings.ToLower(c.Watchdog.OnLimit)
	return err
}

// outOfRange returns a key whose value has the right type but cannot be meant.
func (c *Config) outOfRange() (key, want string) {
	switch dog := c.Watchdog; {
	case dog.CompactAt < 0 || dog.CompactAt > 100:
		return "compact_at", "a percentage from 0 to 100"
	case dog.CompactAtTokens < 0:
		return "compact_at_tokens", "0 or more"
	case !slices.Contains(OnLimits, strings.ToLower(dog.OnLimit)):
		return "on_limit", `"stop", "wait" or "switch"`
	}
	for _, h := range c.Harness {
		if h.ContextWindow < 0 {
			return "context_window", "a number of tokens"
		}
	}
	return c.runOutOfRange()
}

// lineOf finds the line that sets a key.
func lineOf(text, key string) int {
	sets := regexp.MustCompile(`(?i)^[^#]*\b` + key + `"?\s*=`)
	return 1 + max(0, slices.IndexFunc(strings.Split(text, "\n"), sets.MatchString))
}

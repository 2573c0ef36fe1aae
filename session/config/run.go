package config

import (
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/copies"
)

// Run sets the limits of unattended rounds, and how their copies of the worktree are set up.
type Run struct {
	Rounds      int               `toml:"rounds"`
	Attempts    int               `toml:"attempts"`
	TurnTimeout contract.Duration `toml:"turn_timeout"`
	Probe       bool              `toml:"probe"`
	Rehearse    bool              `toml:"rehearse"`

	Setup      string   `toml:"setup"`
	LocalFiles []string `toml:"bring"`
	Link       []string `toml:"link"`
	Env        []string `toml:"env"`
	Writable   []string `toml:"writable"`

	// These say whether a file has set bring or setup, which otherwise follow [Worktree].
	HasOwnBring bool `toml:"-"`
	HasOwnSetup bool `toml:"-"`
}

// CopySettings returns what every copy gets. self is the path of the stepseal binary.
func (r Run) CopySettings(self string) copies.Settings {
	return copies.Settings{Self: self, Bring: r.LocalFiles, Link: r.Link, Setup: r.Setup}
}

// Worktree says what a new checkout of the project needs. It is the default for copies.
type Worktree struct {
	Copy  []string `toml:"copy"`
	Setup string   `toml:"setup"`
}

// runOverrides holds the keys of [Run] that default to those of [Worktree]. Each is nil
// until a file sets it, so that an empty value overrides the default too.
type runOverrides struct {
	Run struct {
		Bring *[]string `toml:"bring"`
		Setup *string   `toml:"setup"`
	} `toml:"run"`
}

// inheritFromWorktree gives the keys of [Run] that no file has set their defaults. text is the latest file.
func (c *Config) inheritFromWorktree(text string) error {
	var overrides runOverrides
	if err := toml.Unmarshal([]byte(text), &overrides); err != nil {
		return err
	}
	c.Run.HasOwnBring = c.Run.HasOwnBring || overrides.Run.Bring != nil
	c.Run.HasOwnSetup = c.Run.HasOwnSetup || overrides.Run.Setup != nil
	if !c.Run.HasOwnBring {
		c.Run.LocalFiles = slices.Clone(c.Worktree.Copy)
	}
	if !c.Run.HasOwnSetup {
		c.Run.Setup = c.Worktree.Setup
	}
	return nil
}

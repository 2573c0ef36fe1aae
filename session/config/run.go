package config

import "github.com/stepseal/stepseal/handoff/contract"

// Run sets the limits of unattended rounds, and how their copies of the worktree are set up.
type Run struct {
	Rounds      int               `toml:"rounds"`
	Attempts    int               `toml:"attempts"`
	TurnTimeout contract.Duration `toml:"turn_timeout"`
	Probe       bool              `toml:"probe"`

	Setup      string   `toml:"setup"`
	LocalFiles []string `toml:"bring"`
	Link       []string `toml:"link"`
	Env        []string `toml:"env"`
	Writable   []string `toml:"writable"`
}

package config

import "github.com/stepseal/stepseal/handoff/contract"

// Run is how unattended rounds are bounded, and what their copies are given.
type Run struct {
	Rounds      int               `toml:"rounds"`
	Attempts    int               `toml:"attempts"`
	TurnTimeout contract.Duration `toml:"turn_timeout"`
	Probe       bool              `toml:"probe"`

	Setup    string   `toml:"setup"`
	Bring    []string `toml:"bring"`
	Link     []string `toml:"link"`
	Env      []string `toml:"env"`
	Writable []string `toml:"writable"`
}

func (c *Config) runOutOfRange() (key, want string) {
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

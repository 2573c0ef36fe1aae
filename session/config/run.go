package config

import (
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/route"
	"github.com/stepseal/stepseal/handoff/textfile"
)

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

// PolicyPath is the repository's routing policy.
func (r Repository) PolicyPath() string { return filepath.Join(r.Root, ".stepseal", "policy.toml") }

// Policy reads the routing policy. It chooses who is sent the code and what is
// spent, so one that is not trusted is refused, not passed over.
func (r Repository) Policy() (route.Policy, error) {
	policy, content, err := r.readPolicy()
	if err == nil && content != nil && !r.trusts(content) {
		return route.Default(), fault.New(fault.Waiting, "%s is new or has changed, so it is not in force", r.PolicyPath()).
			Try("read it, then run `stepseal trust`")
	}
	return policy, err
}

func (r Repository) readPolicy() (route.Policy, []byte, error) {
	content, err := read(r.PolicyPath())
	if err != nil || content == nil {
		return route.Default(), nil, err
	}
	text, err := textfile.Decode(r.PolicyPath(), content)
	if err != nil {
		return route.Default(), nil, err
	}
	policy, err := route.Parse(r.PolicyPath(), []byte(text))
	return policy, content, err
}

// TrustPolicy puts the policy in force as it is now, and returns it. With no
// policy it returns nothing.
func (r Repository) TrustPolicy() (string, error) {
	_, content, err := r.readPolicy()
	if err != nil || content == nil {
		return "", err
	}
	return r.trust(r.PolicyPath(), content)
}

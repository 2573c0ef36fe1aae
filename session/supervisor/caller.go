package supervisor

import (
	"cmp"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// Caller is who makes a request, from where, and with what configuration.
type Caller struct {
	Call   *control.Call
	Dir    string // the caller's working directory
	Config config.Config
	// ConfigErr is the error from loading Config. It stops only the requests that start a harness.
	ConfigErr error
}

// ownerOf returns the person who started a session, for work that is done later on their behalf.
func ownerOf(s *session.Session) *Caller {
	spec := s.Spec()
	spec.Call.Harness = s.Info().Name
	return &Caller{Call: &spec.Call, Dir: spec.Dir, Config: spec.Config}
}

// Catalog returns the harnesses that the caller can choose from.
func (c *Caller) Catalog() catalog.Catalog { return catalog.New(c.Call.Env, c.Config) }

// findInstalled returns the harness with this name, or an error if it is not installed.
func (c *Caller) findInstalled(name string) (catalog.Harness, error) {
	entry, err := c.Catalog().Find(name)
	if err != nil {
		return catalog.Harness{}, err
	}
	return c.resolve(entry)
}

// resolve returns the harness with the absolute path of its program.
func (c *Caller) resolve(entry catalog.Harness) (catalog.Harness, error) {
	command, err := entry.Resolve(c.Call.Env, c.Dir)
	if err != nil {
		return catalog.Harness{}, err
	}
	entry.Command = command
	return entry, nil
}

func (c *Caller) isInstalled(entry catalog.Harness) bool {
	_, err := c.resolve(entry)
	return err == nil
}

// CheckStart returns an error unless the harness could be started, with the message as its first prompt.
func (c *Caller) CheckStart(p api.SwitchParams) error {
	entry, err := c.chooseHarness(p.StartParams)
	if err == nil && entry.Info().IsPerson && p.Message != "" {
		return fault.New(fault.Usage, "a prompt needs an agent, and only the shell was chosen or found").
			Try("name an agent's harness; `stepseal doctor` lists those that are installed")
	}
	return cmp.Or(err, contract.CheckLength(p.Message))
}

// chooseHarness returns the installed harness that a request asks for. If the
// request names none, it returns the first that is installed.
func (c *Caller) chooseHarness(p api.StartParams) (catalog.Harness, error) {
	switch {
	case len(p.Command) > 0:
		return c.resolve(catalog.Custom(p.Command))
	case p.Harness != "":
		return c.findInstalled(p.Harness)
	}
	// If none is installed, the error says how to install the first.
	all := c.Catalog()
	first := max(slices.IndexFunc(all, c.isInstalled), 0)
	return c.resolve(all[first])
}

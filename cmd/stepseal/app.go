package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
)

// app holds what all commands share: the process's streams and environment, and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            []string

	json      bool        // --json
	workspace string      // --workspace
	options   api.Options // the flags that are sent with every call, such as --task

	repo *repository // nil until locate has found it
}

// repository is the repository that a command works on.
type repository struct {
	statedir.Home
	dir       string // where the command runs, inside the worktree
	config    config.Config
	configErr error // kept, because most commands only warn about a bad configuration
}

// locate finds the repository on the first call, and returns the same one afterwards.
func (a *app) locate(ctx context.Context) (*repository, error) {
	if a.repo != nil {
		return a.repo, nil
	}
	if err := api.RefuseInRound(a.env); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(a.workspace)
	if err != nil {
		return nil, err
	}
	home, err := statedir.Locate(ctx, dir, a.env)
	if err != nil {
		return nil, err
	}
	a.repo = &repository{Home: home, dir: dir}
	a.repo.config, a.repo.configErr = config.Load(a.env, config.Repository(home))
	return a.repo, nil
}

// locateOptional is for commands that also work outside a repository. There it
// returns a placeholder that has only the user's own configuration.
func (a *app) locateOptional(ctx context.Context) (repo *repository, found bool) {
	if repo, err := a.locate(ctx); err == nil {
		return repo, true
	}
	repo = &repository{}
	repo.dir, _ = filepath.Abs(a.workspace) // If this fails, only a harness with a relative path is missed.
	repo.config, repo.configErr = config.Load(a.env, config.Repository{})
	return repo, false
}

func (a *app) getenv(name string) string { return env.Get(a.env, name) }

// progress writes a line to standard error, without any escape sequences.
func (a *app) progress(line string) { fmt.Fprintln(a.stderr, redact.Plain(line)) }

// warnAboutConfig reports a configuration that cannot be read, or the keys in it that are ignored.
func (a *app) warnAboutConfig(repo *repository) {
	if repo.configErr != nil {
		a.progress("warning: " + repo.configErr.Error())
		return
	}
	for _, unknown := range repo.config.Unknown {
		a.progress("warning: " + unknown)
	}
}

const untrustedWarning = "this repository's .stepseal/config.toml is not in force until you read it and run `stepseal trust`"

func (a *app) warnUntrusted() {
	if a.repo != nil && a.repo.config.Untrusted {
		a.progress("warning: " + untrustedWarning)
	}
}

// refuseMarkedAgent refuses an action if the environment has an agent's marker variables.
// Only the host can also recognise an agent by its parent processes.
func (a *app) refuseMarkedAgent(action string) error {
	agent := cmp.Or(a.getenv(api.EnvAgent), catalog.DetectAgent(a.env))
	if agent == "" {
		return nil
	}
	return contract.Actor{Role: contract.Agent, Name: agent}.MustBePerson(action)
}

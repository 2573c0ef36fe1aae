// Package catalog lists the harnesses that a user can run: the built-in
// adapters, adjusted and extended by the user's configuration.
package catalog

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/claudecode"
	"github.com/stepseal/stepseal/session/harness/cmdline"
	"github.com/stepseal/stepseal/session/harness/codex"
	"github.com/stepseal/stepseal/session/harness/gemini"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
	"github.com/stepseal/stepseal/session/harness/plain"
	"github.com/stepseal/stepseal/session/harness/profile"
)

// Harness is an adapter together with the user's settings for it.
type Harness struct {
	harness.Adapter
	Command  []string
	Models   []string
	Window   int      // the size of the context window, if the user has set it
	Headless []string // the command for rounds, if the user has set one
	Env      []string // the variables that the harness keeps in a round
	SetEnv   []string // its own variables, as NAME=VALUE; see [Harness.Environment]

	login   string // its name, if it extends the adapter's harness
	problem error  // why its configuration cannot be used
}

// Catalog lists the harnesses that one user can choose from, in menu order.
type Catalog []Harness

func builtInAgents(environ []string) []harness.Adapter {
	adapters := []harness.Adapter{claudecode.New(), codex.New(), opencode.New(), pi.New(), gemini.New(), opencode.NewKilo()}
	return withProfiles(adapters, environ, builtInProfiles())
}

// New lists the built-in agents, then the harnesses that the configuration
// defines, and then the shell.
func New(environ []string, cfg config.Config) Catalog {
	var c Catalog
	agents := withProfiles(builtInAgents(environ), environ, cfg.Profiles)
	for _, adapter := range append(agents, plain.Shell(environ)) {
		info := adapter.Info()
		c = append(c, Harness{Adapter: adapter, Command: info.Command, Models: info.Models})
	}

	for _, name := range slices.Sorted(maps.Keys(cfg.Harness)) {
		settings := cfg.Harness[name]
		if settings.Extends != "" {
			continue
		}
		i := c.index(name)
		if i < 0 {
			i = len(c) - 1 // The shell stays last.
			c = slices.Insert(c, i, Harness{Adapter: plain.Custom(name, settings.Command)})
		}
		c[i].apply(environ, settings)
	}
	return c.withLogins(environ, cfg.Harness)
}

// apply overrides the harness's defaults with whatever the user has set.
func (h *Harness) apply(environ []string, settings config.Harness) {
	h.Window = cmp.Or(settings.ContextWindow, h.Window)
	if len(settings.SetEnv) > 0 {
		h.SetEnv = expandVariables(environ, settings.SetEnv)
		h.Adapter = profile.Relocate(h.Adapter, h.Environment(environ))
	}
	if len(settings.Command) > 0 {
		h.Command = settings.Command
	}
	if len(settings.Models) > 0 {
		h.Models = settings.Models
	}
	if len(settings.Headless) > 0 {
		h.Headless = settings.Headless
	}
	if len(settings.Env) > 0 {
		h.Env = settings.Env
	}
}

// Custom returns a harness that runs any command. It is named after the program.
func Custom(command []string) Harness {
	return Harness{Adapter: plain.Custom(filepath.Base(command[0]), command), Command: command}
}

func (c Catalog) index(name string) int {
	return slices.IndexFunc(c, func(h Harness) bool {
		info := h.Info()
		return strings.EqualFold(info.Name, name) || slices.Contains(info.Aliases, strings.ToLower(name))
	})
}

// Find returns the harness that has this name or alias.
func (c Catalog) Find(name string) (Harness, error) {
	if i := c.index(name); i >= 0 {
		return c[i], nil
	}
	names := make([]string, len(c))
	for i, h := range c {
		names[i] = h.Info().Name
	}
	return Harness{}, fault.New(fault.NotFound, "there is no harness %q", name).
		Try("use one of %s, or define it under [harness.NAME] in the configuration, or in a profile beside it at harnesses/NAME.toml", strings.Join(names, ", "))
}

// handoffOnly names the harnesses that can be handed a task but cannot run in the pane.
var handoffOnly = []string{"zed"}

// Target returns the canonical name of a harness that a task may be handed to.
func (c Catalog) Target(name string) (string, error) {
	h, err := c.Find(name)
	if err == nil {
		return h.Info().Name, nil
	}
	name = strings.ToLower(name)
	if slices.Contains(handoffOnly, name) {
		return name, nil
	}
	return "", err
}

// Resolve returns the harness's command with the absolute path of its program.
// It finds the program as a shell with this environment would in dir.
func (h Harness) Resolve(environ []string, dir string) ([]string, error) {
	info := h.Info()
	if h.problem != nil {
		return nil, h.problem
	}
	if len(h.Command) == 0 {
		return nil, fault.New(fault.Usage, "the harness %s has no command", info.Name).
			Try(`give it one in the configuration, like command = ["my-agent"]`)
	}
	program := h.Command[0]
	if path, ok := findProgram(program, environ, dir); ok {
		return append([]string{path}, h.Command[1:]...), nil
	}

	err := fault.New(fault.Failed, "%s is not installed: there is no program %q", info.Title, program)
	if info.Install != "" {
		return nil, err.Try("install it with `%s`", info.Install)
	}
	return nil, err.Try("install it, or correct its command")
}

// CLI returns the installation of a harness whose command has been resolved.
func (h Harness) CLI(environ []string) cmdline.CLI {
	return cmdline.CLI{Info: h.Info(), Command: h.Command, Env: h.Environment(environ)}
}

// findProgram is like exec.LookPath, but for a client's PATH and directory.
func findProgram(program string, environ []string, dir string) (path string, ok bool) {
	switch {
	case filepath.IsAbs(program):
		path = filepath.Clean(program)
		return path, isExecutable(path)
	case strings.Contains(program, "/"):
		path = filepath.Join(dir, program)
		return path, isExecutable(path)
	}
	for _, folder := range filepath.SplitList(env.Get(environ, "PATH")) {
		// Relative folders are skipped, so that a repository cannot supply the
		// program just by being the current folder.
		path = filepath.Join(folder, program)
		if filepath.IsAbs(folder) && isExecutable(path) {
			return path, true
		}
	}
	return "", false
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// DetectAgent returns the name of the harness whose marker variables are set in
// an environment, or "" if there is none. A harness sets these variables for the
// commands that its agent runs.
func DetectAgent(environ []string) string {
	isSet := func(name string) bool { return env.Get(environ, name) != "" }
	for _, adapter := range builtInAgents(environ) {
		if info := adapter.Info(); slices.ContainsFunc(info.MarkerVariables, isSet) {
			return info.Name
		}
	}
	return ""
}

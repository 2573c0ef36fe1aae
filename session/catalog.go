package session

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/claudecode"
	"github.com/stepseal/stepseal/session/harness/codex"
	"github.com/stepseal/stepseal/session/harness/gemini"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
	"github.com/stepseal/stepseal/session/harness/plain"
)

// Harness is an adapter with the command that this user runs it by.
type Harness struct {
	harness.Adapter
	Command []string
	Models  []string
	Window  int // the user's own figure for its context window, if any

	// Headless, if set, is the user's own command for rounds, and Env the variables that it keeps there.
	Headless, Env []string
}

// Catalog is the harnesses that one user can choose from, in menu order.
type Catalog []Harness

func agents() []harness.Adapter {
	return []harness.Adapter{claudecode.New(), codex.New(), opencode.New(), pi.New(), gemini.New()}
}

// NewCatalog lists the built-in agents, then the configured ones, then the shell.
func NewCatalog(env []string, cfg config.Config) Catalog {
	var catalog Catalog
	for _, adapter := range append(agents(), plain.Shell(env)) {
		catalog = append(catalog, Harness{Adapter: adapter, Command: adapter.Info().Command, Models: adapter.Info().Models})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Harness)) {
		set := cfg.Harness[name]
		i := catalog.index(name)
		if i < 0 {
			i = len(catalog) - 1
			catalog = slices.Insert(catalog, i, Harness{Adapter: plain.Custom(name, set.Command)})
		}
		catalog[i].Window = set.ContextWindow
		if len(set.Command) > 0 {
			catalog[i].Command = set.Command
		}
		if len(set.Models) > 0 {
			catalog[i].Models = set.Models
		}
		if len(set.Headless) > 0 {
			catalog[i].Headless = set.Headless
		}
		if len(set.Env) > 0 {
			catalog[i].Env = set.Env
		}
	}
	return catalog
}

// Custom is the harness for a command that has no name.
func Custom(command []string) Harness {
	return Harness{Adapter: plain.Custom(filepath.Base(command[0]), command), Command: command}
}

func (c Catalog) index(name string) int {
	return slices.IndexFunc(c, func(h Harness) bool {
		info := h.Info()
		return strings.EqualFold(info.Name, name) || slices.Contains(info.Aliases, strings.ToLower(name))
	})
}

// Find returns the harness with a name or alias.
func (c Catalog) Find(name string) (Harness, error) {
	if i := c.index(name); i >= 0 {
		return c[i], nil
	}
	names := make([]string, len(c))
	for i, h := range c {
		names[i] = h.Info().Name
	}
	return Harness{}, fault.New(fault.NotFound, "there is no harness %q", name).
		Try("use one of %s, or define it under [harness.NAME] in the configuration", strings.Join(names, ", "))
}

// unhosted are the harnesses that can be handed a task, though not run in the pane.
var unhosted = []string{"zed"}

// Target returns the stored name of a harness that a task may be handed to.
func (c Catalog) Target(name string) (string, error) {
	h, err := c.Find(name)
	if err == nil {
		return h.Info().Name, nil
	}
	name = strings.ToLower(name)
	if slices.Contains(unhosted, name) {
		return name, nil
	}
	return "", err
}

// Resolve returns the command with its program's absolute path, as a shell
// with this environment would find it in dir.
func (h Harness) Resolve(env []string, dir string) ([]string, error) {
	if len(h.Command) == 0 {
		return nil, fault.New(fault.Usage, "the harness %s has no command", h.Info().Name).
			Try(`give it one in the configuration, like command = ["my-agent"]`)
	}
	program := h.Command[0]
	folders := filepath.SplitList(config.Getenv(env, "PATH"))
	if strings.Contains(program, "/") {
		folders = []string{""}
	} else { // As in os/exec, a repository cannot supply the program by being the current folder.
		folders = slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
	}
	for _, folder := range folders {
		path := filepath.Join(folder, program)
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return append([]string{path}, h.Command[1:]...), nil
		}
	}
	info := h.Info()
	err := fault.New(fault.Failed, "%s is not installed: there is no program %q", info.Title, program)
	if info.Install != "" {
		return nil, err.Try("install it with `%s`", info.Install)
	}
	return nil, err.Try("install it, or correct its command")
}

// Marked returns the harness whose marker variables an environment carries.
func Marked(env []string) string {
	for _, adapter := range agents() {
		info := adapter.Info()
		if slices.ContainsFunc(info.Markers, func(name string) bool { return config.Getenv(env, name) != "" }) {
			return info.Name
		}
	}
	return ""
}

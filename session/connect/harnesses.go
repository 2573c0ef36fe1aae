package connect

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/claudecode"
	"github.com/stepseal/stepseal/session/harness/codex"
	"github.com/stepseal/stepseal/session/harness/gemini"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
	"github.com/stepseal/stepseal/session/internal/jsonc"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Harnesses are the names of those that can be connected.
var Harnesses = []string{"claude-code", "codex", "opencode", "pi", "gemini", "zed"}

type zedServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     struct{} `json:"env"`
}

// files are the user's own, so that one connection serves every repository.
func (s Setup) files() ([]file, error) {
	home := env.Get(s.Env, "HOME")
	if !filepath.IsAbs(home) {
		return nil, fault.New(fault.Usage, "there is no home folder to find the settings in").Try("set HOME to an absolute path")
	}
	// in is a path in the folder that a variable names, or else in one under the home.
	in := func(variable, fallback, name string) string {
		folder := cmp.Or(env.Get(s.Env, variable), filepath.Join(home, fallback))
		path, _ := filepath.Abs(filepath.Join(userfile.Expand(folder, home), name)) // Opening it reports a lost working directory.
		return path
	}
	switch s.Harness {
	case "claude-code":
		settings, servers := claudecode.Connection(s.Self)
		return []file{
			{in("CLAUDE_CONFIG_DIR", ".claude", "settings.json"), entries(settings)},
			{in("CLAUDE_CONFIG_DIR", "", ".claude.json"), entries(servers)},
		}, nil
	case "codex":
		path := in("CODEX_HOME", ".codex", "config.toml")
		known := path
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && env.Get(s.Env, "CODEX_HOME") != "" {
			known = filepath.Join(dir, filepath.Base(path)) // Codex resolves the variable, though not its default.
		}
		return []file{{path, tables(func(text string) ([]string, error) { return codex.Connection(s.Self, known, text) })}}, nil
	case "opencode":
		return []file{{in("XDG_CONFIG_HOME", ".config", "opencode/plugins/stepseal.js"), plugin(opencode.Plugin(s.Self))}}, nil
	case "pi":
		return []file{{in("PI_CODING_AGENT_DIR", ".pi/agent", "extensions/stepseal.js"), plugin(pi.Extension(s.Self))}}, nil
	case "gemini":
		return []file{{in("GEMINI_CLI_HOME", "", ".gemini/settings.json"), entries(gemini.Connection(s.Self))}}, nil
	case "zed":
		return []file{{in("XDG_CONFIG_HOME", ".config", "zed/settings.json"), entries{jsonc.Entry{
			Path:  []string{"context_servers", harness.Server},
			Value: zedServer{Command: s.Self, Args: []string{"mcp", "--harness", s.Harness}},
		}}}}, nil
	}
	return nil, fault.New(fault.NotFound, "%q is not a harness that can be connected", s.Harness).Try("use one of %s", strings.Join(Harnesses, ", "))
}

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

// Harnesses are the names of the harnesses that can be connected.
var Harnesses = []string{"claude-code", "codex", "opencode", "pi", "gemini", "zed"}

type zedServer struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     struct{} `json:"env"`
}

// files returns the files to edit. They are in the user's home and not in a project,
// so that one connection works in every repository.
func (s Setup) files() ([]file, error) {
	home := env.Get(s.Env, "HOME")
	if !filepath.IsAbs(home) {
		return nil, fault.New(fault.Usage, "there is no home folder to find the settings in").Try("set HOME to an absolute path")
	}
	// pathIn returns the path of name in the folder that variable names, or else in the fallback folder under home.
	pathIn := func(variable, fallback, name string) string {
		folder := cmp.Or(env.Get(s.Env, variable), filepath.Join(home, fallback))
		path, _ := filepath.Abs(filepath.Join(userfile.ExpandHome(folder, home), name)) // If this fails, so will opening the file.
		return path
	}

	switch s.Harness {
	case "claude-code":
		settings, servers := claudecode.Connection(s.Self)
		return []file{
			{pathIn("CLAUDE_CONFIG_DIR", ".claude", "settings.json"), jsonEditor(settings)},
			{pathIn("CLAUDE_CONFIG_DIR", "", ".claude.json"), jsonEditor(servers)},
		}, nil
	case "codex":
		path := pathIn("CODEX_HOME", ".codex", "config.toml")
		// Trust records must name the file as Codex does. It resolves links in CODEX_HOME, but not in the default path.
		pathInCodex := path
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && env.Get(s.Env, "CODEX_HOME") != "" {
			pathInCodex = filepath.Join(dir, filepath.Base(path))
		}
		tables := func(text string) ([]string, error) { return codex.Connection(s.Self, pathInCodex, text) }
		return []file{{path, tomlEditor(tables)}}, nil
	case "opencode":
		path := pathIn("XDG_CONFIG_HOME", ".config", "opencode/plugins/stepseal.js")
		return []file{{path, pluginEditor(opencode.Plugin(s.Self))}}, nil
	case "pi":
		path := pathIn("PI_CODING_AGENT_DIR", ".pi/agent", "extensions/stepseal.js")
		return []file{{path, pluginEditor(pi.Extension(s.Self))}}, nil
	case "gemini":
		return []file{{pathIn("GEMINI_CLI_HOME", "", ".gemini/settings.json"), jsonEditor(gemini.Connection(s.Self))}}, nil
	case "zed":
		return []file{{pathIn("XDG_CONFIG_HOME", ".config", "zed/settings.json"), jsonEditor{jsonc.Entry{
			Path:  []string{"context_servers", harness.MCPServerName},
			Value: zedServer{Command: s.Self, Args: []string{"mcp", "--harness", s.Harness}},
		}}}}, nil
	}
	return nil, fault.New(fault.NotFound, "%q is not a harness that can be connected", s.Harness).
		Try("use one of %s", strings.Join(Harnesses, ", "))
}

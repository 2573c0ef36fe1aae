package claudecode

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

// settingsLayers holds the user's settings files. Each one overrides those before it.
type settingsLayers []json.RawMessage

func configDir(env []string, dir string) string {
	return home.Dir(env, dir, "CLAUDE_CONFIG_DIR", ".claude")
}

// readSettingsLayers reads exactly the files that Claude Code will read for this command line.
func readSettingsLayers(spec harness.Spec, line argv.Line) settingsLayers {
	var found settingsLayers
	sources := line.Values("--setting-sources")
	for _, file := range []struct{ source, path string }{
		{"user", filepath.Join(configDir(spec.Env, spec.Dir), "settings.json")},
		{"project", filepath.Join(spec.Dir, ".claude/settings.json")},
		{"local", filepath.Join(home.DirsFromRepoRoot(spec.Dir)[0], ".claude/settings.local.json")},
		{"local", filepath.Join(spec.Dir, ".claude/settings.local.json")},
	} {
		if len(sources) == 0 || strings.Contains(sources[len(sources)-1], file.source) {
			found = append(found, bytes.TrimPrefix(home.Read(file.path), []byte("\uFEFF")))
		}
	}
	return found
}

// hasKey reports whether any layer has a key of this name, at any depth.
func (l settingsLayers) hasKey(key string) bool {
	return slices.ContainsFunc(l, func(layer json.RawMessage) bool { return bytes.Contains(layer, []byte(`"`+key+`"`)) })
}

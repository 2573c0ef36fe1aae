package codex

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

// model is an entry in the list of models that Codex comes with.
type model struct {
	Name     string `json:"slug"`
	Priority int    `json:"priority"` // the model with the lowest is the default
	Window   int    `json:"context_window"`
	// UsablePercent is the percentage of the window that Codex reports as its size.
	UsablePercent int `json:"effective_context_window_percent"`
}

// defaultUsablePercent applies to a model that Codex does not list.
const defaultUsablePercent = 95

// findModel asks the installed Codex about a model, or about its default one if name is empty. We must know the
// window because Codex takes its threshold in tokens at launch, before it has reported any. An unknown model is the zero value.
func findModel(spec harness.Spec, name string) model {
	if spec.Ask == nil {
		return model{}
	}
	var list struct{ Models []model }
	answer, err := spec.Ask("debug", "models", "--bundled")
	if err != nil || json.Unmarshal(answer, &list) != nil {
		return model{}
	}
	slices.SortStableFunc(list.Models, func(a, b model) int { return a.Priority - b.Priority })
	i := slices.IndexFunc(list.Models, func(m model) bool { return name == "" || m.Name == name })
	if i < 0 {
		return model{}
	}
	return list.Models[i]
}

// contextSettings is what the user's configuration says about the context.
type contextSettings struct {
	Model  string `toml:"model"`
	Window int    `toml:"model_context_window"`
	Limit  int    `toml:"model_auto_compact_token_limit"`
}

// compactionLimit returns the number of tokens at which Codex should compact by itself, or
// zero to leave its setting alone. If the window is unknown, a percentage is ignored.
func compactionLimit(spec harness.Spec, line argv.Line) int {
	settings := readContextSettings(spec, line)
	if settings.Limit != 0 {
		return 0
	}
	listed := findModel(spec, settings.Model)
	window := cmp.Or(settings.Window, listed.Window) * cmp.Or(listed.UsablePercent, defaultUsablePercent) / 100
	byPercent := window * spec.CompactAt.Percent / 100
	byTokens := spec.CompactAt.Tokens
	if byPercent > 0 && byTokens > 0 {
		return min(byPercent, byTokens)
	}
	return max(byPercent, byTokens) // At most one of them is set.
}

// readContextSettings reads the user's file, the profile's, the project's and the command
// line. Each overrides those before it. Errors are ignored, because Codex reports them itself.
func readContextSettings(spec harness.Spec, line argv.Line) (s contextSettings) {
	base := codexHome(spec.Env, spec.Dir)
	files := []string{filepath.Join(base, "config.toml")}
	for _, profile := range line.Values("-p", "--profile") {
		files = append(files, filepath.Join(base, profile+".config.toml"))
	}
	for _, dir := range home.DirsFromRepoRoot(spec.Dir) {
		files = append(files, filepath.Join(dir, ".codex/config.toml"))
	}
	for _, file := range files {
		_ = toml.Unmarshal(home.Read(file), &s)
	}

	for _, override := range line.Values("-c", "--config") {
		if toml.Unmarshal([]byte(override), &s) == nil {
			continue
		}
		// Codex treats a value that is not TOML as a string.
		key, value, _ := strings.Cut(override, "=")
		if strings.TrimSpace(key) == "model" {
			s.Model = strings.TrimSpace(value)
		}
	}
	s.Model = cmp.Or(append(line.Values("-m", "--model"), spec.Model, s.Model)...)
	return s
}

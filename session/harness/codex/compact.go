package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

const (
	defaultModel = "gpt-6.1-sol"
	// usablePercent is the percentage of a model's window that Codex reports as its size.
	usablePercent = 95
)

// windowByModel has the context window of each model in the tested version. We need it
// because Codex takes its threshold in tokens at launch, before it has reported its window.
var windowByModel = map[string]int{
	defaultModel: 272_000, "gpt-6.1-terra": 500_000, "gpt-6-astra": 272_000, "gpt-6-sol": 272_000, "gpt-6-luna": 272_000,
	"gpt-5.6-sol": 272_000, "gpt-5.6-terra": 272_000, "gpt-5.6-luna": 272_000, "gpt-5.5": 272_000,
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
	window := cmp.Or(settings.Window, windowByModel[cmp.Or(settings.Model, defaultModel)]) * usablePercent / 100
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

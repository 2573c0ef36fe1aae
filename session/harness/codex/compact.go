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
	// usable is the percentage of a model's window that Codex reports as its size.
	usable = 95
)

// windows are those of the tested version's models. Codex takes its threshold
// in tokens, before it has said what the window is.
var windows = map[string]int{
	defaultModel: 272_000, "gpt-6.1-terra": 500_000, "gpt-6-astra": 272_000, "gpt-6-sol": 272_000, "gpt-6-luna": 272_000,
	"gpt-5.6-sol": 272_000, "gpt-5.6-terra": 272_000, "gpt-5.6-luna": 272_000, "gpt-5.5": 272_000,
}

// contextSettings is what the user's configuration says about the context.
type contextSettings struct {
	Model  string `toml:"model"`
	Window int    `toml:"model_context_window"`
	Limit  int    `toml:"model_auto_compact_token_limit"`
}

// compactionLimit is the number of tokens at which Codex is to compact by
// itself, or zero to leave that alone. A window is never guessed.
func compactionLimit(spec harness.Spec, line argv.Line) int {
	theirs := readContextSettings(spec, line)
	if theirs.Limit != 0 {
		return 0
	}
	window := cmp.Or(theirs.Window, windows[cmp.Or(theirs.Model, defaultModel)]) * usable / 100
	share := window * spec.CompactAt.Percent / 100
	tokens := spec.CompactAt.Tokens
	if share > 0 && tokens > 0 {
		return min(share, tokens)
	}
	return max(share, tokens)
}

// readContextSettings layers the user's file, the profile's, the project's and
// the command line. What is wrong with any of them is for Codex to say.
func readContextSettings(spec harness.Spec, line argv.Line) (s contextSettings) {
	base := codexHome(spec.Env, spec.Dir)
	files := []string{filepath.Join(base, "config.toml")}
	for _, profile := range line.Values("-p", "--profile") {
		files = append(files, filepath.Join(base, profile+".config.toml"))
	}
	for _, dir := range home.FromRoot(spec.Dir) {
		files = append(files, filepath.Join(dir, ".codex/config.toml"))
	}
	for _, file := range files {
		_ = toml.Unmarshal(home.Read(file), &s)
	}
	for _, override := range line.Values("-c", "--config") {
		// A value that is not TOML is a string.
		if key, value, _ := strings.Cut(override, "="); toml.Unmarshal([]byte(override), &s) != nil && strings.TrimSpace(key) == "model" {
			s.Model = strings.TrimSpace(value)
		}
	}
	s.Model = cmp.Or(append(line.Values("-m", "--model"), spec.Model, s.Model)...)
	return s
}

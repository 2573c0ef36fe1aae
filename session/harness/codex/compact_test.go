package codex

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestLaunchPassesTheThresholdOn(t *testing.T) {
	half := harness.Threshold{Percent: 50}
	both := harness.Threshold{Percent: 50, Tokens: 150_000}
	for name, c := range map[string]struct {
		at               harness.Threshold
		args, file, text string
		want             int
	}{
		"off":                        {},
		"the default model":          {at: half, want: 129_200},
		"the percentage comes first": {at: both, want: 129_200},
		"the tokens come first":      {at: both, args: "-m gpt-6.1-terra", want: 150_000},
		"a configured model":         {at: half, file: "home/config.toml", text: `model = "gpt-6.1-terra"`, want: 237_500},
		"an unquoted model":          {at: half, args: "-c model=gpt-6.1-terra", want: 237_500},
		"an unknown window":          {at: half, args: "-m newer"},
		"tokens of an unknown one":   {at: both, args: "-m newer", want: 150_000},
		"the user's window":          {at: half, args: "-m newer -c model_context_window=100000", want: 47_500},
		"the user's flag":            {at: half, args: "-c model_auto_compact_token_limit=7", want: 7},
		"the user's profile":         {at: half, args: "-p big", file: "home/big.config.toml", text: "model_auto_compact_token_limit = 7"},
		"the project's setting":      {at: half, file: "repo/.codex/config.toml", text: "model_auto_compact_token_limit = 7"},
	} {
		root := t.TempDir()
		spec := newSpec(strings.Fields(c.args)...)
		spec.CompactAt = c.at
		spec.Ask = func(...string) ([]byte, error) {
			return []byte(`{"models": [{"slug": "gpt-6.1-terra", "priority": 7, "context_window": 500000},
				{"slug": "first", "priority": 1, "context_window": 258400, "effective_context_window_percent": 100}]}`), nil
		}
		spec.Dir = filepath.Join(root, "repo/sub")
		spec.Env = []string{"CODEX_HOME=" + filepath.Join(root, "home")}
		writeLines(t, filepath.Join(root, "repo/.git"))
		if c.file != "" {
			writeLines(t, filepath.Join(root, c.file), c.text)
		}
		if got := effectiveValue[int](t, launch(t, spec), "model_auto_compact_token_limit"); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

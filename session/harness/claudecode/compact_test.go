package claudecode

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestLaunchPassesTheThresholdOn(t *testing.T) {
	half := harness.Threshold{Percent: 50}
	for name, c := range map[string]struct {
		at                  harness.Threshold
		args, env, settings string
		want                string
	}{
		"off":                  {},
		"a percentage":         {at: half, want: "PERCENT=50"},
		"tokens":               {at: harness.Threshold{Tokens: 150_000}, want: "WINDOW=170000"},
		"both":                 {at: harness.Threshold{Percent: 50, Tokens: 150_000}, want: "WINDOW=320000 PERCENT=50"},
		"few tokens":           {at: harness.Threshold{Percent: 50, Tokens: 20_000}, want: "WINDOW=100000 PERCENT=25"},
		"too many tokens":      {at: harness.Threshold{Percent: 1, Tokens: 1 << 30}, want: "WINDOW=10000000 PERCENT=1"},
		"the user's flag":      {at: half, args: "--autocompact 300k"},
		"the user's variable":  {at: half, env: percentVariable + "=80"},
		"the user's setting":   {at: half, settings: `{"autoCompactWindow": 300000}`},
		"a variable set there": {at: half, settings: `{"env": {"` + windowVariable + `": "300000"}}`},
	} {
		spec := newSpec(t, strings.Fields(c.args)...)
		spec.CompactAt = c.at
		spec.Env = []string{"HOME=" + spec.RunDir, c.env}
		writeLines(t, filepath.Join(spec.RunDir, ".claude/settings.json"), c.settings)
		l, err := New().Launch(spec)
		got := strings.NewReplacer(percentVariable, "PERCENT", windowVariable, "WINDOW").Replace(strings.Join(l.Env[1:], " "))
		if err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, c.want)
		}
	}
}

package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func writeLines(t *testing.T, path string, lines ...string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMeasure(t *testing.T) {
	const started = `{"payload":{"type":"task_started","model_context_window":9000}}`
	count := func(input, total int, allowances string) string {
		return fmt.Sprintf(`{"payload":{"type":"token_count","rate_limits":{%s},"info":{"model_context_window":9000,`+
			`"total_token_usage":{"total_tokens":999999},"last_token_usage":{"input_tokens":%d,"cached_input_tokens":%[2]d,"total_tokens":%d}}}}`,
			allowances, input, total)
	}
	record := func(thread string) string {
		return `{"type":"token_usage_record","payload":{"thread_id":"` + thread + `","usage":{"input_tokens":690,"total_tokens":700}}}`
	}
	ended := func(cause string) string {
		return `{"payload":{"type":"task_complete","error":{"codex_error_info":` + cause + `}}}`
	}
	failedWith := func(status int) string {
		return ended(fmt.Sprintf(`{"response_too_many_failed_attempts":{"http_status_code":%d}}`, status))
	}
	using := func(used int) *harness.Usage { return &harness.Usage{Used: used, Window: 9000} }
	usual := count(490, 500, "")
	limit := ended(`"usage_limit_exceeded"`)
	const spent = `"primary":{"used_percent":100,"resets_at":100},"secondary":{"used_percent":40,"resets_at":900}`

	for name, c := range map[string]struct {
		rows []string
		want harness.Reading
	}{
		"no response yet":     {[]string{started}, harness.Reading{}},
		"never a sum":         {[]string{started, usual, usual, usual}, harness.Reading{Usage: using(500)}},
		"tools still running": {[]string{started, record("id")}, harness.Reading{Usage: using(700)}},
		"another thread":      {[]string{usual, record("other")}, harness.Reading{Usage: using(500)}},
		"after a compaction":  {[]string{record("id"), count(0, 300, "")}, harness.Reading{Usage: using(0)}},
		"an early warning": {[]string{count(490, 500, `"primary":{"used_percent":5},"secondary":{"used_percent":81.5,"resets_at":900}`)},
			harness.Reading{Usage: using(500), Quota: &harness.Quota{Percent: 81.5, Reset: time.Unix(900, 0)}}},
		"a limit": {[]string{started, count(490, 500, spent), limit}, harness.Reading{
			Usage: using(500),
			Quota: &harness.Quota{Percent: 100, Reset: time.Unix(100, 0)},
			Limit: &harness.Limit{Reset: time.Unix(100, 0)},
		}},
		"a bare 429":       {[]string{started, failedWith(429)}, harness.Reading{Limit: &harness.Limit{}}},
		"another error":    {[]string{started, failedWith(500)}, harness.Reading{}},
		"an earlier limit": {[]string{usual, limit, started}, harness.Reading{Usage: using(500)}},
		"words of a limit": {[]string{`{"payload":{"type":"task_complete","last_agent_message":"usage_limit_exceeded"}}`}, harness.Reading{}},
		"a changed format": {[]string{`{"payload":{"type":"token_count","info":{"last_token_usage":500}}}`}, harness.Reading{}},
	} {
		native := harness.NativeSession{ID: "id", Transcript: writeLines(t, filepath.Join(t.TempDir(), "rollout.jsonl"), c.rows...)}
		if diff := cmp.Diff(c.want, adapter{}.Measure(native)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

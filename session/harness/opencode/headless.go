package opencode

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

func (adapter) Needs(env []string, model string) harness.Needs {
	needs := harness.Needs{Variables: append(harness.ProviderVariables(model), "OPENCODE_*")}
	for _, base := range [][2]string{
		{"XDG_DATA_HOME", ".local/share"}, {"XDG_STATE_HOME", ".local/state"}, {"XDG_CACHE_HOME", ".cache"}, {"XDG_CONFIG_HOME", ".config"},
	} {
		needs.Writable = append(needs.Writable, filepath.Join(home.Dir(env, "/", base[0], base[1]), program)+"/")
	}
	return needs
}

// readOnly is laid over the user's permissions. The built-in plan agent would
// not do: it still runs commands.
const readOnly = `OPENCODE_PERMISSION={"*":"deny","bash":"deny","edit":"deny","task":"deny","read":"allow","grep":"allow","glob":"allow"}`

// retries is a plugin that prints when OpenCode will next try a request. It
// obeys any Retry-After, and without this would wait for hours in silence.
const retries = `export const Retries = async () => ({event: async ({event}) => {
  const status = event.properties?.status
  if (status?.type === "retry") process.stdout.write(JSON.stringify({...status, type: "retry"}) + "\n")
}})
`

// Work approves what the user's rules would ask about, since a question ends
// the run as if it had succeeded. What they deny stays denied.
func (adapter) Work(job harness.Job) (harness.Launch, error) {
	launcher, fixed := argv.Split(job.Command, program)
	launch := harness.Launch{Argv: slices.Concat(launcher, []string{"run", "--format=json", "--title=stepseal"}, fixed)}
	path := filepath.Join(job.RunDir, "retries.js")
	variable, err := configure(harness.Spec{Env: job.Env, RunDir: job.RunDir}, (&url.URL{Scheme: "file", Path: path}).String())
	if err = errors.Join(err, os.WriteFile(path, []byte(retries), 0o600)); err != nil {
		return launch, err
	}
	launch.Env = []string{variable}
	if job.ReadOnly {
		launch.Env = append(launch.Env, readOnly)
	} else {
		launch.Argv = append(launch.Argv, "--auto")
	}
	if job.Model != "" && !grammar.Parse(fixed).Has("-m", "--model") {
		launch.Argv = append(launch.Argv, "--model="+job.Model)
	}
	if job.Session != "" {
		launch.Argv = append(launch.Argv, "--session="+job.Session)
	}
	return launch, nil
}

type streamed struct {
	Type, SessionID string
	Message         string
	Next            float64 // in Unix milliseconds
	Part            struct {
		Text, Reason string
		Cost         float64
		Tokens       struct {
			Input, Output, Reasoning int
			Cache                    struct{ Read, Write int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

// ParseLine sums the steps, since no event sums up the run.
func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamed
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.SessionID, r.Session)
	switch used := ev.Part.Tokens; ev.Type {
	case "text":
		r.Answer = ev.Part.Text
	case "step_finish":
		r.Count(harness.Tokens{Input: used.Input + used.Cache.Write, Cached: used.Cache.Read, Output: used.Output + used.Reasoning}, ev.Part.Cost)
		r.Finished = ev.Part.Reason != "tool-calls"
	case "retry":
		if next := time.UnixMilli(int64(ev.Next)); time.Until(next) > plugin.LongestBackoff {
			r.Failure = ev.Message
			r.Limit = &harness.Limit{Reset: next}
			r.Waiting = true
		}
	case "error":
		r.Fail(cmp.Or(ev.Error.Data.Message, ev.Error.Name))
		if ev.Error.Data.StatusCode == http.StatusTooManyRequests {
			r.Limit = &harness.Limit{}
		}
	}
}

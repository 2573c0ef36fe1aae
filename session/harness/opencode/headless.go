package opencode

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
	"github.com/stepseal/stepseal/session/harness/internal/home"
	"github.com/stepseal/stepseal/session/harness/internal/plugin"
)

func (a adapter) Needs(env []string, model string) harness.Needs {
	needs := harness.Needs{Variables: append(harness.ProviderVariables(model), a.variable("*"))}
	for _, base := range []struct{ variable, fallback string }{
		{"XDG_DATA_HOME", ".local/share"},
		{"XDG_STATE_HOME", ".local/state"},
		{"XDG_CACHE_HOME", ".cache"},
		{"XDG_CONFIG_HOME", ".config"},
	} {
		needs.Writable = append(needs.Writable, filepath.Join(home.Dir(env, "/", base.variable, base.fallback), a.program())+"/")
	}
	return needs
}

// readOnlyPermissions override the user's. OpenCode's built-in plan agent is not
// enough, because it still runs commands.
const readOnlyPermissions = `{"*":"deny","bash":"deny","edit":"deny","task":"deny","read":"allow","grep":"allow","glob":"allow"}`

// retryPlugin prints the time at which OpenCode will next retry a request. OpenCode
// obeys any Retry-After header, and could otherwise wait for hours without any output.
const retryPlugin = `export const Retries = async () => ({event: async ({event}) => {
  const status = event.properties?.status
  if (status?.type === "retry") process.stdout.write(JSON.stringify({...status, type: "retry"}) + "\n")
}})
`

// PlanJob approves whatever the user's rules would ask about, because a question ends
// the run as if it had succeeded. Whatever their rules deny stays denied.
func (a adapter) PlanJob(job harness.Job) (harness.Launch, error) {
	pluginPath := filepath.Join(job.RunDir, "retries.js")
	if err := os.WriteFile(pluginPath, []byte(retryPlugin), 0o600); err != nil {
		return harness.Launch{}, err
	}
	variable, err := a.pluginEnv(job.Env, job.RunDir, pluginPath)
	if err != nil {
		return harness.Launch{}, err
	}

	launcher, configuredArgs := argv.Split(job.Command, a.program())
	launch := harness.Launch{
		Argv: slices.Concat(launcher, []string{"run", "--format=json", "--title=stepseal"}, configuredArgs),
		Env:  []string{variable},
	}
	if job.ReadOnly {
		launch.Env = append(launch.Env, a.variable("PERMISSION")+"="+readOnlyPermissions)
	} else {
		launch.Argv = append(launch.Argv, "--auto")
	}
	if job.Model != "" && !grammar.Parse(configuredArgs).Has("-m", "--model") {
		launch.Argv = append(launch.Argv, "--model="+job.Model)
	}
	if job.Session != "" {
		launch.Argv = append(launch.Argv, "--session="+job.Session)
	}
	return launch, nil
}

// streamEvent is one line of a headless job's output.
type streamEvent struct {
	Type, SessionID string
	Message         string
	Next            float64 // in Unix milliseconds
	Part            struct {
		Text, Reason string
		usage
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

// ParseLine adds up the usage of each step, because no event gives the run's total.
func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamEvent
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.SessionID, r.Session)
	switch ev.Type {
	case "step_start":
		r.NoteResponse()
	case "text":
		r.Answer = ev.Part.Text
	case "step_finish":
		r.AddUsage(ev.Part.tokens(), ev.Part.Cost)
		r.Finished = ev.Part.Reason != "tool-calls"
	case "retry":
		r.NoteError(0, ev.Message)
		if next := time.UnixMilli(int64(ev.Next)); time.Until(next) > plugin.MaxBackoff {
			r.Failure = ev.Message
			r.WaitsForReset = true
			if r.Outage == "" {
				r.Limit = &harness.Limit{Reset: next}
			}
		}
	case "error":
		r.FailWithStatus(ev.Error.Data.StatusCode, cmp.Or(ev.Error.Data.Message, ev.Error.Name))
	}
}

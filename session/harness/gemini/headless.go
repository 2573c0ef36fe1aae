package gemini

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/session/harness"
)

func stateFolder(env []string) string {
	return filepath.Join(userHome(env, "/"), configFolder)
}

func (adapter) Needs(env []string, _ string) harness.Needs {
	return harness.Needs{
		Variables: []string{"GEMINI_*", "GOOGLE_*"}, Writable: []string{stateFolder(env) + "/"}, Unpriced: true,
		ExitsWithStatus: true,
	}
}

// readOnlyPolicy also denies plan mode. In a headless run, Gemini CLI approves a
// request to leave plan mode by itself, and after that it approves every tool.
const readOnlyPolicy = `[[rule]]
toolName = ["write_file", "replace", "run_shell_command", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
`

func (adapter) PlanJob(job harness.Job) (harness.Launch, error) {
	args := []string{"--output-format=stream-json"}
	replaced := []string{"-y", "--yolo", "--approval-mode", "-o", "--output-format"}
	if job.ReadOnly {
		policy := filepath.Join(job.RunDir, "read-only.toml")
		if err := os.WriteFile(policy, []byte(readOnlyPolicy), 0o600); err != nil {
			return harness.Launch{}, err
		}
		// The option replaces the user's own policies, unless they are named too.
		args = append(args, "--policy="+policy, "--policy="+filepath.Join(stateFolder(job.Env), "policies"))
	} else {
		args = append(args, "--approval-mode=yolo")
	}
	if job.Model != "" {
		args = append(args, "--model="+job.Model)
		replaced = append(replaced, "-m", "--model")
	}
	if job.Session != "" {
		args = append(args, "--resume="+job.Session)
	}
	command := grammar.Without(job.Command, program, replaced...)
	return harness.Launch{Argv: slices.Concat(command, args), Env: []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}}, nil
}

// streamEvent is one line of a headless job's output.
type streamEvent struct {
	Type, Role, Content, Status string
	Session                     string `json:"session_id"`
	Error                       struct{ Message string }
	Stats                       struct {
		Input  int `json:"input_tokens"` // includes the cached tokens
		Total  int `json:"total_tokens"` // also includes thinking tokens, which are billed as output
		Cached int
	}
}

func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamEvent
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.Session, r.Session)
	switch {
	case ev.Type == "tool_use":
		r.NoteResponse()
		r.Answer = ""
	case ev.Type == "message" && ev.Role == "assistant":
		r.NoteResponse()
		r.Answer += ev.Content
	case ev.Type == "result":
		stats := ev.Stats
		r.Tokens = &harness.Tokens{Input: stats.Input - stats.Cached, Cached: stats.Cached, Output: stats.Total - stats.Input}
		r.Finished = ev.Status == "success"
		if !r.Finished {
			r.Fail(cmp.Or(ev.Error.Message, ev.Status))
		}
	}
}

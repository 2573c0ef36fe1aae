package codex

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

// providerKey matches the setting with which a custom provider names its credential's variable.
var providerKey = lazy.Regexp(`(?m)^\s*env_key\s*=\s*["'](\w+)["']`)

func (adapter) Needs(env []string, _ string) harness.Needs {
	dir := codexHome(env, "/")
	needs := harness.Needs{Variables: []string{"OPENAI_*", "CODEX_*"}, Writable: []string{dir + "/"}, Unpriced: true}
	for _, match := range providerKey().FindAllSubmatch(home.Read(filepath.Join(dir, "config.toml")), -1) {
		needs.Variables = append(needs.Variables, string(match[1]))
	}
	return needs
}

// PlanJob always names a sandbox mode, because the default depends on whether the folder
// is trusted. Codex cannot set up its own sandbox inside stepseal's, so there it uses none.
func (adapter) PlanJob(job harness.Job) (harness.Launch, error) {
	mode := "workspace-write"
	switch {
	case job.Sandboxed:
		mode = "danger-full-access"
	case job.ReadOnly:
		mode = "read-only"
	}
	args := []string{"exec", "--json", "--skip-git-repo-check", "--sandbox=" + mode}
	if job.ReadOnly {
		args = append(args, "--ephemeral")
	}
	if job.Model != "" {
		args = append(args, "--model="+job.Model)
	}
	if job.Session != "" {
		args = append(args, "resume", job.Session)
	}
	command := grammar.Without(job.Command, program, "--yolo", "--dangerously-bypass-approvals-and-sandbox", "-s", "--sandbox")
	return harness.Launch{Argv: slices.Concat(command, args, []string{"-"})}, nil
}

// streamEvent is one line of a headless job's output.
type streamEvent struct {
	Type, Message string
	Thread        string `json:"thread_id"`
	Item          struct{ Type, Text string }
	Error         struct{ Message string }
	Usage         struct {
		Input  int `json:"input_tokens"` // includes the cached tokens
		Cached int `json:"cached_input_tokens"`
		Output int `json:"output_tokens"`
	}
}

func (adapter) ParseLine(line []byte, r *harness.Report) {
	var ev streamEvent
	if json.Unmarshal(line, &ev) != nil {
		return
	}
	r.Session = cmp.Or(ev.Thread, r.Session)
	// An item of the type "error" is only a warning of Codex's own.
	if ev.Item.Type != "" && ev.Item.Type != "error" {
		r.NoteResponse()
	}
	switch {
	case ev.Type == "error":
		r.NoteError(0, ev.Message)
	case ev.Type == "item.completed" && ev.Item.Type == "agent_message":
		r.Answer = ev.Item.Text
	case ev.Type == "turn.completed":
		r.Tokens = &harness.Tokens{Input: ev.Usage.Input - ev.Usage.Cached, Cached: ev.Usage.Cached, Output: ev.Usage.Output}
		r.Finished = true
		r.CumulativeTokens = true
	case ev.Type == "turn.failed":
		r.Fail(ev.Error.Message)
	}
}

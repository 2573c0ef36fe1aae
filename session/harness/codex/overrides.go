package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/hooks"
)

// event is a hook event that we listen to.
type event struct {
	name    string
	label   string // its name in trust records
	timeout time.Duration
}

var events = []event{
	{hooks.SessionStart, "session_start", hooks.Timeout},
	{hooks.UserPromptSubmit, "user_prompt_submit", hooks.Timeout},
	{hooks.PreToolUse, "pre_tool_use", hooks.Timeout},
	{hooks.PostToolUse, "post_tool_use", hooks.Timeout},
	{hooks.PermissionRequest, "permission_request", hooks.Timeout},
	{hooks.Stop, "stop", hooks.Timeout},
	{hooks.PreCompact, "pre_compact", hooks.Timeout},
	{hooks.PostCompact, "post_compact", hooks.Timeout},
	{hooks.Interrupt, "interrupt", 3 * time.Second}, // the most that Codex allows it
}

type hookGroup struct {
	Hooks []hook `toml:"hooks"`
}

// hook is hashed as JSON with sorted keys, so its fields are in that order.
type hook struct {
	Async   bool   `toml:"-" json:"async"`
	Command string `toml:"command" json:"command"`
	Seconds int    `toml:"timeout" json:"timeout"`
	Type    string `toml:"type" json:"type"`
}

type trust struct {
	Hash string `toml:"trusted_hash"`
}

type server struct {
	Command  string   `toml:"command"`
	Args     []string `toml:"args"`
	Forward  []string `toml:"env_vars"` // Codex gives a server almost nothing else
	Approval string   `toml:"default_tools_approval_mode"`
	Seconds  int      `toml:"tool_timeout_sec"`
}

// table is a TOML table of the user's, which we pass on without reading.
type table = map[string]any

// overrides returns the -c options for our hooks, their trust and our server.
// Each replaces any of the user's for the same key, so it includes theirs.
func overrides(spec harness.Spec, given []string) ([]string, error) {
	var c config
	trusted := table{}
	maps.Copy(trusted, lookup[table](&c, given, "hooks.state"))
	for _, e := range events {
		ours := hook{Type: "command", Command: hooks.Command(spec.Self), Seconds: int(e.timeout.Seconds())}
		groups := lookup[[]any](&c, given, "hooks."+e.name)
		// Codex skips a hook that nobody reviewed. This trusts ours alone.
		trusted[fmt.Sprintf("/<session-flags>/config.toml:%s:%d:0", e.label, len(groups))] = trust{e.hash(ours)}
		c.set("hooks."+e.name, append(groups, hookGroup{[]hook{ours}}))
	}
	c.set("hooks.state", trusted)
	c.set("mcp_servers."+harness.Server, server{
		Command:  spec.Self,
		Args:     []string{"mcp"},
		Forward:  spec.Forward,
		Approval: "approve",
		Seconds:  int(harness.ToolTimeout.Seconds()),
	})
	return c.options, c.err
}

// hash identifies a hook in the way that Codex does when a person trusts it.
func (e event) hash(h hook) string {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(struct { // Strings and numbers always encode.
		Event string `json:"event_name"`
		Hooks []hook `json:"hooks"`
	}{e.label, []hook{h}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

// config collects -c options, and an error if there is one.
type config struct {
	options []string
	err     error
}

func (c *config) set(key string, value any) {
	var text strings.Builder
	if err := toml.NewEncoder(&text).SetTablesInline(true).Encode(table{"v": value}); err != nil {
		c.err = fmt.Errorf("write Codex's %s: %w", key, err)
		return
	}
	c.options = append(c.options, "-c", key+"="+strings.TrimSpace(strings.TrimPrefix(text.String(), "v = ")))
}

// lookup decodes the last of the given overrides that sets key.
func lookup[T any](c *config, given []string, key string) T {
	var doc struct{ V T }
	for _, override := range given {
		if name, value, _ := strings.Cut(override, "="); strings.TrimSpace(name) == key {
			doc = struct{ V T }{}
			if err := toml.Unmarshal([]byte("V = "+value), &doc); err != nil {
				c.err = fault.New(fault.Usage, "read Codex's -c %s: %v", key, err).Try("write its value as TOML")
			}
		}
	}
	return doc.V
}

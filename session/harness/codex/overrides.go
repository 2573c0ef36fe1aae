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

// hookEvent is a hook event that we listen to.
type hookEvent struct {
	name       string
	trustLabel string // its name in trust records
	timeout    time.Duration
}

var hookEvents = []hookEvent{
	{hooks.SessionStart, "session_start", hooks.Timeout},
	{hooks.UserPromptSubmit, "user_prompt_submit", hooks.Timeout},
	{hooks.PreToolUse, "pre_tool_use", hooks.Timeout},
	{hooks.PostToolUse, "post_tool_use", hooks.Timeout},
	{hooks.PermissionRequest, "permission_request", hooks.Timeout},
	{hooks.Stop, "stop", hooks.Timeout},
	{hooks.PreCompact, "pre_compact", hooks.Timeout},
	{hooks.PostCompact, "post_compact", hooks.Timeout},
	{hooks.Interrupt, "interrupt", 3 * time.Second}, // the longest timeout that Codex allows for it
}

type hookGroup struct {
	Hooks []hook `toml:"hooks"`
}

// hook's fields are in alphabetical order, because Codex hashes it as JSON with sorted keys.
type hook struct {
	Async          bool   `toml:"-" json:"async"`
	Command        string `toml:"command" json:"command"`
	TimeoutSeconds int    `toml:"timeout" json:"timeout"`
	Type           string `toml:"type" json:"type"`
}

type trustRecord struct {
	Hash string `toml:"trusted_hash"`
}

type server struct {
	Command        string   `toml:"command"`
	Args           []string `toml:"args"`
	Forward        []string `toml:"env_vars"` // Codex passes almost no other variables to a server
	Approval       string   `toml:"default_tools_approval_mode"`
	TimeoutSeconds int      `toml:"tool_timeout_sec"`
}

// rawTable is one of the user's TOML tables, which we pass on without interpreting it.
type rawTable = map[string]any

func newServer(self string, args, forward []string) server {
	return server{
		Command: self, Args: args, Forward: forward,
		Approval: "approve", TimeoutSeconds: int(harness.ToolTimeout.Seconds()),
	}
}

// overrideOptions returns the -c options that add our hooks, the records that trust them, and our
// MCP server. An override replaces the user's override of the same key, so each includes the user's value.
func overrideOptions(spec harness.Spec, userOverrides []string) ([]string, error) {
	userTrust, err := lookupOverride[rawTable](userOverrides, "hooks.state")
	if err != nil {
		return nil, err
	}
	trusted := rawTable{}
	maps.Copy(trusted, userTrust)

	type override struct {
		key   string
		value any
	}
	var overrides []override
	for _, e := range hookEvents {
		userGroups, err := lookupOverride[[]any](userOverrides, "hooks."+e.name)
		if err != nil {
			return nil, err
		}
		ours := e.newHook(hooks.Command(spec.Self))
		overrides = append(overrides, override{"hooks." + e.name, append(userGroups, hookGroup{[]hook{ours}})})
		// Codex skips any hook that nobody has reviewed. This record trusts only ours.
		trusted[e.trustKey("/<session-flags>/config.toml", len(userGroups))] = trustRecord{e.trustHash(ours)}
	}
	overrides = append(overrides,
		override{"hooks.state", trusted},
		override{"mcp_servers." + harness.MCPServerName, newServer(spec.Self, []string{"mcp"}, spec.ForwardEnv)})

	var options []string
	for _, o := range overrides {
		value, err := inlineTOML(o.value)
		if err != nil {
			return nil, fmt.Errorf("write Codex's %s: %w", o.key, err)
		}
		options = append(options, "-c", o.key+"="+value)
	}
	return options, nil
}

func (e hookEvent) newHook(command string) hook {
	return hook{Type: "command", Command: command, TimeoutSeconds: int(e.timeout.Seconds())}
}

// trustKey is the key of the trust record for the first hook in one of this event's groups.
func (e hookEvent) trustKey(configPath string, groupIndex int) string {
	return fmt.Sprintf("%s:%s:%d:0", configPath, e.trustLabel, groupIndex)
}

// trustHash computes the hash that Codex records when a person trusts a hook.
func (e hookEvent) trustHash(h hook) string {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(struct { // Strings and numbers always encode.
		Event string `json:"event_name"`
		Hooks []hook `json:"hooks"`
	}{e.trustLabel, []hook{h}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(text.Bytes())))
}

// inlineTOML encodes a value on one line. The encoder only writes whole documents,
// so the value is encoded under a key that is then cut off.
func inlineTOML(value any) (string, error) {
	var text strings.Builder
	if err := toml.NewEncoder(&text).SetTablesInline(true).Encode(rawTable{"v": value}); err != nil {
		return "", err
	}
	return strings.TrimSpace(strings.TrimPrefix(text.String(), "v = ")), nil
}

// lookupOverride decodes the last KEY=VALUE override that sets key. If none does, it returns the zero value.
func lookupOverride[T any](overrides []string, key string) (last T, err error) {
	for _, override := range overrides {
		name, value, _ := strings.Cut(override, "=")
		if strings.TrimSpace(name) != key {
			continue
		}
		var doc struct{ V T }
		if err := toml.Unmarshal([]byte("V = "+value), &doc); err != nil {
			return last, fault.New(fault.Usage, "read Codex's -c %s: %v", key, err).Try("write its value as TOML")
		}
		last = doc.V
	}
	return last, nil
}
